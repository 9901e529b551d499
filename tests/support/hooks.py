"""`probanda hook` as a harness runs it: a process of its own, with the payload on standard input."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from support.stores import eventually

PROGRAM = str(Path(sys.executable).with_name("probanda"))


class Hooks:
    def __init__(self, store):
        self.store = store
        self.configure()

    def configure(self, live="", rest=""):
        self.store.configure(f"[live]\nlingerMs = 3000\nretryMs = 3000\n{live}\n{rest}")

    def start(self, harness="claude-code"):
        return self.store.spawn("hook", harness, command=[PROGRAM], stdin=subprocess.PIPE)

    def send(self, event, harness="claude-code", **fields):
        """Returns the context that it gives the model."""
        process = self.start(harness)
        out, err = process.communicate(json.dumps(self.payload(event, **fields)))
        assert (process.returncode, err) == (0, "")
        return context_in(out, event)

    def payload(self, event, **fields):
        return {"hook_event_name": event, "session_id": "s1", "cwd": str(self.store.folder), **fields}

    def call(self, name, tool="Read", given=None, event="PostToolUse", **fields):
        return self.send(event, tool_use_id=name, tool_name=tool, tool_input=given or {}, **fields)

    def readout(self, ask):
        """On a busy machine the first answer may be that Probanda is behind."""
        return eventually(lambda: "is behind" not in (line := ask(f"ask-{time.time_ns()}")) and line)

    def published(self):
        eventually(lambda: not any(each["waiting"] for each in self.store("spool")), what="an empty spool")

    def events(self):
        self.published()
        rows = self.store.sql("SELECT body FROM event_rows ORDER BY part, position")
        return [json.loads(body) for (body,) in rows]

    def ready(self):
        """The notices that lie ready for the next step."""
        notices = self.store.home.glob("hooks/*/notices/*")
        return [each for each in notices if not each.suffix and not each.with_suffix(".taken").exists()]

    def asleep(self):
        eventually(
            lambda: not any(each["running"] for each in self.store("spool")), what="the end of the work"
        )

    def close(self):
        """A background process ends when its spool is gone."""
        for folder in self.store.home.glob("hooks/*/spool"):
            folder.rename(folder.with_name("gone"))


def context_in(output, event):
    if not output:
        return ""
    reply = json.loads(output)["hookSpecificOutput"]
    assert reply["hookEventName"] == event
    return reply["additionalContext"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(store, port):
    """The real server, on a store of its own."""
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        server = store.spawn("serve", "--port", port, stdout=nowhere, stderr=nowhere)
    try:
        eventually(lambda: _listens(port) or server.poll() is not None, what="the server's start")
        assert server.poll() is None
        yield server
    finally:
        server.terminate()
        server.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def broken_server(port, answer):
    """Gives every request these bytes, or with None holds it unanswered. Yields the connections."""
    connections = []

    def serve():
        with suppress(OSError):
            while True:
                connections.append(connection := listener.accept()[0])
                if answer is not None:
                    with suppress(OSError):
                        connection.recv(1 << 20)
                        connection.sendall(answer)
                        connection.shutdown(socket.SHUT_WR)

    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield connections
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            thread.join(5)
            for connection in connections:
                connection.close()


def reply(body, status="200 OK"):
    return f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
