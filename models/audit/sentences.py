"""Sentences in the form that the grammar reads: lower case, with each piece of code replaced by a mark."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from .. import limits
from ..text.lazy_pattern import lazy_pattern

CODE = r"⟦\d+⟧"
CODES = rf"{CODE}(?:(?:,? (?:and/or|and|or|nor)|,| ?/) ?{CODE})*"
"""One piece of code, or a list of them."""

_END = lazy_pattern(
    r"`[^`]*+`|\b(?:e\.g|i\.e|vs)\.\s*|\betc\.\s*(?![\sA-Z])"
    r"|(?<=[.!?])(\s+)|(\n)(?=[A-Z](?:[a-z]+|[A-Z]{2,}):? )"
)
_ARGUMENTS = r"(?: --?[a-zA-Z][\w-]*)*"
# People often leave the backticks off what can be nothing but a command, a flag or a path.
_CODE = lazy_pattern(
    r"""`([^`]*+)`|(?<![\w/.@-])(
        git\ (?:status|diff|add|commit|push|pull|reset|rebase|stash|clean|checkout|restore|mv|rm)\b{0}
      | (?:(?:npm|pnpm|yarn|bun|mise)\ run\ (?!to\b|for\b)[\w:-]*\w
          |(?:npm|pnpm|yarn|bun|cargo|go|make|pip|uv)
           \ (?:install|test|build|lint|check|fmt|format|clippy|vet|typecheck|publish)\b
          |rm(?=\ -)){0}
      | (?:p?npm|npx|[Yy]arn|[Bb]un|pip3?|uv|[Pp]oetry|conda|pipenv|bunx|grep
          |sudo|NPM|PNPM|UV|[Rr]uff|mypy|pytest|prek|tox|nox)(?![\w/-]|\.\w)
      | (?<=[Rr]un\ )pre-commit(?=(?:\ hooks)?\ (?:before|after)[^`]*$)
      | --[a-z][\w-]+
      | /?(?:[\w.*-]++/)++(?:[\w*-]*+(?:\.\w++)++|\*++|(?!\w))
      | /?[\w*-]*+(?:\.[\w-]+)*\.(?:json|lock|md|ya?ml|toml|env|sum|mod)\b
    )""".replace("{0}", _ARGUMENTS.replace(" ", "\\ ")),
    re.VERBOSE,
)
_FOLDER = lazy_pattern(r" (?:dir|directory|folder)\b")
_MANAGERS = lazy_pattern(r"\b(p?npm|yarn|bun|pip|poetry)/(?=(?:p?npm|npx|yarn|bun|pip|poetry|conda)\b)")
_MARK = lazy_pattern(r"⟦(\d+)⟧")
_CROSS = lazy_pattern(r"^\W*[❌🚫⛔✗✘]\W*?(?=[\w⟦])(?!never|do not|no\b|avoid)")
_STATUS = lazy_pattern(
    r"\b(?:(?:un)?available|(?:un)?supported|installed|implemented"
    r"|missing|broken|fails?|yet)\b"
)
_ORNAMENT = lazy_pattern(r"^(?:\[[ x]\]|\[!\w+\]|[^\w⟦\"“'~(])+")
_SPELLINGS = str.maketrans({"\u2019": "'", "\u2011": "-", "\u2013": "—", "→": "—", "⟦": "<", "⟧": ">"})
_SHORT_FORMS = {"don't": "do not", "dont ": "do not ", "mustn't": "must not", "shouldn't": "should not"}
_LOUD_NOTE = lazy_pattern(r"\[([^\[\]]*do not (?:edit|modify))\].*")
_DASH = lazy_pattern(r" ?— ?| --? | [-=]> ")


@dataclass(frozen=True)
class Sentence:
    words: str
    codes: tuple[str, ...]

    def codes_in(self, fragment: str) -> list[str]:
        return [self.codes[int(number)] for number in _MARK.findall(fragment)]

    def under(self, start: str) -> "Sentence":
        """As it reads with the start that its lead gives it, such as "never"."""
        return Sentence(f"{start} {self.words}".strip(), self.codes)


@lru_cache(maxsize=256)  # A lead is split again for each of its items.
def split_sentences(text: str) -> Sequence[tuple[int, str]]:
    """Each on one line, with the number of line breaks before it."""
    pieces: list[tuple[int, str]] = []
    start = breaks = 0
    ends = [found.span() for found in _END.finditer(text) if found[1] or found[2]]
    for end, following in [*ends, (len(text), len(text))]:
        pieces.append((breaks, " ".join(text[start:end].split())[: limits.MAX_PROSE_CHARS]))
        breaks += text.count("\n", start, following)
        start = following
    return [piece for piece in pieces if piece[1]]


@lru_cache(maxsize=8192)
def sentence_of(text: str) -> Sentence:
    codes: list[str] = []

    def mark(found: re.Match[str]) -> str:
        bare = found[2] or ""
        code = bare.lower() if bare.isalpha() else bare or found[1].strip()
        is_folder = code.isidentifier() and _FOLDER.match(found.string, found.end())
        codes.append(f"{code}/" if is_folder else code)
        return f"⟦{len(codes) - 1}⟧"

    spaced = " ".join(text[: limits.MAX_PROSE_CHARS].translate(_SPELLINGS).split())
    words = _CODE.sub(mark, _MANAGERS.sub(r"\1 / ", spaced)).lower()
    for short, long in _SHORT_FORMS.items():
        words = words.replace(short, long)
    words = _DASH.sub(" — ", _LOUD_NOTE.sub(r"(\1)", words))
    # In a list of what works, a cross is no ban.
    words = _ORNAMENT.sub("", words if _STATUS.search(words) else _CROSS.sub("never ", words))
    return Sentence(words.rstrip(" .!:;⛔🚫❌⚠\ufe0f"), tuple(codes))
