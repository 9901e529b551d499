import pytest

from probanda.models.roles.classify import Roles
from support.dsh_logs import SHAPES, DshLog, text
from support.transcripts import START


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_result_is_read(read, shape):
    log = DshLog(shape=shape)
    log.reply("Looking.")
    log.tool("read", {"file_path": "a.py"})
    log.tool("read", {"file_path": "b.py"}, "Error: not found", is_error=True)
    calls = read(log.records).calls
    assert [(call.id, call.ok, call.error) for call in calls] == [
        ("d1:call_2", True, None),
        ("d1:call_3", False, "not found"),
    ]
    assert calls[0].labels == {
        "harness": "dsh",
        "model": "model-1",
        "project": "repo",
        "source": "transcript",
    }


@pytest.mark.parametrize(
    ("command", "output", "ok", "error"),
    [
        ("make", "[stderr]\nno rule\n[exit code: 2]", False, "no rule"),
        ("false", "(no output)\n[exit code: 1]", False, "Exit code 1"),
        ("grep x a", "(no output)\n[exit code: 1]", True, None),
        ("cat log", "[exit code: 2]\nmore of the log", True, None),
        ("sleep 9", "[timed out after 5ms]\n[killed by signal: SIGTERM]", False, "timed out after 5ms"),
        ("exit 9", "[shell exited: code 9]\nThe shell was reset.", False, "Exit code 9"),
    ],
)
def test_a_commands_outcome_is_read_from_the_end_of_its_output(read, command, output, ok, error):
    log = DshLog()
    log.tool("bash", {"command": command}, output)
    log.tool("read", {"file_path": "log"}, output)
    assert [(call.ok, call.error) for call in read(log.records).calls] == [(ok, error), (True, None)]


def test_refused_aborted_and_repaired_calls_are_not_failures(read):
    log = DshLog()
    log.tool("bash", {}, 'Error: the user rejected tool "bash"', is_error=True)
    for code in ("ABORTED", "TOOL_NOT_STARTED", "TOOL_OUTCOME_UNKNOWN"):
        log.tool("bash", {}, "Error", is_error=True, error={"code": code})
    blocked = log.call("bash", {})
    log.record("hook/result", point="PreToolUse", decision="deny")
    log.result(blocked, "Error: not here", is_error=True)
    log.tool("bash", {}, "Error: a real one", is_error=True)
    assert [call.ok for call in read(log.records).calls] == [None] * 5 + [False]


def test_a_background_job_proves_nothing(read):
    log = DshLog()
    log.tool("bash", {"command": "pytest", "run_in_background": True}, "started background job bash-1")
    log.bash("pytest")
    outcome = read(log.records)
    assert [(call.ok, call.background) for call in outcome.calls] == [(True, True), (True, None)]
    assert [proof.id for proof in outcome.of("proof")] == ["d1:call_2:proof:tests"]


@pytest.mark.parametrize("kind", ["tool/code-dispatch", "tool/ptc-dispatch"])
def test_calls_made_by_a_script_count_beside_it(read, kind):
    log = DshLog()
    outer = log.call("run_code", {"code": "..."})
    nested = {"name": "read", "arguments": {"file_path": "a.py"}}
    log.record(f"{kind}-start", subCallId="n1", **nested)
    log.record(kind, subCallId="n1", isError=False, content=text("x"), **nested)
    log.record(kind, subCallId="n2", isError=True, content=text("Error: gone"), **nested)
    log.result(outer)
    found = [(call.tool, call.ok) for call in read(log.records).calls]
    assert found == [("run_code", True), ("read", True), ("read", False)]


@pytest.mark.parametrize("header", [{"seedLength": 5}, {"isSeeded": True}])
def test_a_fork_does_not_repeat_its_ancestors_calls(read, header):
    parent = DshLog()
    parent.bash("ls")
    parent.record("session/end-seed", inherited=True)
    parent.bash("ls")
    fork = DshLog("fork", at=parent.at + 1, origin="subagent", **header)
    fork.records += parent.records[1:]
    fork.record("session/end-seed", inherited=True)
    fork.bash("pwd")
    assert [(call.session, call.depth, call.args) for call in read(fork.records).calls] == [
        ("fork", 1, {"command": "pwd"})
    ]


def test_a_migrated_session_counts_once_and_a_reused_id_in_another_session_counts_again(ingest, tmp_path):
    logs = {"a": DshLog(shape="late 0"), "a.v4": DshLog(), "b": DshLog("d2")}
    for name, log in logs.items():
        log.prompt()
        log.prompt(kind="runtime-context")
        log.bash("ls")
        log.write(tmp_path / f"{name}.jsonl")
    outcome = ingest(tmp_path)
    assert (outcome.ids, len(outcome.of("message"))) == (["d1:call_3", "d2:call_3"], 2)


def test_reads_have_the_lines_that_came_back(read):
    log = DshLog()
    log.tool("read", {"file_path": "a.py"}, meta={"offset": 1, "lines": [{}] * 20, "totalLines": 90})
    log.tool("str_replace_editor", {"command": "view", "path": "a.py", "view_range": [3, 4]})
    reads = [Roles().classify(call).reads[0] for call in read(log.records).calls]
    assert [(each.path, each.first, each.last) for each in reads] == [
        ("/repo/a.py", 1, 20),
        ("/repo/a.py", 3, 4),
    ]


def test_a_log_without_times_still_gives_its_failures(read):
    log = DshLog()
    log.bash("make", exit_code=2)
    for record in log.records:
        record.pop("time", None)
    outcome = read(log.records)
    assert [(call.ok, call.at, call.untimed) for call in outcome.calls] == [(False, START, True)]
    assert outcome.file.untimed == 1


def test_a_log_without_its_header_says_so(read):
    log = DshLog()
    log.call("bash", {})
    assert read(log.records[1:]).faults == [
        (1, "no session header comes before it, so its session is not known")
    ]
