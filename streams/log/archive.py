"""The log as JSON Lines, version 1: a header, the decisions, the events, and a count.

    {"probanda_log": 1}
    {"log": "decisions", "appended_at": 1772442001000, "record": {...}}
    {"log": "events", "appended_at": 1772442002000, "record": {...}}
    {"records": 2}

A record that is no decision, or no event of its partition, is written as an `unreadable` one,
with its bytes in `original`.

Access tokens stay out. An export gets passed around, and an old one knows nothing of later revocations.
"""

import base64
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, cast

import orjson

from ...models.engine.admission import FromTheFuture, Record, place_of, read_record
from ...models.engine.purge import Purge
from ...models.engine.storable import check_size
from ...models.errors import BadInput
from ...models.events import Unreadable, decode_event
from ...models.forgetting.forgotten import Forgotten
from ...models.limits import MAX_EVENT_BYTES, MAX_EVENT_NESTING, MAX_PROSE_CHARS
from ...models.text.json import all_storable, parse_values
from ...models.text.json_object import Json
from ...projections.queries.logged import LogName
from ..builder import Backend, Progress
from .base import Entry, Log

VERSION = 1
MAX_LINE_BYTES = 16 * MAX_EVENT_BYTES


def write_archive(backend: Backend, out: BinaryIO, purge: Purge, progress: Progress) -> int:
    """Returns how many records it wrote."""
    out.write(b'{"probanda_log":%d}\n' % VERSION)
    gone = backend.forgotten()
    decisions = [(record, *_decision(record)) for _, record in _records(backend, "decisions", gone, progress)]
    decisions = [each for each in decisions if not _is_token(each[1])]
    for _, fields, _ in decisions:
        purge.note_decision(fields)
    count = 0
    for record, fields, readable in decisions:
        original = {} if readable or purge else _original(record)
        count += _write(out, "decisions", record, purge.apply(fields, decision=True), **original)
    for part, record in _records(backend, "events", gone, progress):
        fields, readable = _event(record, part, backend.events)
        original = {} if readable or purge else _original(record)
        count += _write(out, "events", record, purge.apply(fields, decision=False), **original)
    out.write(b'{"records":%d}\n' % count)
    return count


def _records(
    backend: Backend, name: LogName, gone: Forgotten, progress: Progress
) -> Iterator[tuple[int, Record]]:
    log = backend.logs[name]
    for part, record in log.records(lambda done, total: progress(f"Exporting {log.name}", done, total)):
        if not gone.covers_record(name, record):
            yield part, record


def _is_token(record: object) -> bool:
    return isinstance(record, dict) and cast(Json, record).get("type") == "token_set"


def _original(record: Record) -> dict[str, str]:
    return {"original": base64.b64encode(record.value).decode()}


def _decision(record: Record) -> tuple[Json, bool]:
    """Also one of a newer release, so that an export never loses a verdict."""
    with suppress(BadInput, orjson.JSONDecodeError):
        check_size(record.value)
        if isinstance(fields := orjson.loads(record.value), dict) and fields:
            return cast(Json, fields), True
    return {"type": "unreadable", "place": f"decisions, offset {record.offset}"}, False


def _event(record: Record, part: int, log: Log) -> tuple[Json, bool]:
    try:
        with suppress(FromTheFuture):  # The export keeps its time of appending, so it is set aside again.
            read_record(record, part, log.partition_of)
    except BadInput as error:
        place, agent = place_of(part, record.offset), "unknown"
        with suppress(BadInput):
            agent = decode_event(record.value).agent
        name = f"unreadable:{part}:{record.offset}:{record.appended_at}"
        stand_in = Unreadable(
            id=name, agent=agent, at=record.appended_at, place=place, reason=str(error)[:MAX_PROSE_CHARS]
        )
        return stand_in.model_dump(), False
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(record.value), True
    # Lenient JSON: keep what this release reads of it, as the rest may not be writable.
    return decode_event(record.value).model_dump(exclude_none=True), True


def _write(out: BinaryIO, log: str, record: Record, fields: Json | None, **more: str) -> int:
    if not fields:
        return 0
    out.write(orjson.dumps({"log": log, "appended_at": record.appended_at, "record": fields, **more}) + b"\n")
    return 1


def read_archive(lines: Iterator[tuple[int, bytes]], name: str) -> Iterator[tuple[str, Entry]]:
    """Each record with its log's name. Raises BadInput at a damaged line, or if the end is missing."""
    count, opened, closed = 0, False, False
    for number, line in lines:
        try:
            for value in parse_values(line, MAX_EVENT_NESTING + 1):
                fields = cast(Json, value) if isinstance(value, dict) else {}
                if not opened:
                    opened = _check_header(fields)
                elif closed:
                    raise BadInput("there is more after the export's last line")
                elif "records" in fields:
                    closed = _check_count(fields["records"], count)
                else:
                    count += 1
                    yield _entry(fields)
        except BadInput as error:
            raise BadInput(f"{name}, line {number}: {error}") from None
    if not closed:
        raise BadInput(f"{name} is cut short: its last line, with the count of records, is missing")


def _check_header(fields: Json) -> bool:
    if "probanda_log" not in fields:
        raise BadInput("not an export of a log; for plain events use `probanda ingest`")
    if fields["probanda_log"] != VERSION:
        raise BadInput(f"this release reads version {VERSION} of the export format; upgrade Probanda")
    return True


def _check_count(stated: object, count: int) -> bool:
    if stated != count:
        raise BadInput(
            f"it should hold {stated} records, and holds {count}; if you removed some, correct this line"
        )
    return True


def _entry(fields: Json) -> tuple[str, Entry]:
    log, appended_at, record = fields.get("log"), fields.get("appended_at"), fields.get("record")
    if log not in ("events", "decisions") or type(appended_at) is not int or not 0 <= appended_at < 2**48:
        raise BadInput(
            'expected "log" (events or decisions), "appended_at" (epoch milliseconds) and "record"'
        )
    try:
        value = orjson.dumps(record)
    except TypeError:
        value = orjson.dumps(all_storable(record), default=str)
    if log == "decisions":
        if _is_token(record):
            raise BadInput("this is an access token, which no export holds and no load may add")
        return log, Entry("", value, appended_at)
    return log, Entry(decode_event(value).agent, value, appended_at)
