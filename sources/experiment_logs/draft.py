"""What the readers of experiment logs have in common."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize

from ...models.errors import BadInput
from ...models.experiments.records import Direction, Status
from ...models.limits import MAX_METRICS, MAX_NAME_CHARS

_SPELLINGS: dict[Status, str] = {
    "kept": "keep kept",
    "discarded": "discard discarded revert reverted",
    "crashed": "crash crashed error failed",
    "timed_out": "timeout timed_out",
    "checks_failed": "checks_failed",
}
_STATUSES: dict[str, Status] = {
    word: status for status, words in _SPELLINGS.items() for word in words.split()
}
_ERRORS = re.compile(r"(?:^|_)(?:bpb|loss|rmse|mse|mae|perplexity)$", re.IGNORECASE)


class DraftRun(NamedTuple):
    status: Status
    value: float | None
    idea: str
    metrics: dict[str, float]
    at: int | None = None
    command: str | None = None


@dataclass
class Draft:
    line: int
    metric: str
    name: str = ""
    unit: str = ""
    direction: Direction | None = None
    runs: list[DraftRun] = field(default_factory=list[DraftRun])

    @property
    def usual_direction(self) -> Direction | None:
        """Nobody maximises an error."""
        return "lower" if _ERRORS.search(self.metric) else None


def draft_run(
    status: object, value: float | None, idea: str, metrics: Mapping[str, float | None]
) -> DraftRun:
    """These tools write 0 for a run that gave no value. Raises BadInput."""
    known = _STATUSES.get(re.sub(r"[ -]", "_", normalize("NFKC", str(status)).strip(" .").lower()))
    if known is None:
        raise BadInput(f"the status {str(status)[:40]!r} is none of keep, discard, crash and checks_failed")
    if known in ("crashed", "timed_out"):
        return DraftRun(known, None, idea, {})
    if value is None and known == "kept":
        raise BadInput("its value is not a finite number")
    usable = [(name[:MAX_NAME_CHARS], each) for name, each in metrics.items() if name and each is not None]
    no_value = known == "checks_failed" and not value
    return DraftRun(known, None if no_value else value, idea, dict(usable[:MAX_METRICS]))
