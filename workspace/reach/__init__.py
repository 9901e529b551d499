"""Whether a harness will load the rules file. A rule that the agent never reads changes nothing.

This only predicts, for warnings. What a session really got is taken from its harness's record.
"""

from pathlib import Path

from ..atomic import real_path
from . import claude_code, codex

_DSH_FILES = ("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md")


def warning_for(harness: str | None, workspace: Path, name: str) -> str | None:
    match harness:
        case "claude-code":
            return claude_code.warning(workspace, name)
        case "codex":
            return codex.warning(real_path(workspace), name)
        case "dsh" if real_path(workspace / name) not in (real_path(workspace / each) for each in _DSH_FILES):
            return f"DSH reads AGENTS.md and CLAUDE.md, and your rules go to {name}."
        case _:
            return None
