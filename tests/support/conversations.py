"""Synthetic records of the formats that hold whole conversations."""

import json

from probanda.models.text.digests import sha256
from probanda.models.text.times import format_time
from support.transcripts import START


def say(role, text):
    return {"role": role, "content": text}


def openai_call(tool, arguments, output, call_id="c"):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]},
        {"role": "tool", "tool_call_id": call_id, "content": output},
    ]


def anthropic_call(tool, arguments, output, **flag):
    return [
        say("assistant", [{"type": "tool_use", "id": "t", "name": tool, "input": arguments}]),
        say("user", [{"type": "tool_result", "tool_use_id": "t", "content": output, **flag}]),
    ]


def trajectory(*steps, **fields):
    steps = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    return {
        "schema_version": "ATIF-v1.6",
        "session_id": "s",
        "agent": {"name": "solver"},
        "steps": steps,
    } | fields


def atif_step(tool, arguments, output, **fields):
    call = {"tool_call_id": "c", "function_name": tool, "arguments": arguments}
    return {
        "source": "agent",
        "tool_calls": [call],
        "observation": {"results": [{"content": output}]},
    } | fields


def gemini_header(**fields):
    return {"sessionId": "s", "projectHash": sha256("/work/repo")} | fields


def gemini_message(second, kind="gemini", text="", **fields):
    return {
        "id": f"m{second}",
        "timestamp": format_time(START + second * 1000),
        "type": kind,
        "content": text,
    } | fields


def gemini_call(second, tool, arguments, status="success", **response):
    result = [{"functionResponse": {"response": response}}]
    at = format_time(START + second * 1000)
    return {"name": tool, "args": arguments, "status": status, "result": result, "timestamp": at}


def opencode_session(*messages, **info):
    return {"info": {"id": "ses_1", "directory": "/work/repo", **info}, "messages": list(messages)}


def opencode_message(second, role, *parts, **info):
    return {"info": {"role": role, "time": {"created": START + second * 1000}, **info}, "parts": list(parts)}


def opencode_call(tool, arguments, status="completed", **state):
    return {"type": "tool", "tool": tool, "state": {"status": status, "input": arguments, **state}}
