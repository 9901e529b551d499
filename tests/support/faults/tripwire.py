"""Runs `probanda` with a tripwire between each pair of commit steps.

Writing "KILL stepped" or "STOP swapped" to the file that TRIPWIRE names makes the process send itself that
signal the next time it gets there. With NO_OFFSET_CHECK set, a checkpoint is overwritten and not compared.
"""

import functools
import os
import signal
import time
from pathlib import Path

from probanda.app.cli.main import main
from probanda.projections.db import bulk, checkpoints
from probanda.projections.events import event_rows
from probanda.streams import processor
from probanda.streams.log.sqlite import SqliteLog
from probanda.streams.working_states import WorkingStates

COMMIT_STEPS = ("stepped", "swapped", "facts-written", "all-written", "committed", "tables-written")


def trip(step):
    wire = Path(os.environ["TRIPWIRE"])
    try:
        action, _, wanted = wire.read_text().partition(" ")
        if wanted == step:
            wire.unlink()
    except FileNotFoundError:  # It is not set, or the other lane has just taken it.
        return
    if wanted == step:
        os.kill(os.getpid(), getattr(signal, f"SIG{action}"))
        time.sleep(0.2)  # The signal may land on another thread first.


def _wrap(owner, name, before=None, after=None, when=lambda *arguments: True):
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*arguments):
        if before and when(*arguments):
            trip(before)
        result = original(*arguments)
        if after and when(*arguments):
            trip(after)
        return result

    setattr(owner, name, wrapped)


def _sends_events(connection, table, _rows):
    return table is event_rows and "held rows" not in connection.info


def _remove_the_offset_check():
    swap = checkpoints.swap

    def overwrite(connection, generation, moved):
        stored = checkpoints.read_all(connection, generation)
        swap(connection, generation, [new._replace(version=stored[new.part].version) for new in moved])

    checkpoints.swap = overwrite


if __name__ == "__main__":
    if os.environ.get("NO_OFFSET_CHECK"):
        _remove_the_offset_check()
    _wrap(checkpoints, "swap", "stepped", "swapped", when=lambda _c, _g, moved: moved[0].part >= 0)
    _wrap(bulk, "insert", after="facts-written", when=_sends_events)
    _wrap(processor, "commit", after="all-written", when=lambda _c, _g, steps: any(s.accepted for s in steps))
    _wrap(WorkingStates, "committed", "committed", "tables-written", when=lambda *arguments: arguments[-1])
    _wrap(SqliteLog, "append", after="logged", when=lambda _log, entries: len(entries) > 100)
    main()
