"""OTLP/HTTP bodies: requests as the JSON that `Harvest` reads, and replies in the request's encoding."""

# pyright: reportMissingTypeStubs=false

from typing import Any, Literal

import orjson
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from ...models import limits
from ...models.errors import BadInput
from ...models.text.json import all_storable, parse_values, storable
from ..fields import as_record
from ..reader import Record
from .values import records_in

Signal = Literal["traces", "logs"]

JSON = "application/json"
PROTOBUF = "application/x-protobuf"

_PARTS = "nested values"
_LEVELS = {
    "traces": ("resourceSpans", "scopeSpans", "spans"),
    "logs": ("resourceLogs", "scopeLogs", "logRecords"),
}


class TooMany(BadInput):
    """The request is small in bytes, but past another limit."""


def decode_request(body: bytes, signal: Signal, media_type: str) -> Record:
    message = _from_protobuf(body, signal) if media_type == PROTOBUF else _from_json(body, signal)
    return all_storable(message)


def _from_json(body: bytes, signal: Signal) -> Record:
    _check_count(body.count(b"{") + body.count(b"["), limits.MAX_OTLP_PARTS, _PARTS)
    values: list[Any] = parse_values(body, limits.MAX_LINE_NESTING) or [{}]
    message = as_record(values[0])
    if values != [message]:
        raise BadInput("expected one JSON object")
    resources, scopes, items = _LEVELS[signal]
    for other, (name, _, _) in _LEVELS.items():
        if other != signal and name in message:
            raise BadInput(f"{name} belongs at /v1/{other}")
    groups = records_in(message, resources)
    _check_count(
        sum(len(records_in(scope, items)) for group in groups for scope in records_in(group, scopes))
    )
    return {resources: groups}


def _from_protobuf(body: bytes, signal: Signal) -> Record:
    try:
        if signal == "traces":
            request = traces.ExportTraceServiceRequest.FromString(body)
            sizes = (len(scope.spans) for group in request.resource_spans for scope in group.scope_spans)
        else:
            request = logs.ExportLogsServiceRequest.FromString(body)
            sizes = (len(scope.log_records) for group in request.resource_logs for scope in group.scope_logs)
    except DecodeError:
        raise BadInput(f"the body is not OTLP {signal} in protobuf") from None
    _check_count(sum(sizes))
    _check_parts(request)
    return MessageToDict(request)


def _check_count(count: int, limit: int = limits.MAX_OTLP_ITEMS, what: str = "spans or log records") -> None:
    if count > limit:
        raise TooMany(f"more than {limit:,} {what}; send smaller batches")


def _check_parts(request: Message) -> None:
    pending, parts = [request], 0
    while pending:
        for field, value in pending.pop().ListFields():
            if field.message_type is not None:
                children = [value] if isinstance(value, Message) else value
                parts += len(children)
                _check_count(parts, limits.MAX_OTLP_PARTS, _PARTS)
                pending += children


def encode_reply(signal: Signal, media_type: str, rejected: int, why: str) -> bytes:
    """On full success, `partial_success` must be left out."""
    if signal == "traces":
        some = traces.ExportTracePartialSuccess(rejected_spans=rejected, error_message=storable(why))
        reply = traces.ExportTraceServiceResponse(partial_success=some if rejected else None)
    else:
        some = logs.ExportLogsPartialSuccess(rejected_log_records=rejected, error_message=storable(why))
        reply = logs.ExportLogsServiceResponse(partial_success=some if rejected else None)
    return reply.SerializeToString() if media_type == PROTOBUF else orjson.dumps(MessageToDict(reply))


def encode_failure(media_type: str, why: str) -> bytes:
    status = Status(message=storable(why))
    return status.SerializeToString() if media_type == PROTOBUF else orjson.dumps(MessageToDict(status))
