"""OTLP's attributes, ids and times, in each spelling that exporters use."""

import base64
import re
from contextlib import suppress
from typing import Any, cast

from ...models.errors import BadInput
from ...models.text.times import parse_time
from ..fields import as_record, as_text, with_json
from ..reader import Record

_HEX = re.compile(r"(?:0x)?([0-9a-fA-F]{1,32})")
_SCALARS = ("stringValue", "boolValue", "intValue", "doubleValue")
_NANOSECONDS = 1_000_000
REDACTED = "__REDACTED__"
"""What OpenInference writes in place of content that it was told to hide."""
_EARLIEST_NANOSECONDS = 10**17  # 1973. A smaller number is in some other unit.


def records_in(parent: Record, *names: str) -> list[Record]:
    """The list under the first of these names that is present."""
    name = next((name for name in names if parent.get(name) is not None), None)
    if name is None:
        return []
    items = parent[name]
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in cast(list[Any], items)):
        raise BadInput(f"{name}: expected a list of objects")
    return cast(list[Record], items)


def attributes_of(given: object) -> Record:
    """From OTLP's or Jaeger's list of keys and values, or from a plain object."""
    if not isinstance(given, list):
        return as_record(given)
    pairs = map(as_record, cast(list[Any], given))
    return {as_text(pair.get("key")): value_of(pair.get("value")) for pair in pairs}


def value_of(value: object) -> object:
    if not isinstance(value, dict):
        return value
    wrapped = cast(Record, value)
    if "kvlistValue" in wrapped:
        return attributes_of(as_record(wrapped["kvlistValue"]).get("values"))
    if isinstance(items := as_record(wrapped.get("arrayValue")).get("values"), list):
        return [value_of(item) for item in cast(list[Any], items)]
    return next((wrapped[name] for name in _SCALARS if name in wrapped), None)


def first_text(attributes: Record, *names: str) -> str:
    for name in names:
        value = attributes.get(name)
        if value != "" and type(value) in (str, int):
            return str(value)
    return ""


def number_in(value: object, most: float) -> float | None:
    """A number from 0 to `most`, which may be spelled as text."""
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return float(value) if 0 <= float(value) <= most else None
    return None


def object_in(value: object) -> Record | None:
    """Arguments come as JSON in a string, which may have been cut short, or as a map."""
    spelled = with_json(value)
    return cast(Record, spelled) if isinstance(spelled, dict) else None


def hex_id(value: object, size: int) -> str:
    """An id of `size` bytes. OTLP/JSON writes hex, protobuf's own JSON base64, and Jaeger drops zeros."""
    text = as_text(value)
    if (spelled := _HEX.fullmatch(text)) is not None:
        return spelled[1].lower().zfill(2 * size) if int(spelled[1], 16) else ""
    with suppress(ValueError):
        if len(raw := base64.urlsafe_b64decode(text)) == size:
            return raw.hex() if any(raw) else ""
    return text[: 4 * size]


def nanoseconds_of(value: object, field: str) -> int | None:
    """Zero is protobuf's way to leave a time out."""
    if value in (None, 0, "0", ""):
        return None
    try:
        if isinstance(value, str) and not (value.isascii() and value.isdecimal()):
            return parse_time(value) * _NANOSECONDS
        if isinstance(value, int | float | str) and _EARLIEST_NANOSECONDS <= int(value) < 2**64:
            return int(value)
    except (ValueError, OverflowError):
        pass
    raise BadInput(f"{field}: expected nanoseconds since 1970, or RFC 3339 with a time zone")


def milliseconds(nanoseconds: int) -> int:
    return nanoseconds // _NANOSECONDS
