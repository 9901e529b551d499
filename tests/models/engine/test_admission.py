"""A file, a request and the log agree on what is an event."""

import json

import pytest

from probanda.app.http.batches import events_in
from probanda.models.engine.admission import Record, read_records
from probanda.models.limits import MAX_EVENT_BYTES, MAX_FUTURE_MS
from probanda.sources.importer import Import
from support.probing import START


def line(name=b"e", **fields):
    event = {"type": "tool_call", "id": "ID", "agent": "a", "at": START, "tool": "read", **fields}
    return json.dumps(event).encode().replace(b"ID", name)


def by_each_way(lines, folder):
    (file := folder / "events.jsonl").write_bytes(body := b"\n".join([line(b"first"), *lines, b""]))
    with Import([file], agent=None, bookmarks={}, now=START) as source:
        source.read()
        from_file = [event.unpacked() for batch in source.batches(100) for event in batch]
    records = [Record(offset, START, value) for offset, value in enumerate(body.splitlines())]
    from_log = [logged.event for logged in read_records(records, 0, lambda _: 0, [])]
    ways = from_file, events_in(body, None, START), from_log
    return [[event for event in events if event.type != "unreadable"][1:] for events in ways]


def test_ids_that_differ_only_in_invalid_bytes_stay_apart(tmp_path):
    from_file, *others = by_each_way([line(b"e\xe9"), line(b"e\xe8")], tmp_path)
    assert len({event.id for event in from_file}) == 2
    assert others == [from_file, from_file]


@pytest.mark.parametrize(
    ("fields", "admitted"),
    [
        ({"session": None}, 1),
        ({"tool": "a\0\ud800"}, 1),
        ({"at": START + MAX_FUTURE_MS}, 1),
        ({"at": START + MAX_FUTURE_MS + 1}, 0),
        ({"duration_ms": float("nan")}, 0),
        ({"v": 2}, 0),
        ({"more": json.loads("[" * 64 + "]" * 64)}, 0),
        ({"more": "x" * MAX_EVENT_BYTES}, 0),
    ],
)
def test_every_way_in_gives_the_same_answer(tmp_path, fields, admitted):
    from_file, *others = by_each_way([line(**fields)], tmp_path)
    assert len(from_file) == admitted
    assert others == [from_file, from_file]
