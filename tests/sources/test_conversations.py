"""Message lists, ATIF, Gemini CLI and OpenCode, beyond what the reader contract asks of them."""

import json

import pytest

from probanda.models.text.times import DAY, format_time
from support import conversations as made
from support.conversations import anthropic_call, atif_step, gemini_call, gemini_message, openai_call, say
from support.importing import MUCH_LATER, Importer, last_changed
from support.places import SHARED
from support.transcripts import START, jsonl

REFUND = openai_call("refund", {"order": "A1"}, "Error: card declined")
LOOKUP = openai_call("lookup", {"order": "A1"}, "found")


def outcomes(outcome):
    return [(call.ok, call.error) for call in outcome.calls]


def test_a_run_gives_each_call_of_a_repeated_id_its_own_result_and_ends_with_its_score(read):
    outcome = read([{"task_id": 7, "reward": "1.0", "traj": [say("user", "hi"), *REFUND, *LOOKUP, *LOOKUP]}])
    assert outcomes(outcome) == [(False, "Error: card declined"), (True, None), (True, None)]
    assert outcome.calls[1].fingerprint == outcome.calls[2].fingerprint
    assert (outcome.events[-1].type, outcome.events[-1].score) == ("session_end", 1)
    assert outcome.calls[0].session.startswith("7-")


def test_an_unanswered_call_does_not_take_the_result_of_a_later_one_with_its_id(read):
    calls = read([{"messages": [REFUND[0], *LOOKUP]}]).calls
    assert [(call.tool, call.ok) for call in calls] == [("refund", None), ("lookup", True)]


def test_runs_of_one_task_are_sessions_of_their_own_unless_they_name_their_session(read):
    runs = [{"id": 1, "messages": LOOKUP}, {"id": 1, "messages": LOOKUP + REFUND}]
    assert len({call.session for call in read(runs).calls}) == 2
    assert [call.tool for call in read([run | {"session_id": "s"} for run in runs]).calls] == [
        "lookup",
        "refund",
    ]


def test_a_score_out_of_range_is_reported_and_the_run_is_kept(read):
    outcome = read([{"reward": 7, "messages": LOOKUP}])
    assert (len(outcome.calls), outcome.of("session_end")[0].score) == (1, None)
    assert outcome.file.not_understood == {"a score that is no number from 0 to 1": 1}


def test_anthropic_blocks_give_outcomes_and_results_are_no_prompts(read):
    messages = anthropic_call("a", {}, "no such order", is_error=True)
    messages += anthropic_call("b", {}, [{"type": "text", "text": "Error: closed"}])
    outcome = read([{"messages": [*messages, say("assistant", "The tests pass.")]}])
    assert outcomes(outcome) == [(False, "no such order"), (False, "Error: closed")]
    assert [each.role for each in outcome.of("message")] == ["assistant"]
    assert [claim.subject for claim in outcome.of("claim")] == ["tests"]


def test_responses_items_that_follow_each_other_are_one_batch(read):
    calls = [{"type": "function_call", "call_id": name, "name": name, "arguments": "{}"} for name in "abc"]
    results = [{"type": "function_call_output", "call_id": name, "output": "ok"} for name in "bac"]
    a, b, c = read([{"input": [*calls[:2], *results[:2], calls[2], results[2]]}]).calls
    assert (a.ok, b.ok, c.ok) == (True, True, True)
    assert a.batch == b.batch != c.batch


@pytest.mark.parametrize(
    ("output", "ok"),
    [
        ("collected 3 items", None),
        ("Error: only a log line", None),
        ("x\n[The command completed with exit code 2.]\n[Command finished with exit code 2]", False),
        ("<returncode>0</returncode>\n<output>x</output>", True),
        ('{"stdout": "", "exit_code": 2}', False),
    ],
)
def test_a_command_has_an_outcome_only_where_one_is_stated(output, ok, read):
    outcome = read([{"messages": openai_call("bash", {"command": "pytest"}, output)}])
    assert (outcome.calls[0].ok, bool(outcome.of("proof"))) == (ok, bool(ok))


@pytest.mark.parametrize("indent", [None, 2])
def test_bare_lists_of_one_task_are_told_apart(indent, read):
    lists = [
        [say("system", "p"), say("user", "hi"), say("assistant", "Yes?"), *each] for each in (REFUND, LOOKUP)
    ]
    apart = [read(json.dumps(each, indent=indent).encode()).calls[0] for each in lists]
    together = read("\n".join(json.dumps(each, indent=indent) for each in lists).encode()).calls
    assert apart[0].session != apart[1].session
    assert together == apart


def test_bare_lists_with_no_system_prompt_end_with_their_line(read):
    assert len({call.session for call in read(jsonl([LOOKUP, REFUND])).calls}) == 2


def test_a_bare_list_can_grow_by_lines(read, log):
    lines = jsonl([say("user", "hi"), *LOOKUP, *REFUND]).splitlines(keepends=True)
    whole, ingest, events = read(b"".join(lines)), Importer(), []
    for count in range(1, len(lines) + 1):
        log.write_bytes(b"".join(lines[:count]))
        events += ingest(log).events
    assert [each.type for each in events] == ["message", "tool_call", "tool_call"]
    assert events[1:] == whole.calls


def test_the_files_time_stands_in_and_keeps_the_order(log, ingest):
    log.write_bytes(jsonl([{"messages": LOOKUP + REFUND}]))
    first, second = ingest(last_changed(log, START - DAY)).calls
    assert [(call.untimed, call.duration_ms) for call in (first, second)] == [(True, None)] * 2
    assert START - DAY == first.at < second.at


def test_a_bad_step_is_named_and_the_others_are_read(read):
    outcome = read([made.trajectory(atif_step("a", {}, ""), atif_step("", {}, ""), atif_step("b", {}, ""))])
    assert [call.tool for call in outcome.calls] == ["a", "b"]
    ((line, reason),) = outcome.faults
    assert (line, reason.startswith("steps[1]: tool")) == (1, True)


def test_atif_uses_only_times_with_a_zone_and_lets_them_date_the_steps_around_them(read):
    times = [None, format_time(START), "2026-03-02T18:00:00"]
    calls = read([made.trajectory(*(atif_step("a", {}, "", timestamp=each) for each in times))]).calls
    assert [(call.at - START, call.untimed) for call in calls] == [(0, True), (0, None), (1, True)]


def test_atif_leaves_out_copied_context_and_reads_subagents(read):
    child = made.trajectory(atif_step("inner", {}, ""))
    steps = atif_step("old", {}, "", is_copied_context=True), atif_step("new", {}, "")
    outcome = read([made.trajectory(*steps, subagent_trajectories=[child])])
    assert [(call.agent, call.tool, call.depth, call.parent_session) for call in outcome.calls] == [
        ("solver", "new", 0, None),
        ("solver", "inner", 1, "s"),
    ]
    assert outcome.of("session_start")[0].forked


def test_atif_does_not_guess_which_call_one_unlinked_result_belongs_to(read):
    step = atif_step("a", {}, "Error: no")
    step["tool_calls"] *= 2
    assert outcomes(read([made.trajectory(step)])) == [(None, None)] * 2
    step["observation"]["results"].append({"content": "fine"})
    assert outcomes(read([made.trajectory(step)])) == [(False, "Error: no"), (True, None)]


@pytest.mark.parametrize(
    ("status", "output", "expected"),
    [
        ("success", "Output: Exit Code: 3\ndone\nProcess Group PGID: 9", (True, None)),
        (
            "success",
            "<untrusted_context>\nOutput: no rule\nExit Code: 2\n</untrusted_context>",
            (False, "no rule"),
        ),
        (
            "success",
            "Command: make\nOutput: no rule\nError: (none)\nExit Code: 2\nSignal: (none)",
            (False, "no rule"),
        ),
        ("success", "Output: x\nSignal: 9\nProcess Group PGID: 9", (False, "Ended by a signal")),
        ("success", "<untrusted_context>\nCommand was cancelled by user before it", (None, "interrupted")),
        ("cancelled", "[Operation Cancelled] Reason: User denied execution.", (None, "refused")),
        ("error", "Tool execution denied by policy.", (None, "blocked")),
    ],
)
def test_a_gemini_command_ends_as_its_output_says(status, output, expected, read):
    call = gemini_call(2, "run_shell_command", {"command": "make"}, status, output=output)
    assert outcomes(read([made.gemini_header(), gemini_message(1, toolCalls=[call])])) == [expected]


def test_gemini_lines_that_repeat_a_message_read_like_the_document(read):
    first, second = (
        gemini_call(at, "read_file", {"file_path": "/work/repo/a.py"}, output="") for at in (2, 5)
    )
    reply = gemini_message(1, text="Looking.", tokens={"input": 10, "cached": 4, "output": 2, "thoughts": 1})
    whole = reply | {"toolCalls": [first, second]}
    growing = [reply, reply | {"toolCalls": [first | {"status": "executing"}]}, {"$set": {}}, whole, whole]
    lines, document = read([made.gemini_header(), *growing]), read([made.gemini_header(messages=[whole])])
    assert (lines.calls, lines.run.duplicates) == (document.calls, 0)
    assert [(call.cwd, call.duration_ms) for call in lines.calls] == [
        ("/work/repo", 1000),
        ("/work/repo", 3000),
    ]
    assert [(each.input, each.cache_read, each.output) for each in lines.of("usage")] == [(6, 4, 3)]


def test_a_gemini_subagent_takes_its_parent_and_folder_from_beside_its_file(tmp_path, ingest):
    (folder := tmp_path / "chats" / "main").mkdir(parents=True)
    (tmp_path / ".project_root").write_text("/work/repo")
    reply = gemini_message(1, toolCalls=[gemini_call(2, "read_file", {"file_path": "a.py"})])
    (folder / "s.jsonl").write_bytes(jsonl([made.gemini_header(kind="subagent"), reply]))
    (call,) = ingest(folder).calls
    assert (call.depth, call.parent_session, call.cwd, call.labels["project"]) == (
        1,
        "main",
        "/work/repo",
        "repo",
    )


def test_opencode_outcomes_follow_the_exit_and_refusals_are_no_failures(read):
    parts = [
        made.opencode_call("bash", {"command": "make"}, output="no rule", metadata={"exit": 2}),
        made.opencode_call("bash", {"command": "grep a b"}, metadata={"exit": 1}),
        made.opencode_call(
            "bash", {"command": "make"}, output="exceeding timeout 9", metadata={"exit": None}
        ),
        made.opencode_call(
            "edit", {}, "error", error="Error: The user rejected permission to use this: secret"
        ),
    ]
    outcome = read([made.opencode_session(made.opencode_message(1, "assistant", *parts), parentID="ses_0")])
    assert outcomes(outcome) == [(False, "no rule"), (True, None), (False, "Timed out"), (None, "refused")]
    assert {(call.depth, call.parent_session) for call in outcome.calls} == {(1, "ses_0")}


def test_an_opencode_call_that_still_runs_waits_for_the_next_export(log, ingest):
    for status, expected in (("running", []), ("completed", [(True, None)])):
        message = made.opencode_message(1, "assistant", made.opencode_call("read", {}, status))
        log.write_text(json.dumps(made.opencode_session(message), indent=2))
        assert outcomes(ingest(log)) == expected


def test_calls_in_a_kind_of_record_that_is_not_known_are_counted(read):
    part = made.opencode_call("read", {}) | {"type": "new"}
    opencode = made.opencode_session(made.opencode_message(1, "assistant", part))
    gemini = made.gemini_header(messages=[gemini_message(1, "new", toolCalls=[{}])])
    assert [read([each]).file.not_understood for each in (opencode, gemini)] == [{"new": 1}] * 2


@pytest.mark.skipif(not (SHARED / "corpus").is_dir(), reason="no recorded logs beside the checkout")
@pytest.mark.parametrize(
    ("folder", "calls", "failures", "full_scores"),
    [("message-lists", 572, 33, 43), ("opencode", 104, 4, 0), ("gemini-cli", 9, 1, 0), ("atif", 15, 0, 0)],
)
def test_recorded_logs_give_their_counts(folder, calls, failures, full_scores, ingest):
    outcome = ingest(SHARED / "corpus" / folder, now=MUCH_LATER + 3650 * DAY)
    assert (len(outcome.calls), outcome.faults) == (calls, [])
    assert sum(call.ok is False for call in outcome.calls) == failures
    assert sum(end.score == 1 for end in outcome.of("session_end")) == full_scores
