"""An event is stored in pieces, and must come back byte for byte."""

from random import Random

from probanda.models.engine.states import StateKey
from probanda.models.events import encode_event, event_from
from probanda.projections import states
from probanda.projections.stored_events import id_hash
from support.probing import START, call

AWKWARD = ['","depth":1', ',"type":"tool_call"', ',"args":', "\\", "é\U0001f600\x01\t\x7f", "%s :a ?", "x,"]
OWN_FIELDS = {
    "tool_call": lambda text: {"tool": text(), "args": {"command": text()}, "reported": {"type": "passed"}},
    "claim": lambda text: {"subject": text(), "text": text()},
    "task_end": lambda text: {"task": text()},
    "compaction": lambda text: {},
    "session_end": lambda text: {},
    "usage": lambda text: {"request": text(), "cost_usd": 0.25},
}


def test_awkward_events_come_back_byte_for_byte(store):
    random, events = Random(1), []
    for number in range(150):
        kind, text = random.choice(list(OWN_FIELDS)), lambda: random.choice(AWKWARD)
        common = {
            "id": f"{text()}{number}",
            "agent": text(),
            "session": text(),
            "at": START + random.randrange(10**7),
            "depth": random.choice([0, 1000]),
            "parent_session": random.choice([None, text()]),
            "labels": random.choice([{}, {"a": "b", "type": kind, "depth": text(), "args": text()}]),
            "untimed": random.choice([None, True]),
            "ok": random.choice([None, True, False]),
        }
        events.append(event_from({"type": kind, **common, **OWN_FIELDS[kind](text)}))
    with store.open() as app:
        app.pipeline.publish(events)
        app.pipeline.settle()
    stored = [body.encode() for (body,) in store.sql("SELECT body FROM event_rows")]
    assert sorted(stored) == sorted(map(encode_event, events))


def test_ids_with_the_same_hash_are_told_apart(store):
    first, second = (call("Read", id=name, file_path="/a") for name in ("plumless", "buckeroo"))
    assert id_hash(first.agent, first.id) == id_hash(second.agent, second.id)
    assert [store.ingest(each)["accepted"] for each in ([first], [second], [first, second])] == [1, 1, 0]


def test_stored_states_stay_readable():
    """This fails if the compression's dictionary is changed."""
    row = bytes.fromhex("438f8bc49892a4983cb4a8003b075e24102c1000")
    assert states.unpack(("a", "s"), row) == {
        StateKey("read-repeat", "a\tb\n/1", "a", "s"): b'{"files":{}}',
        StateKey("clocks", "", "a", "s"): b'{"latest_at":null,"leap":null}',
    }
