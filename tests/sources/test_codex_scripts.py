"""The calls inside Codex's `exec` scripts."""

import json

import pytest

from probanda.sources.codex.script_source import steps_in
from support.importing import Importer
from support.rollouts import Rollout
from support.samples import SECRET
from support.transcripts import jsonl

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** End Patch"


def printed(*values, header="Script completed"):
    texts = [value if isinstance(value, str) else json.dumps(value) for value in values]
    return [{"type": "input_text", "text": text} for text in (f"{header}\nOutput:\n", *texts)]


def running(*commands):
    return "".join(f"text(await tools.exec_command({{cmd: {json.dumps(each)}}}));\n" for each in commands)


def inner(outcome):
    return [(call.args.get("command", call.tool), call.ok) for call in outcome.calls if call.tool != "exec"]


@pytest.mark.parametrize(
    ("source", "command"),
    [
        ('tools.exec_command({"cmd":"echo \\"a\\"\\n\\u00e9", x: [1]})', 'echo "a"\né'),
        ("tools.exec_command({env: {cmd: 'no'}, cmd: 'rg \\'}\\' //'})", "rg '}' //"),
        ("const cmd = `ls\n-l`; await tools.exec_command({ cmd, tty: true });", "ls\n-l"),
        ("tools.exec_command({cmd: String.raw`rg '\\n'`})", "rg '\\n'"),
        ("// tools.exec_command({cmd: 'no'})\ntools.exec_command({cmd: 'yes'})", "yes"),
        ("tools.exec_command({cmd: `cat ${file}`})", None),
        ("tools.exec_command({cmd: 'cat ' + file})", None),
    ],
)
def test_a_command_is_known_only_where_the_script_spells_it_out(source, command):
    assert [step.arguments.get("cmd") for step in steps_in(source)] == [command]


@pytest.mark.parametrize(
    ("output", "oks"),
    [
        (printed({"exit_code": 1, "output": "1 failed"}, {"exit_code": 0}), [False, True]),
        (printed([{"status": "fulfilled", "value": {"exit_code": code}} for code in (0, 2)]), [True, False]),
        (printed("1 failed\nexit=1", "EXIT: 0"), [False, True]),
        (printed({"exit_code": 1}), [None, None]),
        (printed("only the output", "of both"), [None, None]),
        (printed("Script error:\nTypeError: x", header="Script failed"), []),
    ],
)
def test_each_command_gets_the_exit_code_that_was_printed_for_it(read, output, oks):
    log = Rollout()
    log.tool("exec", running("pytest", "make"), output)
    assert inner(read(log.records)) == list(zip(("pytest", "make"), oks, strict=False))


def test_an_exit_that_a_later_poll_sees_is_the_commands_at_any_cut(log):
    rollout = Rollout()
    rollout.tool("exec", running(f"deploy --token {SECRET}"), printed({"session_id": 7, "output": ""}))
    poll = "text(await tools.write_stdin({session_id: 7, chars: ''}));"
    rollout.tool("exec", poll, printed(header="Script running with cell ID 2"))
    rollout.tool("wait", {"cell_id": "2"}, printed({"exit_code": 3, "output": "error: no"}))
    for cut in range(1, len(rollout.records) + 1):
        ingest = Importer()
        log.write_bytes(jsonl(rollout.records[:cut]))
        calls = ingest(log).calls
        assert SECRET not in str(ingest.stored)
        log.write_bytes(jsonl(rollout.records))
        calls += ingest(log).calls
        assert [(call.tool, call.error) for call in calls if not call.ok] == [("exec_command", "error: no")]
        assert len(calls) == 5


def test_a_patch_names_its_files(read):
    log = Rollout()
    log.tool(
        "exec", f"const patch = {json.dumps(PATCH)};\ntext(await tools.apply_patch(patch));", printed("{}")
    )
    _, patch = read(log.records).calls
    assert (patch.tool, patch.args, patch.ok) == ("apply_patch", {"file_path": "a.py"}, True)


@pytest.mark.parametrize("late", [False, True])
def test_a_command_with_a_record_of_its_own_counts_once(read, late):
    log = Rollout()
    call = log.call("exec", running("make"))
    if late:
        log.result(call, printed({"session_id": 7}))
    log.item("CommandExecution", id="exec-1", command=["make"], exit_code=2, process_id="7")
    if not late:
        log.result(call, printed({"exit_code": 2}))
    assert inner(read(log.records)) == [("make", False)]


def test_what_is_not_understood_is_counted(read):
    log = Rollout()
    log.tool("exec", "for (const cmd of all) text(await tools.exec_command({cmd}));", printed("a", "b"))
    log.record("response_item", type="teleport_call", call_id="x")
    assert read(log.records).file.not_understood == {
        "exec_command with computed arguments in a script": 1,
        "teleport_call": 1,
    }
