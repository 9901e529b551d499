"""Hypotheses as code: makes the store agree with a list of proposals."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from ....models.decisions import Decision, HypothesisAdded, HypothesisReviewed, RuleLocated
from ....models.errors import BadInput, Refused
from ....models.hypotheses.changes import Change, change_of
from ....models.hypotheses.proposals import Proposal
from ....models.hypotheses.reviews import refine_hint, review_of
from ....models.hypotheses.standing import Standing
from ....models.hypotheses.starters import starter_for
from ....models.text.json_object import Json
from ....projections import hypothesis_store
from ....streams.pipeline import new_id
from ...wiring import Probanda
from .caveats import warnings_on
from .lifecycle import free_ids, settle, whoever
from .lookup import standings_of


def apply(
    app: Probanda, proposals: Sequence[Proposal], source: str | None = None, *, dry_run: bool = False
) -> list[Json]:
    """If one is bad, nothing changes. One with no `id` is always added, and a dry run gives it none."""
    if repeated := [name for name, n in Counter(each.id for each in proposals).items() if name and n > 1]:
        raise BadInput(f"two hypotheses have the id {repeated[0]}")
    app.pipeline.fold_decisions()
    now = app.now()
    with app.reading() as snapshot:
        stored = {each.hypothesis.id: each for each in standings_of(snapshot, status="all")}
    free = iter(free_ids(len(proposals), set(stored)))
    asked = {proposal.id or next(free): proposal for proposal in proposals}
    hypotheses = {name: each.hypothesis for name, each in stored.items()}
    changes = {
        name: change_of(proposal, hypotheses.get(name), app.config.hypotheses, now)
        for name, proposal in asked.items()
    }
    numbers = {name: _revision_after(change, stored.get(name)) for name, change in changes.items()}
    fresh = {name: change.terms for name, change in changes.items() if change.kind in ("added", "revised")}
    decisions = [
        decision
        for name, proposal in asked.items()
        for decision in _decisions(name, proposal, changes[name], stored.get(name), source, now)
    ]
    if decisions and not dry_run:
        refusals = app.pipeline.decide(decisions)
        if refusals:
            raise Refused("; ".join(refusals.values()))
        settle(app, {f"{name}/{numbers[name]}": terms for name, terms in fresh.items()}, now)
    with app.reading() as snapshot:
        status = {each.hypothesis.id: each.status for each in standings_of(snapshot, status="all", ids=asked)}
        warnings = {name: warnings_on(snapshot, asked[name], terms, now) for name, terms in fresh.items()}
    replies: list[Json] = []
    for name, change in changes.items():
        hint = refine_hint(change.terms, hypotheses.values()) if change.kind == "added" else None
        remarks = {"changed": list(change.fields), "hint": hint, "warnings": warnings.get(name)}
        replies.append(
            {
                "id": asked[name].id if dry_run else name,
                "status": status.get(name),
                "statement": change.terms.statement,
                "change": change.kind,
                "revision": numbers[name],
                **{key: value for key, value in remarks.items() if value},
            }
        )
    return replies


def apply_declared_claims(app: Probanda) -> None:
    """Each `[[claims]]` table has a starter, which follows the table until somebody reviews it."""
    if not app.config.claims:
        return
    with app.reading() as snapshot:
        taken = {
            each.id
            for each in hypothesis_store.hypotheses(*snapshot)
            if each.source != "starter" or any(review.by != "starter" for review in each.reviews)
        }
    with suppress(Refused):  # Losing the race to another report is fine.
        apply(app, [each for each in map(starter_for, app.config.claims) if each.id not in taken])


def _revision_after(change: Change, stored: Standing | None) -> int:
    return 1 if stored is None else stored.revision.number + (change.kind == "revised")


def _decisions(
    name: str, proposal: Proposal, change: Change, stored: Standing | None, source: str | None, now: int
) -> list[Decision]:
    by, terms = proposal.source or source or whoever(), change.terms
    decisions: list[Decision] = []
    if stored is None:
        decisions.append(HypothesisAdded(id=new_id(), at=now, hypothesis=name, source=by, terms=terms))
    elif change.kind == "revised":
        review, version = review_of(stored, "refine", now, by, None), stored.hypothesis.version
        decisions.append(
            HypothesisReviewed(
                id=new_id(), at=now, hypothesis=name, expects=version, review=review, terms=terms
            )
        )
    if proposal.rule_line != (stored and stored.hypothesis.rule_line):
        decisions.append(RuleLocated(id=new_id(), at=now, hypothesis=name, rule_line=proposal.rule_line))
    return decisions
