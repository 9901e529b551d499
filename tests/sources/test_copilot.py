import pytest

from probanda.models.roles.classify import Roles
from support.copilot_logs import CopilotLog

STILL_RUNNING = "<command with shellId: 7 is still running after 30 seconds. Use read_bash to wait.>"


def test_the_exit_code_decides_although_the_tool_reports_success(read):
    log = CopilotLog()
    log.bash("make", "error: no rule", exit_code=2)
    log.bash("grep x a.py", "", exit_code=1)
    log.bash("cat log", "<shellId: 3 completed with exit code 9>\nmore")
    outcomes = [(call.ok, call.error) for call in read(log.records).calls]
    assert outcomes == [(False, "error: no rule"), (True, None), (True, None)]


def test_calls_have_their_roles_project_and_branch(read):
    log = CopilotLog(cwd="/work/102", repository="acme/shop", branch="fix")
    log.tool("view", {"path": "a.py", "view_range": [3, 4]})
    log.tool("create", {"path": "b.py", "file_text": "x"})
    view, create = read(log.records).calls
    assert view.args == {"file_path": "a.py", "offset": 3, "limit": 2}
    assert (view.labels["project"], view.branch) == ("shop", "fix")
    assert [Roles().classify(call).role for call in (view, create)] == ["read", "mutating"]
    assert Roles().classify(create.model_copy(update={"labels": {}})).role == "unknown"


@pytest.mark.parametrize("end", ["poll", "notification", "shutdown"])
def test_a_command_that_outlives_its_answer_ends_where_the_log_says(read, end):
    log = CopilotLog()
    log.tool("bash", {"command": "pytest"}, STILL_RUNNING)
    if end == "poll":
        log.tool("read_bash", {"shellId": "7"}, "1 failed\n<shellId: 7 completed with exit code 1>")
    elif end == "notification":
        log.record("system.notification", kind={"type": "shell_completed", "shellId": "7", "exitCode": 1})
    log.record("session.shutdown")
    command, *polls = read(log.records).calls
    assert (command.ok, command.background) == ((True, True) if end == "shutdown" else (False, None))
    assert [poll.ok for poll in polls] == [True] * (end == "poll")


@pytest.mark.parametrize(
    ("kind", "why"), [("denied-interactively-by-user", "refused"), ("denied-by-rules", "blocked")]
)
def test_a_denied_call_is_no_failure(read, kind, why):
    log = CopilotLog()
    call = log.call("bash", {"command": "rm -r data"})
    log.record("permission.completed", toolCallId=call, result={"kind": kind})
    log.record("tool.execution_complete", toolCallId=call, success=False, error={"message": "No."})
    assert [(call.ok, call.error) for call in read(log.records).calls] == [(None, why)]


def test_the_totals_at_shutdown_add_only_what_replies_did_not_tell(read):
    log = CopilotLog()
    log.record("assistant.message", model="m", outputTokens=30, toolRequests=[{"toolCallId": "c2"}])
    log.bash("ls")
    for fresh in (100, 150):
        usage = {"inputTokens": fresh + 60, "outputTokens": 35, "cacheReadTokens": 60}
        log.record("session.shutdown", modelMetrics={"m": {"usage": usage}})
    outcome = read(log.records)
    counts = [(each.input, each.output, each.cache_read) for each in outcome.of("usage")]
    assert counts == [(0, 30, 0), (100, 5, 60), (50, 0, 0)]
    assert outcome.of("usage")[0].request == outcome.calls[0].batch


def test_a_subagents_calls_have_their_own_session(read):
    log = CopilotLog()
    log.tool("view", {"path": "a.py"}, parentToolCallId="t1")
    (call,) = read(log.records).calls
    assert (call.session, call.parent_session, call.depth) == ("p1/t1", "p1", 1)


def test_only_a_compaction_that_succeeded_is_one(read):
    log = CopilotLog()
    log.record("session.compaction_complete", success=False)
    log.record("session.compaction_complete", success=True)
    assert [(each.session, each.at) for each in read(log.records).of("compaction")] == [("p1", log.at)]


def test_a_resumed_session_goes_on_in_its_new_place_and_leaves_its_commands_in_the_background(read):
    log = CopilotLog(branch="main")
    log.tool("bash", {"command": "sleep 99"}, STILL_RUNNING)
    log.record("session.resume", context={"cwd": "/moved", "branch": "fix"})
    log.bash("ls")
    calls = [(call.session, call.cwd, call.branch, call.background) for call in read(log.records).calls]
    assert calls == [("p1", "/repo", "main", True), ("p1", "/moved", "fix", None)]
