"""Keep or discard."""

from collections.abc import Sequence
from math import isclose
from typing import NamedTuple

from ..errors import Refused
from .measurement import is_time, no_metric
from .noise import margin
from .records import Reading, Result, Run, Status, Study

_MISMATCH = 0.001


class Verdict(NamedTuple):
    status: Status
    reason: str
    noise: float | None = None


def figure(value: float, unit: str = "") -> str:
    digits = f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.7g}"
    return f"{digits} {unit}".rstrip()


def ranked(study: Study, results: Sequence[Result]) -> list[Result]:
    """Those that ran to the end and passed, best first. Of equals, the earlier."""
    sound = [each for each in results if each.is_sound]
    return sorted(sound, key=lambda each: -study.gain(each.value or 0, 0))


def best_of(study: Study, results: Sequence[Result]) -> Result | None:
    """The best that was kept. A better value within the noise was not kept, and is not the best."""
    return next((each for each in ranked(study, results) if each.kept), None)


def check_comparable(study: Study, run: Run, best: Result | None) -> None:
    """A command that stopped early and printed nothing must not win on its wall time."""
    if run.source == "wall" and best and best.source == "metric":
        raise no_metric(study, "its wall time cannot be compared with the best, which came from such a line")


def reading_to_log(study: Study, run: Run | None, supplied: float | None, new_id: str) -> Run:
    """What was measured wins over what the agent says. Raises when there is nothing to judge."""
    if run and (run.source != "wall" or is_time(study.unit) or not study.unit):
        return run
    if supplied is None:
        if run:
            raise no_metric(study, f"a wall time is not in {study.unit}; print the line, or give the value")
        raise Refused("no metric: nothing was measured since the last log; run first, or give the value")
    if run is None and study.checks:
        raise Refused("this study has checks, and they have not run; run first")
    given = {"value": supplied, "source": "supplied", "samples": [supplied]}
    return (run or Run(id=new_id)).model_copy(update=given)


def mismatches(run: Run, supplied: float | None) -> bool:
    return supplied is not None and (run.value is None or not isclose(run.value, supplied, rel_tol=_MISMATCH))


def judge(study: Study, run: Run, best: Reading | None) -> Verdict:
    if run.failure or run.value is None:
        return Verdict(run.failure or "crashed", run.reason or "it gave no value")
    if best is None or best.value is None:
        return Verdict("kept", "the baseline")
    gain, noise = study.gain(run.value, best.value), margin(run.samples, best.samples)
    size = figure(abs(gain), study.unit)
    if gain <= 0:
        return Verdict("discarded", f"{size} worse than the best" if gain else "equal to the best", noise)
    if noise is None:
        return Verdict("kept", f"{size} better than the best; with single runs the noise is unknown")
    beyond = gain > noise
    where = f"{'beyond' if beyond else 'but within'} the noise of {noise:.3g} {study.unit}".rstrip()
    return Verdict("kept" if beyond else "discarded", f"{size} better than the best, {where}", noise)
