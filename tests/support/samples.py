"""One small synthetic log for each format, for the contract tests and as seeds for fuzzing.

Each tells of a read that works and then a command that fails. The command has SECRET in it,
and wherever the format holds content, PRIVATE stands there.
"""

import json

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
    "otel": _otel(),
}
