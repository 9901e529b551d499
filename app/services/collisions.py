"""Where two sessions changed one file or key within a window."""

from ...models.edits import COLLISION_WINDOW_MS, MAX_COLLISION_WINDOW_MS
from ...models.errors import BadInput
from ...models.text.json_object import Json
from ...models.text.times import format_duration, format_time, parse_duration
from ...projections.queries import collisions as queries
from ...projections.queries.pages import AnyRow
from ..wiring import Snapshot


def window_of(given: str | None) -> int:
    window = COLLISION_WINDOW_MS if given is None else parse_duration(given)
    if window is None or window > MAX_COLLISION_WINDOW_MS:
        raise BadInput(
            f"window: expected a duration such as 5m, of at most {format_duration(MAX_COLLISION_WINDOW_MS)}"
        )
    return window


def collisions(snapshot: Snapshot, asked: queries.Asked, most: int) -> list[Json]:
    return [
        {"kind": row.kind, "target": row.target, "project": row.project, **_change(row, "")}
        | {"earlier": _change(row, "earlier_"), "gapMs": row.gap_ms, "concurrent": bool(row.concurrent)}
        for row in queries.newest(*snapshot, asked, most)
    ]


def _change(row: AnyRow, side: str) -> Json:
    names = {name: getattr(row, side + name) for name in ("agent", "session", "event", "tool")}
    return names | {"at": format_time(getattr(row, f"{side}at"))}
