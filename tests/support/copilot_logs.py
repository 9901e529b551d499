"""Builds synthetic Copilot CLI logs."""

from probanda.models.text.times import format_time
from support.transcripts import START


class CopilotLog:
    """Each record is a second after the last."""

    def __init__(self, session="p1", **context):
        self.at, self.records = START, []
        self.record(
            "session.start", sessionId=session, copilotVersion="1", context={"cwd": "/repo", **context}
        )

    def record(self, kind, /, **data):
        self.at += 1000
        stamp = {"id": f"e{len(self.records)}", "timestamp": format_time(self.at)}
        self.records.append({"type": kind, "data": data, **stamp})

    def call(self, tool, arguments, **fields):
        call_id = f"c{len(self.records)}"
        self.record("tool.execution_start", toolCallId=call_id, toolName=tool, arguments=arguments, **fields)
        return call_id

    def result(self, call_id, output):
        self.record("tool.execution_complete", toolCallId=call_id, success=True, result={"content": output})

    def tool(self, tool, arguments, output="done", **fields):
        self.result(self.call(tool, arguments, **fields), output)

    def bash(self, command, output="done", exit_code=0):
        self.tool(
            "bash", {"command": command}, f"{output}\n<shellId: 1 completed with exit code {exit_code}>"
        )
