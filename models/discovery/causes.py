"""An error without what differs from one time to the next. Each line is judged alone, so order is moot."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from .. import limits

BLANK = "…"

_MAX_CAUSE_CHARS = 160
_MIN_VARIANTS = 4
_MIN_SHARED_WORDS = 3
_WORD = re.compile(r"[^\s'\"`()\[\]{}<>,;=]+")
_VARIES = re.compile(r"\d|[/\\]|\w@\w|\w\.[a-z]{1,5}$|^[a-z]{2,4}_[a-z]*[A-Z]\w{4}|^[a-f]{8,}$")
# Their digits are part of a name: python3, E0425, --sha256.
_NAME = re.compile(r"[a-z]{2,}\d|(?:TS|CS|[EFW])\d{3,4}|--?[a-z][a-z\d-]*")
_BEFORE_A_CODE = re.compile(r"(?i)(?:^|(?:http|status|code|error|returned)\W{1,3})$")
_CODE = re.compile(r"[45]\d\d|\d|1[23]\d")
_QUOTED_PROSE = re.compile(r"""(?<!\w)(['"])[^'"\s]+ [^'"]*\1(?!\w)""")
_NAMES_WHAT_IS_MISSING = re.compile(r"(?i)command not found|no module named")
_BLANKS = re.compile(rf"{BLANK}(?:[ :,-]*{BLANK})+")
_IN_A_GLOB = {BLANK: "*", "*": "[*]", "?": "[?]", "[": "[[]", "|": "[|]", "^": "?", "$": "[$]"}


@lru_cache(maxsize=8192)
def cause_of(error: str, kept: frozenset[str] = frozenset()) -> str:
    """The line with ids, numbers, paths and quoted prose blanked. Status and error codes stay."""
    line = "".join(each if each.isprintable() else BLANK for each in error[: limits.MAX_TEXT_CHARS])
    line = re.sub("  +", BLANK, _QUOTED_PROSE.sub(rf"\1{BLANK}\1", line))
    cause = _WORD.sub(lambda word: word[0] if word[0] in kept else _blanked(word), line)
    if len(cause) > _MAX_CAUSE_CHARS:
        cause = cause[:_MAX_CAUSE_CHARS].rpartition(" ")[0] + BLANK
    return _BLANKS.sub(BLANK, cause)


def with_constants(errors: Sequence[str]) -> str:
    """The cause of these errors, with the words put back that were the same every time."""
    kept = frozenset(_WORD.findall(errors[0])).intersection(*map(_WORD.findall, errors))
    return cause_of(errors[0], kept)


def _blanked(found: re.Match[str]) -> str:
    word = found[0].rstrip(".:!?")
    is_code = _CODE.fullmatch(word) and _BEFORE_A_CODE.search(found.string[: found.start()][-12:])
    if is_code or _NAME.fullmatch(word) or not _VARIES.search(word):
        return found[0]
    return BLANK + found[0][len(word) :]


def says_little(cause: str) -> bool:
    """Then only the command can tell one trouble from another."""
    words = re.findall(r"[^\W\d_]+", cause.lower())
    return set(words) <= {"exit", "exited", "code", "status", "with", "error", "failed", "command", "process"}


def shared_lines(cause: str) -> Iterator[str]:
    """The cause with each of its words blanked in turn."""
    words = [each for each in _WORD.finditer(cause) if each[0].strip(f"{BLANK}.:")]
    for word in words if len(words) > _MIN_SHARED_WORDS and not _NAMES_WHAT_IS_MISSING.search(cause) else ():
        if not word[0].startswith("-"):
            yield cause[: word.start()] + BLANK + cause[word.start() + len(word[0].rstrip(".:!?")) :]


def families(causes: Iterable[str]) -> dict[str, list[str]]:
    """Causes that differ in one word, such as a customer's name, under the line that they share."""
    variants: defaultdict[str, set[str]] = defaultdict(set)
    for cause in causes:
        for shared in shared_lines(cause):
            variants[shared].add(cause)
    return {shared: sorted(own) for shared, own in variants.items() if len(own) >= _MIN_VARIANTS}


def even_families(failures: Mapping[str, int]) -> dict[str, list[str]]:
    """Those that count as one cause. A cause that outweighs the rest of its family stands alone."""
    return {
        shared: variants
        for shared, variants in families(failures).items()
        if 2 * max(failures[each] for each in variants) <= sum(failures[each] for each in variants)
    }


def glob_of(text: str) -> str:
    """A pattern for the lines that have this cause. Only the blanks are wild."""
    glob = ""
    for character in text:
        piece = _IN_A_GLOB.get(character, character if character.isprintable() else "?")
        if len(glob) + len(piece) >= limits.MAX_PATTERN_CHARS:
            return glob + "*"
        glob += piece
    return glob if glob.strip() else "*"
