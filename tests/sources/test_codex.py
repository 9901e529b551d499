import json

import pytest

from probanda.models.roles.classify import Roles
from support.rollouts import Rollout, exited
from support.transcripts import START

PATCH = (
    "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+*** Add File: c.py\n*** End Patch\n"
)
RUNNING = "Wall time: 10 seconds\nProcess running with session ID 7\nOutput:\n"


def wrapped(code, output=""):
    return json.dumps({"output": output, "metadata": {"exit_code": code}})


def script(verdict, body):
    return [{"type": "input_text", "text": text} for text in (f"Script {verdict}\nOutput:\n", body)]


@pytest.mark.parametrize(
    ("output", "ok", "error"),
    [
        (wrapped(0), True, None),
        (wrapped(2, "fatal: no"), False, "fatal: no"),
        ("Exit code: 127\nWall time: 0 seconds\nOutput:\n", False, "Exit code 127"),
        (exited(1, "error: no"), False, "error: no"),
        (exited(0, "Process exited with code 1\nExit code: 1\nOutput:\n"), True, None),
        ("Plan updated", True, None),
        ("failed to parse function arguments: x", False, "failed to parse function arguments: x"),
        ({"content": "no", "success": False}, False, None),
        ("exec command rejected by user", None, "refused"),
        ('exec_command failed: CreateProcess { message: "Rejected(\\"no\\")" }', None, "blocked"),
        ("aborted", None, "interrupted"),
        ("Wall time: 1.0 seconds\naborted by user", None, "interrupted"),
        (script("completed", "Script failed"), True, None),
        (script("failed", "Script error:\nTypeError: x"), False, "TypeError: x"),
        (script("failed", "Script error:\napproval policy is Never; reject command"), None, "blocked"),
    ],
)
def test_the_outcome_is_read_from_the_outputs_header(read, output, ok, error):
    log = Rollout()
    log.tool("exec_command", {"cmd": "make"}, output)
    assert [(call.ok, call.error) for call in read(log.records).calls] == [(ok, error)]


def test_exit_1_from_grep_is_an_answer_also_inside_a_login_shell(read):
    log = Rollout()
    log.tool("shell", {"command": ["bash", "-lc", "grep x a.py"]}, wrapped(1))
    log.bash("rg x", exit_code=2)
    assert [call.ok for call in read(log.records).calls] == [True, False]


def test_reads_and_edits_through_the_shell_and_patches_have_their_paths(read):
    log = Rollout()
    log.tool("shell_command", {"command": "sed -n '5,9p' a.py && cat b.py", "workdir": "src"}, exited(0))
    log.tool("apply_patch", PATCH, wrapped(0))
    log.tool("shell", {"command": ["apply_patch", PATCH]}, wrapped(0))
    reading, *edits = map(Roles().classify, read(log.records).calls)
    assert [(each.path, each.first, each.last) for each in reading.reads] == [
        ("/repo/src/a.py", 5, 9),
        ("/repo/src/b.py", 1, None),
    ]
    assert [edit.changes for edit in edits] == [("/repo/a.py", "/repo/b.py")] * 2


def test_windows_spellings_of_one_file_are_one_path(read):
    log = Rollout(cwd="C:\\Work\\Shop")
    log.tool("shell", {"command": ["powershell.exe", "-Command", "Get-Content src\\A.py"]}, wrapped(0))
    log.tool("apply_patch", PATCH.replace("a.py", "c:/work/shop/src/a.py"), wrapped(0))
    reading, edit = calls = read(log.records).calls
    assert (
        Roles().classify(reading).reads[0].path
        == Roles().classify(edit).changes[0]
        == "c:/work/shop/src/a.py"
    )
    assert {call.labels["project"] for call in calls} == {"Shop"}


def test_a_long_command_ends_as_its_last_poll_says_and_fails_only_once(read):
    log = Rollout()
    log.tool("exec_command", {"cmd": "pytest"}, RUNNING)
    log.tool("write_stdin", {"session_id": 7}, RUNNING)
    log.tool("write_stdin", {"session_id": 7}, exited(1, "1 failed"))
    outcome = read(log.records)
    assert [(call.ok, call.background) for call in outcome.calls] == [
        (False, None),
        (True, None),
        (True, None),
    ]


def test_a_command_left_running_is_a_launch_and_proves_nothing(read):
    log = Rollout()
    log.tool("exec_command", {"cmd": "pytest"}, RUNNING)
    log.call("exec_command", {"cmd": "ls"})
    log.event("turn_aborted")
    log.event("task_complete")
    log.item("CommandExecution", id="call_t1_1", command=["pytest"], exit_code=0)
    outcome = read(log.records)
    assert [(call.ok, call.background) for call in outcome.calls] == [(True, True), (None, None)]
    assert outcome.of("proof") == []


def test_an_item_and_an_output_tell_of_one_call_and_a_script_of_several(read):
    log = Rollout()
    direct = log.call("exec_command", {"cmd": "make"})
    log.item("CommandExecution", id=direct, command=["make"], exit_code=2, status="failed")
    log.result(direct, exited(2))
    outer = log.call("exec", "await tools.exec_command({cmd: 'cat a'})")
    log.item(
        "CommandExecution", id="inner", command=["sh", "-c", "cat a"], cwd="file:///C:/a%20b", exit_code=0
    )
    log.result(outer, script("completed", ""))
    log.item("CommandExecution", id="typed", command=["ls"], exit_code=0, source="user_shell")
    calls = read(log.records).calls
    assert [(call.id, call.ok) for call in calls] == [(direct, False), (outer, True), ("inner", True)]
    assert (calls[2].args, calls[2].cwd) == ({"command": "cat a"}, "C:/a b")


def test_calls_chosen_together_share_a_batch_and_mcp_tools_have_their_server(read):
    log = Rollout()
    first, second = log.call("a", {}), log.call("b", {}, namespace="mcp__docs")
    log.result(second, "")
    log.result(first, "")
    third = log.tool("c", {})
    found = [(call.tool, call.batch) for call in read(log.records).calls]
    assert found == [("a", first), ("mcp__docs__b", first), ("c", third)]


def test_prompts_and_replies_count_once_though_written_twice(read):
    log = Rollout()
    log.message("user", "Fix it.")
    log.event("user_message", message="Fix it.")
    log.item("UserMessage", id="u")
    log.event("agent_message", message="The tests pass.")
    log.message("assistant", "The tests pass.")
    log.record("compacted")
    log.event("context_compacted")
    events = read(log.records).events
    assert [event.type for event in events] == ["message", "message", "claim", "compaction"]
    assert events[0].labels == {
        "harness": "codex",
        "model": "model-1",
        "project": "repo",
        "source": "transcript",
    }


def test_the_old_layout_gives_calls_that_are_marked_as_untimed(read):
    log = Rollout(bare=True)
    log.message("user", "Fix it.")
    log.tool("shell", {"command": ["make"]}, wrapped(2))
    outcome = read(log.records)
    (call,) = outcome.calls
    assert (call.ok, call.at, call.untimed, call.duration_ms, call.cwd) == (False, START, True, None, "/repo")
    assert (outcome.file.untimed, len(outcome.of("message"))) == (1, 1)


def test_a_subagent_has_a_session_of_its_own(read):
    spawn = {"thread_spawn": {"parent_thread_id": "middle", "depth": 2}}
    log = Rollout("child", session_id="root", source={"subagent": spawn})
    log.bash("ls")
    assert [(call.session, call.depth) for call in read(log.records).calls] == [("root/child", 2)]


def test_a_fork_keeps_its_own_session_and_its_copied_history_counts_once(ingest, tmp_path):
    def named(number):
        return f"0000000{number}-0000-7000"

    parent = Rollout(named(1))
    parent.event("task_started", turn_id=named(2))
    old = parent.bash("ls")
    parent.message("assistant", "The tests pass.")
    fork = Rollout(named(3), at=parent.at, forked_from_id=named(1))
    fork.at, fork.pace = fork.at - 1000, 1
    del fork.records[1:]
    for record in parent.records:
        fork.record(record["type"], **record["payload"])
    fork.event("task_started", turn_id=named(4))
    new = fork.bash("pwd")
    outcome = ingest(fork.write(tmp_path / "a.jsonl"), parent.write(tmp_path / "b.jsonl"))
    found = [(call.id, call.session, call.untimed) for call in outcome.calls]
    assert found == [(old, named(1), None), (new, named(3), None)]
    assert len(outcome.of("claim")) == 1


def test_the_branch_of_the_start_holds_only_in_its_checkout_and_until_a_command_may_leave_it(read):
    log = Rollout(git={"branch": "main"})
    for folder in ("/repo/src", "/elsewhere", "/repo/.worktrees/fix"):
        log.tool("exec_command", {"cmd": "git push", "workdir": folder}, exited(0))
    log.bash("git switch -c fix")
    log.bash("git push")
    assert [call.branch for call in read(log.records).calls] == ["main", None, None, "main", None]
