"""`forget` beside publishers, and killed: the result is a store that never had those events."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from unittest import mock

import pytest

from probanda.app.services.events.publish import Publication
from probanda.app.services.forgetting import topics
from probanda.app.wiring import wall_clock
from probanda.models.decisions import NoticeRaised
from probanda.models.events import event_from
from probanda.models.text.times import format_time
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
from support.serving import serving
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
    producer, before = fleet.producer(), wall_clock()
    [failures] = [each["id"] for each in fleet("list") if each["probe"]["kind"] == "tool-failure-rate"]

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
    shown = fleet("show", failures, "--as-of", format_time(before))
    assert "otter" in str(shown["evidence"])
    assert "zebra" not in str(shown)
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
@pytest.mark.parametrize("before_copy", [1, 2])
def test_a_rewrite_loses_nothing_while_someone_publishes(fleet, tmp_path, before_copy):
    fill(fleet)
    fleet(*FORGET)
    copy, copies, late = topics._copy, count(1), session("late", "otter-ltd", agent="shop1", end=True)

    def publish_and_copy(app, source, target, goes):
        if next(copies) == before_copy:
            target.ends()  # It is there by now.
            producer = fleet.producer()
            for each in late:
                producer.produce(fleet.topic, json.dumps(each), each["agent"])
            producer.flush()
        return copy(app, source, target, goes)

    with mock.patch.object(topics, "_copy", publish_and_copy):
        assert "still publishes" in fleet.error("log", "rewrite")
    fleet("log", "rewrite")
    assert (results(fleet), places_of(fleet)) == (never_had_more_than(KEPT + late, tmp_path), [])
    assert [b"late" in each for each in topics_of(fleet)["events"] if b"shop1" in each][-5:] == [True] * 5


@pytest.mark.long
@pytest.mark.fleet
def test_a_server_loses_no_event_during_a_rewrite(fleet, tmp_path):
    fill(fleet)
    fleet(*FORGET)
    kept, refusals = list(KEPT), 0
    with serving(fleet) as server, fleet.spawn("log", "rewrite") as rewrite:
        for n in count():
            is_over = rewrite.poll() is not None
            events = session(f"otter-live{n}", "otter-ltd", agent=f"shop{n % 3}", end=True)
            while (reply := server.post("/v1/events?wait=false", json=events)).status_code == 503:
                refusals += 1
                eventually(lambda: not server.app.pipeline.database.is_held("rewrite"))
            assert reply.is_success, reply.text
            kept += events
            if is_over:
                break
        assert (rewrite.returncode, refusals > 0) == (0, True), rewrite.stderr.read()
        eventually(lambda: fleet("status")["lag"] == 0)
    assert (results(fleet), places_of(fleet)) == (never_had_more_than(kept, tmp_path), [])


@pytest.mark.long
@pytest.mark.fleet
def test_a_rewrite_publishes_no_notice_again_unless_one_has_gone(fleet):
    watch(fleet)
    fleet.ingest(EVENTS)
    fleet(*FORGET)
    with fleet.open() as app:
        app.pipeline.decide([NoticeRaised(id="n", at=START, kind="broken", text="It stays.")])
        app.pipeline.settle()
    (producer := fleet.producer()).produce(f"{fleet.namespace}.notices", b"a mark", b"key")
    producer.flush()
    before = topics_of(fleet)["notices"]
    fleet("log", "rewrite")
    assert (topics_of(fleet)["notices"], places_of(fleet)) == (before, [])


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
    replayed_at = embedded("replay")["summary"]["at"]
    kill_after(embedded, step, *FORGET)
    assert (embedded("status")["problems"] != []) == (step != SHARED_STEPS[0])
    assert [each for each in results(embedded)[1] if "zebra" not in each["session"]] == expected[1]
    embedded(*FORGET)
    assert (results(embedded), places_of(embedded), embedded("status")["problems"]) == (expected, [], [])
    assert [each["at"] for each in embedded("replay", "--history")] == [replayed_at]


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
    problems = " ".join(fleet("status")["problems"])
    assert ("probanda log rewrite" in problems, "log rebuild" in problems) == (True, False)
    assert fleet("log", "rewrite")["rewritten"]
    assert (results(fleet), places_of(fleet)) == (expected, [])
    assert fleet("replay", "--verify")["identical"]
    assert not [name for name in topics_of(fleet) if "rewrite" in name]
