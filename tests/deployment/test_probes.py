"""An outage of the store must neither restart a process nor take every server out of service."""

import asyncio
from unittest import mock

import httpx

from probanda.models.errors import Unavailable
from probanda.streams.builder import Builder
from probanda.streams.runtime import health
from support.hooks import free_port
from support.serving import serving
from support.stores import eventually


def test_a_server_is_ready_from_when_it_first_reaches_the_store_and_alive_throughout(embedded):
    def answers():
        return [server.get(path).status_code for path in ("/livez", "/readyz", "/healthz")]

    outage = mock.Mock(side_effect=Unavailable("cannot use Kafka"), return_value={0: 0})
    with mock.patch.object(Builder, "check", outage), serving(embedded, ready=False) as server:
        eventually(server.service.checked.is_set)
        assert answers() == [200, 503, 503]
        outage.side_effect = None
        eventually(lambda: answers() == [200, 200, 200])
        outage.side_effect = Unavailable("cannot use Kafka")
        eventually(lambda: server.service.problem)
        assert answers() == [200, 200, 503]


def test_a_worker_is_alive_while_it_waits_but_not_while_its_loop_is_stuck():
    def status(path):
        return httpx.get(f"http://127.0.0.1:{port}{path}", trust_env=False, timeout=90).status_code

    with asyncio.Runner() as runner:
        health.Monitor().serve("127.0.0.1", port := free_port(), runner.get_loop())
        assert (status("/healthz"), runner.run(asyncio.to_thread(status, "/livez"))) == (503, 200)
        with mock.patch.object(health, "_LOOP_SECONDS", 0):
            assert status("/livez") == 503
