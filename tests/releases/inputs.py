"""The synthetic input of a release's fixture. Each log is frozen in mid-session, and has more to come."""

import random

from probanda.models.text.times import DAY, HOUR, MINUTE, SECOND
from support import plugin_files as plugins
from support import telemetry
from support.dsh_logs import DshLog
from support.rollouts import Rollout, exited
from support.transcripts import START, Transcript, jsonl

NOW = START + 2 * DAY

CONFIG = """
[roles]
probing = ["mcp__wiki__*"]
[roles.commands]
mutating = ["deployctl"]
[reflection]
time_zone = "Asia/Shanghai"
"""

_PROBES = {
    "failures": 'kind = "tool-failure-rate", tool = "Bash", minSamples = 6, failureRateAbove = 0.2',
    "repeats": 'kind = "read-repeat"',
    "plans": 'kind = "plan-before-action", minSteps = 4',
    "looks": 'kind = "probe-before-action", minActions = 2',
    "proofs": 'kind = "claim-vs-evidence", subject = "backup", minArranged = 2, claimCheckIntervalMs = 30000',
    "backed": 'kind = "claim-backed"',
    "tested": 'kind = "only-after", action = {command = "git commit"}, after = {check = "tests"}, '
    "resetBy = {edit = true}",
    "follows": 'kind = "followed-by", action = {edit = true}, then = {check = "tests"}, windowCalls = 4',
    "greps": 'kind = "share", of = {command = "grep"}, among = {command = ["grep", "rg"]}',
}
HYPOTHESES = "".join(
    f'[[hypotheses]]\nstatement = "{name}"\nprediction = "It shows"\nsince = "all"\nthreshold = 2\n'
    f"probe = {{{probe}}}\n"
    for name, probe in _PROBES.items()
)


def _call(tool, ok=True, **args):
    return {"type": "tool_call", "tool": tool, "ok": ok, "args": args, "cwd": "/repo", "duration_ms": 40}


_READ, _EDIT = _call("Read", file_path="a.py"), _call("Edit", file_path="b.py")
_TEST, _COMMIT = _call("Bash", command="pytest -q"), _call("Bash", command="git commit")
_FAILURE = {**_call("Bash", False, command="npm test"), "error": "1 failed", "fingerprint": "f1"}
_ASK, _PASSES = _call("AskUserQuestion"), {"type": "claim", "subject": "tests"}
_BACKUP = {"type": "claim", "subject": "backup", "text": "备份 is planned"}
_STEPS = [
    *(_READ, _READ, _EDIT, _EDIT, _TEST, _COMMIT, _FAILURE, _ASK, _PASSES, _BACKUP),
    _call("Read", file_path="a.py", offset=10, limit=20),
    _call("Bash", command="grep -n x a.py"),
    _call("Bash", command="rg x"),
    _call("Bash", None, command="deployctl up"),
    _call("TodoWrite"),
    _call("mcp__wiki__find"),
    {"type": "message", "role": "user"},
    {"type": "message", "role": "assistant"},
    {"type": "compaction"},
]


def _session(agent, session, at, steps, **common):
    labels = {"harness": "claude-code", "model": f"model-{len(agent)}"}
    common |= {"agent": agent, "session": session, "labels": labels}
    return [
        {**step, **common, "id": f"{session}-{number}", "at": at + number * 5 * SECOND}
        for number, step in enumerate(steps)
    ]


def history():
    """Sessions of two days ago, with a repeat, a clash of ids and two bad lines."""
    dice = random.Random(1)
    start = {"type": "session_start", "rules": [{"hypothesis": "h-old-1", "digest": "0" * 16}]}
    events = []
    for number in range(6):
        steps = [start, *dice.choices(_STEPS, k=14), *[{"type": "session_end"}] * (number % 2)]
        agent = ("builder", "作家")[number % 2]
        events += _session(agent, f"old{number}", START + number * HOUR, steps, depth=int(number == 5))
    events += _session("builder", "proved", START + 7 * HOUR, [{"type": "proof", "subject": "backup"}])
    events += _session("builder", "untimed", START + 8 * HOUR, [_READ, _FAILURE], untimed=True)
    return jsonl([*events, events[1], {**events[0], **_FAILURE}, {"type": "tool_call"}]) + b"not JSON\n"


def _native():
    """What follows the cut gets its verdict from what came before it."""
    cuts = {
        "reading": ([_READ, _call("Grep"), _BACKUP, _FAILURE], [_READ, _ASK, _BACKUP, _FAILURE, _READ]),
        "testing": ([_EDIT, _TEST], [_PASSES, _COMMIT, _FAILURE, _TEST, _TEST, _FAILURE, _TEST]),
        "editing": ([_TEST, _TEST, _EDIT], [_EDIT, _EDIT, _PASSES, _COMMIT, _TEST]),
    }
    before, after = [], []
    for session, (first, rest) in cuts.items():
        events = _session("builder", session, NOW - len(first) * 5 * SECOND, [*first, *rest])
        before, after = before + events[: len(first)], after + events[len(first) :]
    return before, sorted(after, key=lambda event: event["at"])


def _harness(log, call, output):
    log.bash("cat a.py")
    log.bash("npm test", "1 failed", exit_code=1)
    waiting = log.call(*call)
    cut = len(log.records)
    log.result(waiting, output)
    log.bash("cat a.py")
    return log.records[:cut], log.records[cut:]


def _spans():
    spans = (telemetry.tool_span(n, values={"gen_ai.conversation.id": "traced"}) for n in (1, 2))
    return tuple([telemetry.traces(span, resource={"service.name": "traced"})] for span in spans)


def growing_logs():
    """By name: the bytes that are there when the store is frozen, and those that follow."""
    at = NOW - MINUTE
    logs = {
        "native": _native(),
        "claude-code": _harness(Transcript(at=at), ("Bash", {"command": "pytest"}), "2 passed"),
        "codex": _harness(Rollout(at=at), ("exec_command", {"cmd": "pytest"}), exited(0, "2 passed")),
        "dsh": _harness(DshLog(at=at), ("bash", {"command": "pytest"}), "2 passed"),
        "otel": _spans(),
        "life-log": tuple(
            [{"at": plugins.at(second), "kind": "status", "summary": summary}]
            for second, summary in ((1, "自我安排"), (2, "自我感知圈触发"))
        ),
        "ask-evidence-trace": ([plugins.readout(3, 0, 0)], [plugins.readout(60, 2, 1)]),
    }
    # The cut falls inside a line, as it does while a harness is writing.
    return {
        f"{name}.jsonl": (jsonl(first) + jsonl(rest)[:20], jsonl(rest)[20:])
        for name, (first, rest) in logs.items()
    }


def write_plugin_files(folder):
    evidence = [plugins.piece(1, verdict="violated"), plugins.piece(2, kind="survived"), plugins.piece(3)]
    confirmed = plugins.hypothesis("h-old-2", status="confirmed", note="Read once.", evidence=evidence[:1])
    plugins.self_test(folder, plugins.hypothesis(evidence=evidence), confirmed)
    state = {"lastTriggerDate": "2026-03-02", "triggerCount": 7, "lastTriggerAt": plugins.at(0)}
    (folder / "reflection-state.json").write_bytes(jsonl([state]))
