"""A session's subagents and its parent, each with the call that joins them."""

from ...models.delegation import Delegation, delegations
from ...models.text.json_object import Json
from ...projections.queries import session_lists, timelines
from .sessions import with_visible_totals
from .view import Viewing

MOST_SUBAGENTS = 200


def subagents_of(view: Viewing, agent: str, session: str, also: str | None = None) -> list[Json]:
    """In the order of their starts. `delegation` is None where no call can be told."""
    names = session_lists.subagents(*view.snapshot, agent, session, MOST_SUBAGENTS)
    keys = [(agent, name) for name in {*names, *([also] if also else [])}]
    if not (found := list(timelines.described(*view.snapshot, keys).values())):
        return []
    spans = timelines.stretches(*view.snapshot, agent, session)
    calls = timelines.delegating_calls(view.snapshot.connection, spans, 5 * MOST_SUBAGENTS)
    ties = delegations(
        calls, {each["session"]: None if each["untimed"] else each["first_at"] for each in found}
    )
    found.sort(key=lambda each: (each["first_at"], each["session"]))
    return [with_visible_totals(view, each) | {"delegation": ties.get(each["session"])} for each in found]


def parent_of(view: Viewing, agent: str, session: str) -> Json | None:
    if (parent := session_lists.parent(*view.snapshot, agent, session)) is None:
        return None
    is_known = bool(timelines.described(*view.snapshot, [(agent, parent)]))
    siblings = subagents_of(view, agent, parent, session) if is_known else []
    tie: Delegation | None = next(
        (each["delegation"] for each in siblings if each["session"] == session), None
    )
    return {"session": parent, "is_known": is_known, "delegation": tie}
