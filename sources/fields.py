"""Taking fields from records whose shape nobody promised, and deriving names from them."""

import json
from typing import Any, cast

import orjson

from ..models import limits
from ..models.errors import BadInput
from ..models.roles.paths import is_absolute, resolve
from ..models.text.digests import sha256
from ..models.text.json import all_storable, parse_values
from .reader import Record


def as_record(value: object) -> Record:
    return cast(Record, value) if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_list(value: object) -> list[Any]:
    return cast(list[Any], value) if isinstance(value, list) else []


def first_of(fields: Record, names: str) -> Any:
    """The first of these fields that is set. Spaces separate the names."""
    return next((fields[name] for name in names.split() if fields.get(name) is not None), None)


def whole_number(value: object) -> int | None:
    return value if type(value) is int and abs(value) < 2**53 else None


def with_json(value: object) -> object:
    """The value that a string of JSON spells. Models write these, so any other string stays as it is."""
    if not isinstance(value, str):
        return value
    try:
        values = parse_values(value.encode(), limits.MAX_EVENT_NESTING)
    except BadInput:
        return value
    return all_storable(values[0]) if len(values) == 1 else value


def blocks_in(content: object) -> list[Record]:
    """A message's content as a list of blocks, whether it was written as one or as plain text."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return [block for block in cast(list[Any], content) if type(block) is dict]
    return []


def texts_in(blocks: list[Record]) -> list[str]:
    return [as_text(block.get("text")) for block in blocks if block.get("type") == "text"]


def digest(value: object) -> str:
    """Equal for equal JSON values, whatever the order of their keys."""
    try:
        raw = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # An integer past 64 bits, a lone surrogate, or very deep nesting.
        raw = json.dumps(value, sort_keys=True).encode()
    return sha256(raw)[:32]


def derived_id(*parts: str | int) -> str:
    """The id of an event that has none of its own: readable where it fits."""
    joined = str(parts[0]) if len(parts) == 1 else ":".join(map(str, parts))
    return joined if len(joined) <= limits.MAX_ID_CHARS else digest(joined)


def branch_of(name: object) -> str | None:
    """Git calls a detached checkout HEAD."""
    return None if name == "HEAD" else as_text(name)[: limits.MAX_NAME_CHARS] or None


def as_folder(path: str, cwd: str | None) -> str | None:
    """A working folder as given, or as seen from `cwd` if it is relative. Without one, `cwd`."""
    folder = path if is_absolute(path) or not cwd else resolve(path, cwd)
    return folder if path and len(folder) <= limits.MAX_PATH_CHARS else cwd
