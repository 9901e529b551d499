import json
from contextlib import contextmanager

import pytest

from probanda.app.client import Client
from support.serving import serving
from support.stand_ins import answering, closed_port, reply
from support.stores import eventually

ANSWERS = {
    "hung": None,
    "silent": b"",
    "not http": b"\x00\xff garbage",
    "a page": reply(200, b"<html>Welcome</html>"),
    "other json": reply(200, b'[{"accepted": "yes"}]'),
    "cut short": reply(200, b'{"accepted": 3, "duplicates": 0, "rejected": 0}')[:-9],
    "a redirect": reply(307, b"", "Location: /elsewhere"),
    "busy": reply(429, b'{"error": "later"}', "Retry-After: 1"),
}


@contextmanager
def broken(how):
    if how == "down":
        with closed_port() as port:
            yield port
    else:
        with answering(lambda _: ANSWERS[how]) as server:
            yield server.port
        assert all(path.startswith("/v1/") for path, _, _ in server.requests)


def work(client, *numbers):
    double = client.tool("read")(lambda offset: 2 * offset)
    return [double(number) for number in numbers]


def offsets(server, store):
    server.app.pipeline.settle()
    rows = store.sql("SELECT body FROM event_rows WHERE type = 'tool_call' ORDER BY position")
    return [json.loads(body)["args"]["offset"] for (body,) in rows]


@pytest.mark.parametrize("how", ["down", *ANSWERS])
def test_the_agent_finishes_and_its_events_arrive_later_once_and_in_order(how, embedded):
    with broken(how) as port:
        url = f"http://127.0.0.1:{port}"
        client = Client("a", url=url, timeout=0.2)
        assert work(client, 1, 2, 3) == [2, 4, 6]
        assert client.notices() == []
        assert "not measured" in client.readout()
        assert not client.close()
    with serving(embedded, port=port) as server:
        with Client("a", url=url, timeout=60) as next_run:
            work(next_run, 4)
        assert offsets(server, embedded) == [1, 2, 3, 4]
    assert list(client.spool_folder.iterdir()) == []


def test_a_running_client_catches_up_by_itself_when_the_server_is_back(embedded):
    with closed_port() as port:
        client = Client("a", url=f"http://127.0.0.1:{port}", timeout=60)
        work(client, *range(5000))
        assert not client.flush()
        work(client, 5000)
    with serving(embedded, port=port) as server, client:
        eventually(lambda: [each["calls"] for each in server.json("GET", "/v1/tools")] == [5001])
        assert offsets(server, embedded) == list(range(5001))


def test_a_batch_whose_receipt_was_lost_counts_once(embedded):
    with serving(embedded) as server:

        def forward(body):
            receipt = server.post("/v1/events", content=body).content
            return b"" if len(proxy.requests) == 1 else reply(200, receipt)

        with answering(forward) as proxy, Client("a", url=proxy.url, timeout=60) as client:
            work(client, 1, 2)
            eventually(client.flush)
        assert len(proxy.requests) > 1
        assert offsets(server, embedded) == [1, 2]


def test_events_wait_for_a_token_that_works_and_a_damaged_file_holds_up_none(embedded):
    with serving(embedded, require_tokens=True) as server:
        with Client("a", url=server.url, token=server.token(agent="b"), timeout=60) as client:
            work(client, 1)
        (client.spool_folder / "0.jsonl").write_bytes(b"[\0\0\0")
        assert Client("a", url=server.url, token=server.token(agent="a"), timeout=60).close()
        assert offsets(server, embedded) == [1]


def test_the_spool_holds_no_secret_and_stays_within_its_bound(caplog):
    secret = "hunter2hunter2hunter2"
    with closed_port() as port, Client("a", url=f"http://127.0.0.1:{port}", spool_bytes=10_000) as client:
        for _ in range(5):
            with client.call("bash", command=f"API_TOKEN={secret} make", content=secret) as call:
                call.error = f"password={secret}"
            client.flush()
    spooled = b"".join(file.read_bytes() for file in client.spool_folder.iterdir())
    assert b"API_TOKEN" in spooled
    assert secret.encode() not in spooled
    assert client.dropped == 5 - spooled.count(b"\n") > 0
    assert caplog.text.count("dropping events") == 1


@pytest.mark.parametrize("url", ["nonsense", "http://127.0.0.1:port", "http://["])
def test_a_bad_url_and_an_unusable_spool_are_only_logged(url, tmp_path, caplog):
    (tmp_path / "file").touch()
    with Client("a", url=url, spool_folder=tmp_path / "file", timeout=60) as client:
        assert work(client, 1) == [2]
    assert client.dropped == 1
    assert "URL" in caplog.text
