"""A command line as a tree, and the text that scans back to the same tree."""

from ..light_typing import NamedTuple, TypeAlias
from ..text.lazy_pattern import lazy_pattern

ELLIPSIS = "…"
HOLE = "\0"  # Marks where a nested script stands in a word.


class Nested(NamedTuple):
    opener: str  # "(" and "{" group commands. "$(", "<(" and ">(" substitute them.
    script: "Script"

    @property
    def is_group(self) -> bool:
        return len(self.opener) == 1


class Word(NamedTuple):
    text: str
    fixed: bool = True  # False when the value is not known: a variable, a glob or dropped text.
    nested: tuple[Nested, ...] = ()


class Redirect(NamedTuple):
    operator: str
    target: str


class Command(NamedTuple):
    words: tuple[Word, ...]
    redirects: tuple[tuple[str, Word], ...] = ()
    operator: str = ";"

    @property
    def nested(self) -> list[Nested]:
        found: list[Nested] = []
        for word in self.words:
            found += word.nested
        for _, target in self.redirects:
            found += target.nested
        return found


Script: TypeAlias = tuple[Command, ...]

DROPPED = Word(ELLIPSIS, fixed=False)

_BARE_FIXED = lazy_pattern(r"(?:[\w@%+=:,./~^!-]++|\\(?=[\w.]))++")
_BARE_PATTERN = lazy_pattern(r"(?:[\w@%+=:,./~^!*?\[\]…\0-]++|\\(?=[\w.*])|\$[\w?@*!#]|\$?\{[\w,.:-]*+\})++")


def unwrapped(script: Script) -> Script:
    """One subshell around a whole line adds nothing."""
    while len(script) == 1 and (groups := script[0].nested) and groups[0].opener == "(":
        if script[0] != Command((Word(HOLE, False, (groups[0],)),)):
            break
        script = groups[0].script
    return script


def is_writable(word: Word) -> bool:
    """Whether `render` can spell the word. Quotes would make a pattern a fixed text."""
    return word.text.isprintable() if word.fixed else _BARE_PATTERN.fullmatch(word.text) is not None


def render(script: Script) -> str:
    pieces: list[str] = []
    for command in script:
        words = [*map(_spell, command.words), *map(_redirect, command.redirects)]
        pieces += " ".join(words), "; " if command.operator == ";" else f" {command.operator} "
    return "".join(pieces).removesuffix("; ").rstrip()


def _redirect(redirect: tuple[str, Word]) -> str:
    operator, target = redirect
    joined = operator.endswith(("&", "<<")) and (target.text.isdigit() or target == DROPPED)
    return operator + ("" if joined else " ") + _spell(target)


def _spell(word: Word) -> str:
    if word.nested:
        first, *rest = word.text.split(HOLE)
        return first + "".join(
            _enclose(nested) + text for nested, text in zip(word.nested, rest, strict=True)
        )
    if not word.fixed or word.text.isalnum() or _BARE_FIXED.fullmatch(word.text):
        return word.text
    return "'" + word.text.replace("'", "'\"'\"'") + "'"


def _enclose(nested: Nested) -> str:
    inside = render(nested.script)
    if nested.opener == "{":
        return f"{{ {inside} }}"
    return nested.opener + (" " if inside.startswith("(") else "") + inside + ")"  # "((" is arithmetic.
