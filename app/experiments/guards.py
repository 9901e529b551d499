"""Holds a run to the terms of its study: the same protected files, and the same way of measuring."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...models.errors import BadInput
from ...models.experiments.records import Result, Run
from ...models.experiments.tampering import flags_on, named_in, protected_veto
from ...models.text.json import all_storable, storable
from .bench import Bench


def protected_paths(bench: Bench, given: Sequence[str]) -> list[str]:
    """Relative to the study's folder. One that matches nothing would protect nothing, and is refused."""
    patterns = [Path(os.path.relpath(bench.here / each, bench.workspace)).as_posix() for each in given]
    for pattern in patterns:
        if pattern.split("/")[0] == "..":
            raise BadInput(f"protect: {pattern} is outside the study's folder, {bench.workspace}")
        if not (bench.workspace / pattern).is_file() and not bench.snapshots.matching(pattern):
            raise BadInput(f"protect: {pattern} matches no file, or only files that git ignores")
    return patterns


def protected_files(bench: Bench, patterns: Sequence[str]) -> list[str]:
    """Those named one by one. They are saved even if git ignores them."""
    return [bench.prefix + each for each in patterns if (bench.workspace / each).is_file()]


def objections(bench: Bench, run: Run, measured: str, best: Result | None) -> tuple[str | None, list[str]]:
    """A reason why the snapshot `measured` must not be kept, and the doubts about its gain."""
    if best is None or best.snapshot is None or not bench.repository.resolve(best.snapshot):
        return None, []
    study, snapshots = bench.study, bench.snapshots
    changed = snapshots.differing(best.snapshot, measured)
    protected = snapshots.differing(best.snapshot, measured, study.protected) if study.protected else []
    measuring = named_in(_relative(bench, run.command), bench.prefix + run.folder, changed)
    checking = named_in(_relative(bench, study.checks), bench.prefix, changed)
    veto = protected_veto(protected)
    return veto and storable(veto), [] if veto else all_storable(flags_on(run, best, measuring, checking))


def _relative(bench: Bench, command: str | None) -> str:
    return (command or "").replace(f"{bench.workspace}/", "")
