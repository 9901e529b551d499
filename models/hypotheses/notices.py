"""The notices that the evidence calls for."""

import json

from ..decisions import NoticeRaised
from ..stats.differences import shift_of
from ..stats.rates import Shares, percent
from ..text.wording import counted
from .hypothesis import Revision
from .standing import Standing

FINDING = "finding"
WORSE = "worse"


def notice_id(kind: str, revision: Revision) -> str:
    return f"{kind}:{revision.key}"


def _notice(kind: str, standing: Standing, now: int, text: str) -> NoticeRaised:
    hypothesis = standing.hypothesis
    # Escaped, so that a statement cannot close its quotation and go on in Probanda's voice.
    statement = json.dumps(" ".join(hypothesis.terms.statement.split()), ensure_ascii=False)
    return NoticeRaised(
        id=notice_id(kind, standing.revision),
        at=now,
        kind=kind,
        agent=hypothesis.terms.agent,
        hypothesis=hypothesis.id,
        text=f"Hypothesis {hypothesis.id} ({statement}) {text}",
    )


def finding_notice(standing: Standing, now: int) -> NoticeRaised | None:
    if standing.status != "finding" or standing.totals.catching_up:
        return None
    if standing.revision.terms.decide == "rate":
        rate = standing.rate
        figures = (
            f"Its rate is {rate.call} the bound of {percent(rate.bound)} over "
            f"{counted(rate.sessions, 'session')}"
        )
    elif standing.revision.terms.decide == "never":
        figures = f"It allows no violation, and was broken {counted(standing.totals.violated, 'time')}"
    else:
        figures = (
            f"Its direction is {standing.direction} ({standing.support} support, {standing.refute} refute)"
        )
    return _notice(
        FINDING,
        standing,
        now,
        f"is now a finding. {figures}, which suggests {standing.suggestion}. "
        "Enough evidence is not the same as true.",
    )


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
