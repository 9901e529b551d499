"""Which instruction files Codex will load in a workspace, and how much of them."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...models.errors import ProbandaError
from ...models.limits import MAX_HARNESS_SETTINGS_BYTES, MAX_RULES_FILE_BYTES
from ...models.rules.block import END
from ...models.text.encodings import decode
from ..atomic import read_file, real_path
from ..harness_homes import codex_home

_BUDGET_BYTES = 32_768
_OVERRIDE = "AGENTS.override.md"


def checkout_of(folder: Path) -> Path:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def warning(workspace: Path, name: str) -> str | None:
    config, top, rules = codex_home() / "config.toml", checkout_of(workspace), real_path(workspace / name)
    settings = _settings(config)
    levels = (_at(settings, "projects", str(folder), "trust_level") for folder in (workspace, top))
    trust = next((str(level) for level in levels if level), "")
    if trust == "untrusted":
        return f"Codex loads no instructions here, as {config} marks the project as untrusted. Trust it there"
    folders = [folder for folder in (*reversed(workspace.parents), workspace) if folder.is_relative_to(top)]
    for folder in folders if trust == "trusted" else ():
        settings |= _settings(folder / ".codex" / "config.toml")
    names = [_OVERRIDE, "AGENTS.md"]
    if hasattr(fallbacks := settings.get("project_doc_fallback_filenames", ()), "append"):
        names += map(str, fallbacks)

    def file_in(folder: Path) -> Path | None:
        """Codex takes one from each folder."""
        paths = (folder / each for each in names)
        return next((path for path in paths if os.path.isfile(path) or real_path(path) == rules), None)  # noqa: PTH113

    chosen = file_in(workspace)
    if chosen and chosen.name == _OVERRIDE and real_path(chosen) != rules:
        return f"Codex reads {chosen} in place of {name}. Remove it, or make it the rules file under [rules]"
    if chosen is None or real_path(chosen) != rules:
        return f"Codex reads AGENTS.md, and your rules go to {name}."
    budget = settings.get("project_doc_max_bytes", _BUDGET_BYTES)
    own = _bytes(rules)
    needed = sum(len(_bytes(path)) for path in map(file_in, folders[:-1]) if path)
    needed += len(own.partition(END.encode())[0].rstrip())
    if isinstance(budget, int) and needed > budget:
        return (
            f"Codex reads only the first {budget:,} bytes of a project's instructions, and the rules in "
            f"{name} end at byte {needed:,}. Shorten the files, move the rules up, or raise "
            f"project_doc_max_bytes in {config}"
        )
    return None


def _bytes(path: Path, limit: int = MAX_RULES_FILE_BYTES) -> bytes:
    with suppress(ProbandaError):
        return read_file(path, limit) or b""
    return b""


def _settings(path: Path) -> dict[str, Any]:
    """Codex itself reports a file that it cannot read."""
    with suppress(ProbandaError, ValueError, RecursionError):
        if data := _bytes(path, MAX_HARNESS_SETTINGS_BYTES):
            return tomllib.loads(decode(data))
    return {}


def _at(table: Any, *names: str) -> Any:
    for name in names:
        table = table.get(name) if hasattr(table, "get") else None
    return table
