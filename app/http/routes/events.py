"""Publishing events, and the server's health."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from ....models.events import Event
from ....models.text.json_object import Json
from ..access import Publisher
from ..batches import events_in
from ..bodies import AgentQuery, read_body
from ..intake import publish, turn_to_publish
from ..openapi import Receipt, gives, takes
from ..service import Served

router = APIRouter()


@router.post("/v1/events", responses=gives(Receipt), openapi_extra=takes(list[Event], "application/x-ndjson"))
async def publish_events(
    request: Request,
    caller: Publisher,
    agent: AgentQuery = None,
    wait: Annotated[bool, Query(description="Whether to answer only once the events count.")] = True,
) -> Json:
    """A JSON list or JSON Lines. The answer comes once they are durable, and a repeat is dropped."""
    agent = caller.narrow(agent)
    with turn_to_publish(caller.service):
        body = await read_body(request)
        return await run_in_threadpool(
            lambda: publish(caller, events_in(body, agent, caller.app.now()), wait=wait)
        )


@router.get("/healthz", responses={503: {"description": "The log or the database is unreachable."}})
async def health(service: Served, response: Response) -> Json:
    """Needs no token, so it names a cause only on a server that needs none either."""
    if (problem := service.problem) is None:
        return {"ok": True, "problems": []}
    response.status_code = 503
    cause = "the store cannot be used; the server's log says why" if service.require_tokens else problem
    return {"ok": False, "problems": [cause]}


@router.get("/readyz", responses={503: {"description": "It has never reached the log and the database."}})
async def readiness(service: Served, response: Response) -> Json:
    """For a load balancer. It stays 200 through a later outage, which every other server would share."""
    response.status_code = 200 if service.was_healthy else 503
    return {"ok": service.was_healthy}


@router.get("/livez")
async def liveness() -> Json:
    """For a supervisor. It asks nothing of the store, as a restart would not bring that back."""
    return {"ok": True}
