"""The `probanda` command."""

import gc
import sys


def main() -> None:
    # A hook runs on every tool call, so it goes past the command line's imports.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & {*sys.argv}:
        gc.disable()
        from ..hook.fast.entry import main as hook

        hook(sys.argv[2:])
    # Imports and batches make many objects and few cycles, so the default collects far too often.
    gc.set_threshold(100_000, 20, 100)
    from .root import run

    try:
        run()
    finally:
        gc.freeze()  # Spares the exit its last collections.
