"""Experiments: the list of studies, and one study's runs."""

from collections.abc import Collection, Sequence

from ...models.errors import NotFound
from ...models.experiments.display import MARKS
from ...models.text.json_object import Json
from ...projections.queries import browsing
from ...projections.queries.pages import AnyRow
from .view import Viewing

_OUTCOMES = {
    "kept": "kept",
    "discarded": "discarded",
    "checks_failed": "failed the checks",
    "crashed": "crashed",
    "timed_out": "timed out",
}
_AFTERMATH = {
    "revert": "Reverted",
    "revert_failed": "The revert failed",
    "commit_failed": "The commit failed",
}
_FEWEST_DIGITS, _MOST_DIGITS = 7, 17


def measured(value: float, digits: int = _FEWEST_DIGITS) -> str:
    """To so many significant digits, but a whole part is never rounded."""
    whole = len(f"{abs(value):.0f}")
    return f"{value:,.{max(digits, whole) if whole <= _MOST_DIGITS else digits}g}"


def digits_to_tell(values: Collection[float]) -> int:
    """The fewest with which no two of these look the same."""
    distinct = set(values)
    enough = (
        n
        for n in range(_FEWEST_DIGITS, _MOST_DIGITS)
        if len({measured(v, n) for v in distinct}) == len(distinct)
    )
    return next(enough, _MOST_DIGITS)


def experiments(view: Viewing) -> Json:
    number, rows = view.filters.page, list[Json]()
    for row in browsing.studies(*view.snapshot, view.agent, (number - 1) * browsing.PAGE_ROWS):
        best = row.lowest if row.direction == "lower" else row.highest
        shown = None if best is None else measured(best, digits_to_tell([row.lowest, row.highest]))
        rows.append({**row._asdict(), "best": shown})  # pyright: ignore[reportPrivateUsage]
    return {"rows": rows[: browsing.PAGE_ROWS], "number": number, "more": len(rows) > browsing.PAGE_ROWS}


def study(view: Viewing) -> Json:
    name = view.filters.study or ""
    # A log that was imported under two agents has each step twice.
    steps = list({each.event: each for each in browsing.results(*view.snapshot, view.agent, name)}.values())
    if not steps:
        raise NotFound(f"there is no study {name[:80]!r}")
    results, better = [each for each in steps if each.step == "log"], {"lower": min, "higher": max}
    digits = digits_to_tell([v for each in results for v in (each.value, each.supplied) if v is not None])

    def shown(value: float | None) -> str | None:
        return None if value is None else measured(value, digits)

    points, best = list[Json](), None
    for number, each in enumerate(results, 1):
        if each.kept and each.value is not None:
            best = each.value if best is None else better[each.direction](best, each.value)
        points.append(
            {"run": number if each.number is None else each.number, "value": each.value, "best": best}
            | {"kept": bool(each.kept), "status": each.status, "mark": MARKS.get(each.status, "")}
            | {"outcome": _OUTCOMES.get(each.status, "no outcome"), "shown": shown(each.value)}
        )
    after = _aftermath(steps)
    rows = [
        {**point, "idea": each.idea, "after": after.get(each.event, [])}
        | {"supplied": shown(each.supplied) if each.mismatch else None}
        for point, each in zip(points, results, strict=True)
    ]
    sound = (
        each.value for each in results if each.status in ("kept", "discarded") and each.value is not None
    )
    baseline = next(sound, None)
    return {
        "off_scale": _mark_off_scale(points),
        "study": steps[0],
        "best": shown(best),
        "baseline": shown(baseline),
        "gain": None if best is None or baseline is None else _gain(steps[0], baseline, best),
        "outcomes": [
            {"status": status, "outcome": words, "mark": MARKS[status], "runs": runs}
            for status, words in _OUTCOMES.items()
            if (runs := sum(each.status == status for each in results))
        ],
        "kept": sum(each.kept for each in results),
        "chart": {"kind": "study", "points": points, "unit": steps[0].unit},
        "listed": view.page_of(rows[::-1], browsing.PAGE_ROWS),
    }


def _gain(study: AnyRow, baseline: float, best: float) -> Json:
    gain = baseline - best if study.direction == "lower" else best - baseline
    return {"size": measured(abs(gain)), "share": abs(gain / baseline) if baseline else None, "sign": gain}


def _aftermath(steps: Sequence[AnyRow]) -> dict[str, list[Json]]:
    """The reverts and failed commits that followed each result, by its event."""
    found, latest = dict[str, list[Json]](), ""
    for each in sorted(steps, key=lambda each: (each.at, each.step != "log", each.number or 0)):
        if each.step == "log":
            latest = each.event
        elif each.step in _AFTERMATH:
            step = {"words": _AFTERMATH[each.step], "error": each.error, "ref": each.ref}
            found.setdefault(latest, []).append(step | {"failed": each.step != "revert"})
    return found


def _mark_off_scale(points: list[Json]) -> int:
    """One wild run would flatten the line of gains, so those far from every kept value are not drawn."""
    kept = [point["value"] for point in points if point["kept"] and point["value"] is not None]
    if not kept or not (reach := 2 * (max(kept) - min(kept))):
        return 0
    low, high = min(kept) - reach, max(kept) + reach
    sound = [each for each in points if each["status"] == "discarded" and each["value"] is not None]
    far = [point for point in sound if not low <= point["value"] <= high]
    for point in far:
        point["far"] = True
    return len(far)
