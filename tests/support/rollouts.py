"""Builds synthetic Codex rollouts."""

import json
from itertools import count

from probanda.models.text.times import format_time
from support.transcripts import START, jsonl


def exited(code, body=""):
    return f"Wall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{body}"


class Rollout:
    """Each record is `pace` after the last. A `bare` one has the old layout, with one time in all."""

    def __init__(self, session="t1", *, at=START, cwd="/repo", bare=False, **header):
        self.at, self.bare, self.pace, self.records = at, bare, 1000, []
        self._names = (f"call_{session}_{number}" for number in count(1))
        if bare:
            self.records.append({"id": session, "timestamp": format_time(at), "instructions": None})
            self.records.append({"record_type": "state"})
            self.message("user", f"<environment_context>\n<cwd>{cwd}</cwd>\n</environment_context>")
        else:
            self.record("session_meta", id=session, cwd=cwd, **header)
            self.record("turn_context", cwd=cwd, model="model-1")

    def record(self, kind, **payload):
        self.at += self.pace
        enveloped = {"timestamp": format_time(self.at), "type": kind, "payload": payload}
        self.records.append(payload if self.bare else enveloped)

    def event(self, kind, **fields):
        self.record("event_msg", type=kind, **fields)

    def item(self, kind, **fields):
        self.event("item_completed", item={"type": kind, **fields})

    def message(self, role, text):
        self.record("response_item", type="message", role=role, content=[{"type": "text", "text": text}])

    def call(self, tool, given, **fields):
        """A call with no result yet. Returns its id."""
        call_id = next(self._names)
        if isinstance(given, str):
            fields |= {"type": "custom_tool_call", "input": given}
        else:
            fields |= {"type": "function_call", "arguments": json.dumps(given)}
        self.record("response_item", name=tool, call_id=call_id, **fields)
        return call_id

    def result(self, call_id, output):
        self.record("response_item", type="function_call_output", call_id=call_id, output=output)

    def tool(self, tool, given, output="done", **fields):
        call_id = self.call(tool, given, **fields)
        self.result(call_id, output)
        return call_id

    def bash(self, command, output="done", exit_code=0):
        return self.tool("exec_command", {"cmd": command}, exited(exit_code, output))

    def write(self, path):
        path.write_bytes(jsonl(self.records))
        return path
