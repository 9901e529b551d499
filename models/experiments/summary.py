"""Where a study stands, as data and as one line."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .records import Result, Study
from .verdicts import best_of, figure, ranked

_BARS = "▁▂▃▄▅▆▇█"
_TREND_RUNS = 60


def summarise(study: Study, results: Sequence[Result]) -> dict[str, Any]:
    order, best = ranked(study, results), best_of(study, results)
    baseline = next((each.value for each in results if each.is_sound), None)
    gain = (
        None if best is None or best.value is None or baseline is None else study.gain(best.value, baseline)
    )
    counts = Counter(each.status for each in results)
    summary = {
        "study": study.id,
        **study.model_dump(include={"name", "metric", "unit", "direction"}),
        "runs": len(results),
        "best": best and best.value,
        "best_index": best and best.index,
        "worst": order[-1].value if order else None,
        "baseline": baseline,
        "gain": gain,
        "gain_percent": 100 * gain / abs(baseline) if gain is not None and baseline else None,
        "counts": {
            name: counts[name] for name in ("kept", "discarded", "crashed", "timed_out", "checks_failed")
        },
        "noise_known": bool(best and len(best.samples) > 1),
        "trend": _trend(results[-_TREND_RUNS:]),
    }
    return summary | {"line": _line(summary)}


def history(study: Study, results: Sequence[Result]) -> list[dict[str, Any]]:
    """Each result, with the best so far."""
    rows: list[dict[str, Any]] = []
    best: Result | None = None
    for each in results:
        best = best_of(study, [best, each] if best else [each])
        rows.append(each.model_dump(exclude={"v", "id", "snapshot"}) | {"best": best and best.value})
    return rows


def _trend(results: Sequence[Result]) -> str:
    values = [each.value for each in results if each.value is not None]
    low, high = min(values, default=0), max(values, default=0)
    return "".join(
        "x" if each.value is None else _BARS[round((each.value - low) / (high - low or 1) * (len(_BARS) - 1))]
        for each in results
    )


def _line(summary: dict[str, Any]) -> str:
    runs, unit = summary["runs"], summary["unit"]
    start = f'Experiment "{summary["name"]}" ({summary["metric"]}, {summary["direction"]} is better): '
    if not runs:
        rest = "no result yet; measure the baseline first."
    else:
        rest = f"{runs} run{'s' * (runs != 1)}, {summary['counts']['kept']} kept"
        if summary["best"] is not None:
            rest += f"; best {figure(summary['best'], unit)} (run {summary['best_index']})"
        if summary["gain"]:
            percent = summary["gain_percent"]
            size = figure(abs(summary["gain"]), unit) if percent is None else f"{abs(percent):.1f}%"
            rest += f", {size} {'better' if summary['gain'] > 0 else 'worse'} than the baseline"
        rest += "."
    return " ".join("".join(each if each.isprintable() else " " for each in start + rest).split())
