"""What a running agent asks for: its readout, its notices and its daily reflection."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from ....models.errors import Unavailable
from ....models.events import Id, Name
from ....models.limits import MAX_ID_CHARS, MAX_LIVE_SESSIONS
from ....models.probes.base import Parameters
from ....models.text.json_object import Json
from ...services.notices import broken_checks, inbox, reflection
from ...services.notices.readouts import live_readout
from ..access import Publisher, Reader, Reviewer
from ..bodies import AgentQuery, Text, json_body
from ..openapi import takes

router = APIRouter(prefix="/v1")


class AboutAgent(Parameters):
    agent: Name | None = None


class Delivered(AboutAgent):
    ids: list[Id]


class ReflectionSettings(AboutAgent):
    """What is left out stays as it is."""

    enabled: bool | None = None
    hour: int | None = None
    minute: int | None = None
    time_zone: Name | None = None


@router.get("/readout")
def show_readout(
    caller: Reader,
    agent: AgentQuery = None,
    session: Annotated[Text, Query(min_length=1, max_length=MAX_ID_CHARS)] = "default",
) -> Json:
    """What a session has looked at so far. If the pipeline is behind, `line` says so."""
    return live_readout(caller.service.writable(), caller.one_agent(agent), session)


@router.get("/notices")
def list_notices(
    caller: Reader,
    agent: AgentQuery = None,
    session: Annotated[list[Text] | None, Query(max_length=MAX_LIVE_SESSIONS)] = None,
) -> list[Json]:
    """Those that the agent has not been given yet, oldest first. Name a `session` to get its own too."""
    agent, sessions = caller.one_agent(agent), session or []
    if "publish" in caller.scopes:  # Whoever may take an agent's notices connects it live.
        with suppress(Unavailable):
            reflection.enrol(caller.service.writable(), agent)
            broken_checks.raise_notices(caller.service.writable(), agent, sessions)
    return inbox.pending(caller.app, agent, sessions)


@router.get("/notices/keywords")
def list_keywords(caller: Reader, agent: AgentQuery = None) -> list[list[str]]:
    """A call that holds all the words of one list may break a kept check, so its hook waits for a notice."""
    return broken_checks.keywords(caller.app, caller.one_agent(agent))


@router.post("/notices/delivered", openapi_extra=takes(Delivered))
def mark_delivered(
    caller: Publisher, given: Annotated[Delivered, Depends(json_body(Delivered))], agent: AgentQuery = None
) -> Json:
    """An id that was not waiting for this agent is ignored, so a retry is harmless."""
    return {"delivered": inbox.delivered(caller.app, caller.one_agent(given.agent or agent), given.ids)}


@router.get("/reflection")
def show_reflection(caller: Reader, agent: AgentQuery = None) -> Json:
    """An agent's settings, with its last date and its count."""
    return reflection.get(caller.service.writable(), caller.one_agent(agent))


@router.put("/reflection", openapi_extra=takes(ReflectionSettings))
def set_reflection(
    caller: Reviewer,
    given: Annotated[ReflectionSettings, Depends(json_body(ReflectionSettings))],
    agent: AgentQuery = None,
) -> Json:
    """It allows another reminder today."""
    changes = given.model_dump(exclude={"agent"})
    return reflection.set_(caller.app, caller.one_agent(given.agent or agent), **changes)


@router.post("/reflection/trigger", openapi_extra=takes(AboutAgent, required=False))
def trigger_reflection(
    caller: Reviewer, given: Annotated[AboutAgent, Depends(json_body(AboutAgent))], agent: AgentQuery = None
) -> Json:
    """Puts a reminder into the agent's inbox now."""
    return reflection.trigger(caller.app, caller.one_agent(given.agent or agent))
