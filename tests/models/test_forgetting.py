import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.decisions import (
    DataForgotten,
    HypothesisAdded,
    HypothesisReviewed,
    decode_decision,
    encode_decision,
)
from probanda.models.engine.admission import Record
from probanda.models.engine.purge import Purge
from probanda.models.events import encode_event, event_from
from probanda.models.forgetting.forgotten import Forgotten, record_key
from probanda.models.forgetting.names import Names
from probanda.models.forgetting.plan import Plan
from probanda.models.forgetting.selection import Request
from probanda.models.forgetting.subagents import subagents_of
from probanda.models.hypotheses.hypothesis import Review, Terms
from support.importing import native
from support.probing import START


@pytest.mark.parametrize(
    ("text", "redacted", "inside"),
    [
        ("/srv/cust-1/a cust-1.json", "/srv/[redacted]/a [redacted].json", 0),
        ("cust-10 cust-1", "cust-10 [redacted]", 1),
        ("locust-1", "locust-1", 1),
        (
            "login -pcust-1 ?id%3Dcust-1 a\\ncust-1 客户cust-1的",
            "login -p[redacted] ?id%3D[redacted] a\\n[redacted] 客户[redacted]的",
            0,
        ),
        ("x(a.b+c)y", "x[redacted]y", 0),
    ],
)
def test_a_text_is_redacted_only_as_a_whole_word(text, redacted, inside):
    purge = Purge(secrets=("cust-1", "(a.b+c)"))
    assert (purge.apply({"error": text}, decision=False), purge.inside_words) == ({"error": redacted}, inside)


def test_a_name_is_not_found_inside_a_longer_one():
    names = Names(["cust-1", "客户"])
    assert all(map(names.are_in, ["cust-1", "/a/cust-1.jsonl:3", "rollout-cust-1", "的客户"]))
    assert not any(map(names.are_in, ["cust-10", "cust-1-b", "locust-1", "cust 1", ""]))


def test_events_with_no_true_time_stay_forgotten_and_later_ones_count():
    now = START + 100
    logged = [native(1, agent="zebra"), native(2, agent="zebra", untimed=True), native(500, agent="zebra")]
    plan = Plan(Request(agents=("zebra",)), now, Forgotten())
    plan.read([Record(n, now, encode_event(event_from(each))) for n, each in enumerate(logged)], [])
    record = encode_decision(
        DataForgotten(id="forget:1", at=now, selection=plan.selections[0], keys=(*plan.keys,))
    )
    assert b"zebra" not in record
    gone = Forgotten([decode_decision(record)])
    again = [*logged, logged[1] | {"at": now + 1}, native(3, agent="zebra")]
    assert all(gone.covers(event_from(each)) for each in again)
    assert not any(gone.covers(event_from(each)) for each in (native(1), native(101, agent="zebra")))


def records(values):
    return [Record(n, START + 100, value) for n, value in enumerate(values)]


def test_two_redacted_names_stay_two():
    purge = Purge(secrets=("cust-1", "cust-2"))
    one, two = (
        purge.apply({"id": f"{name}-call", "session": name, "error": f"no {name}"}, decision=False)
        for name in purge.secrets
    )
    assert one == {"id": "[redacted]-call", "session": "[redacted]", "error": "no [redacted]"}
    assert two == {"id": "[redacted-2]-call", "session": "[redacted-2]", "error": "no [redacted]"}


@pytest.mark.parametrize(("later", "goes"), [("zebra", True), (None, False), ("otter", False)])
def test_a_hypothesis_stays_if_it_was_ever_about_others(later, goes):
    judged = {"polarity": "violation-supports", "threshold": 1, "decide": "count", "bound": 0.5}
    terms = Terms(statement="s", prediction="p", kind="burst", parameters={}, agent="zebra", **judged)
    review = Review(action="refine", at=START, by="me", revision=1, support=0, refute=0, call="undecided")
    about, refined = {"at": START, "hypothesis": "h"}, terms.model_copy(update={"agent": later})
    added = HypothesisAdded(id="1", source="me", terms=terms, **about)
    reviewed = HypothesisReviewed(id="2", expects=1, review=review, terms=refined, **about)
    plan = Plan(Request(agents=("zebra",)), START, Forgotten())
    plan.read([], records(map(encode_decision, [added, reviewed])))
    assert (bool(plan.hypotheses), len(plan.keys), bool(plan.mentions.counts()[0].total())) == (
        goes,
        2 * goes,
        not goes,
    )


def test_a_record_that_is_no_event_goes_by_its_text_and_when_it_was_logged():
    def taken(**request):
        plan = Plan(Request(**request), START + 200, Forgotten())
        plan.read(records([b"torn, of zebra", b"torn, of otter"]), [])
        return len(plan.keys)

    assert [taken(before=START + 101), taken(before=START + 100), taken(agents=("zebra",))] == [2, 0, 1]
    assert [taken(agents=("zebra",), since=START + n) for n in (100, 101)] == [1, 0]


def test_a_name_that_other_events_go_by_takes_nothing_of_theirs():
    events = [
        native(1, labels={"customer": "zebra", "env": "prod"}),
        native(2, labels={"customer": "otter", "env": "prod"}, session="other"),
        native(3, labels={"customer": "otter"}, session="nosy", cwd="/srv/zebra"),
    ]
    logged = records([*(encode_event(event_from(each)) for each in events), b"otter in prod", b"zebra"])
    plan = Plan(Request(labels={"customer": "zebra", "env": "prod"}), START + 200, Forgotten())
    plan.read(logged, [])
    assert (plan.names, plan.keys) == ({"zebra"}, {record_key(logged[-1])})
    assert plan.mentions.counts() == ({"events": 1}, {"nosy": 1})


NAMES = st.sampled_from(["a", "b", "ab"])
LABELS = st.dictionaries(NAMES, NAMES, max_size=2)
FIELDS = {"agent": NAMES, "session": NAMES, "parent_session": st.none() | NAMES, "labels": LABELS}
EVENTS = st.lists(st.tuples(st.integers(0, 9), st.fixed_dictionaries(FIELDS)), max_size=12)
REQUESTS = st.builds(
    Request,
    st.lists(NAMES, max_size=2).map(tuple),
    st.lists(NAMES, max_size=1).map(tuple),
    LABELS,
    st.none() | st.integers(START, START + 4),
    st.sampled_from([START + 5, START + 10]),
)


def matching(request, events):
    """The plain meaning of a request."""
    below = set()
    for _ in events:
        below |= {
            (each.agent, each.session)
            for each in events
            if each.parent_session in request.sessions or (each.agent, each.parent_session) in below
        }
    return {
        each.id
        for each in events
        if (not request.agents or each.agent in request.agents)
        and (not request.sessions or each.session in request.sessions or (each.agent, each.session) in below)
        and request.labels.items() <= each.labels.items()
        and (request.since or 0) <= each.at < request.before
    }


@given(EVENTS, st.lists(REQUESTS, min_size=1, max_size=3))
def test_the_log_remembers_exactly_what_was_asked_for_and_counts_a_repeat_once(drawn, requests):
    events = [event_from(native(n, at=START + at, **fields)) for n, (at, fields) in enumerate(drawn)]
    logged, decisions, expected = records(map(encode_event, events * 2)), [], set()
    for request in requests:
        plan = Plan(request, START + 100, Forgotten(decisions), subagents_of(request, logged))
        plan.read(logged, [])
        assert sum(share.events for share in plan.agents.values()) == len(
            matching(request, events) - expected
        )
        expected |= matching(request, events)
        decisions += [DataForgotten(id="forget:", at=START + 100, selection=each) for each in plan.selections]
    assert {each.id for each in events if Forgotten(decisions).covers(each)} == expected
