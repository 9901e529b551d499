"""Builds synthetic DSH session logs."""

import json
from itertools import count

from support.transcripts import START, jsonl

SHAPES = ("early 0", "late 0", "4")


def text(value):
    return [{"type": "text", "text": value}]


class DshLog:
    """Each record is a second after the last. `shape` is one of the three that a result has had."""

    def __init__(self, session="d1", *, at=START, cwd="/repo", shape="4", **header):
        self.at, self.shape = at, shape
        version = int(shape[-1])
        self.records = [
            {"type": "session", "version": version, "id": session, "createdAt": at, "cwd": cwd, **header}
        ]
        self._serial = count(1)

    def record(self, kind, **data):
        self.at += 1000
        self.records.append({"type": kind, "seq": len(self.records) - 1, "time": self.at, "data": data})

    def prompt(self, words="Fix the bug.", kind="user"):
        self.record("user/message", id=f"m{next(self._serial)}", content=text(words), source={"kind": kind})

    def reply(self, words):
        message = {"id": f"m{next(self._serial)}", "content": text(words), "source": {"model": "model-1"}}
        self.record("assistant/message", message=message)

    def call(self, tool, given, call_id=None):
        """A call with no result yet. Returns DSH's id for it."""
        step = next(self._serial)
        call_id = call_id or f"call_{step}"
        self.record("tool/call", turn=1, step=step, callId=call_id, name=tool, arguments=json.dumps(given))
        return call_id

    def result(self, call_id, output="done", *, is_error=False, **data):
        told = {"content": text(output), "isError": is_error}
        if self.shape == "early 0":
            data |= {"callId": call_id, **told}
        elif self.shape == "late 0":
            data["message"] = {"content": [{"type": "tool-result", "toolCallId": call_id, **told}]}
        else:
            data["message"] = {"toolCallId": call_id, **told}
        self.record("tool/result", **data)

    def tool(self, tool, given, output="done", **outcome):
        self.result(self.call(tool, given), output, **outcome)

    def bash(self, command, output="done", exit_code=0):
        self.tool(
            "bash", {"command": command}, f"{output}\n[exit code: {exit_code}]" if exit_code else output
        )

    def write(self, path):
        path.write_bytes(jsonl(self.records))
        return path
