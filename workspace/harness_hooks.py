"""Probanda's entries among a user's hooks. Claude Code and Codex nest them alike."""

import re
from collections.abc import Mapping
from typing import Any, cast

from ..models.errors import BadInput
from .harness_settings import Table, table_at

_OURS = re.compile(r"""probanda(?:\.exe)?["']? hook (?:claude-code|codex)\b""")


def set_hooks(settings: Table, handlers: Mapping[str, Table]) -> None:
    """Leaves ours on exactly these events, each in its old place: Codex ties its trust to the place."""
    if not handlers and not isinstance(settings.get("hooks"), dict):
        return
    hooks = table_at(settings, "hooks")
    had_any = bool(hooks)
    for event in dict.fromkeys((*hooks, *handlers)):
        groups: Any = hooks.get(event, [])
        if not isinstance(groups, list):
            if event in handlers:
                raise BadInput(f"hooks.{event}: expected a list")
            continue
        if kept := _with(cast(list[Any], groups), handlers.get(event)):
            hooks[event] = kept
        elif groups:
            del hooks[event]
    if had_any and not hooks:
        del settings["hooks"]


def _with(groups: list[Any], wanted: Table | None) -> list[Any]:
    kept: list[Any] = []
    for group in groups:
        handlers: Any = group.get("hooks") if hasattr(group, "get") else None
        if not hasattr(handlers, "append") or not any(map(_is_ours, handlers)):
            kept.append(group)
            continue
        others: list[Any] = []
        for handler in handlers:
            if not _is_ours(handler):
                others.append(handler)
            elif wanted:
                others.append(wanted)
                wanted = None
        if others:
            kept.append({**group, "hooks": others})
    return [*kept, {"hooks": [wanted]}] if wanted else kept


def _is_ours(handler: Any) -> bool:
    return hasattr(handler, "get") and _OURS.search(str(handler.get("command"))) is not None
