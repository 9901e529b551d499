"""What needs attention, as the report finds it, with the way from each concern to its calls."""

from math import inf
from pathlib import Path

from ...models.hypotheses.hypothesis import Hypothesis
from ...models.hypotheses.standing import Standing
from ...models.report import Concern, failing_tools
from ...models.text.json_object import Json
from ...projections import hypothesis_store
from ...projections.queries import facts
from ...projections.queries.agent_totals import totals_of_agent
from ...projections.queries.standings import fitting
from ..http.access import Caller
from ..http.slow_work import Job, Worked
from ..services.attention import Assessment, assess
from ..services.discovery.listing import adoptions
from ..services.hypotheses.lookup import standings_of
from ..services.report import SHOWN
from ..wiring import Probanda, Snapshot
from .render import url
from .slow import FILES_SECONDS, worked, workspace_of
from .view import Viewing

Link = tuple[str, str]


def assessed(view: Viewing, caller: Caller) -> Worked[Assessment]:
    workspace = workspace_of(caller)
    job = Job(_assess, (workspace, view.agent, view.bound), FILES_SECONDS if workspace else inf)
    return worked(view, caller, job)


def _assess(app: Probanda, workspace: Path | None, agent: str | None, bound: bool) -> Assessment:
    with app.reading() as snapshot:
        found = fitting(*snapshot, standings_of(snapshot, agent=agent))
        if agent is not None:
            found = [
                _of_agent(snapshot, each, agent) for each in found if each.revision.terms.agent or not bound
            ]
    return assess(app, found, workspace, agent)


def _of_agent(snapshot: Snapshot, standing: Standing, agent: str) -> Standing:
    if standing.revision.terms.agent is not None:
        return standing
    totals = totals_of_agent(*snapshot, standing.revision.key, agent)
    return Standing(standing.revision, totals, standing.hypothesis)


def attention(view: Viewing, caller: Caller) -> Json:
    result = assessed(view, caller)
    if (found := result.value) is None:
        return {"worked": result, "concerns": None}
    hypotheses = hypothesis_store.hypotheses(*view.snapshot)
    settled = {("discovery", name) for name in adoptions(hypotheses, view.agent)}
    settled |= {
        ("hypothesis", each.id) for each in hypotheses if _is_settled(each) or not view.covers(each.terms)
    }
    concerns = [
        {**each._asdict(), "links": _links(view, found, each)}
        for each in found.concerns
        if (each.kind, each.id) not in settled
    ]
    return {
        "worked": result,
        "concerns": concerns,
        "shown": SHOWN,
        "found": found,
        "failing_tools": failing_tools(facts.tools(*view.snapshot, view.agent)),
        "checks_rules": workspace_of(caller) is not None,
    }


def _is_settled(hypothesis: Hypothesis) -> bool:
    """A decision counts at once, and does not wait for the next assessment."""
    return bool(hypothesis.standing_rules) or hypothesis.stage in ("refuted", "archived")


def _links(view: Viewing, found: Assessment, concern: Concern) -> list[Link]:
    """The first leads to its calls."""
    name, agent = concern.id or "", view.agent
    match concern.kind:
        case "discovery":
            page = url("discoveries", name, agent=agent)
            return [("See its calls", f"{page}#calls"), ("Adopt it, or try a rule", page)]
        case "rule":
            return [("See when", url("rules", agent=agent) + "#written")]
        case "hypothesis":
            is_for = view.hypothesis(name).terms.supporting_verdict == "violated"
            page = url("hypotheses", name, agent=agent, side="for" if is_for else "against")
            return [
                ("See each one", f"{page}#evidence"),
                ("Adopt or try a rule", url("rules", name, agent=agent)),
            ]
        case "change":
            change = found.changes[name]
            if change["tool"]:
                where = (
                    "See why it fails",
                    url("tools", tool=change["tool"], since=change["at"][:10], agent=agent),
                )
            else:
                where = (
                    "See it over time",
                    url("hypotheses", change["hypothesis"], agent=agent) + "#over-time",
                )
            return [where, ("The first session", url("session", **change["firstSession"]))]
