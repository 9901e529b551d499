"""Detail leaves the database past the horizon, and no total or rate shows it."""

from unittest import mock

import pytest
from fastapi.testclient import TestClient

from probanda.app.http.server import create_app
from probanda.app.services.events.publish import Publication
from probanda.models.text.times import DAY, format_time
from probanda.projections.db import generations
from probanda.projections.expiry import detail, dormant
from probanda.streams import builder
from probanda.streams.pipeline import Pipeline
from support.aging import bytes_by_table, day_of, evening_of
from support.probing import START, call, event
from support.releases import as_then
from support.results import CIRCUMSTANTIAL, DETAIL, projections_of
from support.stores import Store, eventually

WEEK = '[retention]\ndetail = "7d"\n'
SHRINKING = ("stored_events", "event_contexts", "evidence_rows", "failure_rows", "edit_rows", "state_rows")
EXPIRED = "have expired"


def count(store, table):
    return store.sql(f"SELECT count(*) FROM {table}")[0][0]


def figures(store):
    """Every total and rate, as it is stored and as commands give it."""
    keys = "id", "status", "support", "refute", "skipped", "rate", "change", "rules"
    listed = [[each[key] for key in keys] for each in store("list")]
    totals = projections_of(store, without=(*DETAIL, *CIRCUMSTANTIAL))
    return listed, totals, store("usage", "--by", "day"), store("tools"), store.exported("failure_causes")


@pytest.fixture(params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def store(request):
    """With no worker, whose clock could not be moved."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def keeper(tmp_path):
    return Store(tmp_path / "keeper")


def start(*stores):
    for store in stores:
        with as_then(store, START):
            store("report", store.write([event("compaction", -7200, id="first")]))


@pytest.mark.parametrize(
    ("size", "every"),
    [((1, 1, 20), 14), pytest.param((10, 2, 60), 1, marks=pytest.mark.long)],
    ids=["small", "full"],
)
def test_over_70_days_the_detail_levels_off_and_all_rates_are_those_of_a_store_that_kept_it(
    store, keeper, size, every
):
    store.configure(WEEK)
    start(store, keeper)
    days, rows, sizes = [list(day_of(number, *size)) for number in range(70)], {}, {}
    for today in range(every - 1, 70, every):
        with as_then(store, evening_of(today)):
            store.ingest(each for day in days[today + 1 - every : today + 1] for each in day)
            rows[today] = {table: count(store, table) for table in SHRINKING}
            if today > 7:  # The compaction never expires.
                assert rows[today]["stored_events"] == 1 + sum(map(len, days[today - 7 : today + 1]))
            if every == 1:
                sizes[today] = bytes_by_table(store)
    with as_then(store, evening_of(69)):
        keeper.ingest(each for day in days for each in day)
        assert figures(store) == figures(keeper)
        for table in SHRINKING:
            assert 0 < rows[69][table] < min(1.5 * rows[27][table], count(keeper, table) / 5), table
    if sizes:
        detailed = {day: sum(sizes[day][table] for table in SHRINKING) for day in sizes}
        for day in (6, 13, 27, 41, 55, 69):
            events = sum(map(len, days[: day + 1]))
            print(f"day {day + 1}: {events} events, detail {detailed[day]}, all {sum(sizes[day].values())}")
        print(sorted(sizes[69].items(), key=lambda each: -each[1])[:16], sum(bytes_by_table(keeper).values()))
        assert detailed[69] < 1.1 * detailed[34]


def test_the_log_still_serves_repeats_backtests_new_hypotheses_reviews_and_replays(store, keeper):
    store.configure(WEEK)
    start(store, keeper)
    past = [each for number in (0, 1, 2, 19) for each in day_of(number, 2)]
    last = next(each for each in past if each.type == "tool_call")
    resumed = [
        call(
            "read",
            20 * 86400 + second,
            id=f"r{second}",
            agent=last.agent,
            session=last.session,
            file_path="/a",
        )
        for second in range(3)
    ]
    terms = "--kind", "read-repeat", "--since", "all"
    with as_then(store, evening_of(20)):
        for each in (store, keeper):
            each.ingest(past)
        assert count(store, "stored_events") < len(past) / 3
        assert count(store, "session_rows WHERE dormant IS NOT NULL") == 7
        assert store("backtest", *terms) == keeper("backtest", *terms)
        again = store.ingest(past)
        assert (again["accepted"], again["duplicates"]) == (0, len(past))
        with store.open() as app:  # As a publisher that writes straight to the log.
            app.pipeline.publish(past)
            app.pipeline.settle()
        for each in (store, keeper):
            each.ingest(resumed)
            each("review", "rereads", "refine", "--since", "all", "--set", "windowMs=5m")
            each("review", "tools-work", "refute")
        assert figures(store) == figures(keeper)

        with mock.patch.object(builder, "EXPIRE_EVERY", 1):
            assert store("replay", "--verify")["identical"]
            summary = store("replay")["summary"]
        assert (summary["verdictsChanged"], summary["detailExpiredBefore"][:10]) == (0, "2026-03-15")
        assert figures(store) == figures(keeper)

        store.configure("")
        store("replay")
        assert store("status")["detailExpiredBefore"] is None
        assert store.exported("evidence") == keeper.exported("evidence")


@pytest.fixture
def aged(embedded):
    embedded.configure(WEEK)
    start(embedded)
    with as_then(embedded, evening_of(20)):
        embedded.ingest([*day_of(0), *day_of(20)])
        yield embedded


def test_commands_the_api_and_pages_say_what_has_expired(aged):
    (aged.folder / "workspace/AGENTS.md").write_text("Never run `git push`.\n")
    for command in (
        "status",
        "show rereads",
        "list --evidence",
        "discover",
        "report",
        "audit",
        "export evidence",
    ):
        ran = aged.run(*command.split())
        assert f"before 2026-03-15 {EXPIRED}" in " ".join((ran.out + ran.err).split()), command
    assert EXPIRED not in aged.run("export", "session_rates").err
    before = format_time(evening_of(13) // DAY * DAY)
    assert aged.exported("retention") == [{"detail_expired_before": before}]
    with aged.open() as app, TestClient(create_app(app), base_url="http://localhost") as api:
        eventually(lambda: api.get("/v1/hypotheses").status_code == 200)
        for path in ("status", "hypotheses/rereads"):
            assert api.get(f"/v1/{path}").json()["detailExpiredBefore"] == before
        for path in ("discoveries", "collisions"):
            assert api.get(f"/v1/{path}").headers["Probanda-Detail-Expired-Before"] == before
        old = aged.exported("sessions")[0]
        for page in ("/", "/hypotheses/rereads", f"/session?agent={old['agent']}&session={old['session']}"):
            assert EXPIRED in api.get(page).text, page


def test_nothing_expires_unless_it_is_asked_for(embedded):
    start(embedded)
    embedded.ingest(events := list(day_of(0)))
    assert count(embedded, "stored_events") > len(events)
    assert embedded("status")["detailExpiredBefore"] is None
    embedded.configure('[retention]\ndetail = "2h"\n')
    assert "retention.detail: must be at least a day" in embedded.error("list")


def test_a_repeat_is_known_by_another_session_a_near_time_a_stand_in_time_or_its_request(aged):
    def sent(second, session, name):
        return [
            call("read", second - 1, id="timed", session=session),
            call("read", second * 100, id="untimed", untimed=True),
            event("usage", second, id=name, request="request", output=5),
        ]

    assert aged.ingest(sent(0, "s", "u1"))["accepted"] == 3
    with as_then(aged, evening_of(40)):
        assert count(aged, "event_rows WHERE type <> 'compaction'") == 0
        assert aged.ingest(sent(1000, "fork", "u2"))["duplicates"] == 3
        assert aged.ingest([call("read", id="new")])["accepted"] == 1


def test_a_receipt_counts_what_expired_before_it_was_made(aged):
    with aged.open() as app:
        (publication := Publication(app)).send([call("read", 5), call("read", 6)])
        app.pipeline.settle()
        with as_then(aged, evening_of(40)):
            app.pipeline.expire()
        assert count(aged, "event_rows WHERE agent = 'a' AND type = 'tool_call'") == 0
        assert publication.finish().calls == 2


def test_a_lost_log_is_not_quietly_written_again_without_what_expired(aged):
    assert count(aged, "expired_pages")
    for file in aged.home.glob("log.sqlite*"):
        file.unlink()
    assert "--accept-loss" in aged.error("log", "rebuild")
    assert aged("log", "rebuild", "--accept-loss")["events"] == 1 + len(list(day_of(20)))


def test_a_record_that_the_log_has_lost_is_an_error_and_no_smaller_figure(aged):
    with aged.open() as app:
        app.pipeline.backend.events.erase(lambda record: record.offset == 5, lambda *_: None)
    assert "lacks offset 5" in aged.error("backtest", "--kind", "read-repeat", "--since", "all")


@pytest.mark.fleet
def test_a_worker_drops_detail_and_commits_while_an_expiry_is_stuck_half_way(fleet):
    """The old days are March's, and a worker has the real clock."""
    start(fleet)
    fleet.ingest([*day_of(0), *day_of(1)])
    ended = [tuple(row) for row in fleet.sql("SELECT agent, session FROM session_rows WHERE ended = 1")]
    fleet.configure(WEEK)
    with mock.patch.object(Pipeline, "expire"), fleet.open() as app:  # Only the worker may drop anything.
        part = app.pipeline.backend.events.partition_of("sim-1")
        fleet.start_worker()
        with app.pipeline.database.write() as connection:
            generation = generations.live(connection).number
            assert generations.pin(connection, generation, alone_in=part)
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            assert detail.drop_events(connection, generation, part, evening_of(0), 10**6).events
            assert dormant.drop_states(connection, generation, ended, evening_of(0), lambda *_: False)
            app.pipeline.publish(list(day_of(2)))
            with fleet.analyst() as other:
                query = "SELECT count(*) FROM sessions WHERE agent = 'sim-1' AND ended = 1"
                eventually(lambda: other.exec_driver_sql(query).scalar() == 3, what="the worker's commit")
            connection.rollback()
        eventually(
            lambda: count(fleet, "tool_calls") <= 20 and not count(fleet, "evidence"), what="the expiry"
        )
        assert sum(each["calls"] for each in fleet("tools")) == 60
        assert fleet("replay", "--verify")["identical"]
