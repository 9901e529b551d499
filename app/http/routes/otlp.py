"""The OTLP/HTTP receiver. Its replies follow OTLP, and not the rest of the API."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from ....models.errors import BadInput, ProbandaError
from ....sources.otel import wire
from ....sources.otel.harvest import Harvest, in_one_line
from ...services.events import spans
from ..access import Caller, Publisher
from ..bodies import AgentQuery, as_utf8, read_body
from ..errors import TooLarge, TooSlow, Unsupported, error_response, status_of
from ..intake import check_room, turn_to_publish

TRACES, LOGS = "/v1/traces", "/v1/logs"

_MEDIA_TYPES = (wire.PROTOBUF, wire.JSON)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def failure(request: Request, error: ProbandaError) -> Response:
    """A `Status` in the request's encoding."""
    status = 503 if isinstance(error, TooSlow) else status_of(error)  # Exporters do not retry a 408.
    plain = error_response(status, "")
    advice = {name: value for name, value in plain.headers.items() if not name.startswith("content-")}
    media_type = wire.PROTOBUF if _media_type(request) == wire.PROTOBUF else wire.JSON
    return Response(wire.encode_failure(media_type, str(error)), plain.status_code, advice, media_type)


class _OtlpRoute(APIRoute):
    """Explains every failure as OTLP does, also one of access."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except ProbandaError as error:
                return failure(request, error)
            except RequestValidationError as error:  # The query has one parameter.
                return failure(request, BadInput(f"agent: {error.errors()[0]['msg']}"))

        return explained


# OTLP's own specification describes these routes.
router = APIRouter(route_class=_OtlpRoute, include_in_schema=False)


@router.post(TRACES)
async def receive_traces(request: Request, caller: Publisher, agent: AgentQuery = None) -> Response:
    return await _receive(request, caller, agent, "traces")


@router.post(LOGS)
async def receive_logs(request: Request, caller: Publisher, agent: AgentQuery = None) -> Response:
    return await _receive(request, caller, agent, "logs")


async def _receive(request: Request, caller: Caller, agent: str | None, signal: wire.Signal) -> Response:
    agent = caller.narrow(agent) or caller.app.settings.agent
    if (media_type := _media_type(request)) not in _MEDIA_TYPES:
        raise Unsupported(f"Content-Type: expected {' or '.join(_MEDIA_TYPES)}")
    with turn_to_publish(caller.service):
        body = await read_body(request)
        reply = await run_in_threadpool(_store, caller, agent, body, signal, media_type)
    return Response(reply, media_type=media_type)


def _store(caller: Caller, agent: str | None, body: bytes, signal: wire.Signal, media_type: str) -> bytes:
    try:
        message = wire.decode_request(as_utf8(body) if media_type == wire.JSON else body, signal, media_type)
    except wire.TooMany as error:
        raise TooLarge(str(error)) from None
    app = caller.app
    harvest = Harvest(agent, app.now(), app.config.outcomes)
    faults = harvest.add(message)
    check_room(caller, (event for event, _ in harvest.calls))
    faults += (f"{place}: {reason}" for place, reason in spans.receive(app, harvest))
    return wire.encode_reply(signal, media_type, len(faults), in_one_line(faults))
