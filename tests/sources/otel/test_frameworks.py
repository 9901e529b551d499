"""What agent frameworks put in their spans, beyond a call's name and status."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models import limits
from probanda.models.events import decode_event, encode_event
from probanda.models.text.times import HOUR
from probanda.sources.otel.harvest import Harvest, Waiting
from support.telemetry import START, TRACE, attributes, model_span, span, span_id, tool_span, traces

NOW = START + HOUR
OPENAI = "openinference.instrumentation.openai_agents"
MCP = {"mcp.method.name": "tools/call"}
REMOTE = {"flags": 0x301}


def events_in(*spans, **options):
    harvest = Harvest(None, NOW)
    assert harvest.add(traces(*spans, **options)) == []
    return harvest.take()


def of(kind, events):
    return [event for event in events if event.type == kind]


def call_in(*spans, **options):
    (call,) = of("tool_call", events_in(*spans, **options))
    return call


def inferred(number, kind, values=None, **fields):
    return span(number, {"openinference.span.kind": kind, **(values or {})}, **fields)


def tool(number, name="refund", given=None, output=None, **fields):
    values = {"tool.name": name, "input.value": given, "output.value": output}
    return inferred(number, "TOOL", {key: value for key, value in values.items() if value}, **fields)


def agent(number, name, values=None, **fields):
    invokes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    return span(number, invokes | (values or {}), **fields)


def test_version_and_environment_are_labels_that_give_way_to_the_senders_own():
    deployed = {"service.version": "1.4", "deployment.environment": "prod"}
    assert call_in(tool(1), resource=deployed).labels == {
        "version": "1.4",
        "environment": "prod",
        "source": "otel",
    }
    assert call_in(tool(1), resource=deployed | {"probanda.label.version": "b"}).labels["version"] == "b"
    crowded = {f"probanda.label.l{n}": "x" for n in range(limits.MAX_LABELS - 1)}
    call = call_in(model_span(2, parent=1), tool(3, parent=1), resource=deployed | crowded)
    assert decode_event(encode_event(call)) == call


def test_a_call_has_the_model_and_the_request_that_chose_it_also_between_parallel_branches():
    events = events_in(
        *(span(1, {}), span(2, {}, parent=1), span(3, {}, parent=1)),
        model_span(4, tools=["refund"], model="left", parent=2),
        model_span(5, model="right", parent=3),
        *(tool(6, parent=2), tool(7, parent=2), tool(8, parent=3), tool(9, "run_by_code", parent=2)),
        model_span(10, model="later", parent=2),
    )
    left, right, _ = (usage.request for usage in of("usage", events))
    chosen = [(call.labels["model"], call.batch) for call in of("tool_call", events)]
    assert chosen == [("left", left), ("left", left), ("right", right), ("left", None)]


def test_a_subagent_has_its_own_name_and_its_callers_session_as_parent():
    own = {"gen_ai.conversation.id": "aside"}
    events = events_in(
        *(agent(1, "desk", {"gen_ai.conversation.id": "talk"}), tool(2, "task", parent=1)),
        *(agent(3, "coder", own, parent=2), tool(4, "review", parent=3), tool(5, "read", parent=4)),
        *(agent(6, "billing", own, parent=1), tool(7, "pay", parent=6)),
    )
    coder = f"aside/{span_id(3)}"
    assert [(e.tool, e.depth, e.parent_session, e.labels.get("subagent"), e.task) for e in events] == [
        ("task", 0, None, None, span_id(3)),
        ("review", 1, "talk", "coder", span_id(4)),
        ("read", 2, coder, "review", None),
        ("pay", 1, "talk", "billing", None),
    ]


def test_a_bare_string_tells_calls_apart_and_is_kept_only_as_a_command_or_a_path():
    given = [("lookup", "A1"), ("lookup", "A2"), ("lookup", "7"), ("bash", "ls"), ("read_file", "a.py")]
    calls = events_in(*(tool(number, *each) for number, each in enumerate(given, 1)))
    assert len({call.fingerprint for call in calls} - {None}) == len(given)
    assert [call.args for call in calls] == [{}, {}, {}, {"command": "ls"}, {"path": "a.py"}]
    for unknown in ("__REDACTED__", '{"command": "cut sho'):
        call = call_in(tool(1, "bash", unknown))
        assert (call.args, call.fingerprint) == ({}, None)


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ("Error: declined", "Error: declined"),
        ('"Error: declined"', "Error: declined"),
        ({"type": "tool", "data": {"content": "Error: declined", "status": "success"}}, "Error: declined"),
        ({"type": "tool", "content": [{"type": "text", "text": "No."}], "status": "error"}, "No."),
        ({"isError": True, "content": [{"type": "text", "text": "No."}]}, "No."),
        ({"type": "text", "text": "Error: declined"}, "Error: declined"),
        ({"error": "declined"}, '{"error": "declined"}'),
        ({"type": "tool", "data": {"content": "Error rate: 0", "status": "success"}}, None),
        ({"orders": ["Error: declined"]}, None),
    ],
)
def test_a_failure_is_found_inside_a_frameworks_wrapper(output, error):
    call = call_in(tool(1, output=output if isinstance(output, str) else json.dumps(output)))
    assert (call.ok, call.error) == (error is None, error)


def test_a_file_takes_the_users_failure_output(embedded):
    embedded.configure('[outcomes]\nfailureOutput = ["DECLINED *"]')
    embedded.ingest([traces(tool(1, output="DECLINED 51"), tool(2, output="Error: 0.2"))])
    assert embedded.sql("SELECT ok FROM tool_calls ORDER BY at") == [(0,), (1,)]


@pytest.mark.parametrize(
    ("values", "fields"),
    [
        ({"pydantic_ai.tool.deferral.name": "ApprovalRequired"}, {}),
        ({}, {"status": {"code": 2, "message": "GraphInterrupt((Interrupt(value='sure?'),))"}}),
        ({}, {"events": [{"attributes": attributes({"exception.type": "langgraph.errors.GraphInterrupt"})}]}),
    ],
)
def test_a_call_that_paused_for_approval_counts_once_as_it_ended(values, fields):
    same = {"gen_ai.tool.call.id": "call_a1b2c3d4e5f6g7"}
    resumed = tool_span(2, values=same, status={"code": 2, "message": "declined"})
    assert call_in(tool_span(1, values=same | values, **fields), resumed).error == "declined"


def test_a_pause_that_does_not_say_which_call_it_is_has_no_outcome():
    nameless = {"gen_ai.tool.call.id": "", "gen_ai.tool.call.arguments": ""}
    assert (
        call_in(tool_span(1, values=nameless, status={"code": 2, "message": "GraphInterrupt()"})).ok is None
    )


def test_in_the_openai_sdk_no_result_is_a_pause_only_if_the_agent_stops_there():
    turn = inferred(1, "AGENT"), model_span(2, parent=1), tool(3, given="{}", parent=1)
    assert of("tool_call", events_in(*turn, scope=OPENAI)) == []
    assert call_in(*turn, model_span(4, parent=1), scope=OPENAI).ok
    assert call_in(*turn).ok
    refusal = {"code": 2, "message": "No: {'error': 'Tool execution for c was manually rejected by user.'}"}
    refused = call_in(tool(1, status=refusal), scope=OPENAI)
    assert (refused.ok, refused.error) == (None, "refused")


def test_a_handoff_has_the_name_that_the_model_called():
    assert call_in(inferred(1, "TOOL", name="handoff to Billing Desk")).tool == "transfer_to_billing_desk"


def test_an_mcp_span_under_a_tool_span_is_the_same_call_also_when_it_comes_first():
    harvest, failed = Harvest(None, NOW), MCP | {"error.type": "tool_error"}
    harvest.add(traces(tool_span(3, "pay", failed, parent=2, **REMOTE), resource={"service.name": "server"}))
    assert harvest.take(0) == []
    harvest.add(traces(tool_span(2, "pay", MCP, parent=1), tool(1, "pay", output="no")))
    (call,) = harvest.take(0)
    assert (call.agent, call.depth, call.ok, call.error) == ("builder", 0, False, "tool_error")


def test_an_mcp_span_with_no_tool_span_of_its_own_is_a_call():
    assert call_in(tool_span(2, "pay", MCP, parent=1, **REMOTE)).tool == "pay"
    calls = events_in(tool(1, "hire"), agent(2, "clerk", parent=1), tool_span(3, "pay", MCP, parent=2))
    assert [(call.tool, call.depth) for call in calls] == [("hire", 0), ("pay", 1)]


def test_of_a_final_message_only_its_claims_are_kept():
    first = "llm.output_messages.0.message."
    in_parts = {
        f"{first}content": "The build is private and passes. It is private. All tests pass.",
        f"{first}contents.0.message_content.type": "reasoning",
        f"{first}contents.0.message_content.text": "The build passes.",
        f"{first}contents.1.message_content.text": "It is private. All tests pass.",
    }
    for reply in (model_span(1, "It is private. All tests pass."), inferred(1, "LLM", in_parts)):
        events = events_in(reply)
        assert [(claim.text, claim.at) for claim in of("claim", events)] == [
            ("All tests pass.", START + 1250)
        ]
        assert len(of("message", events)) == 1
        assert b"private" not in b"".join(map(encode_event, events))


@pytest.mark.parametrize(
    ("above", "options", "claims"),
    [
        (span(1, {}), {"tools": ["bash"]}, 0),
        (inferred(1, "GUARDRAIL"), {}, 0),
        (tool(1, "summarise"), {}, 0),
        (tool(1, "hire"), {"values": {"gen_ai.tool.definitions": '[{"name": "bash"}]'}}, 1),
        (model_span(1, "All tests pass."), {}, 1),
    ],
    ids=["beside a call", "a guardrail", "a tool's summary", "a subagent", "recorded twice"],
)
def test_only_an_agents_last_word_makes_claims(above, options, claims):
    events = events_in(above, model_span(2, "All tests pass.", parent=1, **options))
    assert (len(of("claim", events)), len(of("usage", events))) == (claims, 1)


def test_a_model_span_around_a_subagent_keeps_its_own_tokens():
    events = events_in(model_span(1), tool(2, parent=1), model_span(3, parent=2))
    assert [usage.session for usage in of("usage", events)] == [TRACE, f"{TRACE}/{span_id(2)}"]


_RUN = [  # In the order in which they end.
    *(model_span(2, tools=["hire"], parent=1), model_span(5, tools=["pay"], model="b", parent=4)),
    *(tool_span(7, "pay", MCP, parent=6, **REMOTE), tool(6, "pay", parent=4)),
    *(model_span(8, "All tests pass.", parent=4), agent(4, "clerk", parent=3), tool(3, "hire", parent=1)),
    *(model_span(9, "It builds.", parent=1), agent(1, "desk", {"session.id": "talk"})),
]


@given(st.sets(st.integers(1, len(_RUN) - 1)))
def test_no_cut_into_batches_changes_an_event(cuts):
    edges, kept, events = [0, *sorted(cuts), len(_RUN)], Waiting(links=[], calls=[]), []
    for start, end in pairwise(edges):
        harvest = Harvest(None, NOW)
        harvest.resume(Waiting.model_validate_json(kept.model_dump_json(exclude_none=True)))
        harvest.add(traces(*_RUN[start:end]))
        events += harvest.take(0)
        kept = harvest.waiting(0)
    assert events == events_in(*_RUN)
