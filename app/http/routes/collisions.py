"""Collisions between sessions."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ....models import limits
from ....models.hypotheses.proposals import moment
from ....models.text.json_object import Json
from ....projections.queries.collisions import Asked
from ...services.collisions import collisions, window_of
from ...services.store import retention
from ..access import Reader
from ..bodies import AgentQuery

router = APIRouter(prefix="/v1")


@router.get("/collisions")
def list_collisions(
    caller: Reader,
    response: Response,
    agent: AgentQuery = None,
    since: Annotated[str | None, Query(description="A time, or how far back to look, as in 7d.")] = None,
    window: Annotated[
        str | None, Query(description="The longest gap between the two. By default 15m.")
    ] = None,
    concurrent: Annotated[bool, Query(description="Only where both sessions ran at once.")] = False,
    limit: Annotated[int, Query(ge=1, le=limits.MAX_LISTED_COLLISIONS)] = 100,
) -> list[Json]:
    """Changes to a file or key that another session had just changed, newest first."""
    start = moment(since, caller.app.now(), "since")
    asked = Asked(window_of(window), start or 0, caller.narrow(agent), caller.agent is not None, concurrent)
    with caller.app.reading() as snapshot:
        response.headers.update(retention.headers(snapshot))
        return collisions(snapshot, asked, limit)
