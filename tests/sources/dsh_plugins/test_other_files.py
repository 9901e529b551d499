import json

import pytest

from probanda.app.services.notices import reflection
from probanda.models.rules.block import Rule, edit_rules, read_rules
from support.plugin_files import at, call, hypothesis, piece, readout, self_test
from support.serving import serving

OLD_BLOCK = """# Notes

<!-- dsh-agent-self-test:start -->
- Check the state first.
Never read a file
  twice in a row.
<!-- dsh-agent-self-test:end -->
"""


def heartbeat(seconds, summary):
    return {"at": at(seconds), "kind": "status", "summary": summary}


def claim_checks(store):
    name = store.add("claim-vs-evidence", "--set", "minArranged=2")
    return [
        (each["verdict"], each["detail"]["subject"], each["detail"]["claims"])
        for each in store("show", name)["evidence"]
    ]


def reflection_state(store, day, count):
    return store.write(
        [{"lastTriggerDate": day, "triggerCount": count, "lastTriggerAt": at(0)}], "reflection-state.json"
    )


def test_a_life_log_is_judged_with_the_calls_beside_it(embedded):
    lines = [*[heartbeat(1, "自我安排 下一圈")] * 2, heartbeat(2, "other"), heartbeat(400, "自我感知圈触发")]
    embedded("ingest", embedded.write(lines, "life-log.jsonl"), embedded.write([call(10), call(500)]))
    assert claim_checks(embedded) == [("violated", "life-cycle", 2), ("survived", "life-cycle", 2)]


def test_with_other_markers_a_heartbeat_log_is_read_again(embedded):
    path = embedded.write([heartbeat(1, "backup scheduled"), heartbeat(2, "backup scheduled")])
    assert embedded("ingest", path)["accepted"] == 0
    embedded.configure('[[heartbeats]]\nsubject = "backup"\nclaim = "scheduled"\nproof = "finished"\n')
    assert embedded("ingest", path, embedded.write([call(10)]))["accepted"] == 3
    assert claim_checks(embedded) == [("violated", "backup", 2)]


def test_readouts_are_listed_once_and_survive_a_replay(store):
    fault = {"at": at(3), "phase": "error", "sessionId": "s1", "tool": "read", "note": "broke"}
    lines = [readout(1, 0, None), fault, readout(60, 3, 1, tools=["read", "grep"]), readout(70, -1, 0)]
    receipt = store("ingest", store.write(lines))
    assert (receipt["moved"]["readouts"], receipt["rejected"]) == (2, 1)
    assert receipt["problems"][0]["reason"].startswith("evidenceCalls:")
    assert store("ingest", store.write(lines[:3]))["accepted"] == 0
    store("replay")
    asks = store("asks", "--agent", "dsh")
    assert [(each["evidence_calls"], each["calls_since_last"], each["tools"]) for each in asks] == [
        *((0, None, []), (3, 1, ["read", "grep"]))
    ]
    assert [each["line"].startswith("⚠") for each in asks] == [True, False]
    assert store.sql("SELECT since_user_message FROM asks") == [(None,), (None,)]
    store.ingest([call(50, "ask_user_question", duration_ms=10_000)])
    assert [each["event"] == "c50" for each in store("asks")] == [False, True]
    store("replay", "--verify")


def test_an_ask_that_the_sessions_log_has_told_of_gets_no_second_readout(embedded):
    embedded.ingest([call(50, "ask_user_question", duration_ms=10_000)])
    embedded("ingest", embedded.write([readout(60, 0, None), readout(60, 0, None, sessionId="s2")]))
    assert [each["session"] for each in embedded("asks")] == ["s1", "s2"]
    embedded("replay", "--verify")


def test_the_reflection_goes_on_from_the_plugins_count_and_a_newer_copy_adds_the_difference(embedded):
    def after(day, count):
        embedded("ingest", reflection_state(embedded, day, count))
        with embedded.open() as app:
            state = reflection.get(app, "dsh")
        return state["lastDate"], state["count"]

    assert after("2026-03-01", 12) == after("2026-03-01", 12) == ("2026-03-01", 12)
    assert after("2026-03-03", 14) == after("2026-03-02", 13) == ("2026-03-03", 14)
    with embedded.open() as app:
        reflection.trigger(app, "dsh")
    assert after("2026-03-04", 15)[1] == 16
    embedded("replay", "--verify")


@pytest.mark.parametrize(
    "text", ["Check the state first.", "- Check the state first.", "Never read a file twice in a row."]
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_rule_of_the_old_block_is_not_written_again(text, ending):
    before = OLD_BLOCK.replace("\n", ending)
    assert edit_rules(before, [Rule("h-1", text)]) == before


@pytest.mark.parametrize(
    ("before", "text"),
    [(OLD_BLOCK, "read a file twice in a row."), (f"```\n{OLD_BLOCK}```\n", "Check the state first.")],
)
def test_part_of_an_old_rule_or_a_quoted_block_is_no_match_and_the_old_text_stays(before, text):
    after = edit_rules(before, [Rule("h-1", text)])
    assert after.startswith(before)
    assert read_rules(after) == [Rule("h-1", text)]


def test_a_folder_of_everything_is_sorted_out_and_reading_it_again_adds_nothing(embedded):
    self_test(embedded.folder, hypothesis(evidence=[piece(1)]))
    reflection_state(embedded, None, 3)
    embedded.write([heartbeat(1, "自我安排")], "life-log.jsonl")
    embedded.write([readout(1, 0, None)], "ask-evidence-trace.jsonl")
    (embedded.folder / "AGENTS.md").write_text(OLD_BLOCK, "utf-16")
    (embedded.folder / "package.json").write_text(json.dumps({"name": "other"}))
    receipt = embedded("ingest", embedded.folder, "--agent", "helper")
    assert sorted(file["format"] for file in receipt["files"] if not file["skipped"]) == [
        *("dsh-ask-trace", "dsh-reflection-state", "dsh-rules", "dsh-self-test", "heartbeat-log")
    ]
    assert (receipt["accepted"], receipt["rejected"]) == (5, 0)
    assert {each["agent"] for each in embedded("list") + embedded("asks")} == {"helper"}
    assert embedded("ingest", embedded.folder, "--agent", "helper")["accepted"] == 0
    assert "3 lines of rules" in embedded("ingest", embedded.folder / "AGENTS.md")["moved"]["notes"][0]


def test_the_dashboard_shows_imported_evidence_and_asks_without_a_link_to_a_call(embedded):
    self_test(embedded.folder, hypothesis(evidence=[piece(1)]))
    embedded.write([readout(1, 0, None)], "ask-evidence-trace.jsonl")
    embedded("ingest", embedded.folder)
    with serving(embedded) as server:
        pages = [server.get(address) for address in ("/hypotheses/h-old-1", "/asks")]
    assert [(page.status_code, "Imported" in page.text, "/session?" in page.text) for page in pages] == [
        (200, True, False)
    ] * 2


def test_withdrawing_a_rule_that_the_old_block_holds_says_that_it_stays(embedded, tmp_path):
    (tmp_path / "AGENTS.md").write_text(OLD_BLOCK)
    embedded("ingest", self_test(embedded.folder, hypothesis(status="confirmed")))
    embedded("rules", "add", "h-old-1", "Check the state first.", "--workspace", tmp_path)
    assert "by hand" in embedded("rules", "withdraw", "h-old-1", "--workspace", tmp_path)["reachWarning"]
