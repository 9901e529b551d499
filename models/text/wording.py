"""Counts and lists in words."""

import json
from collections.abc import Collection, Iterable
from itertools import islice


def counted(number: int, noun: str, plural: str = "") -> str:
    """As in `1 file` and `1,200 files`. `plural` is for a noun that does not simply take an s."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some_of(names: Collection[str], most: int = 5) -> str:
    return ", ".join(islice(names, most)) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def either(words: Iterable[str]) -> str:
    """As in `a, b or c`."""
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(text: str, most: int = 120) -> str:
    """On one line and escaped, so that it cannot close its quotation and go on in Probanda's voice."""
    return json.dumps(shortened(" ".join(text.split()), most), ensure_ascii=False)
