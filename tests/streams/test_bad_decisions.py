"""No record on the decisions log can stop a namespace, its export or its load."""

import json
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.streams.log.base import Entry
from support.probing import START, call
from support.stores import Store

TERMS = {
    "statement": "s",
    "prediction": "p",
    "kind": "read-repeat",
    "parameters": {},
    "labels": {"a": "b"},
    "polarity": "violation-supports",
    "threshold": 1,
    "decide": "count",
    "bound": 0.1,
    "agent": "a",
    "since": START,
}
REVIEW = {
    "action": "refine",
    "at": START,
    "by": "b",
    "revision": 1,
    "support": 0,
    "refute": 0,
    "call": "above",
}
ORIGIN = {"agent": "a", "id": "o", "status": "active", "created_at": START, "updated_at": START, "note": "n"}
READOUT = {"session": "s", "at": 1, "tool": "t", "evidence_calls": 1, "calls_since_last": 0, "tools": ["t"]}
SCHEDULE = {"enabled": True, "hour": 0, "minute": 0, "time_zone": "UTC"}
SHAPES = {
    "hypothesis_added": {"hypothesis": "h", "source": "s", "terms": TERMS},
    "hypothesis_reviewed": {"hypothesis": "h", "expects": 1, "review": REVIEW, "terms": TERMS, "rule": "r"},
    "rule_changed": {"hypothesis": "h", "text": "r", "change": "written"},
    "hypothesis_imported": {"hypothesis": "i", "origin": ORIGIN, "source": "s", "terms": TERMS},
    "evidence_imported": {"hypothesis": "i", "piece": {"at": 1, "verdict": "violated", "detail": {"a": 1}}},
    "readout_imported": {"agent": "a", "readout": READOUT},
    "notice_raised": {"kind": "finding", "agent": "a", "hypothesis": "h", "text": "t"},
    "notice_delivered": {"notice": "notice_raised"},
    "reflection_set": {"agent": "a", "cause": "imported", "schedule": SCHEDULE, "handled_to": START},
    "reflection_recorded": {"agent": "a", "day": "2026-03-02", "outcome": "sent", "reason": "r"},
}
GOOD = {name: {"type": name, "id": name, "at": START, **fields} for name, fields in SHAPES.items()}
DEEP = json.loads("[" * 100 + "]" * 100)
ODD = ["\0", "\ud800", "", "9999-12-31", 2**63, 2**70, 2**50, -(2**62), -1, 1e300, None, [], {}, DEEP]


def places(fields):
    for name, value in fields.items():
        yield (name,)
        if isinstance(value, dict):
            yield from ((name, *inner) for inner in [*places(value), ("more",)])


def replaced(fields, place, value):
    name, *rest = place
    return {**fields, name: replaced(fields[name], rest, value) if rest else value}


@st.composite
def logs(draw):
    """Every type of decision in order, many of them after a copy with one odd value."""
    random, records = draw(st.randoms(use_true_random=True)), []
    for good in GOOD.values():
        for number in range(random.choice([0, 1, 4])):
            own = {**good, "id": f"{good['id']}{number}"}
            records.append(replaced(own, random.choice(list(places(good))), random.choice(ODD)))
        records.append(good)
    return [json.dumps(each).encode() for each in records] + draw(st.lists(st.binary(max_size=9), max_size=2))


def append(store, records):
    with store.open() as app:
        app.pipeline.backend.decisions.append([Entry("", each) for each in records])


def goes_on_and_moves(store, target):
    """Returns how many records it has set aside."""
    added = store.add("read-repeat")
    store.ingest([call("read", file_path="/a"), call("read", file_path="/a")])
    assert {each["id"]: each for each in store("list")}[added]["support"] == 1
    store("log", "export", store.folder / "purged.jsonl", "--without-agent", "b")
    store("log", "export", store.folder / "log.jsonl")
    target("log", "load", store.folder / "log.jsonl")
    assert target("show", added)["support"] == 1
    count = store("status")["setAside"]
    assert target("status")["setAside"] == count
    return count


def test_bad_decisions_are_set_aside_and_survive_an_export(store, tmp_path):
    notice, added = GOOD["notice_raised"], GOOD["hypothesis_added"]
    bad = [
        {"type": "\0"},
        {**notice, "text": "a\0b"},
        {**notice, "at": 2**63},
        {**added, "hypothesis": ["h"], "terms": {"agent": "b"}},
        {**added, "terms": "none"},
        replaced(added, ("terms", "since"), 2**50),
        replaced(added, ("terms", "parameters", "more"), DEEP),
        replaced(added, ("terms", "parameters", "more"), [0] * 40_000),
        GOOD["evidence_imported"],  # Evidence needs an agent, which this copy lacks.
    ]
    fleet_wide = replaced(GOOD["hypothesis_imported"], ("terms", "agent"), None)
    append(store, [b"\xff", b"{}", *(json.dumps(each).encode() for each in [fleet_wide, *bad])])
    assert goes_on_and_moves(store, Store(tmp_path / "target")) == len(bad) + 2


@settings(max_examples=12)
@given(logs())
def test_no_odd_value_in_any_field_stops_anything(tmp_path_factory, records):
    with closing(Store(tmp_path_factory.mktemp("source"))) as store:
        append(store, records)
        goes_on_and_moves(store, Store(tmp_path_factory.mktemp("target")))
