"""Runs a program in a network namespace of its own, where it reaches only the loopback ports named.

This file is also the program that starts inside: it listens on those ports there, and hands the sockets out.
"""

import os
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache

_UNSHARE = ("unshare", "--map-root-user", "--net")


@cache
def can_unshare():
    try:
        return subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0
    except OSError:
        return False


def offline_prefix():
    """Goes before a command that needs no network at all."""
    return list(_UNSHARE) if can_unshare() else []


def run_offline(command, ports, timeout=180, **options):
    """Like `subprocess.run` with captured text. Where namespaces are not allowed, it runs plainly."""
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, **options}
    command = [str(word) for word in command]
    if not can_unshare():
        return subprocess.run(command, timeout=timeout, **options)
    ours, theirs = socket.socketpair()
    _background(_take_listeners, ours)
    inside = [sys.executable, "-I", __file__, str(theirs.fileno()), ",".join(map(str, ports))]
    with theirs:
        return subprocess.run(
            [*_UNSHARE, *inside, *command], pass_fds=[theirs.fileno()], timeout=timeout, **options
        )


def _background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _take_listeners(channel):
    with channel:
        for descriptor in socket.recv_fds(channel, 1, 64)[1]:
            _background(_accept, socket.socket(fileno=descriptor))


def _accept(listener):
    while True:
        _background(_relay, listener.accept()[0], listener.getsockname())


def _relay(inner, address):
    with suppress(OSError), inner, socket.create_connection(address) as outer:
        _background(_copy, inner, outer)
        _copy(outer, inner)


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def _start_inside(channel, ports, *command):
    import fcntl

    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 0x1))  # SIOCSIFFLAGS, IFF_UP
    listeners = [socket.create_server(("127.0.0.1", int(port))) for port in ports.split(",") if port]
    with socket.socket(fileno=int(channel)) as out:
        socket.send_fds(out, [b"."], [listener.fileno() for listener in listeners])
    os.execvp(command[0], command)


if __name__ == "__main__":
    _start_inside(*sys.argv[1:])
