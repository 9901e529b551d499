"""The OTLP/HTTP receiver. Its replies follow OTLP, and not the rest of the API."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from ...models.errors import ProbandaError
from ...sources.otel import wire
from ...sources.otel.harvest import Harvest, in_one_line
from .access import Caller, Publisher
from .bodies import AgentQuery, as_utf8, read_body
from .errors import TooLarge, Unsupported, error_response, status_of
from .intake import publish, turn_to_publish

_MEDIA_TYPES = (wire.PROTOBUF, wire.JSON)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


class _OtlpRoute(APIRoute):
    """Gives a failure, also one of access, as a `Status` in the request's encoding."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except ProbandaError as error:
                plain = error_response(status_of(error), "")
                advice = {
                    name: value for name, value in plain.headers.items() if not name.startswith("content-")
                }
                media_type = wire.PROTOBUF if _media_type(request) == wire.PROTOBUF else wire.JSON
                return Response(
                    wire.encode_failure(media_type, str(error)), plain.status_code, advice, media_type
                )

        return explained


# OTLP's own specification describes these routes.
router = APIRouter(route_class=_OtlpRoute, include_in_schema=False)


@router.post("/v1/traces")
async def receive_traces(request: Request, caller: Publisher, agent: AgentQuery = None) -> Response:
    return await _receive(request, caller, agent, "traces")


@router.post("/v1/logs")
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
    harvest = Harvest(agent, caller.app.now())
    faults = harvest.add(message)
    rejected = len(faults)
    if calls := harvest.take():
        receipt = publish(caller, calls)
        rejected += receipt["rejected"]
        faults += [f"{problem['place']}: {problem['reason']}" for problem in receipt["problems"]]
    return wire.encode_reply(signal, media_type, rejected, in_one_line(faults))
