"""Decisions, version 1: what people and the notifier have settled, and how each changes a hypothesis."""

from datetime import date
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from .engine.storable import check_size, check_storable
from .errors import BadInput, Refused, describe
from .events import Id, Name
from .forgetting.selection import Selection
from .hypotheses.hypothesis import (
    Action,
    AdoptedRule,
    Frozen,
    Hypothesis,
    Prose,
    Review,
    Revision,
    RuleLine,
    Stage,
    Terms,
)
from .hypotheses.imports import Copy, ImportedReadout, Piece, with_copy, with_piece
from .reflection.schedule import Schedule
from .roles.classify import RoleSettings
from .text.json import storable
from .trials.trial import Stop, Trial


class BaseDecision(Frozen):
    v: Literal[1] = 1
    id: Id
    """A repeat is dropped."""
    at: int


class HypothesisAdded(BaseDecision):
    type: Literal["hypothesis_added"] = "hypothesis_added"
    hypothesis: Name
    source: Name
    terms: Terms


class HypothesisReviewed(BaseDecision):
    type: Literal["hypothesis_reviewed"] = "hypothesis_reviewed"
    hypothesis: Name
    expects: int
    """The version that the reviewer saw. Of two racing reviews, the first in the log wins."""
    review: Review
    terms: Terms | None = None
    rule: Prose | None = None


class RuleChanged(BaseDecision):
    type: Literal["rule_changed"] = "rule_changed"
    hypothesis: Name
    text: Prose
    change: Literal["adopted", "written", "withdrawn"]


class RuleLocated(BaseDecision):
    """The rule that a hypothesis checks is written at this line. Lines move, so it is none of the terms."""

    type: Literal["rule_located"] = "rule_located"
    hypothesis: Name
    rule_line: RuleLine | None


class HypothesisImported(BaseDecision, Copy):
    """The first copy of another program's hypothesis, or a newer one."""

    type: Literal["hypothesis_imported"] = "hypothesis_imported"
    hypothesis: Name


class EvidenceImported(BaseDecision):
    type: Literal["evidence_imported"] = "evidence_imported"
    hypothesis: Name
    piece: Piece


class ReadoutImported(BaseDecision):
    type: Literal["readout_imported"] = "readout_imported"
    agent: Name
    readout: ImportedReadout


class NoticeRaised(BaseDecision):
    """Its id names its cause, so two notifiers raise it once."""

    type: Literal["notice_raised"] = "notice_raised"
    kind: Name
    agent: Name | None = None  # None: for reviewers only.
    hypothesis: Name | None = None
    text: str
    session: Id | None = None  # None: it is about no one session.


class NoticeDelivered(BaseDecision):
    type: Literal["notice_delivered"] = "notice_delivered"
    notice: Id


class ReflectionSet(BaseDecision):
    type: Literal["reflection_set"] = "reflection_set"
    agent: Name
    cause: Literal["installed", "set", "imported"]
    schedule: Schedule
    handled_to: int
    """Times of the reminder up to here are not made up for."""
    last_day: date | None = None
    count: Annotated[int, Field(ge=0, le=1_000_000_000)] = 0
    """With `last_day`, what an import brings along."""


class ReflectionRecorded(BaseDecision):
    """What became of a reminder that was due. Its id names its cause, so two tickers record it once."""

    type: Literal["reflection_recorded"] = "reflection_recorded"
    agent: Name
    day: date
    outcome: Literal["sent", "deferred", "skipped"]
    reason: Name
    notice: Id | None = None


class TrialStarted(BaseDecision):
    type: Literal["trial_started"] = "trial_started"
    trial: Trial


class TrialStopped(BaseDecision):
    """A rule that was dropped can still be adopted by another of these."""

    type: Literal["trial_stopped"] = "trial_stopped"
    trial: Name
    stop: Stop


class RolesSet(BaseDecision):
    """The next rebuild of the projections uses these."""

    type: Literal["roles_set"] = "roles_set"
    roles: RoleSettings


class TokenSet(BaseDecision):
    """An access token was made or revoked. Each holds the whole token, so their order does not matter."""

    type: Literal["token_set"] = "token_set"
    token: Id
    digest: str
    name: str | None
    scopes: str
    agent: str | None
    created_at: int
    expires_at: int | None
    revoked_at: int | None


class DataForgotten(BaseDecision):
    """It holds for the whole of both logs, wherever it stands, and it names nothing but digests."""

    type: Literal["data_forgotten"] = "data_forgotten"
    selection: Selection | None = None
    """Of the events that are dated up to `at`."""
    keys: tuple[Name, ...] = ()
    """Of single events and decisions."""


class ForgettingDone(BaseDecision):
    """For all that was forgotten before it."""

    type: Literal["forgetting_done"] = "forgetting_done"
    cleaned: Literal["results", "log"]


HypothesisDecision = (
    HypothesisAdded | HypothesisReviewed | RuleChanged | RuleLocated | HypothesisImported | EvidenceImported
)
ReflectionDecision = ReflectionSet | ReflectionRecorded
TrialDecision = TrialStarted | TrialStopped
Decision = (
    HypothesisDecision
    | TrialDecision
    | ReflectionDecision
    | NoticeRaised
    | NoticeDelivered
    | RolesSet
    | ReadoutImported
    | TokenSet
    | DataForgotten
    | ForgettingDone
)

_DECISION = TypeAdapter[Decision](
    Annotated[Decision, Field(discriminator="type")], config=ConfigDict(defer_build=True)
)
_STAGE_AFTER: dict[Action, Stage] = {
    "confirm": "confirmed",
    "refute": "refuted",
    "refine": "active",
    "archive": "archived",
}


def decode_decision(raw: bytes) -> Decision:
    """Raises BadInput unless it is a decision that both databases can hold."""
    check_size(raw)
    try:
        decision = _DECISION.validate_json(raw)
    except ValidationError as error:
        cause = storable(describe(error, skip=1))
        raise BadInput(f"not a decision that this release reads: {cause}") from None
    check_storable(decision)
    return decision


def encode_decision(decision: Decision) -> bytes:
    return decision.model_dump_json(by_alias=True).encode()


def evolve(hypothesis: Hypothesis | None, decision: HypothesisDecision) -> Hypothesis:
    """Raises Refused for a decision that lost a race. It checks versions and never evidence."""
    if isinstance(decision, HypothesisAdded):
        if hypothesis is not None:
            raise Refused(f"{decision.hypothesis} exists already")
        first = Revision(
            hypothesis=decision.hypothesis, number=1, terms=decision.terms, created_at=decision.at
        )
        return Hypothesis(id=decision.hypothesis, source=decision.source, revisions=(first,))
    if isinstance(decision, HypothesisImported):
        return with_copy(hypothesis, decision.hypothesis, decision, decision.at)
    if hypothesis is None:
        raise Refused(f"there is no hypothesis {decision.hypothesis}")
    if isinstance(decision, EvidenceImported):
        return with_piece(hypothesis, decision.piece)
    if isinstance(decision, RuleLocated):
        return hypothesis.model_copy(update={"rule_line": decision.rule_line})
    if isinstance(decision, RuleChanged):
        return _change_rule(hypothesis, decision.text, decision.change, decision.at)
    return _review(hypothesis, decision)


def _review(hypothesis: Hypothesis, decision: HypothesisReviewed) -> Hypothesis:
    if decision.expects != hypothesis.version:
        raise Refused(
            f"another review of {hypothesis.id} came first, and it is now {hypothesis.stage}; "
            "look at it again"
        )
    action, current = decision.review.action, hypothesis.current
    revisions = [*hypothesis.revisions[:-1], current if action == "confirm" else current.closed(decision.at)]
    if action == "refine":
        terms = decision.terms or current.terms
        revisions.append(
            Revision(hypothesis=hypothesis.id, number=current.number + 1, terms=terms, created_at=decision.at)
        )
    reviewed = hypothesis.model_copy(
        update={
            "stage": _STAGE_AFTER[action],
            "revisions": tuple(revisions),
            "reviews": (*hypothesis.reviews, decision.review),
        }
    )
    return _change_rule(reviewed, decision.rule, "adopted", decision.at) if decision.rule else reviewed


def _change_rule(hypothesis: Hypothesis, text: str, change: str, at: int) -> Hypothesis:
    rules = list(hypothesis.rules)
    standing = next((rule for rule in hypothesis.standing_rules if rule.text == text), None)
    if standing is None:
        if change == "adopted":
            rules.append(AdoptedRule(text=text, adopted_at=at))
    elif change == "withdrawn":
        rules[rules.index(standing)] = standing.model_copy(update={"withdrawn_at": at})
    elif change == "written" and standing.written_at is None:
        rules[rules.index(standing)] = standing.model_copy(update={"written_at": at})
    return hypothesis.model_copy(update={"rules": tuple(rules)})
