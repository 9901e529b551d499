"""The `probanda` command."""

import gc
import sys


def main() -> None:
    gc.disable()  # Imports make many objects and no garbage.
    # A hook runs on every tool call, so it goes past the command line's imports.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & {*sys.argv}:
        from ..hook.fast.entry import main as hook

        hook(sys.argv[2:])
    from .root import run

    gc.freeze()
    gc.set_threshold(100_000, 20, 100)  # Batches make many objects and few cycles.
    gc.enable()
    try:
        run()
    finally:
        gc.freeze()  # Spares the exit its last collections.
