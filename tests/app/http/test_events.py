import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.app.http.batches import events_in
from probanda.models import limits
from probanda.models.errors import BadInput
from probanda.models.events import Unreadable
from support.probing import START
from support.serving import serving
from support.stores import eventually


def call(name, **fields):
    return {"type": "tool_call", "id": name, "agent": "a", "at": START, "tool": "read", "ok": True, **fields}


def lines(*events):
    return "\n".join(each if isinstance(each, str) else json.dumps(each) for each in events)


def counts(receipt):
    return receipt["accepted"], receipt["duplicates"], receipt["rejected"]


@pytest.fixture
def server(embedded):
    with serving(embedded) as served:
        yield served


def test_each_event_of_a_batch_is_accounted_for_and_the_bad_ones_are_listed(store):
    body = lines(call("1"), "{oops", call("1"), call("2", tool=None), call("1", tool="edit"), call("3"))
    with serving(store) as server:
        receipt = server.json("POST", "/v1/events", content=body)
        again = server.json("POST", "/v1/events", json=[call("1"), call("3")])
        listed = server.json("GET", "/v1/set-aside")
    assert counts(receipt) == (2, 1, 3)
    assert counts(again) == (0, 2, 0)
    reasons = {each["place"]: each["reason"] for each in receipt["problems"]}
    assert reasons["line 2"].startswith("not valid JSON")
    assert reasons["line 4"] == "tool: missing"
    assert reasons["event 1"].startswith("clash")
    assert {each["place"]: each["reason"] for each in listed} == reasons
    assert store("tools") == [{"tool": "read", "calls": 2, "failures": 0, "unknown": 0}]


def test_events_that_were_not_waited_for_become_visible_with_no_further_request(server):
    batch = [call("1"), call("1"), call("1", tool="edit"), 7, call("2")]
    receipt = server.json("POST", "/v1/events?wait=false", json=batch)
    assert (counts(receipt), receipt["visible"]) == ((2, 1, 2), False)
    assert [each["place"] for each in receipt["problems"]] == ["event 1", "item 4"]
    assert eventually(lambda: server.json("GET", "/v1/tools"))[0]["calls"] == 2
    assert counts(server.json("POST", "/v1/events?wait=false", json=batch)) == (0, 3, 2)


@pytest.mark.fleet
def test_a_fleet_with_no_worker_still_settles_what_the_server_took(fleet):
    with serving(fleet) as server:
        server.json("POST", "/v1/events?wait=false", json=[call("1")])
        assert eventually(lambda: server.json("GET", "/v1/tools"))[0]["calls"] == 1


def test_secrets_are_masked_before_they_are_logged(server, embedded):
    secret = "hunter2hunter2hunter2"
    args = {"command": f"API_TOKEN={secret} make", "content": secret}
    for wait in ("true", "false"):
        event = call(wait, tool="bash", args=args, error=f"password={secret}")
        assert server.json("POST", f"/v1/events?wait={wait}", json=[event])["accepted"] == 1
    stored = b"".join(file.read_bytes() for file in embedded.home.iterdir())
    assert b"API_TOKEN" in stored
    assert secret.encode() not in stored


@pytest.mark.parametrize(
    "body",
    [
        lines(call("1"), "", call("2"), "").replace("\n", "\r\n").encode("utf-8-sig"),
        lines(call("1"), call("2")).encode("utf-16"),
        json.dumps([call("1"), call("2")], indent=2).encode("utf-16-le"),
        lines(*(json.dumps(call(name), indent=2) for name in "12")).encode(),
    ],
    ids=["bom and crlf", "utf-16", "indented list", "indented objects"],
)
def test_a_body_as_people_save_it_reads_like_a_clean_one(body):
    assert events_in(body, None, START) == events_in(lines(call("1"), call("2")).encode(), None, START)


def test_a_list_that_was_cut_short_is_refused_whole_but_a_bad_first_line_is_not():
    with pytest.raises(BadInput, match="not valid JSON"):
        events_in(json.dumps([call("1"), call("2")]).encode()[:-9], None, START)
    for first in ("[1]", "[oops"):
        events = events_in(lines(first, call("1")).encode(), None, START)
        assert [each.type for each in events] == ["unreadable", "tool_call"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"at": START + 2 * limits.MAX_FUTURE_MS}, "in the future"),
        ({"extra": "x" * limits.MAX_EVENT_BYTES}, "the limit is 1,000,000"),
        ({"extra": json.loads("[" * 100 + "]" * 100)}, "nested more than 64"),
        ({"agent": None}, "agent: missing"),
    ],
)
def test_an_event_past_a_limit_does_not_take_its_batch_with_it(fields, reason):
    bad, good = events_in(json.dumps([call("1", **fields), call("2")]).encode(), None, START)
    assert (bad.place, good.id) == ("item 1", "2")
    assert reason in bad.reason


@given(st.lists(st.binary().filter(lambda line: b"\n" not in line), max_size=5))
def test_no_line_of_garbage_harms_its_neighbours(garbage):
    first, last = (json.dumps(call(name)).encode() for name in "12")
    events = events_in(b"\n".join([first, *garbage, last]), None, START)
    assert [each.id for each in events if not isinstance(each, Unreadable)] == ["1", "2"]


def test_bodies_past_a_limit_are_refused(server):
    spaces, zipped = b" " * (limits.MAX_BODY_BYTES + 1), {"Content-Encoding": "gzip"}
    for options in (
        {"content": spaces},
        {"content": iter([spaces])},
        {"content": gzip.compress(spaces, 1), "headers": zipped},
        {"content": b"{}\n" * (limits.MAX_BATCH_EVENTS + 1)},
    ):
        reply = server.post("/v1/events", **options)
        assert reply.status_code == 413
        assert "limit" in reply.json()["error"]
    assert server.post("/v1/events", content=b"plain", headers=zipped).status_code == 400
    assert server.post("/v1/events", content=b"", headers={"Content-Encoding": "br"}).status_code == 415
    fine = gzip.compress(lines(call("1")).encode())
    assert counts(server.json("POST", "/v1/events", content=fine, headers=zipped)) == (1, 0, 0)


def test_a_backlog_pushes_back_until_it_is_worked_off(embedded):
    embedded.configure("[server]\nmaxBacklog = 2")
    with serving(embedded) as server:
        with server.app.pipeline.database.exclusive("work"):  # As if another process were stuck on it.
            server.json("POST", "/v1/events?wait=false", json=[call("1"), call("2")])
            eventually(lambda: server.post("/v1/events?wait=false", json=[]).status_code == 429)
            refused = server.post("/v1/events?wait=false", json=[call("3")])
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        eventually(lambda: server.service.backlog == 0)
        assert counts(server.json("POST", "/v1/events", json=[call("3")])) == (1, 0, 0)


def test_too_many_batches_at_once_are_pushed_back(server):
    server.service.publishers = limits.MAX_PUBLISHERS
    assert server.post("/v1/events", json=[call("1")]).status_code == 429
