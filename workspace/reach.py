"""Whether a harness will load the rules file. A rule that the agent never reads changes nothing."""

import os
import re
from pathlib import Path

from ..models.errors import ProbandaError
from ..models.limits import MAX_RULES_FILE_BYTES
from ..models.rules.markdown import find_fences, split_lines
from ..models.text.encodings import decode
from .atomic import read_file, real_path

_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_IMPORT_HOPS = 4
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s\0\ud800-\udfff])+)")
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def claude_code_warning(workspace: Path, name: str) -> str | None:
    """None when a file that Claude Code loads is the rules file, links to it or imports it."""
    target, inside = real_path(workspace / name), real_path(workspace)
    loaded = starts = {real_path(workspace / entry) for entry in _CLAUDE_FILES}
    seen = set(loaded)
    for _ in range(_IMPORT_HOPS):
        readable = (file for file in loaded if file in starts or file.is_relative_to(inside))
        loaded = {imported for file in readable for imported in _imports(file)} - seen
        seen |= loaded
    if target in seen:
        return None
    claude, line = workspace / "CLAUDE.md", "@" + name.replace(" ", "\\ ")
    if os.path.lexists(claude):
        return f"Claude Code reads CLAUDE.md, which does not import {name}. Add the line `{line}` to {claude}"
    return (
        f"Claude Code reads CLAUDE.md, not {name}, and there is none. Create {claude} with the line `{line}`"
    )


def _imports(file: Path) -> list[Path]:
    try:
        data = read_file(file, MAX_RULES_FILE_BYTES) or b""
        lines = split_lines(decode(data))
    except ProbandaError:
        return []
    code = find_fences(lines).code
    prose = "".join(line for index, line in enumerate(lines) if index not in code)
    mentions = set(_IMPORT.findall(_COMMENT.sub(" ", _CODE_SPAN.sub(" ", prose))))
    # Path.expanduser raises on a mention such as @~nobody-here.
    paths = (os.path.expanduser(mention.replace("\\ ", " ")) for mention in mentions)  # noqa: PTH111
    return [real_path(file.parent / path) for path in paths]
