"""What must be logged to bring a store up to one copy of another program's hypothesis."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..decisions import EvidenceImported, HypothesisImported, ReadoutImported
from ..errors import Refused
from ..limits import MAX_PROSE_CHARS
from ..text.digests import fingerprint
from .hypothesis import Action, Hypothesis, Review, Revision, Terms
from .imports import PREFIX, Copy, ImportedReadout, Opening, Piece, reviewed_here
from .standing import Reading, Totals

_ACTIONS: dict[str, Action] = {"confirmed": "confirm", "refuted": "refute", "archived": "archive"}


class Foreign(NamedTuple):
    """A hypothesis as it was read. Its terms have no `since` yet."""

    copy: Copy
    pieces: list[Piece]


def _digest(*parts: object) -> str:
    return fingerprint("\0".join(map(str, parts)), 12)


def name_for(copy: Copy, store: Mapping[str, Hypothesis]) -> str:
    """Its own id if that is free or already its own, else one that every import derives alike."""
    origin = copy.origin
    identity = origin.agent, origin.id, origin.created_at
    for name in (origin.id, f"{origin.id[:190]}-{_digest(*identity)[:6]}"):
        if (holder := store.get(name)) is None:
            return name
        if (
            holder.imported
            and (held := holder.imported.origin)
            and identity == (held.agent, held.id, held.created_at)
        ):
            return name
    raise Refused(f"{origin.id} exists already")


def evidence_decisions(name: str, foreign: Foreign, now: int) -> list[EvidenceImported]:
    """A piece has no id of its own, so it is known by its time and its place among those of that time."""
    seen = Counter[int]()
    decisions: list[EvidenceImported] = []
    for piece in foreign.pieces:
        seen[piece.at] += 1
        piece_id = f"{PREFIX}{_digest(name, piece.at)}:{seen[piece.at]}"
        decisions.append(EvidenceImported(id=piece_id, at=now, hypothesis=name, piece=piece))
    return decisions


def readout_decision(agent: str, readout: ImportedReadout, now: int) -> ReadoutImported:
    readout_id = f"{PREFIX}{_digest(agent, readout.model_dump_json())}"
    return ReadoutImported(id=readout_id, at=now, agent=agent, readout=readout)


def is_outdated(foreign: Foreign, old: Hypothesis | None) -> bool:
    return bool(old and old.imported and foreign.copy.origin.updated_at < old.imported.origin.updated_at)


def copy_decision(
    name: str, foreign: Foreign, old: Hypothesis | None, stored_pieces: Collection[str], now: int
) -> HypothesisImported | None:
    """None if only its evidence can be new. `stored_pieces` are the ids that its revision holds."""
    copy = foreign.copy
    after_evidence = max((piece.at + 1 for piece in foreign.pieces), default=0)
    if old is None or old.imported is None:
        opening, since, copies, number = None, max(now, after_evidence), 0, 1
    else:
        ids = {decision.id for decision in evidence_decisions(name, foreign, now)}
        refined = bool(stored_pieces) and ids.isdisjoint(stored_pieces)  # That clears the plugin's evidence.
        opening = None if reviewed_here(old) else _opening(copy, old, after_evidence, refined=refined)
        if opening is None and copy.origin == old.imported.origin:
            return None
        since = max(old.terms.since or 0, after_evidence, min(now, copy.origin.updated_at) if refined else 0)
        copies, number = old.imported.copies, old.current.number + bool(opening)
    terms = copy.terms.model_copy(update={"since": since})
    review = None
    if old is None or old.stage != copy.stage:
        review = _review(foreign, Revision(hypothesis=name, number=number, terms=terms, created_at=now))
    planned = {**dict(copy), "terms": terms, "opening": opening, "review": review}
    # Two imports that race derive one id, so the second is dropped.
    own = {"id": f"{PREFIX}{_digest(name)}:copy:{copies}", "at": now, "hypothesis": name}
    return HypothesisImported.model_validate(planned | own)


def _opening(copy: Copy, old: Hypothesis, after_evidence: int, *, refined: bool) -> Opening | None:
    if refined:
        return "replaces"
    overlaps = after_evidence > (old.terms.since or 0)
    reopened = old.current.until is not None and copy.stage in ("active", "confirmed")
    return "continues" if overlaps or reopened or _timeless(copy.terms) != _timeless(old.terms) else None


def _timeless(terms: Terms) -> Terms:
    return terms.model_copy(update={"since": None})


def _review(foreign: Foreign, revision: Revision) -> Review | None:
    origin = foreign.copy.origin
    if (action := _ACTIONS.get(origin.status)) is None:
        return None
    verdicts = Counter(piece.verdict for piece in foreign.pieces)
    reading = Reading(revision, Totals(violated=verdicts["violated"], survived=verdicts["survived"]))
    return Review(
        action=action,
        at=origin.updated_at,
        by=foreign.copy.source,
        revision=revision.number,
        support=reading.support,
        refute=reading.refute,
        call="undecided",
        against_evidence=action != "archive" and reading.by_lean not in (None, action),
        resolution=(origin.resolution or "").strip()[:MAX_PROSE_CHARS] or None,
    )
