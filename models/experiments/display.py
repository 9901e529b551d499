"""A study's status as plain text: a chart, a table, or both with the charter."""

from collections.abc import Sequence
from typing import Any

from .verdicts import figure

Row = dict[str, Any]

MARKS = {"kept": "●", "discarded": "○", "checks_failed": "!", "crashed": "x", "timed_out": "T"}
_HEIGHT = 10
_WIDTH = 60


def as_text(status: Row, form: str) -> str:
    rows, parts = status["history"], [status["line"]]
    if rows:
        parts[0] += "\n" + _figures(status)
        if form != "table":
            parts.append(chart(rows))
        if form != "trend":
            parts.append(table(rows, detailed=form == "full"))
    if status.get("unlogged_run"):
        parts.append("The last run is not logged yet.")
    if "charter" in status:
        parts.append(status["charter"].rstrip())
    return "\n\n".join(parts)


def _shown(value: float | None, unit: str = "") -> str:
    return "-" if value is None else figure(value, unit)


def _figures(status: Row) -> str:
    line = ", ".join(
        f"{name} {_shown(status[name], status['unit'])}" for name in ("baseline", "best", "worst")
    )
    unknown = status["best"] is not None and not status["noise_known"]
    return f"{line[0].upper()}{line[1:]}." + " The best is a single run, so its noise is unknown." * unknown


def chart(every_row: Sequence[Row]) -> str:
    """A column for each of the latest runs. Those with no value lie on the axis."""
    rows = every_row[-_WIDTH:]
    values = [value for row in rows for value in (row["value"], row["best"]) if value is not None]
    low, high = min(values, default=0), max(values, default=0)
    height, step = (_HEIGHT if high > low else 1), min(3, _WIDTH // len(rows))

    def level(value: float | None) -> int | None:
        return None if value is None else round((value - low) / (high - low or 1) * (height - 1))

    labels = {0: figure(low), height - 1: figure(high)} if values else {}
    margin = max(map(len, labels.values()), default=0)
    lines: list[str] = []
    for at in reversed(range(height)):
        fills = ["·" if level(row["best"]) == at else " " for row in rows]
        cells = (
            (MARKS[row["status"]] if level(row["value"]) == at else fill).ljust(step, fill)
            for row, fill in zip(rows, fills, strict=True)
        )
        lines.append(
            f"{labels.get(at, ''):>{margin}} {'┤' if at in labels else '│'}{''.join(cells)}".rstrip()
        )
    axis = "".join((MARKS[row["status"]] if row["value"] is None else "").ljust(step, "─") for row in rows)
    key = [
        f"{mark} {count} {status.replace('_', ' ')}"
        for status, mark in MARKS.items()
        if (count := sum(row["status"] == status for row in rows))
    ]
    indent = " " * (margin + 1)
    runs = f"runs {rows[0]['index']} to {rows[-1]['index']}:"
    return "\n".join((*lines, f"{indent}└{axis}", f"{indent} {'  '.join((runs, *key, '· best so far'))}"))


def table(rows: Sequence[Row], *, detailed: bool) -> str:
    cells = [["Run", "Value", "Best", "Noise", "Result", "Idea"]]
    for row in rows:
        idea = row["idea"] + f" [mismatch: {_shown(row['supplied'])} was given]" * row["mismatch"]
        if detailed:
            facts = [row["reason"], *(f"{name}={figure(value)}" for name, value in row["metrics"].items())]
            idea += "".join(f" | {fact}" for fact in (*facts, row["command"]) if fact)
        noise = "-" if row["noise"] is None else f"{row['noise']:.3g}"
        result = f"{MARKS[row['status']]} {row['status'].replace('_', ' ')}"
        cells.append(
            [
                str(row["index"]),
                _shown(row["value"]),
                _shown(row["best"]),
                noise,
                result,
                " ".join(idea.split()),
            ]
        )
    widths = [max(len(line[column]) for line in cells) for column in range(5)]
    return "\n".join(
        "  ".join(
            (*(line[column].rjust(widths[column]) for column in range(4)), line[4].ljust(widths[4]), line[5])
        )
        for line in cells
    )
