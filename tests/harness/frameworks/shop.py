"""A synthetic support desk: what its model says, and what its tools do. Each framework runs the same.

These programs run in `.harnesses/frameworks`, and send to `OTEL_EXPORTER_OTLP_ENDPOINT`.
"""

import uuid
from collections import Counter, deque
from typing import NamedTuple

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20

_SCRIPTS = {
    "model-a": deque(
        [
            [("lookup_order", {"order_id": "A1"}), ("lookup_order", {"order_id": "A2"})],
            [("refund", {"order_id": "A1"})],
            [("refund", {"order_id": "A1"})],
            [("refund", {"order_id": "A2"})],
            [("refund", {"wrong": 1})],
            [("coder", {"input": "fix it"})],
            "Sorry for the wait, Quillfeather. I refunded A1. I refunded A2. All tests pass.",
            # A second conversation, which pauses for approval.
            [("close_account", {"account": "B7"})],
            "It is closed.",
        ]
    ),
    "model-b": deque(
        [
            [("read_file", {"path": "src/a.py"})],
            [("write_file", {"path": "src/a.py", "content": "name = 'Quillfeather'"})],
            [("bash", {"command": "pytest -q"})],
            "Done, all tests pass.",
        ]
    ),
}
_refunds = Counter()

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(timeout=120), schedule_delay_millis=600_000))
trace.set_tracer_provider(provider)


class Call(NamedTuple):
    id: str
    tool: str
    arguments: dict


def next_turn(model):
    """Text, or calls. What has ended so far is sent first, as it would be while a real model thinks."""
    assert provider.force_flush(120_000)
    turn = _SCRIPTS[model].popleft()
    return turn if isinstance(turn, str) else [Call(f"call_{uuid.uuid4().hex}", *call) for call in turn]


def finish():
    assert not any(_SCRIPTS.values()), _SCRIPTS
    assert provider.force_flush(120_000)


def lookup_order(order_id: str) -> str:
    """Finds an order."""
    return f"order {order_id} of Quillfeather"


def refund(order_id: str) -> str:
    """Pays an order back."""
    _refunds[order_id] += 1
    if order_id == "A2":
        return "Error: card declined"
    if _refunds[order_id] == 1:
        raise TimeoutError("gateway timed out")
    return "refunded"


def close_account(account: str) -> str:
    """Closes an account."""
    return f"closed {account}"


def read_file(path: str) -> str:
    """Reads a file."""
    return f"# {path}"


def write_file(path: str, content: str) -> str:
    """Writes a file."""
    return f"wrote {len(content)} characters to {path}"


def bash(command: str) -> str:
    """Runs a command."""
    return f"exit code 1\n{command}: 1 failed, 11 passed"
