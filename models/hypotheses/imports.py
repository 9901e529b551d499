"""Hypotheses, evidence and readouts that another program collected, and how they join a store.

Its evidence counts up to a revision's `since`, and Probanda's own from there, so no call counts twice.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from ..errors import Refused
from ..events import Id, Name
from ..probes.asks import Readout
from ..text.times import SECOND
from .hypothesis import Frozen, Hypothesis, ImportedCounts, Origin, Provenance, Review, Revision, Stage, Terms

PREFIX = "imported:"
"""Starts the id of each imported piece and readout, which has no event behind it."""
SESSION = "imported"

_SAME_ASK_MS = 5 * SECOND

Opening = Literal["continues", "replaces"]
"""Why a newer copy needs a new revision. One that continues takes the imported evidence along."""
Tally = Annotated[int, Field(ge=0, lt=2**31)]


class Piece(Frozen):
    at: int
    verdict: Literal["violated", "survived"] | None
    assumed: bool = False
    detail: dict[str, Any]


class Copy(Frozen):
    """A hypothesis as one copy of the other program's file has it, less its evidence."""

    origin: Origin
    source: Name
    terms: Terms
    opening: Opening | None = None
    review: Review | None = None

    @property
    def stage(self) -> Stage:
        return "active" if self.origin.status == "finding" else self.origin.status


class ImportedReadout(Frozen):
    session: Id
    at: int
    tool: Name
    evidence_calls: Tally
    calls_since_last: Tally | None
    tools: Annotated[tuple[Name, ...], Field(max_length=1000)] = ()

    @property
    def line(self) -> str:
        """Stored in the projection, so other words would make a replay differ from an older store."""
        if not self.evidence_calls:
            return Readout(0, None, 0, []).line
        named = f" ({', '.join(' '.join(tool.split()) for tool in self.tools[:8])})" if self.tools else ""
        ago = self.calls_since_last
        last = "" if ago is None else f", and {ago} other call(s) since the last"
        return (
            f"This session had made {self.evidence_calls} looking call(s){named}{last}, by the "
            "plugin's count."
        )


def is_same_ask(readout_at: int, call_at: int, duration_ms: float | None) -> bool:
    """The plugin wrote its readout when the answer came, and kept no id of the call."""
    return call_at - _SAME_ASK_MS <= readout_at <= call_at + (duration_ms or 0) + _SAME_ASK_MS


def reviewed_here(hypothesis: Hypothesis) -> bool:
    """From then on Probanda's verdicts and terms stand, whatever a newer copy says."""
    return hypothesis.imported is not None and len(hypothesis.reviews) > hypothesis.imported.reviews


def with_copy(old: Hypothesis | None, name: str, copy: Copy, at: int) -> Hypothesis:
    if old is None:
        first = Revision(hypothesis=name, number=1, terms=copy.terms, created_at=copy.origin.created_at)
        old = Hypothesis(
            id=name, source=copy.source, revisions=(first,), imported=Provenance(origin=copy.origin)
        )
    if old.imported is None:
        raise Refused(f"{name} exists already")
    provenance = old.imported.model_copy(update={"origin": copy.origin, "copies": old.imported.copies + 1})
    if reviewed_here(old):
        return old.model_copy(update={"imported": provenance})
    revisions, counts = list(old.revisions), provenance.counts
    if copy.opening:
        handover = max(copy.terms.since or 0, old.terms.since or 0)
        number, created_at = old.current.number + 1, min(copy.origin.updated_at, handover)
        newest = Revision(hypothesis=name, number=number, terms=copy.terms, created_at=created_at)
        revisions[-1:] = old.current.closed(handover), newest
        counts = counts if copy.opening == "continues" else ImportedCounts()
    if copy.stage in ("refuted", "archived"):
        revisions[-1] = revisions[-1].closed(at)
    reviews = (*old.reviews, copy.review) if copy.review else old.reviews
    reached = {"revision": revisions[-1].number, "reviews": len(reviews), "counts": counts}
    return old.model_copy(
        update={
            "stage": copy.stage,
            "revisions": tuple(revisions),
            "reviews": reviews,
            "imported": provenance.model_copy(update=reached),
        }
    )


def imported_revision(hypothesis: Hypothesis) -> Revision:
    if hypothesis.imported is None:
        raise Refused(f"{hypothesis.id} was not imported")
    return hypothesis.revisions[hypothesis.imported.revision - 1]


def counts_for(revision: Revision, piece: Piece) -> bool:
    return piece.verdict is not None and piece.at < (revision.terms.since or 0)


def with_piece(hypothesis: Hypothesis, piece: Piece) -> Hypothesis:
    counted = counts_for(imported_revision(hypothesis), piece)
    assert hypothesis.imported is not None
    old = hypothesis.imported.counts
    counts = ImportedCounts(
        counted=old.counted + counted,
        assumed=old.assumed + (counted and piece.assumed),
        unknown=old.unknown + (piece.verdict is None),
        late=old.late + (not counted and piece.verdict is not None),
    )
    return hypothesis.model_copy(
        update={"imported": hypothesis.imported.model_copy(update={"counts": counts})}
    )
