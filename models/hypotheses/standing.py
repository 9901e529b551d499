"""Where a hypothesis stands: the one reading of its totals that every consumer uses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ..stats.detector import Change
from ..stats.rates import Call, Rate, Shares, call_of, rate_of
from .hypothesis import Hypothesis, ImportedCounts, Provenance, Revision, Status

Direction = Literal["support", "refute", "mixed", "unknown"]
Lean = Literal["lean-support", "lean-refute", "balanced", "none"]
Suggestion = Literal["confirm", "refute", "refine"]

_SUGGESTED: dict[Direction, Suggestion] = {"support": "confirm", "refute": "refute", "mixed": "refine"}


@dataclass
class Totals:
    violated: int = 0
    survived: int = 0
    skipped: int = 0
    hindsight: int = 0
    """Evidence from before the revision was written."""
    shares: Shares = field(default_factory=Shares)
    catching_up: bool = False
    changes: Sequence[Change] = ()
    """In its rate, oldest first."""


def direction_of(support: int, refute: int) -> Direction:
    if support and refute:
        return "mixed"
    return "support" if support else "refute" if refute else "unknown"


def lean_of(support: int, refute: int) -> Lean:
    total = support + refute
    if total == 0:
        return "none"
    if 5 * support >= 4 * total:
        return "lean-support"
    return "lean-refute" if 5 * support <= total else "balanced"


@dataclass
class Reading:
    """One revision's totals, seen through its polarity."""

    revision: Revision
    totals: Totals

    @property
    def _violation_supports(self) -> bool:
        return self.revision.terms.supporting_verdict == "violated"

    @property
    def support(self) -> int:
        return self.totals.violated if self._violation_supports else self.totals.survived

    @property
    def refute(self) -> int:
        return self.totals.survived if self._violation_supports else self.totals.violated

    @property
    def direction(self) -> Direction:
        return direction_of(self.support, self.refute)

    @property
    def lean(self) -> Lean:
        return lean_of(self.support, self.refute)

    @cached_property
    def rate(self) -> Rate:
        return rate_of(self.totals.shares, self.revision.terms.bound)

    @cached_property
    def call(self) -> Call:
        return call_of(self.totals.shares, self.revision.terms.bound)

    @property
    def is_finding(self) -> bool:
        if self.revision.terms.decide == "never":
            return self.totals.violated > 0
        if self.revision.terms.decide == "rate":
            return self.call != "undecided"
        return self.support + self.refute >= self.revision.terms.threshold

    @property
    def by_rate(self) -> Suggestion | None:
        if self.call == "undecided":
            return None
        return "confirm" if (self.call == "above") == self._violation_supports else "refute"

    @property
    def by_lean(self) -> Suggestion | None:
        return "confirm" if self.lean == "lean-support" else "refute" if self.lean == "lean-refute" else None

    @property
    def change(self) -> Change | None:
        """The latest change in its rate, unless that is over."""
        return next((each for each in self.totals.changes if each.ongoing), None)

    @property
    def is_outdated(self) -> bool:
        """Its rate has changed, to the other side of the bound from where all its evidence points."""
        terms, change, overall = self.revision.terms, self.change, self._overall
        if change is None or terms.decide == "never" or overall not in ("confirm", "refute"):
            return False
        was_above = (overall == "confirm") == self._violation_supports
        return change.rises != was_above and (change.since.mean > terms.bound) != was_above

    @property
    def suggestion(self) -> Suggestion | None:
        return "refine" if self.is_outdated else self._overall

    @property
    def points_to(self) -> Suggestion | None:
        """As `suggestion`, but a count goes by its lean, which a few pieces the other way do not upset."""
        return self.by_lean if self.revision.terms.decide == "count" else self.suggestion

    @property
    def _overall(self) -> Suggestion | None:
        if self.revision.terms.decide == "never":
            return ("confirm" if self._violation_supports else "refute") if self.totals.violated else None
        return self.by_rate if self.revision.terms.decide == "rate" else _SUGGESTED.get(self.direction)


@dataclass
class Standing(Reading):
    """The reading of a hypothesis's current revision."""

    hypothesis: Hypothesis

    @property
    def _provenance(self) -> Provenance | None:
        """Only the revision that holds the imported evidence has one."""
        imported = self.hypothesis.imported
        return imported if imported and imported.revision == self.revision.number else None

    @property
    def imported_counts(self) -> ImportedCounts:
        return self._provenance.counts if self._provenance else ImportedCounts()

    @property
    def _came_as_finding(self) -> bool:
        """The plugin counted evidence with no verdict towards its threshold."""
        return self._provenance is not None and self._provenance.origin.status == "finding"

    @property
    def status(self) -> Status:
        is_finding = self.hypothesis.stage == "active" and (self._came_as_finding or self.is_finding)
        return "finding" if is_finding else self.hypothesis.stage

    @property
    def suggestion(self) -> Suggestion | None:
        return super().suggestion or ("refine" if self._came_as_finding else None)

    @property
    def contradicts_review(self) -> bool:
        """Enough evidence, taken as a whole, points the other way. Its latest sessions may not."""
        opposite = {"confirmed": "refute", "refuted": "confirm"}.get(self.hypothesis.stage)
        whole = self.by_lean if self.revision.terms.decide == "count" else self._overall
        return opposite is not None and self.is_finding and whole == opposite

    @property
    def confirmed_against_evidence(self) -> bool:
        return self.hypothesis.stage == "confirmed" and self.hypothesis.reviews[-1].against_evidence
