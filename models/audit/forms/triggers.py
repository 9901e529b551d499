"""The files whose change calls for something: "after editing `P`", "when you change Go code"."""

import re

from ...text.lazy_pattern import lazy_pattern
from ..commands import is_file, paths_in
from ..sentences import CODE, CODES, Sentence

_KINDS = {
    name: tuple(globs.split())
    for names, globs in {
        "python": "*.py",
        "rust": "*.rs",
        "go golang": "*.go",
        "ruby": "*.rb",
        "java": "*.java",
        "kotlin": "*.kt",
        "scala": "*.scala",
        "swift": "*.swift",
        "php": "*.php",
        "sql": "*.sql",
        "proto protobuf": "*.proto",
        "dart": "*.dart",
        "lua": "*.lua",
        "zig": "*.zig",
        "nix": "*.nix",
        "elixir": "*.ex *.exs",
        "terraform": "*.tf",
        "shell": "*.sh",
        "css": "*.css",
        "yaml": "*.yml *.yaml",
        "javascript js": "*.js *.jsx",
        "typescript ts": "*.ts *.tsx",
        "rst": "*.rst",
        "markdown": "*.md",
        "docs documentation": "docs doc",
        "prisma": "*.prisma",
    }.items()
    for name in names.split()
}
_KIND = rf"(?:{'|'.join(_KINDS)})"
KINDS = rf"{_KIND}(?:(?:/| or | and |, ){_KIND})*"
ANY = r"(?:(?:a|an|the|any|every|each|all|your|new|this) )*"
_FILES = r"(?:source files?|source code|sources?|files?|code|pages?|scripts?|anything)"
_NOUN = r"(?:[a-z]+ ){0,2}[a-z]+"
CHANGED = (
    rf"{ANY}(?:(?:{_NOUN} (?:in|under|inside) (?:the )?)?{CODES}(?: files?| director(?:y|ies)| dir| folder)?"
    rf"|{_NOUN} \({CODES}\)"
    rf"|{KINDS}(?: {_FILES}| schemas?| definitions)?|{_FILES})"
)
"""What is changed: some paths, a kind of file, or any."""
_DECLARED = ("definitions", "types", "schemas", "models", "queries", "templates", "specs")
_PLACED = lazy_pattern(rf"(?P<noun>[a-z]+) (?:in|under|inside) (?:the )?{CODE}")


def files_of(sentence: Sentence, words: str) -> tuple[str, ...] | None:
    """Empty for any file. None if they are no files, or only a part of one: "the options in `cli.py`"."""
    named = [paths_in(code) for code in sentence.codes_in(words)]
    if not named:
        return kinds_in(words)
    paths = tuple(path for each in named for path in each)
    placed = _PLACED.search(words)
    noun = placed["noun"] if placed else "file"
    is_whole = re.fullmatch(rf"{_FILES}|changes?|edits?|modifications?", noun) or any(
        noun.removesuffix("s") in path.lower() or (noun in _DECLARED and not is_file(path)) for path in paths
    )
    return paths if all(named) and is_whole else None


def kinds_in(words: str) -> tuple[str, ...]:
    return tuple(glob for name in re.findall(rf"\b{_KIND}\b", words) for glob in _KINDS[name])
