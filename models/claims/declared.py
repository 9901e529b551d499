"""A `[[claims]]` table of the configuration: the words of a claim, and the call that backs it.

The small client reads these too, so they are checked without pydantic.
"""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Self, cast

from .. import limits
from ..text.digests import key_digest
from ..text.json_object import Json
from .keys import key_in_value

MAX_DECLARED_CLAIMS = 100
MAX_GAPS = 2  # In one phrase.

_NAMES = ("subject", "phrases", "backedBy", "keyPattern", "keyArgument")
_SUBJECT = re.compile(r"(?=.{1,50}\Z)[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*")


@dataclass(frozen=True, slots=True)
class DeclaredClaim:
    subject: str
    phrases: tuple[str, ...]
    backed_by: tuple[Json, ...]
    """Matchers."""
    key_pattern: str | None = None
    key_argument: str | None = None

    @classmethod
    def from_table(cls, table: object) -> Self:
        """Raises ValueError with the cause."""
        if not isinstance(table, dict):
            raise ValueError("expected a table; its header is [[claims]]")
        given = {_known(name): value for name, value in cast(Json, table).items()}
        if missing := [name for name in _NAMES[:3] if name not in given]:
            raise ValueError(f"{missing[0]}: missing")
        if not _SUBJECT.fullmatch(subject := _text("subject", given["subject"])):
            raise ValueError("subject: use up to 50 letters and digits, with one - _ or . between words")
        if ("keyPattern" in given) != ("keyArgument" in given):
            raise ValueError("keyPattern and keyArgument go together")
        return cls(
            subject,
            tuple(map(_phrase, _listed("phrases", given["phrases"], limits.MAX_PATTERNS))),
            tuple(map(_matcher, _listed("backedBy", given["backedBy"], limits.MAX_MATCHERS))),
            _key_pattern(given["keyPattern"]) if "keyPattern" in given else None,
            _text("keyArgument", given["keyArgument"]) if "keyArgument" in given else None,
        )

    def names_tool(self, tool: str) -> bool:
        globs = (glob for matcher in self.backed_by for glob in _as_list(matcher.get("tool", [])))
        return any(fnmatchcase(tool.lower(), str(glob).lower()) for glob in globs)


Declared = tuple[DeclaredClaim, ...]


def declared_from(tables: object) -> Declared:
    """Raises ValueError with the table's number and the cause."""
    if not isinstance(tables, list | tuple):
        raise ValueError("expected a list of tables; the header of each is [[claims]]")
    claims: dict[str, DeclaredClaim] = {}
    for number, table in enumerate(cast(list[object], tables), 1):
        if number > MAX_DECLARED_CLAIMS:
            raise ValueError(f"the limit is {MAX_DECLARED_CLAIMS} tables")
        try:
            claim = DeclaredClaim.from_table(table)
        except ValueError as error:
            raise ValueError(f"table {number}: {error}") from None
        if claims.setdefault(claim.subject, claim) is not claim:
            raise ValueError(f"table {number}: the subject {claim.subject} is declared twice")
    return tuple(claims.values())


def key_of_call(declared: Declared, tool: str, arguments: object) -> str | None:
    """The digest of the key in a backing call's arguments. A bare value stands for the one argument."""
    for claim in declared:
        if not (claim.key_pattern and claim.key_argument and claim.names_tool(tool)):
            continue
        if key := key_in_value(claim.key_pattern, _argument(arguments, claim.key_argument)):
            return key_digest(key)
    return None


def _argument(arguments: object, dotted: str) -> object:
    if not isinstance(arguments, dict):
        return arguments
    name, _, rest = dotted.partition(".")
    value = cast(Json, arguments).get(name)
    return _argument(value, rest) if rest else value


def _known(name: object) -> str:
    """Settings may be spelled inThisWay or in_this_way."""
    for known in _NAMES:
        if known.lower() == str(name).replace("_", "").lower():
            return known
    raise ValueError(f"{str(name)[:60]}: not a known name; use {', '.join(_NAMES)}")


def _as_list(value: object) -> list[Any]:
    return list(cast(list[Any], value)) if isinstance(value, list | tuple) else [value]


def _listed(name: str, value: object, most: int) -> list[Any]:
    if not 1 <= len(values := _as_list(value)) <= most:
        raise ValueError(f"{name}: give 1 to {most} values")
    return values


def _text(name: str, value: object) -> str:
    if not (isinstance(value, str) and value.strip() and len(value) <= limits.MAX_PATTERN_CHARS):
        raise ValueError(f"{name}: expected a text of 1 to {limits.MAX_PATTERN_CHARS} characters")
    return " ".join(value.split())


def _phrase(value: object) -> str:
    phrase = _text("phrases", value).strip("* ").rstrip(".!")
    if not any(map(str.isalnum, phrase)) or phrase.count("*") > MAX_GAPS:
        raise ValueError(f"phrases: each needs a word, and may have {MAX_GAPS} gaps (*)")
    if phrase.count("*") != phrase.split().count("*") or set(phrase) & set("|\\^{["):
        raise ValueError("phrases: write plain words, with a lone * for a gap, and list alternatives")
    return phrase


def _key_pattern(value: object) -> str:
    pattern = _text("keyPattern", value)
    if set(pattern) & set("|\\^$+({"):
        raise ValueError('keyPattern: expected a glob such as "A[0-9]*", not a regular expression')
    return pattern


def _matcher(value: object) -> Json:
    return cast(Json, value) if isinstance(value, dict) else {"tool": _text("backedBy", value)}
