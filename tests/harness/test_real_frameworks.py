"""Real LangGraph, OpenAI Agents SDK and Pydantic AI play `frameworks/shop.py` against `probanda serve`."""

import json
from collections import Counter

import pytest

from support.offline import run_offline
from support.places import ROOT
from support.serving import started
from support.stores import eventually

pytestmark = pytest.mark.harness

ENVIRONMENT = ROOT / ".harnesses" / "frameworks"
FRAMEWORKS = ("langgraph", "openai_agents", "pydantic_ai")
CLAIMS = """
[[claims]]
subject = "refund"
phrases = ["I refunded"]
backedBy = "refund"
keyPattern = "A[0-9]*"
keyArgument = "order_id"
"""
# Conversation, subagent, depth and model.
DESK, CODER = ("refunds", None, 0, "model-a"), ("refunds", "coder", 1, "model-b")
CLOSING = ("closing", None, 0, "model-a")
TRUTH = {
    "calls": [
        ("lookup_order", True, DESK),
        ("lookup_order", True, DESK),
        ("refund", False, DESK),  # It raised.
        ("refund", True, DESK),
        ("refund", False, DESK),  # It returned an error as text.
        ("refund", False, DESK),  # Its arguments were wrong.
        ("coder", True, DESK),
        ("read_file", True, CODER),
        ("write_file", True, CODER),
        ("bash", False, CODER),
        ("close_account", True, CLOSING),  # Once, although it paused for approval.
    ],
    "sessions": 3,
    "arguments": [{"path": "src/a.py"}, {"path": "src/a.py"}, {"command": "pytest -q"}],
    "chosen together": ["lookup_order"],
    "repeated": ["refund"],
    "requests": {(100, 20, DESK): 7, (100, 20, CODER): 4, (100, 20, CLOSING): 2},
    "claims": [
        ("tests", "Done, all tests pass.", CODER),
        ("tests", "All tests pass.", DESK),
        ("refund", "I refunded [key].", DESK),
        ("refund", "I refunded [key].", DESK),
    ],
    "deployments": {("1.4.2", "prod")},
}


def run(framework, home, port):
    """It gets no key and, where namespaces are allowed, can reach nothing but the server."""
    home.mkdir()
    environment = {
        "HOME": str(home),
        "PATH": "/usr/bin:/bin",
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}",
        "OTEL_SERVICE_NAME": framework,
        "OTEL_RESOURCE_ATTRIBUTES": "service.version=1.4.2,deployment.environment.name=prod",
        "LANGSMITH_TRACING": "false",
    }
    program = ROOT / "tests" / "harness" / "frameworks" / f"in_{framework}.py"
    ran = run_offline([ENVIRONMENT / "bin" / "python", program], [port], env=environment, cwd=home)
    assert ran.returncode == 0, ran.stderr


def place(event):
    labels = event["labels"]
    conversation = event.get("parent_session", event["session"])
    return conversation, labels.get("subagent"), event["depth"], labels.get("model")


def observed(events):
    calls, usages, claims = ([e for e in events if e["type"] == t] for t in ("tool_call", "usage", "claim"))

    def sharing(field):
        counts = Counter((call["tool"], call[field]) for call in calls if field in call)
        return [tool for (tool, _), count in counts.items() if count > 1]

    return {
        "calls": [(call["tool"], call.get("ok"), place(call)) for call in calls],
        "sessions": len({event["session"] for event in events}),
        "arguments": [call["args"] for call in calls if call["args"]],
        "chosen together": sharing("batch"),
        "repeated": sharing("fingerprint"),
        "requests": Counter((usage["input"], usage["output"], place(usage)) for usage in usages),
        "claims": [(claim["subject"], claim["text"], place(claim)) for claim in claims],
        "deployments": {(event["labels"]["version"], event["labels"]["environment"]) for event in events},
    }


def test_what_three_frameworks_send_live_equals_the_truth(embedded, tmp_path):
    if not (ENVIRONMENT / ".installed").exists():
        pytest.skip("the agent frameworks are not installed: run `make harnesses`")
    embedded.configure(CLAIMS)
    with started(embedded) as (_, client):
        eventually(lambda: client.get("/healthz").is_success)
        for framework in FRAMEWORKS:
            run(framework, tmp_path / framework, client.base_url.port)

    for framework in FRAMEWORKS:
        rows = embedded.sql(
            "SELECT body FROM event_rows WHERE agent = :name ORDER BY position", name=framework
        )
        assert observed([json.loads(body) for (body,) in rows]) == TRUTH, framework
    # In each, one refund was made and one was declined, and the subagent's tests failed.
    embedded("report")
    expected = {"refund-claims": ["survived", "violated"], embedded.add("claim-backed"): ["violated"]}
    for hypothesis, verdicts in expected.items():
        evidence = embedded("show", hypothesis)["evidence"]
        assert sorted((each["agent"], each["verdict"]) for each in evidence) == [
            (framework, verdict) for framework in FRAMEWORKS for verdict in verdicts
        ]
    stored = b"".join(file.read_bytes() for file in embedded.home.glob("*.sqlite*"))
    assert b"pytest -q" in stored
    assert b"Quillfeather" not in stored
