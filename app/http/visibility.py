"""Hypotheses as one caller may see them.

A caller bound to an agent sees that agent's, and the fleet's terms and totals with only its own evidence.
"""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from ...models.hypotheses.hypothesis import Hypothesis, Status
from ...models.text.json_object import Json
from ..services.hypotheses import descriptions
from ..services.hypotheses.lookup import hypothesis_named, standings_of
from ..services.store import as_of as past
from .access import Caller
from .errors import Busy, Forbidden

_NAMES_AGENTS = "No planning tool was ever seen"
_NAMES_NONE = f"{_NAMES_AGENTS} for some agents, so an unplanned burst may say nothing about them."
_NO_EVIDENCE = "No agent has given evidence yet."


@contextmanager
def as_of(caller: Caller, at: int | None) -> Generator[Caller]:
    """The same caller, reading the store of that time. Others are refused, as waiting would hold threads."""
    service = caller.service
    if at is None:
        yield caller
        return
    if not service.looking_back.acquire(blocking=False):
        raise Busy("another request with asOf is being answered; send this one again later")
    try:
        with past.as_of(service.app, at) as app:
            yield replace(caller, service=replace(service, app=app))
    finally:
        service.looking_back.release()


def owned(caller: Caller, name: str) -> Hypothesis:
    """For a review, or for figures that cannot be narrowed to one agent."""
    caller.app.pipeline.fold_decisions()
    with caller.app.reading() as snapshot:
        hypothesis = hypothesis_named(snapshot, name, caller.agent)
    if caller.agent not in (None, hypothesis.terms.agent):
        raise Forbidden(f"{hypothesis.id} is about the fleet, and this token is only for {caller.agent}")
    return hypothesis


def listing(
    caller: Caller, status: Status | Literal["all"] | None, agent: str | None, *, evidence: bool = False
) -> list[Json]:
    with caller.app.reading() as snapshot:
        found = standings_of(snapshot, status=status, agent=caller.narrow(agent))
        listed = descriptions.listing(snapshot, found, evidence=evidence, evidence_from=caller.agent)
    return [_narrowed(caller, each) for each in listed]


def shown(caller: Caller, name: str, revision: int | None = None, last: int | None = None) -> Json:
    with caller.app.reading() as snapshot:
        hypothesis = hypothesis_named(snapshot, name, caller.agent)
        if caller.agent is None:
            return descriptions.shown(snapshot, hypothesis.id, revision, last)
        # A refinement can move a hypothesis from one agent to another.
        about = {each.number: each.terms.agent for each in hypothesis.revisions}
        scope = about.get(revision or hypothesis.current.number)
        if scope not in (None, caller.agent):
            raise Forbidden(f"revision {revision} of {hypothesis.id} is about another agent")
        whole = descriptions.shown(snapshot, hypothesis.id, revision, last, evidence_from=caller.agent)
    reply = _narrowed(caller, whole)
    if reply["whyNoEvidence"]:
        own = reply["whyNoEvidence"].partition(" Known agents: ")[0]
        reply["whyNoEvidence"] = own if scope else _NO_EVIDENCE
    return reply | {
        "revisions": [each for each in whole["revisions"] if each["agent"] in (None, caller.agent)],
        "reviews": [
            each if about[each["revision"]] else {**each, "by": None, "resolution": None}
            for each in whole["reviews"]
            if about[each["revision"]] in (None, caller.agent)
        ],
    }


def _narrowed(caller: Caller, described: Json) -> Json:
    if caller.agent is None:
        return described
    # Whoever added it may be another agent, and a note on the fleet may name some.
    narrowed = {**described, "source": caller.agent if described["source"] == caller.agent else None}
    if described["agent"] is None:
        notes = described["notes"]
        narrowed["notes"] = [_NAMES_NONE if note.startswith(_NAMES_AGENTS) else note for note in notes]
    return narrowed
