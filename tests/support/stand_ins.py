"""Loopback servers that misbehave or take notes, for clients and webhooks to talk to."""

import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def reply(status, body=b"", *headers):
    head = [f"HTTP/1.0 {status} X", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(head).encode() + body


@contextmanager
def answering(answer, port=0):
    """`answer(body)` gives raw bytes, or None to hang. The server has `url`, `port` and `requests`."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append((self.path, self.headers, body))
            if (raw := answer(body)) is None:
                over.wait()
            with suppress(OSError):
                self.wfile.write(raw or b"")

        do_GET = do_POST  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.port, server.requests = server.server_port, []
        server.url = f"http://127.0.0.1:{server.port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            over.set()
            server.shutdown()


@contextmanager
def closed_port():
    """A port that refuses connections, and that nobody else can take meanwhile."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
