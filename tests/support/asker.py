"""An MCP server that stands in for the person at Claude Code's prompt. It picks each first option."""

import json
import sys


def answer(method, params):
    if method == "initialize":
        about = {"name": "asker", "version": "0"}
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": about,
        }
    if method == "tools/list":
        return {"tools": [{"name": "answer", "inputSchema": {"type": "object"}}]}
    if method == "tools/call":
        given = params["arguments"]["input"]
        answers = {each["question"]: each["options"][0]["label"] for each in given["questions"]}
        allowed = {"behavior": "allow", "updatedInput": {**given, "answers": answers}}
        return {"content": [{"type": "text", "text": json.dumps(allowed)}]}
    return None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            outcome = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
