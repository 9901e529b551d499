"""Where each harness keeps its settings and its transcripts."""

import os
from pathlib import Path


def _home(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable, "").strip() or f"~/{usual}").expanduser().absolute()


def claude_code_home() -> Path:
    return _home("CLAUDE_CONFIG_DIR", ".claude")


def codex_home() -> Path:
    return _home("CODEX_HOME", ".codex")


def dsh_home() -> Path:
    return _home("DSH_HOME", ".dsh")


def transcript_folders() -> dict[str, Path]:
    """Those that exist, by the harness's name."""
    usual = {
        "Claude Code": claude_code_home() / "projects",
        "Codex": codex_home() / "sessions",
        "DSH": dsh_home() / "sessions",
        "Copilot CLI": _home("COPILOT_HOME", ".copilot") / "session-state",
    }
    return {name: folder for name, folder in usual.items() if folder.is_dir()}
