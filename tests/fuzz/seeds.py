"""Starting points for fuzzing that reach the rarer records of each harness."""

import json

from support import conversations as made
from support import plugin_files
from support.dsh_logs import SHAPES, DshLog, text
from support.rollouts import Rollout, exited
from support.transcripts import REFUSAL, START, Transcript, jsonl


def claude_code():
    log, child = Transcript(), Transcript(subagent="x")
    child.read("a.py")
    log.mirror(child)
    log.tool("Read", {"file_path": "a"}, details={"file": {"startLine": 1, "numLines": 2, "totalLines": 9}})
    log.tool("Edit", {}, REFUSAL, error=True)
    log.bash("pytest | tail", "3 passed in 1s")
    log.compact()
    log.reply("The tests pass.")
    return [log.records]


def codex():
    log, bare = Rollout(), Rollout(bare=True)
    log.tool(
        "exec_command", {"cmd": "pytest", "workdir": "a"}, "Process running with session ID 7\nOutput:\n"
    )
    log.tool("write_stdin", {"session_id": 7}, exited(1, "1 failed"))
    log.tool("apply_patch", "*** Begin Patch\n*** Add File: a\n*** End Patch", "patch rejected by user")
    log.message("assistant", "The tests pass.")
    log.event("task_complete")
    bare.tool("shell", {"command": ["ls"]}, json.dumps({"output": "", "metadata": {"exit_code": 2}}))
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "p", "depth": 1}}}
    child = Rollout(source=spawn, forked_from_id="p", subagent_history_start_ordinal=2)
    child.item("CommandExecution", id="e", command=["ls"], cwd="file:///C:/a", exit_code=1, status="failed")
    child.item("FileChange", id="f", changes={"a": {}}, status="declined")
    child.item("McpToolCall", id="m", server="s", tool="t", result={"isError": True}, status="completed")
    child.record("response_item", type="web_search_call", status="completed")
    child.record("compacted")
    return [log.records, bare.records, child.records]


def dsh():
    logs = [DshLog(shape=shape, seedLength=1, origin="subagent") for shape in SHAPES]
    for log in logs:
        log.record("session/end-seed", inherited=True)
        log.tool("read", {"file_path": "a", "offset": 2}, meta={"offset": 2, "lines": [{}], "totalLines": 4})
        log.record("hook/result", point="PreToolUse", decision="deny")
        log.tool(
            "str_replace_editor", {"command": "view", "view_range": [1, 2]}, is_error=True, error={"code": ""}
        )
        log.record(
            "tool/ptc-dispatch",
            subCallId="n",
            name="bash",
            arguments={"command": "pytest"},
            content=text("ok"),
        )
        log.reply("The tests pass.")
        log.record("compaction/summary", compactionId="c")
    return [log.records for log in logs]


def messages():
    reply = made.say("assistant", "The tests pass.") | {"usage": {"prompt_tokens": 2}, "timestamp": START}
    items = [
        {"type": kind, "call_id": "c", "name": "a"} for kind in ("function_call", "function_call_output")
    ]
    bare = [made.say("system", "p"), made.say("user", "hi"), *made.openai_call("a", {}, "Error: no"), reply]
    return [bare, [{"session_id": "s", "input": [*items, reply]}]]


def atif():
    step = made.atif_step(
        "finish", {"message": "Done"}, "", timestamp=START, metrics={"prompt_tokens": 2, "cost_usd": 1}
    )
    copied, summary = (
        step | {"is_copied_context": True},
        {"source": "system", "extra": {"context_management": {}}},
    )
    child = made.trajectory(step | {"extra": {"is_sidechain": True}})
    return [[made.trajectory(copied, summary, step, subagent_trajectories=[child], extra={"reward": 1})]]


def gemini_cli():
    call = made.gemini_call(
        2, "read_file", {"offset": 1, "start_line": 2}, "cancelled", error="[Operation Cancelled]"
    )
    reply = made.gemini_message(
        1, tokens={"input": 2, "thoughts": 1}, toolCalls=[call, call | {"status": "executing"}]
    )
    summary = {"$set": {"messages": [made.gemini_message(3, "user", [{"text": "<state_snapshot>"}])]}}
    return [[made.gemini_header(kind="subagent", directories=["/work/repo"], messages=[reply]), summary]]


def opencode():
    times = {"start": START, "end": START + 1}
    call = made.opencode_call(
        "apply_patch", {"patchText": "*** Add File: a"}, "error", error="no", time=times
    )
    reply = made.opencode_message(1, "assistant", call, tokens={"input": 2, "cache": {"read": 1}}, cost=1)
    return [
        [made.opencode_session(reply, made.opencode_message(2, "user", {"type": "compaction"}), parentID="p")]
    ]


MORE = {
    each.__name__.replace("_", "-"): each()
    for each in (claude_code, codex, dsh, messages, atif, gemini_cli, opencode)
}

HYPOTHESIS = {"statement": "s", "prediction": "p", "since": "7d", "threshold": 3}
HYPOTHESIS_FILES = [
    json.dumps({**HYPOTHESIS, "probe": {"kind": "read-repeat", "windowMs": "5m"}}).encode(),
    b'[[hypotheses]]\nstatement = "s"\nprediction = "p"\nsince = 2026-03-02T09:00:00Z\n[hypotheses.probe]\n'
    b'kind = "only-after"\naction = {tool = "Edit", path = "*.py"}\nafter = [{role = "read"}]\n',
]
CONFIGURATION = (
    b'[hypotheses]\nfindingThreshold = 3\n[rules]\nfile = "A.md"\n[reflection]\n[live]\n[server]\n'
    b'[roles]\nprobing = ["a*"]\n[roles.harness.dsh]\nshell = ["x"]\n'
    b'[roles.commands]\nmutating = ["tofu apply"]\n'
)

_EVIDENCE = [plugin_files.piece(1, verdict="violated"), {"atMs": START, "verdict": "survived"}]
PLUGIN_FILES = [
    jsonl([{"hypotheses": [plugin_files.hypothesis(evidence=_EVIDENCE, note="n", resolution="r")]}]),
    jsonl([plugin_files.readout(1, 2, 0, tools=["read"])]),
    jsonl([{"at": plugin_files.at(1), "kind": "k", "summary": "自我安排 自我感知圈触发"}]),
    jsonl([{"lastTriggerDate": "2026-03-02", "triggerCount": 2, "lastTriggerAt": plugin_files.at(1)}]),
]
_RUN = {"run": 1, "commit": "a", "metric": 1.5, "metrics": {"m": 2}, "status": "keep", "description": "d"}
EXPERIMENT_LOGS = [
    jsonl(
        [
            {"type": "config", "name": "n", "metricName": "m", "metricUnit": "s", "bestDirection": "lower"},
            {**_RUN, "timestamp": START, "segment": 0},
        ]
    ),
    b"commit\tval_bpb\tmemory_gb\tstatus\tdescription\na\t0.99\t4.0\tkeep\tbase\nb\t0\t0\tcrash\tx\n",
]
