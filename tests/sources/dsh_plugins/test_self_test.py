import json

import pytest

from probanda.app.services.events.ingest import ingest
from support.plugin_files import START, at, call, hypothesis, piece, self_test
from support.stores import Store

VIOLATED, SURVIVED = {"verdict": "violated"}, {"verdict": "survived"}


def move(store, seconds, *hypotheses):
    """Imports a copy of the file at a moment of the test's own time."""
    with store.open(clock=lambda: START + 1000 * seconds) as app:
        return ingest(app, [self_test(store.folder, *hypotheses)])


def counts(store, name="h-old-1"):
    shown = store("show", name)
    return shown["support"], shown["refute"]


def test_a_hypothesis_keeps_all_it_had_through_a_replay_and_an_export_and_load(store, tmp_path):
    evidence = [piece(1, path="/a"), piece(2, **VIOLATED), piece(2, **SURVIVED)]
    kept = {"status": "confirmed", "source": "agent", "note": "Look first.\nThen read.", "resolution": "seen"}
    probe = {"kind": "read-repeat", "windowMs": 5000, "tool": "bash"}
    refuted = hypothesis("h-old-2", evidence=evidence[:1], status="refuted")
    store.ingest([call(1), call(2)])
    receipt = store(
        "ingest", self_test(store.folder, hypothesis(evidence=evidence, probe=probe, **kept), refuted)
    )
    assert [receipt["moved"][name] for name in ("hypotheses", "evidence", "assumed")] == [2, 4, 2]

    shown = store("show", "h-old-1")
    assert (shown["status"], shown["agent"], shown["source"]) == ("confirmed", "dsh", "agent")
    assert (shown["support"], shown["refute"], shown["assumed"], shown["probe"]["windowMs"]) == (
        2,
        1,
        1,
        5000,
    )
    assert [(each["at"], each["verdict"]) for each in shown["evidence"]] == [
        *((at(1), "violated"), (at(2), "violated"), (at(2), "survived"))
    ]
    assert shown["evidence"][0]["detail"]["path"] == "/a"
    assert (
        shown["imported"].items() >= {"createdAt": at(0), "updatedAt": at(500), "note": kept["note"]}.items()
    )
    assert shown["imported"]["unusedParameters"] == {"tool": "bash"}
    assert [(each["action"], each["at"], each["resolution"]) for each in shown["reviews"]] == [
        ("confirm", at(500), "seen")
    ]
    in_view = "SELECT id, status, support, refute FROM hypotheses ORDER BY id"
    assert store.sql(in_view) == [("h-old-1", "confirmed", 2, 1), ("h-old-2", "refuted", 1, 0)]
    assert store.sql("SELECT count(*) FROM evidence") == [(4,)]

    listed = store("list", "--evidence")
    store("replay", "--verify")
    store("replay")
    assert store("list", "--evidence") == listed
    store("log", "export", tmp_path / "log.jsonl")
    other = Store(tmp_path / "other")
    other("log", "load", tmp_path / "log.jsonl")
    assert other("list", "--evidence") == listed


def test_people_are_told_what_came_and_how_many_verdicts_were_assumed(embedded):
    path = self_test(embedded.folder, hypothesis(evidence=[piece(1, path="/a"), piece(2)], note="[bold]Look"))
    assert "1 hypotheses, 2 pieces of evidence (2 verdicts assumed" in " ".join(
        embedded.run("ingest", path).out.split()
    )
    ran = embedded.run("list")
    assert "Imported evidence: 2 assumed to be violated" in ran.out + ran.err
    shown = embedded.run("show", "h-old-1").out
    assert "violated (imported, assumed): path=/a" in shown
    assert "[bold]Look" in shown


def test_each_spelling_of_a_verdict_is_read_and_only_three_probes_have_one_assumed(embedded):
    spelled = [piece(1, kind="violation"), piece(2, kind="survived"), {"atMs": START, "verdict": "survived"}]
    kinds = ["read-repeat", "plan-before-action", "probe-before-action"]
    kinds += ["tool-failure-rate", "claim-vs-evidence"]
    move(embedded, 600, *(hypothesis(kind, kind, [*spelled, piece(3)]) for kind in kinds))
    assert [(each["support"], each["refute"], each["assumed"]) for each in embedded("list")] == [
        *((2, 2, 1), (2, 2, 1), (2, 2, 1), (2, 1, 0), (2, 1, 0))
    ]


def test_a_verdict_that_cannot_be_read_is_never_taken_for_a_violation(embedded):
    move(embedded, 600, hypothesis(evidence=[piece(1, verdict=" Survived"), piece(2, verdict="survives")]))
    (listed,) = embedded("list")
    assert (listed["support"], listed["refute"], listed["imported"]["evidence"]["unknown"]) == (0, 1, 1)


def test_a_finding_stays_one_though_its_evidence_has_no_verdict(embedded):
    move(
        embedded,
        600,
        hypothesis(kind="tool-failure-rate", evidence=[piece(1)], status="finding", threshold=1),
    )
    (found,) = embedded("findings")
    assert (found["direction"], found["suggestion"], found["imported"]["evidence"]["unknown"]) == (
        "unknown",
        "refine",
        1,
    )
    assert embedded.sql("SELECT status FROM hypotheses") == [("finding",)]


def test_it_collects_from_the_import_on_and_not_from_the_logs_of_before(embedded):
    move(embedded, 600, hypothesis(evidence=[piece(2)]))
    embedded.ingest([call(1), call(2), call(700), call(701)])
    assert counts(embedded) == (2, 0)
    embedded("review", "h-old-1", "refute")
    assert counts(embedded) == (2, 0)


def test_importing_again_logs_nothing_even_from_another_place(embedded):
    old = hypothesis(evidence=[piece(1), piece(1)], status="confirmed")
    move(embedded, 600, old)
    before = embedded("show", "h-old-1"), embedded.sql("SELECT count(*) FROM decision_rows")
    receipt = embedded("ingest", self_test(embedded.folder, old, name="backup.json"))
    assert (receipt["accepted"], receipt["duplicates"]) == (0, 3)
    assert (embedded("show", "h-old-1"), embedded.sql("SELECT count(*) FROM decision_rows")) == before


def test_a_newer_copy_adds_only_what_is_new_and_an_older_one_nothing(embedded):
    first = hypothesis(evidence=[piece(1)])
    move(embedded, 600, first)
    labelled = [piece(1, **VIOLATED), piece(550, **SURVIVED)]
    newer = hypothesis(evidence=labelled, updated=560, status="refuted", resolution="no")
    moved = move(embedded, 700, newer, hypothesis("h-old-2"))["moved"]
    assert [moved[name] for name in ("hypotheses", "updated", "evidence")] == [1, 1, 1]
    assert move(embedded, 800, first)["accepted"] == 0
    shown = embedded("show", "h-old-1")
    assert (shown["status"], shown["revision"], counts(embedded)) == ("refuted", 1, (1, 1))


@pytest.mark.parametrize("logs_first", [True, False])
def test_calls_that_the_plugin_judged_after_the_import_count_once(embedded, logs_first):
    calls = [call(700), call(701), call(900), call(901)]
    move(embedded, 600, hypothesis(evidence=[piece(1)]))
    embedded.ingest(calls if logs_first else [])
    move(embedded, 1000, hypothesis(evidence=[piece(1), piece(702)], updated=702))
    embedded.ingest(calls)
    shown = embedded("show", "h-old-1")
    assert [each["at"] for each in shown["evidence"]] == [at(1), at(702), at(901)]
    assert (shown["support"], shown["assumed"]) == (3, 2)
    embedded("replay", "--verify")


def test_a_refinement_in_the_plugin_is_a_new_revision_with_evidence_of_its_own(embedded):
    move(embedded, 600, hypothesis(evidence=[piece(1), piece(2)], status="refuted"))
    move(embedded, 900, hypothesis(evidence=[piece(800, **SURVIVED)], statement="Sharper", updated=800))
    shown = embedded("show", "h-old-1")
    assert (shown["status"], shown["statement"], shown["until"], shown["assumed"]) == (
        "active",
        "Sharper",
        None,
        0,
    )
    assert [(each["support"], each["refute"]) for each in shown["revisions"]] == [(2, 0), (0, 1)]
    embedded("replay", "--verify")


def test_a_verdict_given_here_outlasts_a_newer_copy(embedded):
    move(embedded, 600, hypothesis(evidence=[piece(1)]))
    embedded("review", "h-old-1", "refute")
    newer = hypothesis(evidence=[piece(1), piece(700)], status="confirmed", updated=700)
    assert "1 piece from after its import" in move(embedded, 800, newer)["moved"]["notes"][-1]
    assert (embedded("show", "h-old-1")["status"], counts(embedded)) == ("refuted", (1, 0))


def test_a_taken_id_gives_way_to_the_same_new_one_each_time(embedded):
    taken = embedded.add("read-repeat")
    (note,) = move(embedded, 600, hypothesis(taken, evidence=[piece(1)]))["moved"]["notes"][1:]
    move(embedded, 700, hypothesis(taken, evidence=[piece(1), piece(2)]))
    own, renamed = embedded("list")
    assert (own["id"], own["support"], renamed["support"], renamed["imported"]["id"]) == (taken, 0, 2, taken)
    assert renamed["id"] in note


def test_bad_entries_are_named_and_the_rest_come_along(embedded):
    odd = piece(
        1, command="curl -H 'Authorization: Bearer abcdef1234567890abcdef'", huge=10**30, rate=float("nan")
    )
    receipt = move(embedded, 600, hypothesis("h-a", "mystery"), 7, hypothesis(evidence=[{"ts": "noon"}, odd]))
    (problem,) = receipt["problems"]
    assert "hypothesis h-a: no probe of kind 'mystery'" in problem["reason"]
    assert "hypothesis h-old-1, evidence 1: ts: expected RFC 3339" in problem["reason"]
    assert counts(embedded) == (1, 0)
    assert "abcdef" not in json.dumps(embedded("show", "h-old-1"))


def test_purging_its_agent_takes_an_imported_hypothesis_out_of_an_export(embedded, tmp_path):
    move(embedded, 600, hypothesis(evidence=[piece(1)], threshold=1))
    embedded("log", "export", "--without-agent", "dsh", tmp_path / "log.jsonl")
    assert "h-old-1" not in (tmp_path / "log.jsonl").read_text()
