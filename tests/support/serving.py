"""A real server for a `Store`, in a thread or a process of its own, on a free loopback port."""

import json
import threading
from contextlib import closing, contextmanager

import httpx

from probanda.app.http.server import create_app, listen, server_for, url_of
from probanda.app.services.store import tokens
from probanda.app.settings import Settings
from probanda.app.wiring import Probanda, wall_clock
from support.stores import eventually


class Served(httpx.Client):
    """An httpx client of the server, with its `url`, `port`, `app` and `service`."""

    def __init__(self, url, service):
        super().__init__(base_url=url, trust_env=False, timeout=90)
        self.url, self.port = url, self.base_url.port
        self.service, self.app = service, service.app

    def token(self, *scopes, agent=None):
        """A new secret. With no scopes, it has them all."""
        return tokens.create(self.app, scopes or tokens.SCOPES, agent)["token"]

    def bearer(self, *scopes, agent=None):
        """The headers that carry a new token."""
        return {"Authorization": f"Bearer {self.token(*scopes, agent=agent)}"}

    def json(self, method, path, **options):
        """The reply to a request that must succeed."""
        reply = self.request(method, path, **options)
        assert reply.is_success, reply.text
        return reply.json()


@contextmanager
def serving(store, *, port=0, clock=wall_clock, ready=True, **options):
    """`options` go to `create_app`. With `ready`, it yields once the store answers."""
    settings = Settings.from_environment(store.environment)
    with closing(Probanda.wired(settings, clock)) as app, listen("127.0.0.1", port) as listener:
        api = create_app(app, **options)
        server = server_for(api)
        served = Served(url_of(listener), api.state.service)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            eventually(lambda: server.started, what="the server's start")
            if ready:
                eventually(lambda: served.service.problem is None, what="the server's health")
            yield served
        finally:
            served.close()
            server.should_exit = True
            thread.join(60)


@contextmanager
def started(store, **options):
    """`probanda serve` as a process, and a client of it. Leaving the block is a `kill -9`."""
    with store.spawn("serve", "--port", 0, "--json", **options) as process:
        try:
            port = httpx.URL(json.loads(process.stdout.readline())["url"]).port
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=90) as client:
                yield process, client
        finally:
            process.kill()
