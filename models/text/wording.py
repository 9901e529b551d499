"""Counts in words."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """As in `1 file` and `1,200 files`. `plural` is for a noun that does not simply take an s."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
