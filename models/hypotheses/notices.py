"""The notices that the evidence calls for."""

from ..decisions import NoticeRaised
from ..limits import MAX_PROSE_CHARS
from ..stats.differences import shift_of
from ..stats.rates import Shares, percent
from ..text.times import format_time
from ..text.wording import counted, quoted
from .hypothesis import Review, Revision
from .standing import Standing, lean_of

FINDING = "finding"
REVERSED = "reversed"
WORSE = "worse"


def notice_id(kind: str, revision: Revision) -> str:
    return f"{kind}:{revision.key}"


def reversal_id(standing: Standing) -> str:
    """A revision can reverse once as a finding, and once more after it was confirmed."""
    return notice_id(REVERSED, standing.revision) + ":confirmed" * (standing.status == "confirmed")


def _notice(kind: str, standing: Standing, now: int, text: str) -> NoticeRaised:
    hypothesis = standing.hypothesis
    statement = quoted(hypothesis.terms.statement, MAX_PROSE_CHARS)
    return NoticeRaised(
        id=notice_id(kind, standing.revision),
        at=now,
        kind=kind,
        agent=hypothesis.terms.agent,
        hypothesis=hypothesis.id,
        text=f"Hypothesis {hypothesis.id} ({statement}) {text}",
    )


def _figures(standing: Standing) -> str:
    if standing.revision.terms.decide == "rate":
        rate = standing.rate
        return (
            f"Its rate is {rate.call} the bound of {percent(rate.bound)} over "
            f"{counted(rate.sessions, 'session')}"
        )
    if standing.revision.terms.decide == "never":
        return f"It allows no violation, and was broken {counted(standing.totals.violated, 'time')}"
    return f"Its direction is {standing.direction} ({standing.support} support, {standing.refute} refute)"


def _ending(suggestion: str | None) -> str:
    """A stored notice's ending is the only record of what it suggested, so these words must stay."""
    return f"which suggests {suggestion}. Enough evidence is not the same as true."


def finding_notice(standing: Standing, now: int) -> NoticeRaised | None:
    if standing.status != "finding" or standing.totals.catching_up:
        return None
    changed = ", but its rate has changed" if standing.is_outdated else ""
    text = f"is now a finding. {_figures(standing)}{changed}, {_ending(standing.suggestion)}"
    return _notice(FINDING, standing, now, text)


def reversed_notice(standing: Standing, first_notice: str, now: int) -> NoticeRaised | None:
    """When the evidence has come to point the opposite way from what the finding's notice said."""
    points_to = standing.points_to
    opposite = {"confirm": "refute", "refute": "confirm"}.get(points_to or "")
    if opposite is None or not first_notice.endswith(_ending(opposite)):
        return None
    text = f"has reversed. As a finding it suggested {opposite}, and its evidence now points to {points_to}."
    return _notice(REVERSED, standing, now, f"{text} {_figures(standing)}.")


def confirmed_reversed_notice(standing: Standing, now: int) -> NoticeRaised | None:
    """When enough evidence points to refute, which it did not when the reviewer saw it."""
    if standing.status != "confirmed" or not standing.contradicts_review:
        return None
    seen = standing.hypothesis.reviews[-1]
    if not _had_support(standing.revision, seen):
        return None
    changed = ", but it has changed, and the latest sessions are on the other side" * standing.is_outdated
    rule = " Its rule still stands." * bool(standing.hypothesis.standing_rules)
    text = (
        f"has reversed. It was confirmed at {format_time(seen.at)}, and its evidence now points to refute. "
        f"{_figures(standing)}{changed}.{rule}"
    )
    return _notice(REVERSED, standing, now, text).model_copy(update={"id": reversal_id(standing)})


def _had_support(revision: Revision, review: Review) -> bool:
    """An imported verdict may rest on no evidence at all, and then nothing has reversed."""
    if revision.terms.decide == "rate":
        return review.call == ("above" if revision.terms.supporting_verdict == "violated" else "below")
    lean = lean_of(review.support, review.refute)
    return not review.against_evidence and lean in ("lean-support", "balanced")


def worse_notice(standing: Standing, before: Shares, since: Shares, now: int) -> NoticeRaised | None:
    """For a confirmed hypothesis, from the sessions that ended before its verdict and those after."""
    if standing.totals.catching_up or shift_of(before, since, disjoint=True) != "higher":
        return None
    return _notice(
        WORSE,
        standing,
        now,
        f"was confirmed, and its rate of violations has since risen from {percent(before.mean or 0)} "
        f"to {percent(since.mean or 0)} over {counted(since.sessions, 'session')}.",
    )
