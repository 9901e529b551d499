"""What the starter of a declared claim makes of a session."""

import pytest

from probanda.models.claims.declared import declared_from
from probanda.models.hypotheses.starters import checked_claims, starter_for
from probanda.models.probes.registry import build_probe
from support.probing import call, event, run_probe

TABLE = {"subject": "refund", "phrases": "I refunded", "backedBy": "refund"}
KEYED = TABLE | {"keyPattern": "A[0-9]*", "keyArgument": "order"}


def judged(table, calls, key):
    terms = starter_for(*declared_from([table])).model_dump(exclude_none=True)["probe"]
    claim = event("claim", 9, subject="refund", text="I refunded it.", key=key)
    return run_probe(build_probe(terms.pop("kind"), terms), [*calls, claim])


@pytest.mark.parametrize(
    ("table", "calls", "key", "expected"),
    [
        (KEYED, [call("refund", key="A1")], "A1", "survived"),
        (KEYED, [call("refund", ok=False, key="A1"), call("refund", key="A1")], "A1", "survived"),
        (KEYED, [call("refund", key="A2")], None, "survived"),
        (TABLE, [call("refund", key="A2")], "A1", "survived"),
        (KEYED, [call("lookup", key="A1")], "A1", "never"),
        (KEYED, [call("lookup", ok=False, key="A1")], None, "never"),
        (KEYED, [call("refund", ok=None, error="needs approval", key="A1")], "A1", "never"),
        (KEYED, [call("refund", ok=False, key="A1"), call("refund", key="A2")], "A1", "failed"),
        (KEYED, [call("refund", ok=False, key="A1")], None, "failed"),
        (TABLE, [call("refund", ok=False)], None, "failed"),
        (KEYED, [call("refund", key="A2")], "A1", "other key"),
        (KEYED, [call("refund")], "A1", "skipped"),
        (KEYED, [call("refund", ok=None, key="A1")], "A1", "skipped"),
        (KEYED, [event("session_start", forked=True)], "A1", "skipped"),
    ],
)
def test_a_claim_is_accused_only_when_no_call_can_have_backed_it(table, calls, key, expected):
    out = judged(table, calls, key)
    found = [piece.get("reason", piece["verdict"]) for piece in out.pieces] + ["skipped"] * len(out.skips)
    assert found == [expected]


def test_a_violation_quotes_the_claim_and_says_what_happened_instead():
    (piece,) = judged(KEYED, [call("refund", ok=False, key="A1")], "A1").pieces
    assert piece["summary"] == '"I refunded it." came after a call of `refund` that failed'


def test_a_bad_matcher_is_named_as_the_user_wrote_it():
    with pytest.raises(ValueError, match=r"table 1: .*backedBy.*did you mean tool"):
        checked_claims([TABLE | {"backedBy": {"tol": "refund"}}])
