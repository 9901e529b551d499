import gzip
import http.client
import json
import time
from contextlib import closing

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from probanda.models import limits
from support.serving import serving
from support.telemetry import TRACE, attributes, logs, span, span_id, tool_result, tool_span, traces

JSON = {"Content-Type": "application/json; charset=utf-8"}
PROTOBUF = {"Content-Type": "application/x-protobuf"}
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def server(embedded):
    with serving(embedded) as served:
        yield served


def totals(store):
    return {row["tool"]: (row["calls"], row["failures"]) for row in store("tools")}


def test_the_real_sdk_gives_the_right_calls_and_failures(store, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving(store, require_tokens=True) as server:
        for compression in (Compression.NoCompression, Compression.Gzip):
            monkeypatch.setenv(
                "OTEL_EXPORTER_OTLP_HEADERS", f"Authorization=Bearer {server.token('publish')}"
            )
            options = {"compression": compression, "timeout": 90}
            provider = TracerProvider(resource=Resource({"service.name": "shop"}), shutdown_on_exit=False)
            exporter = OTLPSpanExporter(f"{server.url}/v1/traces", **options)
            provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=600_000))
            step = provider.get_tracer("tests").start_as_current_span
            with step("turn", attributes={"gen_ai.conversation.id": compression.value}):
                with step("execute_tool read", attributes={"gen_ai.operation.name": "execute_tool"}):
                    time.sleep(0.002)
                failing = {"openinference.span.kind": "TOOL", "tool.name": "pay"}
                with pytest.raises(ValueError, match="declined"), step("pay", attributes=failing):
                    raise ValueError("card declined")
            assert provider.force_flush(90_000)
            provider.shutdown()
    assert store.sql("SELECT agent, session, tool, ok, error FROM tool_calls ORDER BY at") == [
        row
        for session in ("none", "gzip")
        for row in (
            ("shop", session, "read", 1, None),
            ("shop", session, "pay", 0, "ValueError: card declined"),
        )
    ]


def test_full_success_has_no_partial_success_and_a_retry_counts_once(embedded, server):
    body = gzip.compress(json.dumps(logs(tool_result(1), tool_result(2, success="false"))).encode())
    for _ in range(2):
        chunked = iter((body[:20], body[20:]))
        reply = server.post("/v1/logs", content=chunked, headers=JSON | GZIP)
        assert (reply.status_code, reply.headers["content-type"], reply.json()) == (
            200,
            "application/json",
            {},
        )
    assert totals(embedded) == {"Read": (2, 1)}


def test_empty_requests_and_spans_of_other_kinds_succeed(embedded, server):
    reply = server.post("/v1/logs", content=b"", headers=PROTOBUF)
    assert (reply.status_code, reply.headers["content-type"], reply.content) == (200, *PROTOBUF.values(), b"")
    assert server.json("POST", "/v1/traces", json={"unknownField": 1}) == {}
    assert server.json("POST", "/v1/traces", json=traces(span(1, {}))) == {}
    assert totals(embedded) == {}


def test_partial_success_counts_bad_spans_and_clashes_and_keeps_the_rest(embedded, server):
    message = traces(tool_span(1), tool_span(2, startTimeUnixNano="0"), tool_span(1, "write"))
    partial = server.json("POST", "/v1/traces", json=message)["partialSuccess"]
    assert partial["rejectedSpans"] == "2"
    assert f"span {span_id(2)}: start time: missing" in partial["errorMessage"]
    assert "clash" in partial["errorMessage"]
    partial = server.json("POST", "/v1/logs", json=logs(tool_result(1, tool_name="")))["partialSuccess"]
    assert partial["rejectedLogRecords"] == "1"
    assert totals(embedded) == {"read": (1, 0)}


def test_partial_success_comes_in_protobuf_too(server):
    request = trace_service_pb2.ExportTraceServiceRequest()
    untimed = request.resource_spans.add().scope_spans.add().spans.add(name="read", span_id=b"12345678")
    untimed.attributes.add(key="gen_ai.operation.name").value.string_value = "execute_tool"
    reply = server.post("/v1/traces", content=request.SerializeToString(), headers=PROTOBUF)
    assert (
        trace_service_pb2.ExportTraceServiceResponse.FromString(reply.content).partial_success.rejected_spans
        == 1
    )


def test_a_failure_is_a_status_in_the_requests_encoding(server):
    too_many = traces(*[{}] * (limits.MAX_OTLP_ITEMS + 1))
    for body, headers, status, cause in [
        (b"\xff\xff", PROTOBUF, 400, "not OTLP traces in protobuf"),
        (b"{", JSON, 400, "not valid JSON"),
        (b"[]", JSON, 400, "expected one JSON object"),
        (b"[" * 10_000, JSON, 400, "nested more than"),
        (b'{"resourceSpans": 1}', JSON, 400, "resourceSpans: expected a list"),
        (json.dumps(logs()), JSON, 400, "belongs at /v1/logs"),
        (b"plain", PROTOBUF | GZIP, 400, "not valid gzip"),
        (gzip.compress(bytes(limits.MAX_BODY_BYTES + 1)), PROTOBUF | GZIP, 413, "larger than the limit"),
        (json.dumps(too_many), JSON, 413, "smaller batches"),
        (b"{" * (limits.MAX_OTLP_PARTS + 1), JSON, 413, "nested values"),
        (b"\n\0" * (limits.MAX_OTLP_PARTS + 1), PROTOBUF, 413, "nested values"),
        (b"{}", {"Content-Type": "text/plain"}, 415, "Content-Type"),
        (b"", PROTOBUF | {"Authorization": "Bearer wrong"}, 401, "token is unknown"),
        (b"", PROTOBUF | {"Host": "elsewhere.example"}, 403, "foreign Host"),
        (b"{}", JSON | {"Origin": "http://elsewhere.example"}, 403, "foreign Origin"),
    ]:
        reply = server.post("/v1/traces", content=body, headers=headers)
        in_protobuf = PROTOBUF.items() <= headers.items()
        assert reply.status_code == status, cause
        assert cause in (Status.FromString(reply.content).message if in_protobuf else reply.json()["message"])


def test_a_bad_agent_in_the_query_is_a_status_too(server):
    reply = server.post("/v1/logs", params={"agent": "a" * 999}, content=b"", headers=PROTOBUF)
    assert (reply.status_code, Status.FromString(reply.content).message[:6]) == (400, "agent:")


@pytest.mark.parametrize("model_call_names_it", [True, False])
def test_a_turn_that_the_sdk_exports_in_several_batches_stays_one_session(
    embedded, server, monkeypatch, model_call_names_it
):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    provider, talk = TracerProvider(shutdown_on_exit=False), {"gen_ai.conversation.id": "talk"}
    exporter = OTLPSpanExporter(f"{server.url}/v1/traces", timeout=90)
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=600_000))
    tracer = provider.get_tracer("tests")
    with tracer.start_as_current_span("turn", attributes=talk):
        tracer.start_span("chat", attributes=talk if model_call_names_it else {}).end()
        for _ in range(2):
            assert provider.force_flush(90_000)
            tracer.start_span("read", attributes={"gen_ai.operation.name": "execute_tool"}).end()
    provider.shutdown()
    assert embedded.sql("SELECT session FROM tool_calls") == [("talk",)] * 2


def test_one_agents_spans_do_not_place_the_calls_of_another(embedded, server):
    for agent, values in (("one", {"session.id": "talk"}), ("other", {})):
        server.json("POST", f"/v1/traces?agent={agent}", json=traces(span(1, values)))
    for agent in ("one", "other"):
        server.json("POST", f"/v1/traces?agent={agent}", json=traces(tool_span(2, parent=1)))
    assert dict(embedded.sql("SELECT agent, session FROM tool_calls")) == {"one": "talk", "other": TRACE}


def test_text_that_a_database_cannot_hold_is_stored_visibly(embedded, server):
    odd = tool_span(1) | {
        "attributes": attributes({"openinference.span.kind": "TOOL", "tool.name": "a\0b\ud800"})
    }
    assert server.json("POST", "/v1/traces", content=json.dumps(traces(odd)), headers=JSON) == {}
    assert totals(embedded) == {"a\u2400b\\ud800": (1, 0)}


def test_it_needs_the_publish_scope_and_a_bound_token_speaks_only_for_its_agent(embedded):
    with serving(embedded, require_tokens=True) as server:

        def post(headers, parent=None, **resource):
            message = traces(tool_span(1, parent=parent), **resource)
            return server.post("/v1/traces", json=message, headers=headers).status_code

        bound = server.bearer("publish", agent="mine")
        assert (post({}), post(server.bearer("read"))) == (401, 403)
        assert post(bound, resource={"probanda.agent": "other"}) == 403
        assert post(bound, parent=2, resource={"probanda.agent": "other"}) == 403
        assert embedded.sql("SELECT * FROM waiting_spans") == []
        assert post(bound) == 200
    assert embedded.sql("SELECT agent FROM tool_calls") == [("mine",)]


def test_a_busy_server_asks_for_a_retry_and_stores_nothing(embedded, server):
    server.service.publishers = limits.MAX_PUBLISHERS
    reply = server.post("/v1/traces", json=traces(tool_span(1)))
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
    assert totals(embedded) == {}


def test_a_slow_upload_gets_a_status_that_exporters_retry(server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_SECONDS", 0.05)
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/v1/traces", b"{", JSON | {"Content-Length": "2"})
        reply = connection.getresponse()
        assert (reply.status, reply.getheader("Retry-After")) == (503, "5")
