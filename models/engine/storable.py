"""What any decision must keep to, whatever its fields, so that it can be stored, shown and exported."""

from collections.abc import Iterable
from datetime import date
from typing import Any, cast

from pydantic import BaseModel

from .. import limits
from ..errors import BadInput
from ..text.json import check_nesting, storable

# The times of the years 1000 to 9998. No count comes near them.
_TIMES = range(-30_610_224_000_000, 253_370_764_800_001)
_YEARS = range(1000, 9999)
_64_BITS = range(-(2**63), 2**64)


def check_size(raw: bytes) -> None:
    if len(raw) > limits.MAX_DECISION_BYTES:
        raise BadInput(f"the decision has {len(raw):,} bytes; the limit is {limits.MAX_DECISION_BYTES:,}")
    check_nesting(raw, limits.MAX_EVENT_NESTING)


def check_storable(model: BaseModel, prefix: str = "") -> None:
    for name, value in model:
        if isinstance(value, BaseModel):
            check_storable(value, f"{prefix}{name}.")
        elif fault := _fault_of_field(value):
            raise BadInput(f"{prefix}{name}: {fault}")


def _fault_of_field(value: object) -> str | None:
    if isinstance(value, int) and value not in _TIMES:
        return "out of range"
    if isinstance(value, date) and value.year not in _YEARS:
        return "outside the years 1000 to 9998"
    if isinstance(value, str) and storable(value) != value:
        return "holds a NUL character"
    return _fault_of_json(value)


def _fault_of_json(value: object) -> str | None:
    """Lists and objects are stored as JSON, which can spell any text."""
    if isinstance(value, int) and value not in _64_BITS:
        return "holds a number of more than 64 bits"
    if not isinstance(value, dict | list | tuple):
        return None
    items = list(cast(Iterable[Any], value.values() if isinstance(value, dict) else value))
    if len(items) > limits.MAX_DECISION_ITEMS:
        return f"has {len(items):,} items; the limit is {limits.MAX_DECISION_ITEMS:,}"
    return next(filter(None, map(_fault_of_json, items)), None)
