"""The confirmed rules that a harness loads when it starts in a folder."""

from pathlib import Path

from ....models import limits
from ....models.errors import ProbandaError
from ....models.rules.block import Rule
from ....models.stats.effect import digest_of
from ....workspace.rules_file import RulesFile


def rules_in_force(harness: str, cwd: str, name: str) -> list[dict[str, str]] | None:
    """None when a file cannot be read, as nobody then knows."""
    rules: list[Rule] = []
    try:
        for folder in _searched(harness, Path(cwd)):
            file = RulesFile(folder, name)
            overridden = harness == "codex" and (folder / "AGENTS.override.md").is_file()
            if file.path.is_file() and not overridden and not file.reach_warning(harness):
                rules += file.rules()
    except (ProbandaError, OSError, ValueError):
        return None
    found = [{"hypothesis": rule.id, "digest": digest_of(rule.text)} for rule in dict.fromkeys(rules)]
    return found if len(found) <= limits.MAX_RULES_IN_FORCE else None


def _searched(harness: str, cwd: Path) -> list[Path]:
    """Claude Code looks in every folder above, and the others up to the top of the git checkout."""
    folders = [cwd, *cwd.parents]
    if harness == "claude-code":
        return folders
    return folders[: next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0) + 1]
