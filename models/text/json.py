"""JSON as people and programs really write it, turned into text that any database can hold."""

import json
import re
from typing import Any, cast

import orjson

from ..errors import BadInput
from .encodings import decode_record

NUL_SYMBOL = "\u2400"

_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_LENIENT = json.JSONDecoder(strict=False)


def storable(text: str) -> str:
    """Postgres holds neither NUL nor a lone surrogate. Both become visible, so distinct ids stay distinct."""
    if not text.isascii():
        text = text.encode("utf-8", "backslashreplace").decode()
    return text.replace("\0", NUL_SYMBOL)


def all_storable(value: Any) -> Any:
    """`storable` applied to every string and key of a JSON value."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list):
        return [all_storable(item) for item in cast(list[Any], value)]
    if isinstance(value, dict):
        return {storable(key): all_storable(item) for key, item in cast(dict[str, Any], value).items()}
    return value


def check_nesting(raw: bytes, limit: int) -> None:
    if raw.count(b"{") + raw.count(b"[") <= limit:
        return
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(raw):
        first = raw[token.start()]
        depth += (first in b"[{") - (first in b"]}")
        if depth > limit:
            raise BadInput(f"nested more than {limit} levels deep")


def parse_values(raw: bytes, max_nesting: int) -> list[Any]:
    """The JSON values on one line, usually one. Strings may still need `storable`."""
    check_nesting(raw, max_nesting)
    try:
        return [orjson.loads(raw)]
    except orjson.JSONDecodeError:
        return _parse_leniently(raw)


def _parse_leniently(raw: bytes) -> list[Any]:
    """Allows a BOM, control characters and lone surrogates in strings, and values written back to back."""
    text = decode_record(raw)
    values: list[Any] = []
    position = 0
    while True:
        while position < len(text) and text[position] in " \t\r\n\ufeff":
            position += 1
        if position == len(text):
            return values
        try:
            value, position = _LENIENT.raw_decode(text, position)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").lower()
            raise BadInput(f"not valid JSON: {cause} at column {error.pos + 1}") from None
        except ValueError:
            raise BadInput("not valid JSON: a number has too many digits") from None
        values.append(value)
