"""Figures about the agents and the pipeline, and questions put to history."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from ....models.events import Name
from ....models.hypotheses.proposals import Proposal, moment
from ....models.roles.classify import RoleSettings
from ....models.text.json_object import Json
from ....projections.queries import facts
from ...services import analysis
from ...services.changes import changes
from ...services.hypotheses import descriptions
from ...services.hypotheses.lookup import hypothesis_named
from ...services.outcomes import outcomes
from ...services.store.status import status
from ...services.usage import usage
from .. import visibility
from ..access import Reader
from ..bodies import AgentQuery, json_body
from ..openapi import takes
from .hypotheses import HypothesisId

router = APIRouter(prefix="/v1")
SinceQuery = Annotated[str | None, Query(description="A time, or how far back to look, as in 7d.")]


class Backtest(Proposal):
    """`like` names a hypothesis whose terms to start from. `roles` is a `[roles]` table to try."""

    like: Name | None = None
    until: Name | None = None
    roles: RoleSettings | None = None


@router.get("/tools")
def list_tools(caller: Reader, agent: AgentQuery = None) -> list[Json]:
    """Calls, failures and unknown outcomes for each tool."""
    with caller.app.reading() as snapshot:
        return facts.tools(*snapshot, caller.narrow(agent))


@router.get("/changes")
def list_changes(caller: Reader, agent: AgentQuery = None, since: SinceQuery = None) -> list[Json]:
    """The tools and hypotheses whose rates have changed. Those that are still worse come first."""
    start = moment(since, caller.app.now(), "since")
    with caller.app.reading() as snapshot:
        return changes(snapshot, caller.narrow(agent), start)


@router.get("/outcomes")
def show_outcomes(caller: Reader, agent: AgentQuery = None, since: SinceQuery = None) -> Json:
    """Which habits go with lower scores. It shows no cause."""
    start = moment(since, caller.app.now(), "since")
    with caller.app.reading() as snapshot:
        return outcomes(snapshot, caller.narrow(agent), start)


@router.get("/asks")
def list_asks(caller: Reader, agent: AgentQuery = None) -> list[Json]:
    """Every stored ask readout, oldest first."""
    with caller.app.reading() as snapshot:
        return descriptions.asks(snapshot, caller.narrow(agent))


@router.get("/usage")
def show_usage(
    caller: Reader,
    agent: AgentQuery = None,
    by: Annotated[Name | None, Query(description="agent, session, depth, day, or a label.")] = None,
    since: SinceQuery = None,
) -> Json:
    """Tokens, and their cost where the log or the server's price table gives it."""
    return usage(caller.app, by, caller.narrow(agent), since)


@router.get("/set-aside")
def list_set_aside(caller: Reader, agent: AgentQuery = None) -> list[Json]:
    """The input that was rejected, each with its place and reason."""
    with caller.app.reading() as snapshot:
        return descriptions.set_aside(snapshot, caller.narrow(agent))


@router.get("/status")
def show_status(caller: Reader) -> Json:
    """Whether the pipeline keeps up. A bound token gets only `mode`, `lag` and its own entry in `agents`."""
    whole = status(caller.app, serving=True)
    if caller.agent is None:
        return whole
    own = [each for each in whole["agents"] if each["agent"] == caller.agent]
    return {"mode": whole["mode"], "lag": whole["lag"], "agents": own}


@router.get("/hypotheses/{id}/effect")
def show_effect(
    caller: Reader,
    name: HypothesisId,
    at: Annotated[str | None, Query(description="By default, when its rule was written.")] = None,
    baseline: Annotated[str, Query(description="How far to look back from there, as in 30d.")] = "all",
) -> Json:
    """The rate before a moment, and since."""
    when, span = analysis.effect_range(at, baseline, caller.app.now())
    return analysis.effect(caller.app, visibility.owned(caller, name).id, when, span)


@router.post("/backtest", openapi_extra=takes(Backtest))
def run_backtest(caller: Reader, asked: Annotated[Backtest, Depends(json_body(Backtest))]) -> Json:
    """Runs a probe over past events, and stores nothing."""
    app = caller.app
    terms = asked.model_dump(include=set(Proposal.model_fields), exclude_unset=True)
    proposal = Proposal.model_validate({**terms, "agent": caller.narrow(asked.agent)})
    with app.reading() as snapshot:
        like = asked.like and hypothesis_named(snapshot, asked.like, caller.agent).id
    until = moment(asked.until, app.now(), "until")
    return analysis.backtests(app, [proposal], like, until, asked.roles)[0]
