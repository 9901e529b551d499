"""Trials: starting, reading and stopping them, and each session's coin."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path
from pydantic import Field

from ....models.events import Id, Labels, Name
from ....models.hypotheses.hypothesis import Prose
from ....models.probes.base import Parameters
from ....models.text.json_object import Json
from ...services.trials import delivery, lifecycle, status
from ..access import Publisher, Reader, Reviewer
from ..bodies import AgentQuery, Text, json_body
from ..intake import publish
from ..openapi import takes

router = APIRouter(prefix="/v1/trials")
TrialId = Annotated[Text, Path(alias="id", description="A trial's id, or a hypothesis's for its latest.")]


class TrialRequest(Parameters):
    hypothesis: Name
    rule: Prose
    move: bool = False
    dry_run: bool = False
    agent: Name | None = None
    """The agent that asks, where its token does not say so."""


class TrialEnding(Parameters):
    adopt: bool = False


class SessionToAssign(Parameters):
    session: Id
    agent: Name | None = None
    labels: Labels = Field(default_factory=dict[str, str])
    resumed: bool = False
    """True for a session that has a past. It keeps its arms, and enters no further trial."""


@router.get("")
def list_trials(caller: Reader, agent: AgentQuery = None) -> list[Json]:
    """Stopped ones too, oldest first."""
    return status.listing(caller.app, caller.narrow(agent))


@router.post("", status_code=201, openapi_extra=takes(TrialRequest))
def start_trial(caller: Reviewer, given: Annotated[TrialRequest, Depends(json_body(TrialRequest))]) -> Json:
    """The server sees no workspace, so it cannot tell whether a file of yours holds the rule."""
    return lifecycle.start(
        caller.app,
        given.hypothesis,
        given.rule,
        move=given.move,
        dry_run=given.dry_run,
        by=caller.name,
        by_agent=caller.narrow(given.agent),
    )


@router.get("/offers")
def list_offers(caller: Reader, agent: AgentQuery = None) -> list[Json]:
    """The running trials with their salts, for a program that flips the coins itself."""
    return delivery.offers(caller.app, caller.one_agent(agent))


@router.post("/assignments", openapi_extra=takes(SessionToAssign))
def assign_session(
    caller: Publisher,
    given: Annotated[SessionToAssign, Depends(json_body(SessionToAssign))],
    agent: AgentQuery = None,
) -> Json:
    """Logs a main session's coins, and gives the `text` for its context. Asking again gives the same."""
    who = caller.one_agent(given.agent or agent), given.session, given.labels
    events, reply = delivery.assign(caller.app, *who, is_new=not given.resumed)
    if events:
        publish(caller, events)
    return reply


@router.get("/{id}")
def show_trial(caller: Reader, name: TrialId) -> Json:
    """By its own id, or a hypothesis's latest."""
    return status.status(caller.app, name, caller.agent)


@router.post("/{id}/stop", openapi_extra=takes(TrialEnding, required=False))
def stop_trial(
    caller: Reviewer, name: TrialId, given: Annotated[TrialEnding, Depends(json_body(TrialEnding))]
) -> Json:
    """An adopted rule is logged, and `rules sync` writes it."""
    caller.require_person("stops a trial")
    return lifecycle.stop(caller.app, name, "adopted" if given.adopt else "dropped", by=caller.name)
