"""The decisions that lead to a hypothesis, for a database that kept only where they led."""

from collections.abc import Iterator

from ..decisions import (
    HypothesisAdded,
    HypothesisDecision,
    HypothesisImported,
    HypothesisReviewed,
    RuleChanged,
)
from .hypothesis import Hypothesis


def decisions_behind(hypothesis: Hypothesis) -> Iterator[HypothesisDecision]:
    """Folding them gives it again. An imported one starts from its last copy, without the evidence."""
    name, revisions, reviews = hypothesis.id, hypothesis.revisions, hypothesis.reviews
    about = {"id": f"recovered:{name}", "hypothesis": name, "source": hypothesis.source}
    version = 1
    if imported := hypothesis.imported:
        revisions, theirs = revisions[imported.revision - 1 :], reviews[: imported.reviews][-1:]
        reviews, version = reviews[imported.reviews :], 1 + len(theirs)
        copy = {
            "origin": imported.origin,
            "terms": revisions[0].terms,
            "review": theirs[0] if theirs else None,
        }
        yield HypothesisImported.model_validate({**about, **copy, "at": revisions[0].until or 0})
    else:
        yield HypothesisAdded.model_validate(
            {**about, "terms": revisions[0].terms, "at": revisions[0].created_at}
        )
    refined = (revision.terms for revision in revisions[1:])
    for expects, review in enumerate(reviews, version):
        yield HypothesisReviewed(
            id=f"recovered:{name}:review:{expects}",
            at=review.at,
            hypothesis=name,
            expects=expects,
            review=review,
            terms=next(refined, None) if review.action == "refine" else None,
        )
    yield from _rule_changes(hypothesis)


def _rule_changes(hypothesis: Hypothesis) -> Iterator[RuleChanged]:
    for number, rule in enumerate(hypothesis.rules, 1):
        changes = {"adopted": rule.adopted_at, "written": rule.written_at, "withdrawn": rule.withdrawn_at}
        for change, at in changes.items():
            if at is not None:
                about = {
                    "id": f"recovered:{hypothesis.id}:rule:{number}:{change}",
                    "hypothesis": hypothesis.id,
                }
                yield RuleChanged.model_validate({**about, "at": at, "text": rule.text, "change": change})
