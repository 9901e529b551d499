"""Starts the background process unless one is at work. A living one keeps touching the file `awake`."""

import json
import os
import sys
import time

from .folder import Folder

AWAKE = "awake"
STALE_SECONDS = 4


def is_awake(folder: Folder) -> bool:
    return abs(time.time() - folder.changed_at(AWAKE)) < STALE_SECONDS


def wake(folder: Folder, agent: str) -> None:
    if is_awake(folder):
        return
    if not folder.changed_at("about.json"):  # A command may look before the process has said more.
        folder.write("about.json", json.dumps({"agent": agent}).encode())
    folder.write(AWAKE, b"")
    # -P: the working folder is the agent's, and nothing in it may be imported.
    command = [sys.executable, "-P", "-m", "probanda.app.hook.relay.background", agent]
    try:
        # It must not hold the harness's pipes, nor die with the hook's process group.
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet, setsid=True)
    except (AttributeError, NotImplementedError):
        from subprocess import DEVNULL, Popen

        apart = 0x208 if sys.platform == "win32" else 0  # DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP
        Popen(
            command,
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
            creationflags=apart,
        )
