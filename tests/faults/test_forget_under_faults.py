"""`forget` beside publishers, and killed: the result is a store that never had those events."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from probanda.app.services.events.publish import Publication
from probanda.app.services.forgetting import topics
from probanda.models.decisions import NoticeRaised
from probanda.models.events import event_from
from probanda.streams.log.base import Entry
from support.forgetting import (
    FORGET,
    history,
    kill_after,
    never_had_more_than,
    places_of,
    results,
    session,
    topics_of,
    watch,
)
from support.probing import START
from support.stores import eventually

EVENTS, KEPT = history()


def long(*steps):
    return [pytest.param(step, marks=pytest.mark.long) for step in steps]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return never_had_more_than(KEPT, tmp_path_factory.mktemp("expected"))


def fill(store):
    watch(store)
    store.ingest(EVENTS)
    with store.open() as app:
        notice = {"kind": "broken", "agent": "shop0", "session": "zebra-inc-s0", "text": "zebra-inc"}
        app.pipeline.decide([NoticeRaised(id="broken:zebra-inc-s0", at=START, **notice)])
        app.pipeline.backend.events.append([Entry("shop0", b"no event, but of zebra-inc")])
        app.pipeline.settle()


def forget_under_load(store, send):
    """Both customers go on publishing before, during and after. Returns all that should stay."""
    kept, stop, rounds = list(KEPT), threading.Event(), []

    def publish():
        for n in count():
            when = {"agent": f"shop{n % 3}", "at": START + 3_600_000 + 10_000 * n}
            stays = session(f"otter-live{n}", "otter-ltd", end=True, **when)
            send(session(f"zebra-live{n}", "zebra-inc", **when) + stays)
            kept.extend(stays)
            rounds.append(n)
            if stop.wait(0.1):
                return

    with ThreadPoolExecutor() as pool:
        publisher = pool.submit(publish)
        try:
            eventually(lambda: rounds or publisher.done())
            reply, during = store(*FORGET), len(rounds)
            eventually(lambda: len(rounds) > during + 1 or publisher.done())
        finally:
            stop.set()
        publisher.result()
    return reply, kept


def test_embedded_beside_a_publisher(embedded, tmp_path):
    fill(embedded)
    with embedded.open() as app:  # It stays open, so that SQLite does not tidy up its WAL as it closes.

        def send(events):
            publication = Publication(app)
            publication.send([event_from(each) for each in events])
            publication.finish(end_idle_sessions=False)

        reply, kept = forget_under_load(embedded, send)
        assert (reply["bytesRemain"], places_of(embedded)) == (False, [])
    assert results(embedded) == never_had_more_than(kept, tmp_path)


@pytest.mark.fleet
def test_a_fleet_beside_a_publisher_and_a_worker(fleet, tmp_path):
    fleet.start_worker()
    fill(fleet)
    producer = fleet.producer()

    def send(events):
        for each in events:
            producer.produce(fleet.topic, json.dumps(each), each["agent"])
        producer.flush()

    reply, kept = forget_under_load(fleet, send)
    fleet.ingest([])
    with fleet.open() as app:
        app.pipeline.settle()
    expected = never_had_more_than(kept, tmp_path)
    assert (reply["bytesRemain"], results(fleet)) == (True, expected)
    assert {"events", "decisions"} <= set(places_of(fleet)) <= set(topics_of(fleet))
    assert any("bytes remain" in each for each in fleet("status")["problems"])
    fleet("log", "export", export := tmp_path / "log.jsonl")
    assert b"zebra" not in export.read_bytes()
    assert "stop the workers" in fleet.error("log", "rewrite")

    fleet.stop_workers()
    assert fleet("log", "rewrite")["erased"] > 28
    assert (places_of(fleet), results(fleet)) == ([], expected)
    assert (fleet("status")["forgottenRemainsIn"], fleet("log", "rewrite")["rewritten"]) == (None, False)
    assert fleet("replay", "--verify")["identical"]


@pytest.mark.long
@pytest.mark.fleet
def test_workers_go_on_after_a_rewrite(fleet, tmp_path):
    fleet.start_worker()
    fill(fleet)
    fleet(*FORGET)
    fleet.stop_workers()
    fleet("log", "rewrite")
    fleet.start_worker()
    more, producer = session("later", "otter-ltd", end=True), fleet.producer()
    for each in [each for each in EVENTS if "labels" in each] + more:
        producer.produce(fleet.topic, json.dumps(each), each["agent"])
    producer.flush()
    eventually(lambda: fleet("status")["lag"] == 0)
    assert results(fleet) == never_had_more_than(KEPT + more, tmp_path)
    fleet.stop_workers()
    assert (places_of(fleet), fleet("log", "rewrite")["erased"], places_of(fleet)) == (["events"], 28, [])


@pytest.mark.long
@pytest.mark.fleet
def test_a_rewrite_deletes_nothing_while_someone_publishes(fleet, monkeypatch):
    fleet.ingest(EVENTS)
    fleet(*FORGET)
    copy, producer = topics._copy, fleet.producer()

    def copy_and_publish(*arguments):
        erased = copy(*arguments)
        producer.produce(fleet.topic, json.dumps(session("late", "otter-ltd")[0]), "shop")
        producer.flush()
        return erased

    monkeypatch.setattr(topics, "_copy", copy_and_publish)
    before = topics_of(fleet)
    assert "still publishes" in fleet.error("log", "rewrite")
    after = topics_of(fleet)
    assert (after.keys(), len(after["events"])) == (before.keys(), len(before["events"]) + 1)


FORGETTING = "app.services.forgetting"
SHARED_STEPS = (
    f"{FORGETTING}.leftovers:remove 1",
    "streams.pipeline:Pipeline._append 1",
    f"{FORGETTING}.forget:_log 1",
    "projections.db.generations:create 1",
    "streams.processor:Processor.take 1",
    "streams.replay:_switch 1",
    "streams.replay:_past_paused_workers 2",
    f"{FORGETTING}.leftovers:remove 2",
)


@pytest.mark.parametrize(
    "step",
    [
        "streams.replay:_switch 1",
        "streams.log.sqlite:SqliteLog.erase 1",
        *long(
            *(step for step in SHARED_STEPS if "_switch" not in step),
            "streams.replay:rebuild 1",
            f"{FORGETTING}.forget:log_done 1",
            "streams.log.sqlite:SqliteLog.erase 2",
            "projections.db.sqlite:SqliteDatabase.compact 1",
            "projections.db.sqlite:SqliteDatabase.compact 2",
        ),
    ],
)
def test_a_killed_forget_loses_nothing_else_and_can_be_run_again(embedded, expected, step):
    fill(embedded)
    kill_after(embedded, step, *FORGET)
    assert (embedded("status")["problems"] != []) == (step != SHARED_STEPS[0])
    assert [each for each in results(embedded)[1] if "zebra" not in each["session"]] == expected[1]
    embedded(*FORGET)
    assert (results(embedded), places_of(embedded), embedded("status")["problems"]) == (expected, [], [])


@pytest.mark.long
@pytest.mark.fleet
@pytest.mark.parametrize("step", SHARED_STEPS)
def test_a_killed_forget_in_a_fleet(fleet, expected, step):
    fill(fleet)
    kill_after(fleet, step, *FORGET)
    fleet(*FORGET)
    assert results(fleet) == expected
    assert set(places_of(fleet)) == {"events", "decisions", "notices"}


@pytest.mark.fleet
@pytest.mark.parametrize(
    "step",
    [
        "streams.log.kafka_topics:delete 1",
        *long(
            *(f"streams.log.kafka_topics:delete {n}" for n in (2, 3, 4)),
            *(f"{FORGETTING}.topics:_copy {n}" for n in (1, 2, 3, 4)),
            "streams.replay:_switch 1",
            "streams.replay:rebuild 1",
            "projections.db.postgres:PostgresDatabase.compact 1",
        ),
    ],
)
def test_a_killed_rewrite_loses_nothing_and_can_be_run_again(fleet, expected, step):
    fill(fleet)
    fleet(*FORGET)
    kill_after(fleet, step, "log", "rewrite")
    fleet.environment["PROBANDA_PARTITIONS"] = "3"  # A missing topic is now made with another count.
    assert fleet("log", "rewrite")["rewritten"]
    assert (results(fleet), places_of(fleet)) == (expected, [])
    assert fleet("replay", "--verify")["identical"]
    assert not [name for name in topics_of(fleet) if "rewrite" in name]
