"""A list or a table that a user typed on one line."""

import tomllib

from ..errors import BadInput
from .json import check_nesting, parse_values

_MAX_NESTING = 16


def inline_value(text: str) -> object:
    """In TOML, as the manual and files spell it, or in JSON."""
    raw = text.encode(errors="replace")
    check_nesting(raw, _MAX_NESTING)
    try:
        [value] = parse_values(raw, _MAX_NESTING)
    except (BadInput, ValueError):
        try:
            [value] = tomllib.loads(f"value = {text}").values()
        except (ValueError, RecursionError):
            raise BadInput(
                f'{text[:80]!r} is neither TOML, such as {{ command = "git commit" }}, nor JSON'
            ) from None
    return value
