"""Gives a session the rules of the running trials whose coin fell its way. It needs no server.

The file `trials/SESSION` lists the trials that a session is in, so that it gets the same rules when it is
resumed. `trials/SESSION.due` says that its next step has something to do: it holds `rules` after a
compaction, and `entry` when the list of trials was not known to be fresh at the session's start.
"""

import os
import time

from ....models import limits
from ....models.text.json_object import Json
from ....models.trials import coin
from . import spool
from .folder import Folder, name_for
from .offers import Offers
from .spool import OBSERVATIONS
from .switches import Switches
from .wake import wake

HOOK_LABELS = frozenset(("harness", "source", "model", "project"))
# A resumed session has a past without the rule, and a fork has that of its parent's arm.
_NEW = (None, "startup", "clear")
_KEPT_SECONDS = 24 * 60 * 60


def rules_due(
    folder: Folder, agent: str, payload: Json, entry: Json, *, takes_context: bool, is_fresh: bool
) -> str:
    """What a run of a hook must tell the agent. `entry` is what it spooled."""
    if entry["depth"]:
        return ""
    event, record = payload["hook_event_name"], f"trials/{name_for(entry['session'])}"
    due = folder.read(f"{record}.due")
    is_compacted = any(each["type"] == "compaction" for each in entry[OBSERVATIONS])
    if not (due or is_compacted or event == "SessionStart"):
        return ""
    offers, entered = Offers.of(agent).read(), (folder.read(record) or b"").decode().split("\n")
    if not takes_context:
        if is_compacted and any(entered):
            folder.write(f"{record}.due", b"rules")
        elif event == "SessionEnd":
            folder.remove(f"{record}.due")
        return ""
    folder.remove(f"{record}.due")
    is_new = event == "SessionStart" and payload.get("source") in _NEW
    if not any(entered) and (is_new or (due, event) == (b"entry", "UserPromptSubmit")):
        entered = _enter(folder, agent, entry, offers)
        if entered:
            _write(folder, record, "\n".join(entered))
        elif is_new and not is_fresh:
            _write(folder, f"{record}.due", "entry")
    own = [each for each in offers if each["trial"] in entered]
    return coin.instructions(coin.rules_for(own, agent, entry["session"]))


def _write(folder: Folder, name: str, text: str) -> None:
    os.makedirs(folder / "trials", exist_ok=True)
    folder.write(name, text.encode())


def _enter(folder: Folder, agent: str, entry: Json, offers: list[Json]) -> list[str]:
    """Returns the trials that the session is now in. It is in none unless the spool took its assignments."""
    labels = {"harness": entry["harness"], "source": "hook", "model": entry["model"][: limits.MAX_NAME_CHARS]}
    if any("project" in each["labels"] for each in offers):
        from ....sources.repositories import project_at

        labels["project"] = project_at(entry["project"] or entry["cwd"])
    chosen = coin.in_scope(offers, agent, labels)
    if chosen and entry["cwd"]:
        loaded = _instructions_at(entry["cwd"], Switches(folder).rules_file)
        chosen = [each for each in chosen if each["rule"].encode() not in loaded]
    assignments = [coin.assignment(each, agent, entry["session"]) for each in chosen]
    if chosen and spool.put(folder, {**entry, "wants": None, OBSERVATIONS: assignments}):
        wake(folder, agent)
        return [each["trial"] for each in chosen]
    return []


def _instructions_at(cwd: str, rules_file: str) -> bytes:
    """A checkout may still hold a rule that was moved into a trial, and both arms would then have it."""
    texts: list[bytes] = []
    for path in (os.path.join(cwd, name) for name in (rules_file, "CLAUDE.md")):
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                texts.append(file.read(limits.MAX_RULES_FILE_BYTES))
    above = os.path.dirname(cwd)
    return b"\n".join(texts) + (_instructions_at(above, rules_file) if above != cwd else b"")


def sweep_sessions(folder: Folder, agent: str) -> None:
    """Removes what is kept of sessions whose trials have all stopped."""
    running = {each["trial"] for each in Offers.of(agent).read()}
    for name in (f"trials/{name}" for name in folder.names("trials")):
        is_old = time.time() - folder.changed_at(name) > _KEPT_SECONDS
        if is_old and running.isdisjoint(
            (folder.read(name.removesuffix(".due")) or b"").decode().split("\n")
        ):
            folder.remove(name)
