"""One small synthetic log for each format, for the contract tests and as seeds for fuzzing.

Each tells of a read that works and then a command that fails. The command has SECRET in it,
and wherever the format holds content, PRIVATE stands there.
"""

import json

from support import conversations as made
from support.copilot_logs import CopilotLog
from support.dsh_logs import DshLog
from support.importing import native
from support.rollouts import Rollout, exited
from support.transcripts import START, Transcript

SECRET = "ghp_" + "a1B2" * 9
PRIVATE = "privé 🙂"
_COMMAND = f"deploy --token {SECRET}"


def _native():
    read = native(1, args={"file_path": "a.py", "content": PRIVATE})
    return [read, native(2, tool="bash", ok=False, args={"command": _COMMAND})]


def _claude_code():
    log = Transcript()
    log.prompt(PRIVATE)
    log.tool("Read", {"file_path": "a.py"}, PRIVATE)
    log.bash(_COMMAND, "error: no", exit_code=2)
    return log.records


def _codex():
    log = Rollout()
    log.event("user_message", message=PRIVATE)
    log.tool("shell", {"command": ["bash", "-lc", "cat a.py"]}, exited(0, PRIVATE))
    log.bash(_COMMAND, "error: no", exit_code=2)
    return log.records


def _dsh():
    log = DshLog()
    log.prompt(PRIVATE)
    log.tool("read", {"file_path": "a.py"}, PRIVATE)
    log.bash(_COMMAND, "error: no", exit_code=2)
    return log.records


def _copilot():
    log = CopilotLog()
    log.record("user.message", content=PRIVATE)
    log.tool("view", {"path": "a.py"}, PRIVATE)
    log.bash(_COMMAND, "error: no", exit_code=2)
    return log.records


def _gemini_cli():
    read = made.gemini_call(2, "read_file", {"file_path": "/work/repo/a.py"}, output=PRIVATE)
    run = made.gemini_call(4, "run_shell_command", {"command": _COMMAND}, output="Output: no\nExit Code: 2")
    replies = made.gemini_message(1, toolCalls=[read]), made.gemini_message(3, text=PRIVATE, toolCalls=[run])
    return [made.gemini_header(), *replies]


def _opencode():
    read = made.opencode_call("read", {"filePath": "a.py"}, output=PRIVATE)
    run = made.opencode_call("bash", {"command": _COMMAND}, output="no", metadata={"exit": 2})
    prompt = made.opencode_message(0, "user", {"type": "text", "text": PRIVATE})
    return [made.opencode_session(prompt, made.opencode_message(1, "assistant", read, run))]


def _atif():
    read = made.atif_step(
        "Read", {"file_path": "a.py"}, PRIVATE, message=PRIVATE, extra={"cwd": "/work/repo"}
    )
    run = made.atif_step("Bash", {"command": _COMMAND}, "no", extra={"tool_result_is_error": True})
    return [made.trajectory(read, run, agent={"name": "atif"})]


def _messages():
    read = made.openai_call("read", {"file_path": "a.py"}, PRIVATE)
    run = made.anthropic_call("bash", {"command": _COMMAND}, "no", is_error=True)
    return [{"project": "repo", "reward": 0, "messages": [made.say("user", PRIVATE), *read, *run]}]


def _otel():
    def request(number, tool, arguments, status):
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool,
            "gen_ai.tool.call.arguments": json.dumps(arguments),
            "gen_ai.tool.call.result": PRIVATE,
        }
        span = {
            "traceId": "ab" * 16,
            "spanId": f"{number:016x}",
            "startTimeUnixNano": str((START + number) * 10**6),
            "endTimeUnixNano": str((START + number + 1) * 10**6),
            "status": {"code": status},
            "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in attributes.items()],
        }
        return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}

    return [request(1, "read", {"file_path": "a.py"}, 0), request(2, "bash", {"command": _COMMAND}, 2)]


SAMPLES = {
    "native": _native(),
    "claude-code": _claude_code(),
    "codex": _codex(),
    "dsh": _dsh(),
    "copilot": _copilot(),
    "gemini-cli": _gemini_cli(),
    "opencode": _opencode(),
    "atif": _atif(),
    "messages": _messages(),
    "otel": _otel(),
}
