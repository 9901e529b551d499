"""Whether an edit changed only comments and formatting. A hook loads this, so it imports little."""

from ..light_typing import Any
from ..text.lazy_pattern import lazy_pattern
from .formatting import unformatted

# An edit is a fragment, so strings end with their line, and a block comment may lack its start or its end.
_STRING = r"""(?P<code>"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|`[^`\n]*`?)"""
_SLASHES = lazy_pattern(
    rf"(?m){_STRING}|(?<![:\\])//(?!go:).*|(?<!\S)/\*(?s:.*?)(?:\*/|\Z)|^[ \t]+\*(?:/|$| (?!.*;$).*)"
)
_HASHES = lazy_pattern(rf'(?m)(?:\A|(?<=:\n))[ \t]*"""(?s:.*?)"""$|{_STRING}|(?<!\S)#(?![!{{]).*')
_BY_EXTENSION = {
    **dict.fromkeys(("c", "h", "cc", "cpp", "hpp", "cs", "go", "rs", "swift", "zig", "dart"), _SLASHES),
    **dict.fromkeys(("java", "kt", "scala", "php", "js", "jsx", "mjs", "cjs", "ts", "tsx"), _SLASHES),
    **dict.fromkeys(("py", "rb", "ex", "exs", "jl", "r", "pl"), _HASHES),
}
_MAX_CHARS = 20_000
_NO_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())


def edit_changes_only_comments(tool_input: Any) -> bool:
    """For an edit tool's input, with one `old_string` and `new_string` or a list of `edits`."""
    if not hasattr(tool_input, "get"):
        return False
    path, listed = tool_input.get("file_path"), tool_input.get("edits")
    edits: Any = listed if listed and hasattr(listed, "append") else [tool_input]
    return all(
        hasattr(edit, "get") and _is_same_code(path, edit.get("old_string"), edit.get("new_string"))
        for edit in edits
    )


def patch_changes_only_comments(patch: str) -> bool:
    """For the text given to `apply_patch`."""
    if len(patch) > _MAX_CHARS or any(f"*** {verb} " in patch for verb in ("Add", "Delete", "Move")):
        return False
    files = [section.partition("\n") for section in patch.split("*** Update File: ")[1:]]
    return bool(files) and all(
        _is_same_code(path.strip(), _side(hunk, "-"), _side(hunk, "+"))
        for path, _, hunks in files
        for hunk in hunks.split("\n@@")
    )


def _side(hunk: str, sign: str) -> str:
    return "\n".join(line[1:] for line in hunk.splitlines() if line.startswith((" ", sign)))


def _is_same_code(path: object, old: object, new: object) -> bool:
    if not (isinstance(path, str) and isinstance(old, str) and isinstance(new, str)):
        return False
    extension = path.rpartition(".")[2].lower()
    if extension not in _BY_EXTENSION or len(old) + len(new) > _MAX_CHARS:
        return False
    old, new = _code(old, extension), _code(new, extension)
    return _letters(old) == _letters(new) and unformatted(old, extension) == unformatted(new, extension)


def _letters(code: str) -> int:
    """No formatter changes how many there are, which tells most edits apart without reading their tokens."""
    return len(code.encode("ascii", "ignore").translate(None, _NO_LETTERS))


def _code(text: str, extension: str) -> str:
    bare = "".join(filter(None, _BY_EXTENSION[extension].split(text)))  # The one group keeps strings.
    return "\n".join(line.rstrip() for line in bare.splitlines() if line.strip())
