"""Live spans come before those above them, and wait in the database."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from probanda.app.services.events import spans
from probanda.app.services.store.status import status
from probanda.models import limits
from probanda.models.text.times import HOUR, MINUTE, format_time
from probanda.sources.otel.harvest import Harvest
from support.places import SHARED
from support.serving import serving, started
from support.stores import eventually
from support.telemetry import START, TRACE, model_span, span, span_id, tool_span, traces

TALK = {"gen_ai.conversation.id": "talk"}
READ, INNER, OUTER = tool_span(2, parent=1), tool_span(4, "edit", parent=3), tool_span(3, "hire", parent=1)
TOP = span(1, TALK)
PLACED = [("read", "talk", 0), ("hire", "talk", 0), ("edit", f"talk/{span_id(3)}", 1)]
RECORDED = sorted((SHARED / "frameworks").glob("*.truth.json"))


def places(store):
    return store.sql("SELECT tool, session, depth FROM tool_calls ORDER BY at")


def in_trace(number, *some):
    return [each | {"traceId": f"{number:032x}"} for each in some]


class Receiver:
    """The server's part with no HTTP, on a clock that the test moves."""

    def __init__(self, app):
        self.app, self.now = app, START + MINUTE

    def send(self, *some):
        harvest = Harvest(None, self.now)
        assert harvest.add(traces(*some)) == []
        assert spans.receive(self.app, harvest) == []

    def wait(self, milliseconds):
        self.now += milliseconds
        spans.sweep(self.app)


@pytest.fixture
def receiver(embedded, request):
    embedded.configure(getattr(request, "param", ""))
    receiver = Receiver(None)
    with embedded.open(clock=lambda: receiver.now) as receiver.app:
        yield receiver


def test_an_acknowledged_span_survives_a_kill_and_counts_once_at_another_server(embedded):
    with serving(embedded) as other:
        with started(embedded) as (_, client):
            eventually(lambda: client.get("/healthz").is_success)
            for each in (READ, INNER):
                assert client.post("/v1/traces", json=traces(each)).json() == {}
        assert places(embedded) == []
        for each in (INNER, OUTER, TOP):
            assert other.json("POST", "/v1/traces", json=traces(each)) == {}
    assert places(embedded) == PLACED


@pytest.mark.parametrize("mode", ["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def test_two_servers_that_race_lose_no_span_and_count_none_twice(request, mode):
    store, count = request.getfixturevalue(mode), 6
    requests = [traces(each) for n in range(count) for each in in_trace(n + 1, READ, INNER, OUTER, TOP)]
    requests += requests[::3]
    random.Random(19).shuffle(requests)
    with serving(store) as one, serving(store) as other, ThreadPoolExecutor(4) as threads:
        servers = [one, other] * len(requests)
        replies = threads.map(lambda to, sent: to.json("POST", "/v1/traces", json=sent), servers, requests)
        assert not any(replies)
    assert sorted(places(store)) == sorted(PLACED * count)


@pytest.mark.parametrize("step", ["_publish", "waiting_spans.remove"])
def test_a_crash_while_a_trace_is_released_loses_nothing(embedded, receiver, monkeypatch, step):
    receiver.send(READ, INNER, OUTER)
    with monkeypatch.context() as patch:
        patch.setattr(f"{spans.__name__}.{step}", lambda _, some: 1 / 0 if some else [])
        with pytest.raises(ZeroDivisionError):
            receiver.send(TOP)
    receiver.wait(5 * MINUTE)
    assert places(embedded) == PLACED


def test_a_quiet_trace_stops_waiting_and_what_follows_stays_in_its_session(embedded, receiver):
    receiver.send(READ, INNER)
    receiver.wait(5 * MINUTE - 1)
    assert places(embedded) == []
    receiver.wait(1)
    assert places(embedded) == [("read", TRACE, 0), ("edit", TRACE, 0)]
    receiver.send(tool_span(5, "test", parent=3))
    assert places(embedded)[-1] == ("test", TRACE, 0)
    receiver.send(OUTER, TOP)
    assert [place[1:] for place in places(embedded)] == [(TRACE, 0)] * 4
    receiver.wait(15 * MINUTE)
    assert embedded.sql("SELECT * FROM waiting_spans") == []


@pytest.mark.parametrize("mode", ["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def test_status_shows_what_waits_and_says_when_no_server_ends_the_wait(request, mode):
    store, receiver = request.getfixturevalue(mode), Receiver(None)
    with store.open(clock=lambda: receiver.now) as receiver.app:
        since = format_time(receiver.now)
        receiver.send(*in_trace(1, READ), *in_trace(2, READ))
        receiver.now += MINUTE
        receiver.send(*in_trace(2, INNER))
        [(size,)] = store.sql("SELECT sum(size) FROM waiting_spans")
        receiver.send(*in_trace(3, READ, TOP))
        found = status(receiver.app)
        assert found["waitingSpans"] == {"traces": 2, "bytes": size, "since": since}
        assert "Spans" not in str(found["problems"])
        assert f"Waiting for parent spans: 2 traces, since {since}" in store.run("status").out
        receiver.now += 2 * HOUR
        assert "Only a running server ends the wait" in str(status(receiver.app)["problems"])
        receiver.wait(0)
    assert store("status")["waitingSpans"] == {"traces": 0, "bytes": 0, "since": None}
    assert "spans" not in store.run("status").out.lower()


def test_a_trace_that_goes_on_waits_for_an_hour_but_its_new_subagent_is_still_placed(embedded, receiver):
    receiver.send(tool_span(2, values=TALK, parent=1))
    for number in range(15):
        assert places(embedded) == []
        start = str(receiver.now * 1_000_000)
        receiver.send(
            INNER | {"startTimeUnixNano": start} if number == 14 else span(10 + number, {}, parent=1)
        )
        receiver.wait(HOUR // 15)
    assert places(embedded) == PLACED[:1]
    receiver.send(OUTER)
    assert places(embedded) == PLACED


def test_a_run_that_crashed_counts_before_the_claim_of_the_run_that_resumed_it(embedded, receiver):
    receiver.send(*in_trace(1, tool_span(2, "crashed", TALK, parent=1)))
    receiver.send(*in_trace(2, tool_span(2, "elsewhere", {"session.id": "other"}, parent=1)))
    receiver.send(*in_trace(3, tool_span(9, "meanwhile", TALK, parent=1)))
    receiver.send(*in_trace(4, model_span(5, "All tests pass.", values=TALK)))
    logged = embedded.sql("SELECT type, tool FROM event_rows WHERE session = 'talk' ORDER BY position")
    assert logged == [("tool_call", "crashed"), ("usage", None), ("message", None), ("claim", None)]
    assert len(places(embedded)) == 1


@pytest.mark.parametrize("receiver", ["[server]\nspanWaitMs = 0"], indirect=True)
def test_with_no_wait_a_call_counts_at_once(embedded, receiver):
    receiver.send(READ)
    assert places(embedded) == [("read", TRACE, 0)]


def test_a_last_request_that_is_sent_again_does_not_add_an_agents_sum_of_tokens(embedded, receiver):
    receiver.send(model_span(2, parent=1))
    for _ in range(2):
        receiver.send(span(1, {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 100}))
    assert embedded.sql("SELECT input FROM usage") == [(100,)]


def test_waiting_spans_hold_only_masked_metadata(embedded, receiver):
    secret = "ghp_" + "a1B2" * 9
    given = json.dumps({"command": f"deploy --token {secret}", "note": "private"})
    values = {"gen_ai.tool.call.arguments": given, "gen_ai.tool.call.result": f"Error: bad {secret}\nprivate"}
    mcp = tool_span(
        3, values={"mcp.method.name": "tools/call"}, parent=2, status={"code": 2, "message": secret}
    )
    reply = model_span(4, "This is private. All tests pass.", values={"user.email": "private"}, parent=1)
    receiver.send(tool_span(2, "bash", values, parent=1), mcp, reply)
    ((body,),) = embedded.sql("SELECT body FROM waiting_spans")
    assert all(kept in body for kept in ("deploy --token", "Error: bad", "All tests pass."))
    assert secret not in body
    assert "private" not in body


def test_past_its_limit_the_table_sheds_finished_traces_and_then_places_the_oldest(
    embedded, receiver, monkeypatch
):
    for number, some in enumerate(([READ], [INNER], [OUTER, TOP]), 1):
        receiver.send(*in_trace(number, *some))
        receiver.wait(1)
    first, second, _ = (
        size for (size,) in embedded.sql("SELECT size FROM waiting_spans ORDER BY received_at")
    )
    for limit, value, counted, left in (
        ("MAX_WAITING_SPAN_BYTES", first + second, ["hire"], 2),
        ("MAX_WAITING_SPAN_BYTES", second, ["read", "hire"], 1),
        ("MAX_WAITING_TRACE_BYTES", second - 1, ["read", "hire", "edit"], 0),
    ):
        monkeypatch.setattr(limits, limit, value)
        receiver.wait(1)
        assert [place[0] for place in places(embedded)] == counted
        assert embedded.sql("SELECT count(*) FROM waiting_spans") == [(left,)]


def test_the_server_sweeps_by_itself_and_takes_the_users_failure_output(embedded):
    embedded.configure('[server]\nspanWaitMs = 1\n[outcomes]\nfailureOutput = ["DECLINED *"]')
    declined = tool_span(2, "pay", {"gen_ai.tool.call.result": "DECLINED 51"}, parent=1)
    with serving(embedded) as server:
        server.json("POST", "/v1/traces", json=traces(declined))
    with serving(embedded):
        assert eventually(lambda: embedded.sql("SELECT ok, error FROM tool_calls")) == [(0, "DECLINED 51")]


@pytest.mark.parametrize("file", RECORDED, ids=lambda file: file.name)
def test_recorded_requests_give_their_truth(embedded, file):
    truth = json.loads(file.read_text())
    embedded.configure('[[claims]]\nsubject = "refund"\nphrases = ["I refunded"]\nbackedBy = "refund"')
    with serving(embedded, clock=lambda: 2_000_000_000_000) as server:
        for message in json.loads(file.with_name(file.name.replace(".truth", "")).read_text()):
            assert server.json("POST", "/v1/traces", json=message) == {}
    calls = [(each["tool"], each["ok"], each["depth"]) for each in truth["detail"]]
    assert sorted(embedded.sql("SELECT tool, ok, depth FROM tool_calls")) == sorted(calls)
    claims = [
        json.loads(body) for (body,) in embedded.sql("SELECT body FROM event_rows WHERE type = 'claim'")
    ]
    subjects = ["refund"] * truth["refund_claims"] + ["tests"] * truth["test_claims"]
    assert sorted(claim["subject"] for claim in claims) == subjects
