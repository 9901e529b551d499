"""Whose history a Codex rollout holds."""

import re

from pydantic import BaseModel

from ...models.errors import BadInput
from ...models.text.times import SECOND
from ..fields import as_record, as_text, branch_of, derived_id, whole_number
from ..reader import Record

_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")


def session_of(root: str, thread: str | None) -> str:
    """A subagent's session is `ROOT/THREAD`. A hook calls these `session_id` and `agent_id`."""
    return derived_id(f"{root}/{thread}" if thread and thread != root else root)


class Thread(BaseModel):
    id: str
    session: str
    depth: int = 0
    parent: str = ""
    """The session that started it."""
    branch: str | None = None
    forked_from: str = ""
    copying: bool = False
    """A fork starts with a copy of its parent's records, all stamped with the time of the fork."""
    own_from: int | None = None
    """The `ordinal` of the first record after that copy, where the header says."""
    opened_at: int = 0

    def reaches(self, record: Record, at: int) -> None:
        """Ends the copy at the first record that is the fork's own."""
        ordinal, turn = whole_number(record.get("ordinal")), as_record(record.get("payload")).get("turn_id")
        if self.own_from is not None and ordinal is not None:
            self.copying = ordinal < self.own_from
        elif _TIME_ORDERED_ID.match(as_text(turn)) and _TIME_ORDERED_ID.match(self.id):
            self.copying = as_text(turn) < self.id
        else:
            self.copying = at - self.opened_at < SECOND


def thread_of(header: Record, at: int) -> Thread:
    own = derived_id(as_text(header.get("id")))
    if not own:
        raise BadInput("id: missing from the session's header")
    origin = as_record(header.get("source"))
    spawn = as_record(as_record(origin.get("subagent")).get("thread_spawn"))
    parent = as_text(spawn.get("parent_thread_id") or header.get("parent_thread_id"))
    is_child = "subagent" in origin or bool(parent)
    root = (as_text(header.get("session_id")) or parent or own) if is_child else own
    forked_from = derived_id(as_text(header.get("forked_from_id")))
    own_from = whole_number(header.get("subagent_history_start_ordinal"))
    return Thread(
        id=own,
        session=session_of(root, own),
        depth=min(max(whole_number(spawn.get("depth")) or 0, int(is_child)), 1000),
        parent=session_of(root, parent) if is_child and root != own else "",
        branch=branch_of(as_record(header.get("git")).get("branch")),
        forked_from=forked_from or derived_id(parent),
        copying=bool(forked_from or own_from),
        own_from=own_from,
        opened_at=at,
    )
