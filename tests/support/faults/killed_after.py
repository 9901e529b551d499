"""Runs `probanda`, and kills it when a function has returned for the Nth time: KILL_AFTER="module:name N"."""

import os
import pkgutil
import signal

from probanda.app.cli.main import main


def run():
    place, times = os.environ["KILL_AFTER"].split()
    module, _, path = place.partition(":")
    holder, _, name = path.rpartition(".")
    owner = pkgutil.resolve_name(f"probanda.{module}:{holder}")
    original, calls = getattr(owner, name), []

    def wrapped(*arguments, **options):
        result = original(*arguments, **options)
        calls.append(None)
        if len(calls) == int(times):
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(owner, name, wrapped)
    main()


if __name__ == "__main__":
    run()
