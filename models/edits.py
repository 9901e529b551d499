"""The files and keys that a call changed, named so that two sessions' changes to one thing can be matched."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from .events import Event, ToolCall
from .roles.acts import Act
from .roles.paths import is_absolute
from .text.digests import fingerprint
from .text.times import DAY, MINUTE

COLLISION_WINDOW_MS = 15 * MINUTE
MAX_COLLISION_WINDOW_MS = DAY

_SANDBOXED = ("atif", "messages")  # Each run of a benchmark has its own files and its own database.
_NO_ONE_FILE = re.compile(r"[$*?`…]|^/dev/")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOOKS = "get list look lookup search find read fetch check query view show describe preview is has can"
_CHANGES = (
    "add apply approve archive assign book cancel charge close create delete deploy edit exchange insert "
    "issue merge modify move patch pay publish put refund reject remove rename reserve return save send set "
    "submit transfer update upsert write"
)
_IS_CHANGE: dict[str, bool] = {verb: each is _CHANGES for each in (_LOOKS, _CHANGES) for verb in each.split()}
_ONLY_FACTS = frozenset({"status", "details", "info", "history", "policy", "get", "list", "lookup", "search"})


class Edit(NamedTuple):
    kind: Literal["file", "key"]
    target: str
    """The path, or the key's digest."""
    identity: str
    """Equal only for one thing in one place."""


def edits_of(call: ToolCall, act: Act) -> list[Edit]:
    """Only what is known to have changed, at a known time."""
    labels = call.labels
    if not call.ok or call.untimed or labels.get("harness") in _SANDBOXED:
        return []
    place = f"{labels.get('project', '')}\0{labels.get('environment', '')}"
    # One person's transcripts cover many projects, so there a bare relative path could be anywhere.
    has_place = "project" in labels or labels.get("source") != "transcript"
    edits = [
        Edit("file", path, fingerprint(f"{place}\0{labels.get('host', '')}\0{path}", 12))
        for path in dict.fromkeys(act.changes)
        if not _NO_ONE_FILE.search(path) and (has_place or is_absolute(path))
    ]
    if call.key and (act.role == "mutating" or (act.role == "unknown" and _names_a_change(call.tool))):
        edits.append(Edit("key", call.key, fingerprint(f"{place}\0{call.key}", 12)))
    return edits


@lru_cache(maxsize=1024)
def _names_a_change(tool: str) -> bool:
    """`refund_order` and `update_status` do. `get_refund` and `refund_status` do not."""
    words = [word.lower() for word in _WORD.findall(tool.rpartition("__")[2])]
    verb = next((word for word in words if word in _IS_CHANGE), "")
    return _IS_CHANGE.get(verb, False) and (verb in ("set", "update") or words[-1] not in _ONLY_FACTS)


def parent_of(event: Event) -> str | None:
    """Events from before `parent_session` name a subagent's session `PARENT/NAME`."""
    if event.parent_session or not event.depth:
        return event.parent_session
    return event.session.rpartition("/")[0] or None
