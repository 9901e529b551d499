"""Adding, reading and reviewing hypotheses, and their rules. No route writes a workspace file."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query, Request

from ....models.decisions import RuleChanged
from ....models.errors import BadInput, NotFound
from ....models.hypotheses.hypothesis import Action, Prose, Status
from ....models.hypotheses.proposals import Proposal, proposal_from
from ....models.limits import MAX_BATCH_HYPOTHESES
from ....models.probes.base import Parameters
from ....models.text.json_object import Json
from ....projections import hypothesis_store
from ....streams.pipeline import new_id
from ...services.discovery.costs import with_violations_cost
from ...services.hypotheses import lifecycle
from ...services.rules import rules_of
from ...services.store.as_of import past_moment, stamp
from .. import visibility
from ..access import Caller, Reader, Reviewer
from ..bodies import AgentQuery, Text, json_body, read_json
from ..errors import TooLarge
from ..openapi import Hypothesis, Outcome, gives, takes

router = APIRouter(prefix="/v1")

HypothesisId = Annotated[Text, Path(alias="id", description="A hypothesis's id, or the start of it.")]
AsOf = Annotated[
    str | None, Query(alias="asOf", description="What had reached the log by a time, or a span ago as in 7d.")
]


class Review(Proposal):
    """`rule` goes with confirm, and new terms go with refine."""

    action: Action
    rule: Prose | None = None
    resolution: Prose | None = None


class WrittenRule(Parameters):
    text: Prose


def _signed(caller: Caller, proposal: Proposal) -> Proposal:
    """A bound caller speaks only of itself, and under its own name."""
    if caller.agent is None:
        return proposal
    return proposal.model_copy(update={"agent": caller.narrow(proposal.agent), "source": caller.agent})


@router.get("/hypotheses", responses=gives(list[Hypothesis]))
def list_hypotheses(
    caller: Reader,
    status: Literal[Status, "all"] | None = None,
    agent: AgentQuery = None,
    evidence: bool = False,
    as_of: AsOf = None,
) -> list[Json]:
    """Archived ones only when asked for. An agent's include the fleet's."""
    at = past_moment(as_of, caller.app.now(), "asOf")
    with visibility.as_of(caller, at) as then:
        return [each | stamp(at) for each in visibility.listing(then, status, agent, evidence=evidence)]


@router.get("/findings", responses=gives(list[Hypothesis]))
def list_findings(caller: Reader, agent: AgentQuery = None, evidence: bool = False) -> list[Json]:
    """The hypotheses that await a review."""
    return visibility.listing(caller, "finding", agent, evidence=evidence)


async def _proposals(request: Request) -> Proposal | list[Proposal]:
    match await read_json(request):
        case [*items] if len(items) > MAX_BATCH_HYPOTHESES:
            raise TooLarge(f"the list has more than the limit of {MAX_BATCH_HYPOTHESES:,} hypotheses")
        case [*items]:
            return [_numbered(number, item) for number, item in enumerate(items, 1)]
        case fields:
            return proposal_from(fields)


def _numbered(number: int, fields: object) -> Proposal:
    try:
        return proposal_from(fields)
    except BadInput as error:
        raise BadInput(f"item {number}: {error}") from None


@router.post(
    "/hypotheses",
    status_code=201,
    responses=gives(Outcome | list[Outcome], 201),
    openapi_extra=takes(Proposal | list[Proposal]),
)
def add_hypotheses(
    caller: Reviewer, given: Annotated[Proposal | list[Proposal], Depends(_proposals)]
) -> Json | list[Json]:
    """One, or a list of which all or none are added."""
    proposals = given if isinstance(given, list) else [given]
    added = lifecycle.add(caller.app, [_signed(caller, each) for each in proposals], caller.name)
    return added if isinstance(given, list) else added[0]


@router.get("/hypotheses/{id}", responses=gives(Hypothesis))
def show_hypothesis(
    caller: Reader,
    name: HypothesisId,
    revision: Annotated[int | None, Query(ge=1, description="By default, the current one.")] = None,
    last: Annotated[int | None, Query(ge=0, lt=2**31, description="Only the newest evidence.")] = None,
    as_of: AsOf = None,
) -> Json:
    """With its history, and its evidence traced to the calls."""
    at = past_moment(as_of, caller.app.now(), "asOf")
    with visibility.as_of(caller, at) as then:
        shown = visibility.shown(then, name, revision, last)
        with then.app.reading() as snapshot:
            return with_violations_cost(then.app, snapshot, shown, caller.agent) | stamp(at)


@router.post("/hypotheses/{id}/review", responses=gives(Outcome), openapi_extra=takes(Review))
def review_hypothesis(
    caller: Reviewer, name: HypothesisId, review: Annotated[Review, Depends(json_body(Review))]
) -> Json:
    """A rule is only logged. `probanda rules sync` writes it into a workspace."""
    caller.narrow(review.agent)
    return lifecycle.review(
        caller.app,
        visibility.owned(caller, name).id,
        review.action,
        changes=proposal_from(review.model_dump(include=set(Proposal.model_fields), exclude_unset=True)),
        rule=review.rule,
        resolution=review.resolution,
        by=caller.name,
    )


@router.get("/rules")
def list_rules(caller: Reader, agent: AgentQuery = None) -> list[Json]:
    """Withdrawn ones too. An agent's include the fleet's."""
    agent = caller.narrow(agent)
    with caller.app.reading() as snapshot:
        return [
            {**rule, "labels": each.terms.labels}
            for each in hypothesis_store.hypotheses(*snapshot)
            if agent is None or each.terms.agent in (None, agent)
            for rule in rules_of(each)
        ]


@router.post("/hypotheses/{id}/rule-written", openapi_extra=takes(WrittenRule))
def note_rule_written(
    caller: Reviewer, name: HypothesisId, rule: Annotated[WrittenRule, Depends(json_body(WrittenRule))]
) -> Json:
    """The caller has put the rule into its own workspace. The rule's effect is measured from then."""
    app, hypothesis = caller.app, visibility.owned(caller, name)
    if rule.text not in [each.text for each in hypothesis.standing_rules]:
        raise NotFound(f"{hypothesis.id} has no such rule")
    app.pipeline.decide(
        [RuleChanged(id=new_id(), at=app.now(), hypothesis=hypothesis.id, text=rule.text, change="written")]
    )
    return {"id": hypothesis.id, "rule": rule.text}
