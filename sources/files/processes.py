"""Calls a function in other processes, to save time only: whatever they fail at is left to the caller.

They are fresh interpreters, since forking is unsafe beside threads. Unlike those of `multiprocessing`, they
do not run the main script again, say nothing on Ctrl-C, and end when their parent is killed.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_TASKS_AHEAD = 4  # For each process.
_REPLY = b"probanda reply of "  # A start-up script may have printed something before it.


def in_processes(
    function: Callable[[_Task], _Result], tasks: Iterable[_Task], count: int
) -> Generator[_Result | None]:
    """One result for each task, in order, or None where a process failed. Close it to end the processes."""
    idle = SimpleQueue[_Process]()

    def call(task: _Task) -> bytes | None:
        process = idle.get()
        try:
            return process.ask(pickle.dumps((function, task)))
        finally:
            idle.put(process)

    with ExitStack() as stack:
        processes = [stack.enter_context(_Process()) for _ in range(count)]
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)
        for process in processes:
            stack.callback(process.kill)  # Before the shutdown, which would wait for its reply.
            idle.put(process)
        submitted = (threads.submit(call, task) for task in tasks)
        waiting = deque(islice(submitted, count * _TASKS_AHEAD))
        while waiting:
            reply = waiting.popleft().result()
            waiting += islice(submitted, 1)
            yield None if reply is None else pickle.loads(reply)


class _Process:
    def __enter__(self) -> "_Process":
        self._child: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            )
        return self

    def __exit__(self, *_: object) -> None:
        if self._child:
            self._child.kill()
            with suppress(OSError):  # A request that was never taken.
                self._child.__exit__(None, None, None)

    def kill(self) -> None:
        if self._child:
            self._child.kill()

    def ask(self, request: bytes) -> bytes | None:
        if not (self._child and self._child.stdin and self._child.stdout):
            return None
        with suppress(OSError):
            self._child.stdin.write(request)
            self._child.stdin.flush()
            for line in self._child.stdout:
                if line.startswith(_REPLY):
                    reply = self._child.stdout.read(size := int(line.removeprefix(_REPLY)))
                    return reply if len(reply) == size else None
        return None


def _serve() -> None:
    gc.set_threshold(100_000, 20, 100)
    while True:  # Until the parent's end of the pipe closes, which raises an error.
        function, task = pickle.load(sys.stdin.buffer)
        reply = pickle.dumps(function(task))
        sys.stdout.buffer.write(b"\n%s%d\n%s" % (_REPLY, len(reply), reply))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
