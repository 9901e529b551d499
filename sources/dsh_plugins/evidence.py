"""One piece of the self-test plugin's evidence."""

import math
from typing import Any, Literal, cast

import orjson

from ...models import limits
from ...models.hypotheses.imports import Piece
from ...models.shell.secrets import excerpt
from ..fields import as_record, as_text
from ..reader import Record, time_in

_VERDICTS: dict[str, Literal["violated", "survived"]] = {
    "violated": "violated",
    "violation": "violated",
    "survived": "survived",
}
# These probes recorded only violations before the plugin began to label its evidence.
_ONCE_ONLY_VIOLATIONS = ("read-repeat", "plan-before-action", "probe-before-action")


def piece_of(record: Record, kind: str, created_at: int, now: int) -> Piece:
    detail = as_record(record.get("detail"))
    stated = detail.get("verdict"), record.get("verdict")
    labels = (as_text(label).strip().lower() for label in (*stated, detail.get("kind")))
    verdict = _VERDICTS.get(next((label for label in labels if label in _VERDICTS), ""))
    # A verdict that cannot be read may be either one, so only a missing one is assumed.
    assumed = verdict is None and not any(stated) and kind in _ONCE_ONLY_VIOLATIONS
    field = next((name for name in ("ts", "atMs") if record.get(name) is not None), None)
    return Piece(
        at=time_in(record, field, now) if field else created_at,
        verdict="violated" if assumed else verdict,
        assumed=assumed,
        detail=_described(detail or ({"text": text} if (text := as_text(record.get("detail"))) else {})),
    )


def _described(detail: Record) -> Record:
    facts: Record = storable_facts(detail)
    told = (
        f"{name}={value}"
        for name, value in facts.items()
        if name not in ("verdict", "kind") and not isinstance(value, list | dict)
    )
    summary = as_text(facts.get("summary")) or ", ".join(told) or "no details were recorded"
    brief = {"summary": excerpt(" ".join(summary.split()), limits.MAX_TEXT_CHARS)}
    return {**facts, **brief} if len(orjson.dumps(facts)) <= limits.MAX_IMPORTED_DETAIL_BYTES else brief


def storable_facts(value: Any) -> Any:
    """Secrets masked, long text cut, and numbers that JSON or a database cannot hold spelled out."""
    if isinstance(value, dict):
        return {name: storable_facts(item) for name, item in cast(Record, value).items()}
    if isinstance(value, list):
        return [storable_facts(item) for item in cast(list[Any], value)]
    if (isinstance(value, int) and abs(value) >= 2**63) or (
        isinstance(value, float) and not math.isfinite(value)
    ):
        value = str(value)
    return excerpt(value, limits.MAX_TEXT_CHARS) if isinstance(value, str) else value
