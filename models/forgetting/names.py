"""Finds any of many names in a text. `cust-1` is in `/srv/cust-1/log`, but not in `cust-10` or `cust-1-b`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

_WORD = re.compile(r"[A-Za-z0-9]+")
_SHORTEST_NAME = 3  # A shorter one is in any text by chance.


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_word = defaultdict[str, list[str]](list)
        for name in filter(None, names):  # Only a text that has a name's longest word is searched for it.
            self._by_word[max(_WORD.findall(name), key=len, default="")].append(name)

    def found_in(self, text: str) -> Iterator[str]:
        for word in self._by_word.keys() & {"", *_WORD.findall(text)} if self._by_word else ():
            for name in self._by_word[word]:
                if name in text and re.search(
                    rf"(?<![A-Za-z0-9]){re.escape(name)}(?![-_]?[A-Za-z0-9])", text
                ):
                    yield name

    def are_in(self, text: str) -> bool:
        return any(self.found_in(text))


def names_in_json(names: Iterable[str]) -> Names:
    return Names(json_spellings(names))


def json_spellings(names: Iterable[str]) -> set[str]:
    """Also as JSON spells them, and JSON inside JSON, which is how a bookmark holds its reader's memory."""
    spellings = set(names)
    for _ in range(2):
        spellings |= {
            json.dumps(each, ensure_ascii=plain)[1:-1] for each in spellings for plain in (True, False)
        }
    return spellings


def distinctive(names: Iterable[str]) -> list[str]:
    return [name for name in names if len(name) >= _SHORTEST_NAME]
