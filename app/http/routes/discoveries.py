"""Recurring trouble, and hypotheses made of it. No route writes a workspace file."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response

from ....models.errors import BadInput
from ....models.events import Labels, Name
from ....models.hypotheses.hypothesis import Prose
from ....models.hypotheses.proposals import moment
from ....models.limits import MAX_LABELS
from ....models.probes.base import Parameters
from ....models.text.json_object import Json
from ....projections.queries.recent_calls import Scope
from ...services.discovery import adoption, listing
from ...services.store import retention
from ..access import Caller, Reader, Reviewer
from ..bodies import AgentQuery, Text, json_body
from ..openapi import Outcome, gives, takes

router = APIRouter(prefix="/v1")


class Adoption(Parameters):
    """`agent`, `labels` and `since` are those that it was discovered with."""

    agent: Name | None = None
    labels: Labels | None = None
    since: Name | None = None
    rule: Prose | None = None


def _scope(caller: Caller, agent: str | None, labels: dict[str, str], since: str | None) -> Scope:
    return Scope(caller.narrow(agent), labels, moment(since or "all", caller.app.now(), "since"))


@router.get("/discoveries")
def list_discoveries(
    caller: Reader,
    response: Response,
    agent: AgentQuery = None,
    label: Annotated[list[Text] | None, Query(max_length=MAX_LABELS, description="NAME=VALUE")] = None,
    since: Annotated[Text | None, Query(description="A date, or a span such as 30d.")] = None,
    top: Annotated[int, Query(ge=1, lt=2**31)] = 10,
) -> list[Json]:
    """Recurring trouble, worst first."""
    pairs = [each.partition("=") for each in label or ()]
    if not all(name and equals for name, equals, _ in pairs):
        raise BadInput("label: expected NAME=VALUE")
    scope = _scope(caller, agent, {name: value for name, _, value in pairs}, since)
    with caller.app.reading() as snapshot:
        response.headers.update(retention.headers(snapshot))
    return listing.discover(caller.app, scope).discoveries[:top]


@router.post("/discoveries/{id}/adopt", responses=gives(Outcome), openapi_extra=takes(Adoption))
def adopt_discovery(
    caller: Reviewer,
    name: Annotated[Text, Path(alias="id", description="A discovery's id, or the start of it.")],
    asked: Annotated[Adoption, Depends(json_body(Adoption))],
) -> Json:
    """A rule is only logged. `probanda rules sync` writes it into a workspace."""
    scope = _scope(caller, asked.agent, asked.labels or {}, asked.since)
    return adoption.adopt(caller.app, name, scope, rule=asked.rule, by=caller.agent or caller.name)
