"""Replay, backtests, rates, and moving the log."""

import threading

import pytest

from probanda.app.services.hypotheses.lookup import standing_of
from probanda.models.decisions import NoticeDelivered
from probanda.streams.log.base import ends_of
from support.probing import call
from support.results import projections_of
from support.stores import Store

HALVING = "simulate", "--agents", "6", "--sessions", "40", "--failure-rate", "0.4", "--change-after", "0.5"
FIXED_START = "--start", "2026-01-05"


def with_a_history(store, workspace):
    store("simulate", "--sessions", "10", "--redundant-read-rate", "0.5", *FIXED_START)
    store("report")
    store("review", "rereads", "confirm", "--rule", "Read once.", "--workspace", workspace)
    store("review", "plans-first", "refine", "--set", "minSteps=3", "--since", "all")
    store.add("tool-failure-rate", "--agent", "sim-1")
    store.ingest([call("read"), b"{broken}"])


def test_dropping_the_database_and_replaying_gives_the_same_and_does_nothing_twice(store, tmp_path):
    with_a_history(store, tmp_path)
    with store.open() as app:
        notice = store("notices")[0]["id"]
        app.pipeline.decide([NoticeDelivered(id="delivered", at=1, notice=notice)])
        log_before = app.pipeline.backend.decisions.ends(), app.pipeline.backend.events.ends()
    before, notices = projections_of(store), store("notices")
    (tmp_path / "AGENTS.md").unlink()

    store.drop_database()
    store("replay")

    assert (projections_of(store), store("notices")) == (before, notices)
    assert notices[0]["deliveredAt"]
    assert not list(tmp_path.rglob("AGENTS.md"))
    with store.open() as app:
        assert (app.pipeline.backend.decisions.ends(), app.pipeline.backend.events.ends()) == log_before
    assert store.ingest([call("edit")])["accepted"] == 1


def test_verify_finds_a_changed_row_and_replay_mends_it_with_new_roles(store):
    name = store.add("plan-before-action", "--set", "minSteps=2")
    store.ingest([call("think", 0), call("edit", 1)])
    assert "No planning tool" in store("show", name)["notes"][0]
    store.sql("UPDATE tool_totals SET calls = 9 WHERE tool = 'edit'")
    verified = store.run("replay", "--verify")
    assert (verified.code, "tool_totals" in verified.out, store("tools")[0]["calls"]) == (1, True, 9)

    store.configure('[roles]\nplanning = ["think"]')
    assert any("probanda replay" in problem for problem in store("status")["problems"])
    assert store("replay")["rolesChanged"]
    assert (store("show", name)["support"], store("show", name)["notes"], store("tools")[0]["calls"]) == (
        1,
        [],
        1,
    )

    store.configure("")  # The roles are in the log now.
    store.drop_database()
    assert store("replay", "--verify")["identical"]
    assert store("show", name)["support"] == 1


def test_readers_never_see_less_while_replays_switch_under_a_writer(store):
    name = store.add("read-repeat", "--agent", "a")
    store("simulate", "--sessions", "10")
    seen, failures, done = [], [], threading.Event()

    def write_and_read():
        try:
            with store.open() as app:
                while not done.is_set():
                    app.pipeline.settle(ends_of(app.pipeline.publish([call("read", file_path="/a")])))
                    with app.reading() as snapshot:
                        seen.append(standing_of(snapshot, name).support)
        except Exception as error:
            failures.append(error)

    writer = threading.Thread(target=write_and_read)
    writer.start()
    replays = [store.spawn("replay").wait() for _ in range(2)]
    done.set()
    writer.join()
    assert (replays, failures, seen) == ([0, 0], [], list(range(len(seen))))
    assert store.sql("SELECT count(DISTINCT generation) FROM event_rows") == [(1,)]


@pytest.mark.fleet
def test_a_log_moves_from_a_laptop_to_a_fleet_and_back_with_the_same_results(embedded, fleet, tmp_path):
    embedded.configure('[roles]\nplanning = ["grep"]')
    with_a_history(embedded, tmp_path)
    embedded("log", "export", tmp_path / "laptop.jsonl")
    fleet.start_worker()
    for _ in range(2):
        fleet("log", "load", tmp_path / "laptop.jsonl")
        assert projections_of(fleet) == projections_of(embedded)
    assert fleet("list", "--evidence") == embedded("list", "--evidence")
    assert fleet("effect", "rereads", "--at", "2026-01-05T03:00Z") == embedded(
        "effect", "rereads", "--at", "2026-01-05T03:00Z"
    )

    fleet("log", "export", tmp_path / "fleet.jsonl")
    home = Store(tmp_path / "home again")
    home("log", "load", tmp_path / "fleet.jsonl")
    assert projections_of(home) == projections_of(embedded)


def test_an_export_can_purge_an_agent_and_a_secret(embedded, tmp_path):
    embedded.ingest(
        [call("bash", ok=False, command="mytool hunter2"), call("bash", ok=False, agent="gone-agent")]
    )
    kept = embedded.add("tool-failure-rate", "--threshold", "1")
    embedded(
        "review", embedded.add("tool-failure-rate", "--agent", "gone-agent", "--threshold", "1"), "confirm"
    )
    (tmp_path / "secrets").write_text("hunter2\r\n")
    export = tmp_path / "log.jsonl"
    embedded("log", "export", export)
    assert b"hunter2" in export.read_bytes()

    embedded("log", "export", export, "--without-agent", "gone-agent", "--redact-file", tmp_path / "secrets")
    clean = Store(tmp_path / "clean")
    clean("log", "load", export)
    assert [(each["id"], each["refute"]) for each in clean("list")] == [(kept, 1)]
    for file in (export, *clean.home.iterdir()):
        assert b"hunter2" not in file.read_bytes()
        assert b"gone-agent" not in file.read_bytes()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [lines[0], *lines[2:]], "should hold"),
        (lambda lines: [*lines[:2], b"{oops", *lines[3:]], "line 3: not valid JSON"),
        (lambda lines: [b'{"probanda_log": 2}', *lines[1:]], "upgrade"),
        (lambda lines: lines[1:], "not an export"),
    ],
)
def test_a_damaged_export_loads_nothing(embedded, tmp_path, damage, cause):
    embedded.ingest([call("read"), call("edit")])
    embedded("log", "export", tmp_path / "log.jsonl")
    other = Store(tmp_path / "other")
    assert cause in other.error(
        "log", "load", other.write(damage((tmp_path / "log.jsonl").read_bytes().splitlines()))
    )
    assert other("tools") == []


def test_rates_find_the_truth_and_effect_sees_it_halve(store):
    change = store(*HALVING, *FIXED_START)["changeAt"]
    name = store.add("tool-failure-rate", "--decide", "rate", "--bound", "0.1")
    shown = store("show", name)
    assert (shown["status"], shown["suggestion"], shown["rate"]["call"]) == ("finding", "refute", "above")
    assert shown["rate"]["low"] < 0.3 < shown["rate"]["high"]
    assert shown["hindsight"] == shown["support"] + shown["refute"]

    effect = store("effect", name, "--at", change)
    assert (effect["verdict"], effect["warnings"], effect["failureRate"]["since"]["hits"]) == (
        "improved",
        [],
        effect["since"]["hits"],
    )
    assert effect["difference"]["low"] < -0.2 < effect["difference"]["high"] < 0
    assert store("effect", name, "--at", "now")["verdict"] == "not enough yet"

    groups = store("compare", name, "--by", "agent")["groups"]
    assert (len(groups), sum(each["rate"]["trials"] for each in groups)) == (6, shown["rate"]["trials"])
    assert [each["group"] for each in store("compare", name, "--by", "depth")["groups"]] == ["0", "1"]

    before = projections_of(store)
    sweep = store("backtest", name, "--sweep", "bound=0.1,0.9")
    assert [each["rate"]["call"] for each in sweep] == ["above", "below"]
    assert sweep[0]["rate"] == shown["rate"]
    assert store("backtest", "--kind", "tool-failure-rate", "--until", change)["rate"]["low"] > 0.3
    assert projections_of(store) == before
    store("replay")
    assert store("show", name)["rate"] == shown["rate"]
