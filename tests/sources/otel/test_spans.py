import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.errors import BadInput
from probanda.models.events import decode_event, encode_event
from probanda.models.text.times import DAY, HOUR
from probanda.sources.otel.harvest import Harvest
from support.importing import Importer
from support.places import SHARED
from support.telemetry import START, TRACE, logs, span, span_id, tool_result, tool_span, traces

NOW = START + HOUR
CORPUS = SHARED / "corpus" / "otel"


def calls_in(*messages, agent=None):
    harvest = Harvest(agent, NOW)
    for message in messages:
        assert harvest.add(message) == []
    return harvest.take()


def imported(tmp_path, text):
    (path := tmp_path / "spans.json").write_text(text)
    return Importer()(path, now=NOW)


def test_a_genai_tool_span_is_one_call_with_its_metadata_only():
    values = {
        "gen_ai.tool.call.id": "call_a1b2c3d4e5f6g7",
        "gen_ai.conversation.id": "talk",
        "gen_ai.tool.call.arguments": json.dumps({"file_path": "/a.py", "limit": 5, "content": "private"}),
        "gen_ai.tool.call.result": "private",
        "user.email": "private@example.com",
    }
    resource = {"service.name": "builder", "probanda.label.team": "core", "host.name": "private"}
    (call,) = calls_in(traces(tool_span(1, "read", values), span(2, {}), resource=resource))
    assert (call.id, call.agent, call.session) == ("call_a1b2c3d4e5f6g7", "builder", "talk")
    assert (call.tool, call.ok, call.at, call.duration_ms) == ("read", True, START + 1000, 250)
    assert call.args == {"file_path": "/a.py", "limit": 5}
    assert call.labels == {"team": "core", "source": "otel"}
    assert b"private" not in encode_event(call)


def test_an_openinference_span_falls_back_to_its_trace_and_span_ids():
    values = {"openinference.span.kind": "TOOL", "tool.name": "bash", "input.value": {"cmd": "ls /tmp"}}
    (call,) = calls_in(traces(span(1, values)))
    assert (call.id, call.session, call.args) == (f"{TRACE}:{span_id(1)}", TRACE, {"command": "ls /tmp"})


@pytest.mark.parametrize(("code", "ok"), [(0, True), (1, True), (2, False), ("STATUS_CODE_ERROR", False)])
def test_only_an_error_status_is_a_failure(code, ok):
    status = {"code": code, "message": "denied for Authorization: Bearer abcdef1234567890abcdef\nmore"}
    (call,) = calls_in(traces(tool_span(1, status=status)))
    assert call.ok is ok
    assert call.error is None if ok else call.error.startswith("denied") and "abcdef" not in call.error


def test_calls_that_share_a_short_id_all_count():
    same = {"gen_ai.tool.call.id": "call_0"}
    assert (
        len({call.id for call in calls_in(traces(tool_span(1, values=same), tool_span(2, values=same)))}) == 2
    )


def test_session_and_depth_come_from_parents_that_are_exported_later():
    inner, outer = tool_span(3, "read", parent=2), tool_span(2, "delegate", parent=1)
    calls = calls_in(traces(inner), traces(outer), traces(span(1, {"session.id": "talk"})))
    placed = [(call.tool, call.session, call.depth) for call in calls]
    assert placed == [("delegate", "talk", 0), ("read", f"talk/{span_id(2)}", 1)]


def test_an_agent_that_another_invoked_is_a_subagent_but_one_recorded_twice_is_not():
    def invoke(number, name, parent=None):
        return span(
            number, {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}, parent=parent
        )

    agents = invoke(1, "lead"), invoke(2, "lead", 1), invoke(3, "helper", 2)
    calls = calls_in(traces(*agents, tool_span(4, parent=2), tool_span(5, parent=3)))
    assert [call.depth for call in calls] == [0, 1]


def test_spans_that_are_each_others_parent_end_the_search():
    assert len(calls_in(traces(tool_span(1, parent=2), span(2, {}, parent=3), span(3, {}, parent=2)))) == 1


@pytest.mark.parametrize(
    ("resource", "asked", "agent"),
    [
        ({"service.name": "shop", "probanda.agent": "own"}, "asked", "own"),
        ({"service.name": "shop"}, "asked", "asked"),
        ({"service.name": "shop"}, None, "shop"),
        ({"service.name": "unknown_service:python"}, None, "otel"),
    ],
)
def test_the_most_deliberate_name_is_the_agent(resource, asked, agent):
    assert calls_in(traces(tool_span(1), resource=resource), agent=asked)[0].agent == agent


def test_every_envelope_and_spelling_gives_the_same_call(tmp_path):
    plain = tool_span(1, status={"code": 2})
    start, values = (
        int(plain["startTimeUnixNano"]),
        {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "read"},
    )
    in_base64 = {
        name: base64.b64encode(bytes.fromhex(plain[name])).decode() for name in ("traceId", "spanId")
    }
    resource = traces()["resourceSpans"][0]["resource"]
    tags = [{"key": key, "value": value} for key, value in {**values, "error": True}.items()]
    in_jaeger = {
        "traceID": TRACE,
        "spanID": "1",
        "startTime": start // 1000,
        "duration": 250_000,
        "tags": tags,
    }
    from_console = {
        "context": {"trace_id": f"0x{TRACE}", "span_id": f"0x{span_id(1)}"},
        "start_time": "2026-03-02T09:00:01.000000Z",
        "end_time": "2026-03-02T09:00:01.250000Z",
        "status": {"status_code": "ERROR"},
        "attributes": values,
        "resource": {"attributes": {"service.name": "builder"}},
    }
    documents = [
        [traces(plain | in_base64), traces()],
        traces(plain | {"traceId": TRACE.upper(), "startTimeUnixNano": start}),
        {"batches": [{"resource": resource, "instrumentationLibrarySpans": [{"spans": [plain]}]}]},
        {"data": [{"traceID": TRACE, "spans": [in_jaeger | {"process": {"serviceName": "builder"}}]}]},
        from_console,
    ]
    for document in documents:
        for indent in (None, 2):
            assert imported(tmp_path, json.dumps(document, indent=indent)).events == calls_in(traces(plain))


def test_a_bad_span_is_named_and_its_neighbours_are_kept(tmp_path):
    late = str((NOW + 2 * DAY) * 1_000_000)
    bad = tool_span(2, startTimeUnixNano=str(START)), tool_span(3, startTimeUnixNano=late)
    outcome = imported(tmp_path, f"{json.dumps(traces())}\n{json.dumps(traces(tool_span(1), *bad))}\n")
    ((line, reason),) = outcome.faults
    assert (len(outcome.calls), line) == (1, 2)
    assert f"span {span_id(2)}: start time: expected nanoseconds" in reason
    assert "in the future" in reason


def _paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _paths(value[key], (*path, key))


_SAMPLE = traces(tool_span(1, values={"input.value": "{}"}, parent=2, status={"code": 2})) | logs(
    tool_result(1)
)
_ANY = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0x9a=é", max_size=40),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["key", "value"]), inner),
    max_leaves=4,
)


@given(st.sampled_from(list(_paths(_SAMPLE))[1:]), _ANY)
def test_any_value_anywhere_gives_valid_events_or_a_clear_error(path, value):
    message = holder = json.loads(json.dumps(_SAMPLE))
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    harvest = Harvest(None, NOW)
    try:
        harvest.add(message)
    except BadInput as error:
        assert "expected a list of objects" in str(error)  # noqa: PT017
    for event in harvest.take():
        assert decode_event(encode_event(event)) == event


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs ../shared")
def test_recorded_traces_give_all_their_tool_spans():
    outcome = Importer()(CORPUS, now=START + 3650 * DAY)
    assert {file.format for file in outcome.run.files} == {"otel"}
    assert (len({call.id for call in outcome.calls}), outcome.faults) == (27, [])
    assert all(call.ok for call in outcome.calls)
    assert b"@" not in b"".join(map(encode_event, outcome.calls))
