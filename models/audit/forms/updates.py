"""A file that has to change along with others: "when you change `P`, update `Q`"."""

from collections.abc import Iterator

from ...text.lazy_pattern import lazy_pattern
from ..commands import is_file
from ..orders import Deadline, Update
from ..sentences import CODES, Sentence
from .phrases import AUTOMATIC, HEDGE, MUST, clause, paths_at

_ENTRY = r"add (?:an?|one) (?:new |changelog )?(?:entry|line|note) (?:to|in)"
_HOW = r"(?: (?:too|as well|accordingly|to match|in the same (?:commit|change|pr)|with (?:one|an) entry))*"
_UPDATE = clause(rf"(?:^|[:;,] |— ){MUST}(?:update|{_ENTRY}) (?:the )?(?P<files>{CODES})(?: file)?{_HOW}")
_BRACKETS = lazy_pattern(r" \((?!if|when|for|only|unless|optional)[^()]*\)")


def updates_in(sentence: Sentence, words: str, deadline: Deadline) -> Iterator[Update]:
    """`words` is the sentence less its deadline."""
    found = _UPDATE.search(words)
    plain = _BRACKETS.sub("", words)
    if not found or " or " in found["files"] or HEDGE.search(plain) or AUTOMATIC.search(plain):
        return
    for path in paths_at(sentence, found["files"]):
        if is_file(path) and "lock" not in path:  # A tool writes those, out of sight.
            yield Update(path, deadline)
