"""Regular expressions that are compiled when first used. Most commands, and all hooks, need few."""

import re


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, found)  # Later calls go straight to the pattern.
        return found


def lazy_pattern(source: str, flags: int = 0) -> "re.Pattern[str]":
    return _Lazy(source, flags)  # pyright: ignore[reportReturnType]
