"""A model on loopback that follows a script. It speaks Anthropic Messages and OpenAI Responses.

    with ScriptedModel([Call("Bash", {"command": "ls"}), lambda request: Say("done")]) as model:
        ...  # Point a harness at model.url, then look at model.requests.

A step is a Call, a list of Calls made together, a Say, or a function from the request to one of those.
"""

import json
import threading
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    tool: str
    arguments: dict | str
    """Text for a free-form tool, such as Codex's apply_patch."""
    namespace: str | None = None
    id: str = field(default_factory=lambda: f"toolu_{uuid.uuid4().hex[:24]}")


@dataclass
class Say:
    text: str


def text_of(value):
    """Every string in a request, unescaped."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    return value if isinstance(value, str) else ""


class ScriptedModel:
    def __init__(self, steps=()):
        self.steps = deque(steps)
        self.requests = []
        """The bodies that offered tools. Side requests, as for a title, take no step."""
        self._faults = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        if self._faults:
            raise self._faults[0]

    @property
    def heard(self):
        """All the text that the model was sent."""
        return text_of(self.requests)

    def answer(self, request):
        if not request.get("tools"):
            return [Say("A summary.")]
        self.requests.append(request)
        step = self.steps.popleft() if self.steps else Say("Done.")
        try:
            step = step(request) if callable(step) else step
        except Exception as fault:  # Raised in the test, on leaving the block.
            self._faults.append(fault)
            self.steps.clear()
            step = Say("The script failed.")
        return step if isinstance(step, list) else [step]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        if not path.endswith(("/messages", "/responses")):
            return self.send_error(404)
        request = json.loads(body)
        steps = self.server.model.answer(request)
        if path.endswith("/responses"):
            return self._stream(_response_events(steps))
        message = _message(request, steps)
        if request.get("stream"):
            return self._stream(_message_events(message))
        return self._send("application/json", json.dumps(message))

    def do_GET(self):
        self.send_error(404)

    def _stream(self, events):
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self._send("text/event-stream", text)

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _message(request, steps):
    blocks = [
        {"type": "text", "text": step.text}
        if isinstance(step, Say)
        else {"type": "tool_use", "id": step.id, "name": step.tool, "input": step.arguments}
        for step in steps
    ]
    return {
        "id": f"msg_{uuid.uuid4().hex[:24]}",
        "type": "message",
        "role": "assistant",
        "model": request.get("model"),
        "content": blocks,
        "stop_reason": "tool_use" if any(isinstance(step, Call) for step in steps) else "end_turn",
        "usage": {"input_tokens": 10, "output_tokens": 10},
    }


def _message_events(message):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"]},
        "usage": message["usage"],
    }
    yield {"type": "message_stop"}


def _response_events(steps):
    response = {"id": f"resp_{uuid.uuid4().hex[:24]}"}
    yield {"type": "response.created", "response": response}
    for index, step in enumerate(steps):
        yield {"type": "response.output_item.done", "output_index": index, "item": _item(step)}
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def _item(step):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        return {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": content}
    call = {"call_id": step.id, "name": step.tool} | ({"namespace": step.namespace} if step.namespace else {})
    if isinstance(step.arguments, str):
        return {"type": "custom_tool_call", "input": step.arguments, **call}
    return {"type": "function_call", "arguments": json.dumps(step.arguments), **call}
