from contextlib import closing
from unittest import mock

import pytest

from probanda.app.services.notices import reflection
from probanda.models.text.times import HOUR, format_time
from probanda.projections.queries.series import Series
from probanda.streams.change_notices import due_change_notices
from support.probing import START, call, event
from support.stores import FleetStore, Store

GAP = 600


def refunds(numbers, ok, version="1", agents=("a", "b", "c"), **fields):
    """One session every ten minutes."""
    events = []
    for n in numbers:
        about = {
            "agent": agents[n % len(agents)],
            "session": f"s{n}",
            "labels": {"version": version},
            **fields,
        }
        events += [call("lookup", n * GAP, **about), call("refund", n * GAP + 1, ok, **about)]
        events.append(event("session_end", n * GAP + 2, **about))
    return events


def watch_refunds(store, *flags):
    return store.add("tool-failure-rate", "--set", "tool=refund", "--decide", "rate", "--bound", 0.5, *flags)


def notices(store, kind):
    return [each for each in store("notices") if each["kind"] == kind]


def test_a_bad_deploy_is_named_once_and_outdates_the_finding(store):
    name = watch_refunds(store)
    store.ingest(refunds(range(200), True))
    assert (store("changes"), store("show", name)["suggestion"]) == ([], "confirm")
    store.ingest(refunds(range(200, 230), False, "2"))
    store.ingest(refunds(range(230, 260), False, "2"))

    tool, hypothesis = store("changes")
    assert (tool["tool"], hypothesis["hypothesis"]) == ("refund", name)
    for each in (tool, hypothesis):
        assert (each["direction"], each["ongoing"], each["firstSession"]["session"]) == (
            "worse",
            True,
            "s200",
        )
        assert each["label"] == {"name": "version", "value": "2", "was": "1"}
        assert (each["before"]["mean"], each["since"]["mean"], each["since"]["sessions"]) == (0, 1, 60)
    assert {each["id"] for each in notices(store, "change")} == {tool["id"], hypothesis["id"]}

    shown = store("show", name)
    assert (shown["rate"]["call"], shown["suggestion"]) == ("below", "refine")
    assert shown["notes"][0].startswith("Its rate has changed")
    assert store("changes", "--since", format_time(START + 100 * HOUR)) == []
    assert store("changes", "--agent", "a")[0]["since"]["sessions"] == 20


def test_the_report_and_the_reflection_tell_of_it(embedded):
    embedded.ingest(refunds(range(30), True, agents="a") + refunds(range(30, 50), False, "2", agents="a"))
    attention = embedded("report")["attention"]
    [concern] = [each for each in attention if each["summary"].startswith('The tool "refund" got worse')]
    assert concern["details"][0] == 'One label changed with it: "version" from "1" to "2".'
    for hours, told in ((9, True), (31, False)):
        with embedded.open(clock=lambda hours=hours: START + hours * HOUR) as app:
            assert ('"refund" got worse' in reflection.trigger(app, "a")["text"]) is told


def test_another_agent_taking_over_is_told_as_that(embedded):
    embedded.ingest(refunds(range(30), True, agents="a") + refunds(range(30, 50), False, agents="b"))
    [change] = embedded("changes")
    assert '"agent" from "a" to "b". So it may be a difference between agents' in change["summary"]
    assert embedded("changes", "--agent", "b") == []


def test_a_finding_that_reverses_is_told_once(embedded):
    name = watch_refunds(embedded)
    embedded.ingest(refunds(range(10), True))
    embedded.ingest(refunds(range(10, 70), False))
    embedded.ingest(refunds(range(70, 80), False))
    [notice] = notices(embedded, "reversed")
    assert notice["hypothesis"] == name
    assert "it suggested confirm, and its evidence now points to refute" in notice["text"]


def test_late_sessions_give_the_same_changes_and_no_second_notice(embedded, tmp_path):
    early = refunds(range(40), True) + refunds(range(45, 70), False)
    late = refunds(range(40, 45), False)
    embedded.ingest(early)
    embedded.ingest(late)
    in_order = Store(tmp_path / "in-order")
    in_order.ingest(sorted(early + late, key=lambda each: each.at))
    assert embedded("changes") == in_order("changes")
    assert embedded("changes")[0]["firstSession"]["session"] == "s40"
    assert len(notices(embedded, "change")) == 1


def test_a_search_reads_only_the_last_hour_and_nothing_when_nothing_is_new(embedded):
    embedded.ingest(refunds(range(40), True) + refunds(range(40, 70), False))
    with mock.patch.object(Series, "between", autospec=True, side_effect=Series.between) as between:
        embedded("changes")
        assert not between.called
        embedded.ingest(refunds([70], False))
    assert min(each.args[2] for each in between.call_args_list) == START + 69 * GAP * 1000 + 1000 - HOUR


@pytest.mark.fleet
def test_no_notice_while_another_partitions_backlog_could_undo_the_change(tmp_path, services):
    with closing(FleetStore(tmp_path, services)) as store, store.open() as app:
        pipeline, backend = app.pipeline, app.pipeline.backend
        other = next(
            name
            for name in "bcdefgh"
            if backend.events.partition_of(name) != backend.events.partition_of("a")
        )
        pipeline.publish(refunds(range(40), True, agents="a") + refunds(range(40, 60), False, agents="a"))
        pipeline.builder.drain(backend.ends())
        assert len(due_change_notices(backend, 0)) == 1
        pipeline.publish(refunds(range(40), False, agents=other))
        assert due_change_notices(backend, 0) == []


def test_sessions_without_real_times_show_no_change(embedded):
    watch_refunds(embedded)
    embedded.ingest(refunds(range(40), True, untimed=True) + refunds(range(40, 70), False, untimed=True))
    assert embedded("changes") == []
