import pytest

from probanda.models.decisions import (
    HypothesisAdded,
    HypothesisReviewed,
    decode_decision,
    encode_decision,
    evolve,
)
from probanda.models.errors import BadInput, Refused
from probanda.models.hypotheses.proposals import Defaults, new_terms, proposal_from, refined_terms
from probanda.models.hypotheses.reviews import disagreement, polarity_warning, refine_hint, review_of
from probanda.models.hypotheses.standing import Standing, Totals, direction_of, lean_of
from probanda.models.stats.rates import Shares


def terms(kind="tool-failure-rate", probe=None, **fields):
    proposal = {"statement": "s", "prediction": "p", "probe": {"kind": kind, **(probe or {})}, **fields}
    return new_terms(proposal_from(proposal), Defaults(), now=1000)


def added(name="h", **fields):
    return evolve(None, HypothesisAdded(id="d", at=1000, hypothesis=name, source="me", terms=terms(**fields)))


def standing(violated=0, survived=0, share=None, hypothesis=None, **fields):
    hypothesis, shares = hypothesis or added(**fields), Shares()
    for _ in range(0 if share is None else 100):
        shares.add(100, share)
    return Standing(hypothesis.current, Totals(violated, survived, shares=shares), hypothesis)


def reviewed(hypothesis, action, at=2000, **fields):
    review = review_of(standing(survived=5, hypothesis=hypothesis), action, at, "me", None)
    return HypothesisReviewed(
        id="r", at=at, hypothesis=hypothesis.id, expects=hypothesis.version, review=review, **fields
    )


@pytest.mark.parametrize(
    ("support", "refute", "direction", "lean"),
    [
        (0, 0, "unknown", "none"),
        (3, 0, "support", "lean-support"),
        (0, 1, "refute", "lean-refute"),
        (4, 1, "mixed", "lean-support"),
        (1, 4, "mixed", "lean-refute"),
        (79, 21, "mixed", "balanced"),
        (21, 79, "mixed", "balanced"),
    ],
)
def test_direction_and_lean(support, refute, direction, lean):
    assert (direction_of(support, refute), lean_of(support, refute)) == (direction, lean)


def test_polarity_decides_which_way_a_violation_counts():
    assert standing(violated=5).suggestion == "refute"
    assert standing(violated=5, kind="read-repeat").suggestion == "confirm"
    assert standing(violated=5, probe={"polarity": "violation-supports"}).suggestion == "confirm"


def test_only_a_finding_can_be_confirmed():
    with pytest.raises(Refused, match="4 of 5"):
        review_of(standing(survived=4), "confirm", 0, "me", None)


@pytest.mark.parametrize(
    ("violated", "survived", "warned"),
    [
        (0, 5, {"refute"}),
        (5, 0, {"confirm"}),
        (1, 4, {"refute"}),
        (3, 3, {"confirm", "refute"}),
        (0, 0, set()),
    ],
)
def test_a_verdict_against_the_evidence_is_warned_of(violated, survived, warned):
    actions = "confirm", "refute", "refine", "archive"
    assert {action for action in actions if polarity_warning(standing(violated, survived), action)} == warned


def test_by_rate_the_call_makes_the_finding_and_the_suggestion():
    assert standing(violated=50, share=30, decide="rate").status == "active"
    low = standing(violated=50, share=2, decide="rate")
    assert (low.status, low.direction, low.suggestion) == ("finding", "refute", "confirm")
    assert polarity_warning(low, "confirm") is None
    assert "disagree" in disagreement(low)
    assert disagreement(standing(violated=50, share=90)) is None


def test_the_rate_can_refute_a_habit_that_the_count_never_could():
    assert standing(violated=9, share=1, kind="read-repeat", decide="rate").suggestion == "refute"


def test_of_two_reviews_of_one_version_the_second_is_refused():
    hypothesis = added()
    first, second = reviewed(hypothesis, "confirm", rule="Do it"), reviewed(hypothesis, "refute")
    confirmed = evolve(hypothesis, decode_decision(encode_decision(first)))
    assert (confirmed.stage, confirmed.current.until, confirmed.rules[0].text) == ("confirmed", None, "Do it")
    with pytest.raises(Refused, match="came first"):
        evolve(confirmed, second)


def test_a_revision_keeps_its_first_end():
    refuted = evolve(added(), reviewed(added(), "refute", at=2000))
    refined = evolve(refuted, reviewed(refuted, "refine", at=3000, terms=terms(threshold=9)))
    assert [(each.until, each.terms.threshold) for each in refined.revisions] == [(2000, 5), (None, 9)]
    assert refined.stage == "active"


def test_refining_keeps_what_is_not_named_and_starts_now():
    old = terms(probe={"tool": "bash", "polarity": "violation-supports"}, agent="a", since="all")
    new = refined_terms(proposal_from({"probe": {"failureRateAbove": "0.5"}}), old, now=5000)
    assert new == old.model_copy(
        update={"parameters": {**old.parameters, "failureRateAbove": 0.5}, "bound": 0.5, "since": 5000}
    )


def test_a_bound_that_was_named_survives_a_refinement():
    assert (
        refined_terms(proposal_from({"probe": {"failureRateAbove": 0.5}}), terms(bound=0.1), 0).bound == 0.1
    )


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kind": "read-repeats"}, "did you mean read-repeat"),
        ({"probe": {"minSample": 3}}, "minSample: not a known name"),
        ({"probe": {"failureRateAbove": 30}}, "failureRateAbove"),
        ({"probe": {"failureRateAbove": "nan"}}, "failureRateAbove"),
        ({"probe": {"polarity": "up"}}, "polarity"),
        ({"threshold": 0}, "threshold"),
        ({"since": "yesterday"}, "since"),
        ({"statement": " "}, "statement"),
    ],
)
def test_bad_terms_name_their_cause(fields, cause):
    with pytest.raises(BadInput, match=cause):
        terms(**fields)


def test_a_fourth_hypothesis_of_a_settled_kind_and_scope_gets_a_hint():
    settled = [evolve(added(name), reviewed(added(name), "refute")) for name in "xyz"]
    assert "x, y, z" in refine_hint(terms(), settled)
    assert refine_hint(terms(), [*settled[:2], added()]) is None
    assert refine_hint(terms(agent="a"), settled) is None
