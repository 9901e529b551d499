"""The paths in a drawing of folders, such as `tree` prints."""

from collections.abc import Sequence

from ..text.lazy_pattern import lazy_pattern

_ENTRY = lazy_pattern(
    r"(?P<indent>[\s│├└─|+`-]*+)(?P<name>[\w.*@\[\]/-]++)(?:\s++(?:#+|//|←|<-|—|--?)?\s*(?P<note>.*))?"
)
_BRANCH = lazy_pattern(r"[├└]─")
_FOLDER_LINE = lazy_pattern(r"(?m)^ *+\w[\w./-]*+(?<=/)(?: |$)")
_FOLDERS = ("src", "lib", "app", "apps", "packages", "internal", "pkg", "docs", "tests", "crates")


def is_tree(text: str) -> bool:
    """With lines, or with indents alone."""
    return _BRANCH.search(text) is not None or len(_FOLDER_LINE.findall(text)) > 2


def noted_paths(lines: Sequence[str]) -> list[tuple[int, str, str]]:
    """Each entry that has a note: the index of its line, its path and the note."""
    noted: list[tuple[int, str, str]] = []
    parents: dict[int, str] = {}
    for index, line in enumerate(lines):
        if not (found := _ENTRY.fullmatch(line.rstrip())):
            continue
        depth, name = len(found["indent"]), found["name"].strip("/")
        # The top of a drawing is mostly the project's name, which a checkout need not have.
        is_top = depth == 0 and not found["note"] and name.partition("/")[0] not in _FOLDERS
        parents = {at: each for at, each in parents.items() if at < depth} | ({} if is_top else {depth: name})
        if found["note"]:
            noted.append(
                (index, "/".join(parents.values()) + "/" * found["name"].endswith("/"), found["note"])
            )
    return noted
