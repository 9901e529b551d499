import pytest

from probanda.models.engine.judge import Judge
from probanda.models.engine.observer import observe
from probanda.models.engine.states import States
from probanda.models.hypotheses.hypothesis import Revision
from probanda.models.hypotheses.proposals import Defaults, new_terms, proposal_from
from probanda.models.roles.classify import Roles
from support.probing import START, call, event


def trials_and_hits(steps, **parameters):
    probe = {"kind": "followed-by", "action": {"tool": "edit"}, "then": {"tool": "bash"}, **parameters}
    proposal = proposal_from({"statement": "s", "prediction": "p", "since": "all", "probe": probe})
    terms = new_terms(proposal, Defaults(), START)
    judge = Judge(Revision(hypothesis="h", number=1, terms=terms, created_at=0))
    events = [event("session_end", at) if name == "end" else call(name, at) for name, at in steps]
    states = States({})
    changes = judge.run(observe(events, Roles(), states).segments, states).samples
    return (
        sum(each.sign * each.sample.trials for each in changes),
        sum(each.sign * each.sample.hits for each in changes),
    )


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("edit", 0)], (0, 0)),
        ([("edit", 0), ("end", 0)], (1, 1)),
        ([("edit", 0), ("bash", 1), ("edit", 2), ("read", 3), ("end", 3)], (2, 1)),
        ([("edit", 0), ("end", 0), ("bash", 5), ("end", 5)], (1, 0)),
        ([("edit", 0), ("read", 4000), ("end", 4000)], (1, 1)),
    ],
)
def test_an_action_still_waiting_at_the_end_counts_once_as_not_followed(steps, expected):
    assert trials_and_hits(steps) == expected


def test_a_wait_that_outlasts_a_pause_counts_in_its_own_stretch_only():
    steps = [("edit", 0), ("read", 2000), ("bash", 2001), ("end", 2001)]
    assert trials_and_hits(steps, windowMs="2h") == (1, 1)


def test_with_never_a_waiting_action_is_no_hit():
    assert trials_and_hits([("edit", 0), ("end", 0)], never=True) == (1, 0)
