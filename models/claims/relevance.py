"""Whether an edit bears on what a run checked. Only a sure yes makes the run stale."""

import re

from ..roles.paths import contains, is_absolute
from .runs import Backing
from .scope import PACKAGE_FOLDERS, words_in

_EXTENSIONS = {
    "c": "c h cc cpp cxx hpp m mm cu",
    "dotnet": "cs fs vb",
    "go": "go",
    "haskell": "hs",
    "jvm": "java kt scala groovy clj",
    "rust": "rs",
    "swift": "swift",
    "zig": "zig",
    "dart": "dart",
    "elixir": "ex exs erl",
    "javascript": "js jsx mjs cjs ts tsx mts cts vue svelte",
    "julia": "jl",
    "lua": "lua",
    "ocaml": "ml mli",
    "perl": "pl pm",
    "php": "php",
    "python": "py pyi pyx",
    "r": "r",
    "ruby": "rb",
    "solidity": "sol",
}
_LANGUAGE_OF = {extension: name for name, spaced in _EXTENSIONS.items() for extension in spaced.split()}
COMPILED = frozenset({"c", "dotnet", "go", "haskell", "jvm", "rust", "swift", "zig", "ocaml"})

_PROGRAMS_FOR = {
    "go": "go gotestsum golangci-lint staticcheck",
    "rust": "cargo",
    "python": "pytest unittest mypy pyright ruff flake8 pylint tox",
    "javascript": "npm npx pnpm yarn bun bunx node deno tsc eslint biome jest vitest",
}
_LANGUAGE_CHECKED_BY = {program: name for name, spaced in _PROGRAMS_FOR.items() for program in spaced.split()}

_WORKTREE = re.compile(r".*[/._-]worktrees?/[^/]+")
# Code that checks often leave out.
_ANCILLARY = re.compile(
    r"(?:^|/)(?:docs?|examples?|samples?|demos?|scripts|bench(?:es|marks?)?|_*fixtures_*|testdata|\.[\w-]+)/"
    r"|(?:^|/)(?:\.\w|(?:debug|repro|scratch|te?mp)[\w-]*\.\w+$)|\.(?:config|stories)\.\w+$"
)
_TEST_FILE = re.compile(r"(?:^|/)(?:_*tests?_*/|spec/|e2e/|test_)|(?:[._](?:test|spec)|Tests?)\.\w+$")
_PACKAGE = re.compile(rf"(?:^|/)(?:{'|'.join(sorted(PACKAGE_FOLDERS))})/([^/]+)/")


def language_of(path: str) -> str | None:
    return _LANGUAGE_OF.get(path.rpartition(".")[2].lower()) if "." in path else None


def edit_reaches(path: str, run: Backing, subject: str, root: str | None) -> bool | None:
    """Whether a change to the file is a change to what the run checked. None when that is in doubt."""
    if not (place := place_reaches(path, run.folder)):
        return place
    inside = path.removeprefix(_worktree(path) or (root if root and contains(root, path) else ""))
    language = language_of(path)
    if language is None or _ANCILLARY.search(inside) or (run.languages and language not in run.languages):
        return None
    if not _checks_language(run, language):
        return None
    if _TEST_FILE.search(inside):
        is_selected = set(run.scope) <= set(words_in(inside))
        return True if subject == "tests" and is_selected else None
    package = _PACKAGE.search(inside)
    return None if package and run.scope and not set(words_in(package[1])) <= set(run.scope) else True


def place_reaches(path: str, folder: str | None) -> bool | None:
    """Whether the path is where a check that ran in `folder` looked."""
    if "$" in path:
        return None
    if folder is None or not is_absolute(path):
        return True
    if _worktree(path) != _worktree(folder):
        return False
    return contains(folder, path) or None


def _checks_language(run: Backing, language: str) -> bool:
    """`make lint` does not say which language it reads, so with several that is in doubt."""
    known = next(filter(None, map(_LANGUAGE_CHECKED_BY.get, run.label.split())), None)
    return known == language if known else len(run.languages) <= 1


def _worktree(path: str) -> str:
    return found[0] if (found := _WORKTREE.match(path)) else ""
