"""Keeps a command in step with this machine's hooks: it sees their events, and they see its notices."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from ....models.errors import ProbandaError
from ...services.notices import inbox
from ...wiring import Probanda
from ..fast import mailbox
from ..fast.folder import Folder, home, setting
from ..fast.wake import is_awake

WAIT_SECONDS = 15
_WAIT_FOR_A_SERVER_SECONDS = 3


def catch_up() -> list[str]:
    """Returns a warning for each agent whose events still wait for this store.

    What hooks spool in the meantime is not waited for, so a busy agent cannot hold a command up.
    """
    began, warnings = time.monotonic(), list[str]()
    for folder, agent in _folders():
        if not _is_for_this_store(folder, agent):
            _await_server(folder, began + _WAIT_FOR_A_SERVER_SECONDS)
        elif not _await_store(folder, agent, began + WAIT_SECONDS):
            warnings.append(f"some events from the hooks of {agent} do not count yet; see `probanda spool`")
    return warnings


def hand_over_notices(app: Probanda) -> None:
    """So that the agent's next step has them, even if no background process runs until then."""
    for folder, agent in _folders():
        if _is_for_this_store(folder, agent):
            with suppress(OSError, ProbandaError):  # They stay in the inbox.
                present = folder.names("notices")
                mailbox.add_missing(folder, inbox.pending(app, agent), present)


def _is_for_this_store(folder: Folder, agent: str) -> bool:
    return Folder.of(agent).path == folder.path and not setting("URL")


def _folders() -> Iterator[tuple[Folder, str]]:
    root = os.path.join(home(), "hooks")
    for name in Folder(root).names("") if os.access(root, os.R_OK) else ():
        folder = Folder(os.path.join(root, name))
        try:
            yield folder, json.loads(folder.read("about.json") or b"")["agent"]
        except (OSError, ValueError):  # A stray file, or another user's folder.
            continue


def _await_server(folder: Folder, deadline: float) -> None:
    """It may well serve this store. One that is unreachable is not waited for."""
    _drained(
        folder, lambda: time.monotonic() < deadline and is_awake(folder) and not folder.changed_at("problem")
    )


def _await_store(folder: Folder, agent: str, deadline: float) -> bool:
    def keep_trying() -> bool:
        if not is_awake(folder):
            from .overview import relay_once

            relay_once(folder, agent)
        return time.monotonic() < deadline

    try:
        return _drained(folder, keep_trying)
    except (OSError, ProbandaError):
        return False


def _drained(folder: Folder, keep_trying: Callable[[], bool]) -> bool:
    for part in ("spool", "outbox"):  # An entry leaves the first only once it is in the second.
        waiting = set(folder.names(part))
        while waiting := waiting.intersection(folder.names(part)):
            if not keep_trying():
                return False
            time.sleep(0.02)
    return True
