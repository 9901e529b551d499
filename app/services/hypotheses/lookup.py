"""Finds hypotheses by id, status and scope."""

from collections.abc import Collection
from typing import Literal

from ....models.errors import BadInput, NotFound
from ....models.hypotheses.hypothesis import Hypothesis, Status
from ....models.hypotheses.standing import Standing
from ....projections import hypothesis_store
from ....projections.queries import standings
from ...wiring import Snapshot


def hypothesis_named(snapshot: Snapshot, name: str, agent: str | None = None) -> Hypothesis:
    """By its id, or by a start of it that no other shares. To an `agent`, other agents' do not exist."""
    if agent is None:
        candidates, advice = (
            hypothesis_store.hypotheses_starting(*snapshot, name),
            "; `probanda list` shows them",
        )
    else:
        candidates = [
            each for each in hypothesis_store.hypotheses(*snapshot) if each.terms.agent in (None, agent)
        ]
        advice = f" for the agent {agent}"
    matches = [each for each in candidates if name and each.id.startswith(name)]
    if exact := [each for each in matches if each.id == name]:
        return exact[0]
    if not matches:
        if name.startswith("d-"):
            advice += ". A discovery becomes one with `probanda adopt`"
        raise NotFound(f"there is no hypothesis {name[:80]!r}{advice}")
    if len(matches) > 1:
        raise BadInput(f"{name!r} could be {', '.join(each.id for each in matches[:5])}")
    return matches[0]


def standing_of(snapshot: Snapshot, name: str) -> Standing:
    return standings.standings(*snapshot, [hypothesis_named(snapshot, name)])[0]


def standings_of(
    snapshot: Snapshot,
    *,
    status: Status | Literal["all"] | None = None,
    agent: str | None = None,
    ids: Collection[str] | None = None,
) -> list[Standing]:
    """Archived ones only when asked for. An agent's include the fleet's."""
    wanted = None if ids is None else set(ids)
    hypotheses = [
        each
        for each in hypothesis_store.hypotheses(*snapshot)
        if (each.stage != "archived" or status in ("archived", "all"))
        and (agent is None or each.terms.agent in (None, agent))
        and (wanted is None or each.id in wanted)
    ]
    return [
        each for each in standings.standings(*snapshot, hypotheses) if status in (None, "all", each.status)
    ]
