"""Runs `probanda` with a tripwire between each pair of commit steps.

Writing "KILL stepped" or "STOP swapped" to the file that TRIPWIRE names makes the process send itself that
signal the next time it gets there. With NO_OFFSET_CHECK set, a checkpoint is overwritten and not compared.
With HURRY set, a worker's timers and snapshots come round within the few seconds that it lives.
"""

import functools
import os
import signal
import sys
import time
from pathlib import Path

from probanda.app.cli.main import main
from probanda.projections.db import bulk, checkpoints
from probanda.projections.stored_events import stored_events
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
    except FileNotFoundError:  # It is not set, or another thread has just taken it.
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
    return table is stored_events and "held rows" not in connection.info


def _remove_the_offset_check():
    swap = checkpoints.swap

    def overwrite(connection, generation, moved):
        stored = checkpoints.read_all(connection, generation)
        swap(connection, generation, [new._replace(version=stored[new.part].version) for new in moved])

    checkpoints.swap = overwrite


def _wire_the_worker():
    from probanda.streams.runtime import lane  # Other commands do without Faust.
    from probanda.streams.runtime.faust_patches import BatchApp
    from probanda.streams.tables import FaustTables

    write, timer = FaustTables.write_changelogs, BatchApp.timer

    async def write_changelogs(tables):
        if has_unsent := tables.has_unsent:
            trip("changelog-due")
        failures = await write(tables)
        if has_unsent and not failures:
            trip("changelog-written")
        return failures

    FaustTables.write_changelogs = write_changelogs
    if os.environ.get("HURRY"):
        lane.SNAPSHOT_SECONDS = 0.5
        BatchApp.timer = lambda app, seconds: timer(app, min(seconds, 2))


def run():
    if sys.argv[1] == "worker":
        _wire_the_worker()
    if os.environ.get("NO_OFFSET_CHECK"):
        _remove_the_offset_check()
    _wrap(checkpoints, "swap", "stepped", "swapped", when=lambda _c, _g, moved: moved[0].part >= 0)
    _wrap(bulk, "insert", after="facts-written", when=_sends_events)
    _wrap(processor, "commit", after="all-written", when=lambda _c, _g, steps: any(s.accepted for s in steps))
    _wrap(WorkingStates, "committed", "committed", "tables-written", when=lambda *arguments: arguments[-1])
    _wrap(WorkingStates, "committed", after="unsaved", when=lambda _s, at, _c: at.unsaved_from is not None)
    _wrap(SqliteLog, "append", after="logged", when=lambda _log, entries: len(entries) > 100)
    main()


if __name__ == "__main__":
    run()
