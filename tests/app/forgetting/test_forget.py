"""What `forget` takes, what it leaves, and that nothing brings it back."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from probanda.app.services.events import spans
from probanda.app.services.notices import reflection
from probanda.models.decisions import NoticeDelivered, NoticeRaised
from probanda.models.text.times import DAY, HOUR, format_time
from probanda.projections.db import sqlite
from probanda.sources.otel.harvest import Harvest
from support import plugin_files
from support.forgetting import FORGET, history, never_had_more_than, places_of, results, session, watch
from support.probing import START
from support.stores import Store
from support.telemetry import tool_span, traces
from support.transcripts import Transcript
from support.trials import RULE, now, session_events


def sessions_of(store):
    return sorted(name for (name,) in store.sql("SELECT DISTINCT session FROM event_rows"))


def test_it_shows_what_would_go_and_removes_nothing_unasked(embedded):
    embedded.ingest(history(1)[0])
    before = results(embedded)
    plan = embedded("forget", "--label", "customer=zebra-inc", "--dry-run")
    assert (plan["events"], plan["sessions"], plan["forgotten"]) == (8, 2, False)
    assert [(each["agent"], each["events"]) for each in plan["agents"]] == [("shop0", 4), ("shop2", 4)]
    asked = embedded.run(*FORGET[:-1])
    assert (asked.code, "This removes 8 events of 2 sessions" in asked.out) == (1, True)
    assert "add --yes" in asked.err
    asked = embedded.run(*FORGET[:-1], "--json")
    assert (asked.code, json.loads(asked.out)) == (1, plan)
    assert "No event matches shop9." in embedded.run("forget", "--agent", "shop0", "--agent", "shop9").out
    for arguments, message in [
        (["--label", "customer=zebra"], "nothing matches"),
        (["--agent", "shop1", "--label", "customer=zebra-inc"], "nothing matches"),
        (["--agent", "shop"], "There is no agent shop, but there is shop"),
        ([], "say what to forget"),
        (["--before", "all"], "expected a date"),
        (["--before", "soon"], "--before: expected"),
        (["--since", "1d", "--before", "2d"], "must be earlier"),
        (["--label", "a=1", "--label", "a=2"], "one value"),
    ]:
        assert message in embedded.error("forget", "--yes", *arguments)
    assert results(embedded) == before


def test_nothing_brings_it_back(embedded, tmp_path):
    events, kept = history(3)
    watch(embedded)
    embedded("ingest", file := embedded.write(events))
    embedded("log", "export", old := tmp_path / "old.jsonl")
    assert places_of(embedded)
    embedded(*FORGET)
    expected = never_had_more_than(kept, tmp_path)
    assert (results(embedded), places_of(embedded)) == (expected, [])
    assert embedded("replay", "--verify")["identical"]
    assert "nothing matches" in embedded.error(*FORGET)

    embedded.drop_database()
    again = embedded("ingest", file)
    assert (again["accepted"], again["notes"]) == (0, ["18 events were forgotten earlier, and left out."])
    assert embedded("log", "load", old)["forgotten"] == 18 + 2 + 1  # With two ends, and a finding.
    assert (results(embedded), places_of(embedded)) == (expected, [])
    assert embedded("status")["problems"] == []

    embedded("log", "export", new := tmp_path / "new.jsonl")
    moved = Store(tmp_path / "moved")
    moved("log", "load", new)
    moved("ingest", file)
    assert (results(moved), places_of(moved)) == (expected, [])


def test_what_another_store_forgot_takes_nothing_from_this_one(embedded, tmp_path):
    other = Store(tmp_path / "other")
    other.ingest(session("theirs", "a") + session("later", "a", at=START + 2 * DAY))
    other("forget", "--before", format_time(START + DAY), "--yes")
    other("log", "export", export := tmp_path / "log.jsonl")
    embedded.ingest(session("mine", "a"))
    assert embedded("log", "load", export)["forgetsSkipped"] == 1
    embedded("replay")
    assert sessions_of(embedded) == ["later", "mine"]


def test_dates_can_take_a_part_of_a_session(embedded, tmp_path):
    early, middle, late = (session("long", "a", at=START + n * HOUR) for n in range(3))
    watch(embedded)
    embedded.ingest(early + middle + late)
    span = "--since", format_time(START + HOUR), "--before", format_time(START + 2 * HOUR)
    assert embedded("forget", *span, "--yes")["events"] == 4
    assert results(embedded) == never_had_more_than(early + late, tmp_path)


def test_an_agent_goes_with_its_hypotheses_trials_and_reflections_and_may_start_again(embedded):
    shared, own = embedded.add("read-repeat"), embedded.add("tool-failure-rate", "--agent", "zebra-1")
    trial = embedded("trial", "start", own, "--rule", RULE, "--workspace", embedded.folder)["trial"]
    embedded.ingest(session_events("s", [False] * 20, agent="zebra-1", trial=trial, arm="with"))
    embedded.ingest(session("t", "a", agent="other"))
    with embedded.open() as app:
        reflection.enrol(app, "zebra-1")
    embedded("reflection", "trigger", "--agent", "zebra-1")
    gone = embedded("forget", "--agent", "zebra-1", "--yes")
    assert ([each["id"] for each in gone["hypotheses"]], gone["trials"]) == ([own], 1)
    assert gone["notices"]
    assert gone["reflections"]
    assert ([each["id"] for each in embedded("list")], places_of(embedded)) == ([shared], [])
    assert embedded.ingest(session("new", "a", agent="zebra-1", at=now() + 1))["accepted"] == 4
    assert sessions_of(embedded) == ["new", "t"]


def test_a_session_goes_with_its_subagents_notices_bad_lines_and_bookmarks(embedded):
    (folder := embedded.folder / "logs").mkdir()
    for name in ("zebra", "otter"):
        transcript = Transcript(name)
        transcript.prompt()
        transcript.read("/a")
        (folder / f"{name}.jsonl").write_bytes(transcript.to_bytes() + b"{torn\n" + transcript.to_bytes())
    assert embedded("ingest", folder)["rejected"] == 2
    for name, parent, depth in ("grandchild", "kid", 2), ("kid", "zebra", 1):  # Spans end in this order.
        embedded.ingest(session(name, "a", agent="claude-code", parent_session=parent, depth=depth))
    embedded.ingest(session("kid", "a", agent="namesake"))
    with embedded.open() as app:
        for name in ("zebra", "otter"):
            about = {"kind": "broken", "agent": "claude-code", "session": name, "text": "It broke a rule."}
            told = NoticeDelivered(id=f"told:{name}", at=START, notice=f"broken:{name}")
            app.pipeline.decide([NoticeRaised(id=f"broken:{name}", at=START, **about), told])
    (hooks := embedded.home / "hooks" / "one" / "bookmarks").mkdir(parents=True)
    (hooks / "mark").write_text('{"memory": "{\\"session\\":\\"zebra\\"}"}')
    embedded("forget", "--session", "zebra", "--yes")
    for _ in range(2):
        assert (sessions_of(embedded), places_of(embedded)) == (["default", "kid", "otter"], [])
        assert embedded.sql("SELECT session, delivered_at FROM notice_rows") == [("otter", START)]
        assert embedded.sql("SELECT DISTINCT agent FROM event_rows WHERE session = 'kid'") == [("namesake",)]
        assert embedded("status")["setAside"] == 1
        embedded("ingest", folder)
    assert [each["events"] for each in embedded("ingest", folder)["files"]] == [
        0,
        0,
    ]  # Neither is read again.
    assert embedded("ingest", folder / "zebra.jsonl")["accepted"] == 0


def test_what_came_from_the_dsh_plugins_is_not_imported_again(embedded):
    pieces = [plugin_files.piece(1, path="/zebra"), plugin_files.piece(100, path="/otter")]
    file = plugin_files.self_test(embedded.folder, plugin_files.hypothesis(evidence=pieces))
    embedded("ingest", file, "--agent", "heron")
    for arguments, mark, support in [
        (["--before", plugin_files.at(50)], b"zebra", [1]),
        (["--agent", "heron"], b"heron", []),
    ]:
        embedded("forget", *arguments, "--yes")
        assert places_of(embedded, mark) == []
        file.write_text(f"{file.read_text()}\n")
        assert embedded("ingest", file, "--agent", "heron")["accepted"] == 0
        assert [each["support"] for each in embedded("list")] == support
        assert places_of(embedded, mark) == []


def test_spans_that_still_wait_are_forgotten_too(embedded):
    with embedded.open() as app:
        for name in ("zebra", "otter"):
            harvest = Harvest(None, app.now())
            harvest.add(traces(tool_span(2, parent=1), resource={"probanda.agent": name}))
            spans.receive(app, harvest)
    assert embedded("forget", "--agent", "zebra", "--yes")["waiting"] == 1
    assert places_of(embedded) == []
    with embedded.open(clock=lambda: now() + HOUR) as app:
        spans.sweep(app)
    assert embedded.sql("SELECT agent FROM tool_calls") == [("otter",)]


def test_it_says_where_the_name_stays(embedded):
    embedded.ingest(session("a", "cust-1") + session("b", "cust-10"))
    embedded.ingest([session("c", "other")[0] | {"cwd": "/srv/cust-1"}])
    embedded("token", "create", "--agent", "cust-1")
    named = embedded("forget", "--label", "customer=cust-1", "--yes")["stillNamedIn"]
    assert (named, sessions_of(embedded)) == ({"events": 1, "decisions": 0, "tokens": 1}, ["b", "c"])


@pytest.mark.parametrize("flags", [["--agent", "zebra"], ["--label", "project=zebra"]])
def test_a_transcript_stays_out_under_another_agent_or_project(embedded, flags):
    (git := embedded.folder / "work" / ".git").mkdir(parents=True)
    (git / "config").write_text('[remote "origin"]\nurl = https://example.com/shop/zebra.git\n')
    for name, cwd in ("one", git.parent), ("two", "/elsewhere"):
        transcript = Transcript(name, cwd=str(cwd))
        transcript.read("/a")
        file = transcript.write(embedded.folder / "logs" / f"{name}.jsonl")
        embedded("ingest", file, "--agent", "zebra" if name == "one" else "otter")
    embedded("forget", *flags, "--yes")
    shutil.rmtree(git.parent)
    assert embedded("ingest", embedded.folder / "logs", "--agent", "otter")["accepted"] == 0
    embedded.ingest(session("one", "a", agent="namesake"))
    found = embedded.sql("SELECT DISTINCT agent, session FROM tool_calls")
    assert (sorted(found), places_of(embedded)) == ([("namesake", "one"), ("otter", "two")], [])


def test_a_finding_that_rested_on_it_is_not_told_until_it_is_one_again(embedded):
    name = embedded.add("tool-failure-rate", "--threshold", "3", "--decide", "count")

    def told():
        return [each["hypothesis"] for each in embedded("notices") if each["kind"] == "finding"]

    embedded.ingest(session("z", "zebra-inc", calls=40))
    assert told() == [name]
    embedded(*FORGET)
    assert told() == []
    embedded.ingest(session("o", "otter-ltd", calls=40))
    assert told() == [name]


def test_the_summaries_of_replays_stay_without_their_examples(embedded):
    steps = "--set", 'action={"tool":"read"}', "--set", 'after={"role":"planning"}'
    shared, _ = (
        embedded.add("only-after", *steps),
        embedded.add("read-repeat", "--label", "customer=zebra-inc"),
    )
    first, *rest = session("zebra", "zebra-inc")
    embedded.ingest([first | {"tool": "think"}, *rest])
    embedded.configure('[roles]\nplanning = ["think"]')
    summary = embedded("replay")["summary"]
    [kept] = [each for each in summary["hypotheses"] if each["id"] == shared]
    assert "zebra" in str(kept["examples"])
    embedded(*FORGET)
    assert embedded("replay", "--history") == [summary | {"hypotheses": [kept | {"examples": []}]}]
    assert places_of(embedded) == []


def test_a_reader_that_holds_the_old_pages_is_reported_and_the_rest_can_be_done_later(embedded, monkeypatch):
    embedded.ingest(history(1)[0])
    monkeypatch.setattr(sqlite, "_BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(embedded.home / "store.sqlite", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM event_rows").fetchall()
        assert "another program reads them" in embedded.error(*FORGET)
        assert embedded("status")["forgottenRemainsIn"] == "log"
        reader.execute("COMMIT")
        assert embedded("log", "rewrite")["rewritten"]
        assert (places_of(embedded), embedded("status")["problems"]) == ([], [])


@pytest.mark.parametrize("flags", [["--before", "now"], ["--agent", "shop"]])
def test_a_store_that_forgot_everything_goes_on(embedded, flags):
    embedded.ingest(session("zebra", "zebra"))
    embedded("forget", *flags, "--yes")
    assert embedded.ingest(session("next", "a", at=now() + 1))["accepted"] == 4
    assert (sessions_of(embedded), places_of(embedded)) == (["next"], [])
    assert embedded("replay", "--verify")["identical"]
