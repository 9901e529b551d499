"""Finds the spans and log records in OTLP, in Tempo's and Jaeger's exports, and in plain dumps of spans."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from ..fields import as_record, as_text
from ..reader import Record
from .values import attributes_of, first_text, hex_id, records_in, value_of

_OTLP_SPANS = ("resourceSpans", "batches")
_SCOPES = ("scopeSpans", "instrumentationLibrarySpans")
_REMOTE_PARENT = 0x200  # In a span's flags.
_FAILED = (2, "2", "STATUS_CODE_ERROR", "StatusCode.ERROR", "ERROR")


@dataclass(frozen=True, slots=True)
class Span:
    trace: str
    id: str
    parent: str
    name: str
    start: object
    """As written. Only a tool's span needs a readable one."""
    end: object
    attributes: Record
    resource: Record
    failed: bool
    message: str
    has_remote_parent: bool = False
    exception_type: str = ""
    scope: str = ""
    """The instrumentation that wrote it."""


@dataclass(frozen=True, slots=True)
class LogRecord:
    name: str
    time: object
    attributes: Record
    resource: Record


def is_telemetry(record: Record) -> bool:
    return (
        is_exported_live(record)
        or not _first(record, "batches").keys().isdisjoint(_SCOPES)
        or _first(record, "data").keys() >= {"traceID", "spans"}
        or _is_bare(_first(record, "spans"))
    )


def is_exported_live(record: Record) -> bool:
    """An exporter writes these as spans end. The other layouts are answers to a query, and are complete."""
    return "resourceSpans" in record or "resourceLogs" in record or _is_bare(record)


def _first(record: Record, name: str) -> Record:
    items = record.get(name)
    return as_record(cast(list[Any], items)[0]) if isinstance(items, list) and items else {}


def _is_bare(record: Record) -> bool:
    """The Python SDK's console exporter keeps the ids under `context`."""
    ids = as_record(record.get("context")) or record
    return "trace_id" in ids and "span_id" in ids and "start_time" in record


def _resource(parent: Record) -> Record:
    return attributes_of(as_record(parent.get("resource")).get("attributes"))


def log_records_in(record: Record) -> Iterator[LogRecord]:
    for group in records_in(record, "resourceLogs"):
        resource = _resource(group)
        for scope in records_in(group, "scopeLogs", "instrumentationLibraryLogs"):
            for entry in records_in(scope, "logRecords"):
                name = as_text(entry.get("eventName")) or as_text(value_of(entry.get("body")))
                time = entry.get("timeUnixNano")
                time = entry.get("observedTimeUnixNano") if time in (None, 0, "0") else time
                yield LogRecord(name, time, attributes_of(entry.get("attributes")), resource)


def spans_in(record: Record) -> Iterator[Span]:
    if _is_bare(record):
        yield _bare(record)
    elif not record.keys().isdisjoint(_OTLP_SPANS):
        for group in records_in(record, *_OTLP_SPANS):
            resource = _resource(group)
            for scope in records_in(group, *_SCOPES):
                name = as_text(as_record(scope.get("scope")).get("name"))
                yield from (_otlp(span, resource, name) for span in records_in(scope, "spans"))
    elif "resourceLogs" not in record:
        yield from map(_bare, records_in(record, "spans"))
        for trace in records_in(record, "data"):
            processes = as_record(trace.get("processes"))
            yield from (_jaeger(span, processes) for span in records_in(trace, "spans"))


def _otlp(span: Record, resource: Record, scope: str) -> Span:
    status = as_record(span.get("status"))
    return Span(
        hex_id(span.get("traceId"), 16),
        hex_id(span.get("spanId"), 8),
        hex_id(span.get("parentSpanId"), 8),
        as_text(span.get("name")),
        span.get("startTimeUnixNano"),
        span.get("endTimeUnixNano"),
        attributes_of(span.get("attributes")),
        resource,
        failed=status.get("code") in _FAILED,
        message=as_text(status.get("message")) or _exception(span.get("events")),
        has_remote_parent=isinstance(flags := span.get("flags"), int) and bool(flags & _REMOTE_PARENT),
        exception_type=_exception(span.get("events"), "exception.type"),
        scope=scope,
    )


def _bare(span: Record) -> Span:
    ids, status = as_record(span.get("context")) or span, as_record(span.get("status"))
    events = span.get("events") or span.get("span_events")
    return Span(
        hex_id(ids.get("trace_id"), 16),
        hex_id(ids.get("span_id"), 8),
        hex_id(span.get("parent_span_id") or span.get("parent_id"), 8),
        as_text(span.get("name")),
        span.get("start_time"),
        span.get("end_time"),
        attributes_of(span.get("attributes")),
        _resource(span),
        failed=status.get("code", status.get("status_code")) in _FAILED,
        message=first_text(status, "description", "message") or _exception(events),
        exception_type=_exception(events, "exception.type"),
    )


def _jaeger(span: Record, processes: Record) -> Span:
    tags = attributes_of(span.get("tags"))
    process = as_record(span.get("process") or processes.get(as_text(span.get("processID"))))
    start, duration = span.get("startTime"), span.get("duration")  # In microseconds.
    return Span(
        hex_id(span.get("traceID"), 16),
        hex_id(span.get("spanID"), 8),
        hex_id(_first(span, "references").get("spanID"), 8),
        as_text(span.get("operationName")),
        1000 * start if isinstance(start, int) else start,
        1000 * (start + duration) if isinstance(start, int) and isinstance(duration, int) else None,
        tags,
        {**attributes_of(process.get("tags")), "service.name": process.get("serviceName")},
        failed=tags.get("otel.status_code") in _FAILED or tags.get("error") in (True, "true"),
        message=as_text(tags.get("otel.status_description")),
    )


def _exception(events: object, wanted: str = "exception.message") -> str:
    for event in cast(list[Any], events) if isinstance(events, list) else ():
        attributes = attributes_of(as_record(event).get("attributes"))
        if said := first_text(attributes, wanted, "exception.type"):
            return said
    return ""
