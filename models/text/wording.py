"""Counts and lists in words."""

import json
from collections.abc import Collection
from itertools import islice


def counted(number: int, noun: str, plural: str = "") -> str:
    """As in `1 file` and `1,200 files`. `plural` is for a noun that does not simply take an s."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some_of(names: Collection[str], most: int = 5) -> str:
    return ", ".join(islice(names, most)) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def quoted(text: str, most: int = 120) -> str:
    """On one line and escaped, so that it cannot close its quotation and go on in Probanda's voice."""
    line = " ".join(text.split())
    return json.dumps(line if len(line) <= most else line[: most - 1] + "…", ensure_ascii=False)
