import pytest

from probanda.models.decisions import DataForgotten, decode_decision, encode_decision
from probanda.models.engine.admission import Record
from probanda.models.engine.purge import Purge
from probanda.models.events import encode_event, event_from
from probanda.models.forgetting.forgotten import Forgotten
from probanda.models.forgetting.names import Names
from probanda.models.forgetting.plan import Plan
from probanda.models.forgetting.selection import Request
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
        DataForgotten(id="forget:1", at=now, selection=plan.selection, keys=(*plan.keys,))
    )
    assert b"zebra" not in record
    gone = Forgotten([decode_decision(record)])
    again = [*logged, logged[1] | {"at": now + 1}, native(3, agent="zebra")]
    assert all(gone.covers(event_from(each)) for each in again)
    assert not any(gone.covers(event_from(each)) for each in (native(1), native(101, agent="zebra")))
