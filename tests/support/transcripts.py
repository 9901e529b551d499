"""Builds synthetic Claude Code transcripts."""

import json
from itertools import count

from probanda.models.text.times import format_time, parse_time

START = parse_time("2026-03-02T09:00:00Z")
REFUSAL = "The user doesn't want to proceed with this tool use."


def jsonl(records):
    return b"".join(
        json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode("utf-8", "backslashreplace")
        + b"\n"
        for record in records
    )


class Transcript:
    """One file. Each record is a second after the last. Keyword arguments override its top-level fields."""

    def __init__(self, session="s1", *, subagent=None, at=START, cwd="/repo", model="model-1"):
        self.session, self.subagent, self.at, self.cwd, self.model = session, subagent, at, cwd, model
        self.records = []
        self._prefix = f"{session[:8]}{subagent or ''}"
        self._serial = count(1)

    def record(self, kind, **fields):
        self.at += 1000
        record = {
            "type": kind,
            "uuid": self._name("u"),
            "sessionId": self.session,
            "timestamp": format_time(self.at),
            "cwd": self.cwd,
            **({"isSidechain": True, "agentId": self.subagent} if self.subagent else {}),
            **fields,
        }
        self.records.append(record)
        return record

    def prompt(self, content="Fix the bug.", **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def reply(self, text, **fields):
        return self._assistant({"type": "text", "text": text}, None, fields)

    def call(self, tool, tool_input=None, *, call_id=None, batch=None, **fields):
        """A call with no result yet. Returns its id."""
        call_id = call_id or self._name("toolu_")
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": tool_input or {}}
        self._assistant(block, batch, fields)
        return call_id

    def result(self, call_id, output="done", *, error=False, details=None, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        if error:
            block["is_error"] = True
        if details is not None:
            fields["toolUseResult"] = details
        return self.record("user", message={"role": "user", "content": [block]}, **fields)

    def tool(self, tool, tool_input=None, output="done", **outcome):
        """A call and its result. Returns the call's id."""
        call_id = self.call(tool, tool_input)
        self.result(call_id, output, **outcome)
        return call_id

    def read(self, path, **tool_input):
        return self.tool("Read", {"file_path": path, **tool_input})

    def edit(self, path):
        return self.tool("Edit", {"file_path": path, "old_string": "a", "new_string": "b"})

    def bash(self, command, output="done", exit_code=0):
        output = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, output, error=bool(exit_code))

    def compact(self):
        self.record("system", subtype="compact_boundary")
        self.prompt("A summary of the talk so far.", isCompactSummary=True)

    def mirror(self, subagent):
        """Copies another transcript's records into progress records."""
        for record in subagent.records:
            message = {name: record[name] for name in ("type", "uuid", "timestamp", "message")}
            data = {"type": "agent_progress", "agentId": subagent.subagent, "message": message}
            self.record("progress", data=data)

    def wait(self, milliseconds):
        self.at += milliseconds

    def to_bytes(self):
        return jsonl(self.records)

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.to_bytes())
        return path

    def _assistant(self, block, batch, fields):
        message = {"id": batch or self._name("msg_"), "role": "assistant", "model": self.model}
        return self.record("assistant", message={**message, "content": [block]}, **fields)

    def _name(self, kind):
        return f"{kind}{self._prefix}_{next(self._serial)}"
