"""`probanda serve` as a process."""

import json
import signal
import sys

import pytest

from probanda.app.http.guard import is_loopback
from support.probing import call
from support.serving import serving, started
from support.stand_ins import answering, closed_port, reply
from support.stores import as_line, eventually
from support.two_agents import fill

# The socket is on loopback, and only says that it is not.
AS_IF_PUBLIC = """
import socket
from probanda.app.cli.main import main
from probanda.app.http import server
class Public(socket.socket):
    def getsockname(self): return "0.0.0.0", super().getsockname()[1]
listen = server.listen
server.listen = lambda host, port: Public(fileno=listen(host, port).detach())
main()
"""


def test_an_acknowledged_event_survives_a_kill(embedded):
    with started(embedded) as (_, client):
        eventually(lambda: client.get("/healthz").is_success)
        assert client.post("/v1/events?wait=false", content=as_line(call("read"))).json()["accepted"] == 1
    assert embedded("tools")[0]["calls"] == 1


def test_it_posts_to_the_configured_webhook_and_stops_cleanly_on_sigterm(embedded):
    fill(embedded)
    with answering(lambda _: reply(200)) as receiver:
        embedded.configure(f'[server]\nwebhookUrl = "{receiver.url}/hunter2"')
        with started(embedded) as (process, _):
            eventually(lambda: receiver.requests)
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
            assert [json.loads(line)["message"] for line in process.stderr] == ["Stopped"]


def test_any_address_but_loopback_needs_tokens(embedded):
    assert not any(map(is_loopback, ("0.0.0.0", "::", "192.0.2.1", "")))
    with started(embedded, command=[sys.executable, "-c", AS_IF_PUBLIC]) as (_, client):
        assert client.get("/v1/tools").status_code == 401


def test_a_port_that_is_taken_is_named(embedded):
    with answering(lambda _: None) as other:
        assert f"cannot listen on 127.0.0.1:{other.port}" in embedded.error("serve", "--port", other.port)


@pytest.mark.fleet
@pytest.mark.parametrize(
    ("setting", "address", "name"),
    [("BROKER", "127.0.0.1:{}", "Kafka"), ("DATABASE", "postgresql://127.0.0.1:{}/x", "Postgres")],
)
def test_it_starts_answers_503_and_stops_while_a_service_is_unreachable(fleet, setting, address, name):
    with (
        closed_port() as port,
        started(fleet, env={f"PROBANDA_{setting}": address.format(port)}) as (process, client),
    ):
        eventually(lambda: name in client.get("/healthz").text)
        for answer in (client.get("/healthz"), client.get("/v1/tools"), client.post("/v1/events", json=[])):
            assert answer.status_code == 503
        assert answer.headers["Retry-After"] == "5"
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0


@pytest.mark.fleet
def test_it_recovers_by_itself_from_a_lost_database(fleet):
    with serving(fleet) as server:
        server.json("POST", "/v1/events", content=as_line(call("read")))
        fleet.drop_database()
        eventually(lambda: '"calls":1' in server.get("/v1/tools").text)
