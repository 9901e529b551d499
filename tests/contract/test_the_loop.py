"""From a transcript to a rule, and the life of a hypothesis. Every test runs in both modes."""

import time

from support.places import ROOT
from support.probing import call

EXAMPLE = ROOT / "examples/transcripts"


def rereads(count, **fields):
    return [call("read", second, file_path="/r/a.py", **fields) for second in range(count)]


def from_now(events, seconds=60):
    """Just ahead of the clock, so that they come after whatever was last decided."""
    shift = int(time.time() * 1000) + 1000 * seconds - events[0].at
    return [each.model_copy(update={"at": each.at + shift}) for each in events]


def test_a_report_leads_to_two_rules_and_leaves_the_rest_of_the_file_alone(store, tmp_path):
    report = store("report", EXAMPLE)
    assert {each["id"]: each["suggestion"] for each in store("findings")} == {
        "rereads": "confirm",
        "plans-first": "refute",
    }
    assert any("review rereads confirm --rule" in step["command"] for step in report["next"])
    again = store("report", EXAMPLE)
    assert (again["ingest"]["accepted"], again["hypotheses"]) == (0, report["hypotheses"])

    rules, original = tmp_path / "AGENTS.md", b"\xef\xbb\xbf# Ours\r\n\r\nKeep \xff this.\r\n"
    rules.write_bytes(original)
    (tmp_path / "CLAUDE.md").write_text("Notes")
    first = store("review", "rereads", "confirm", "--rule", "Read once.", "--workspace", tmp_path)
    second = store("review", "plans", "confirm", "--rule", "Plan first.", "--workspace", tmp_path)
    assert (first["status"], "polarityWarning" in first, "polarityWarning" in second) == (
        "confirmed",
        False,
        True,
    )
    assert "CLAUDE.md" in first["reachWarning"]
    written = rules.read_bytes()
    assert written.startswith(original)
    assert (written.count(b"Read once."), written.count(b"Plan first.")) == (1, 1)
    assert (tmp_path / first["backup"]).read_bytes() == original
    assert [each["confirmedAgainstEvidence"] for each in store("list", "--status", "confirmed")] == [
        False,
        True,
    ]

    checkout = tmp_path / "checkout"
    checkout.mkdir()
    assert len(store("rules", "sync", "--workspace", checkout)["added"]) == 2
    assert "CLAUDE.md" in store("rules", "sync", "--workspace", checkout)["reachWarning"]
    assert "rules withdraw plans-first" in store("review", "plans-first", "refute")["ruleStands"]
    store("rules", "withdraw", "plans-first", "--workspace", tmp_path)
    assert [each["text"] for each in store("rules", "sync", "--workspace", checkout)["removed"]] == [
        "Plan first."
    ]
    store("rules", "restore", "--workspace", tmp_path)
    assert rules.read_bytes() == written


def test_a_hypothesis_collects_through_its_finding_and_confirmation_until_it_is_refuted(store):
    store.ingest(rereads(3, session="before"))
    name = store.add("read-repeat", "--agent", "a", "--threshold", "3", since=None)
    assert "--since all" in store("show", name)["whyNoEvidence"]
    assert "0 of 3" in store.error("review", name, "confirm")

    store.ingest(from_now(rereads(4), seconds=0))
    assert [each["id"] for each in store("findings")] == [name]
    assert "ruleDraft" in store("review", name, "confirm", "--resolution", "Seen it")
    store.ingest(from_now(rereads(2, session="later"), seconds=600))
    shown = store("show", name)
    assert (shown["status"], shown["support"], shown["hindsight"], shown["reviews"][0]["support"]) == (
        "confirmed",
        4,
        0,
        3,
    )
    assert (shown["evidence"][-1]["session"], shown["evidence"][-1]["call"]["args"]) == (
        "later",
        {"file_path": "/r/a.py"},
    )
    assert [(each["agent"], each["kind"]) for each in store("notices")] == [("a", "finding")]

    assert "polarityWarning" in store("review", name, "refute")
    store.ingest(from_now(rereads(5, session="too late"), seconds=900))
    assert not {"later", "too late"} & {each["session"] for each in store("show", name)["evidence"]}

    assert store("review", name, "refine", "--set", "repeatCount=4", "--since", "all")["revision"] == 2
    shown = store("show", name)
    assert (shown["status"], shown["support"], shown["threshold"], len(shown["revisions"])) == (
        "finding",
        3,
        3,
        2,
    )
    store("review", name, "archive")
    assert (store("list"), len(store("list", "--status", "archived"))) == ([], 1)
    assert store("replay", "--verify")["identical"]


def test_scope_picks_agents_labels_depths_and_times(store):
    store.ingest(
        [
            *rereads(2, agent="a", labels={"team": "x"}),
            *rereads(3, agent="b"),
            *rereads(5, agent="c", session="sub", depth=1),
        ]
    )
    scopes = {
        (): 3,
        ("--agent", "b"): 2,
        ("--label", "team=x"): 1,
        ("--all-depths",): 7,
        ("--since", "2026-03-02T09:00:01Z"): 1,
        ("--agent", "c"): 0,
        ("--agent", "nobody"): 0,
    }
    shown = [store("show", store.add("read-repeat", *flags)) for flags in scopes]
    assert [each["support"] for each in shown] == list(scopes.values())
    assert "subagents" in shown[-2]["whyNoEvidence"]
    assert "Known agents: a, b, c" in shown[-1]["whyNoEvidence"]
    assert store.sql("SELECT support FROM hypotheses WHERE agent = 'b'") == [(2,)]


def test_bad_lines_are_set_aside_and_odd_text_counts(store):
    good = {
        "type": "tool_call",
        "agent": "a\0\ud800",
        "at": "2026-03-02T09:00:00Z",
        "tool": "t\0",
        "ok": False,
    }
    lines = [
        {**good, "id": "1", "error": "x\0\udc00", "args": {"command": "'; DROP TABLE x; --\0"}},
        b"{not json}",
        {**good, "id": "2", "at": "2999-01-01T00:00:00Z"},
        {**good, "id": "1"},
        {**good, "id": "1", "tool": "other"},
        {**good, "id": "3", "ok": None},
    ]
    file = store.write(lines)
    whole = b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n")
    file.write_bytes(whole[:-20])
    receipt = store("ingest", file)
    assert [receipt[name] for name in ("accepted", "duplicates", "rejected")] == [1, 1, 3]
    file.write_bytes(whole)
    assert store("ingest", file)["accepted"] == 1

    assert store("tools") == [{"tool": "t\u2400", "calls": 2, "failures": 1, "unknown": 1}]
    reasons = {each["place"].removeprefix(str(file)): each["reason"] for each in store("rejected")}
    assert ("JSON" in reasons[":2"], "future" in reasons[":3"], "clash" in reasons["event 1"]) == (True,) * 3
    assert len(store.sql("SELECT command, error, at FROM tool_calls")) == 2
    assert store.ingest([{**good, "id": "1", "tool": "other"}])["rejected"] == 1
    assert store("status")["setAside"] == 3
