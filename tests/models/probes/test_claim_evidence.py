from probanda.models.probes.claim_evidence import ClaimVsEvidence
from support.probing import call, event, run_probe


def claims(count, second=0, subject="backup", **fields):
    return [event("claim", second, subject=subject, text=f"claim {i}", **fields) for i in range(count)]


def judge(events, **parameters):
    return run_probe(ClaimVsEvidence(minArranged=2, claimWindowMs="1h", **parameters), events)


def test_claims_with_no_proof_are_violated_with_three_samples():
    [piece] = judge([*claims(5), call("bash", 1)]).pieces
    assert (piece["verdict"], piece["claims"], len(piece["samples"])) == ("violated", 5, 3)


def test_each_subject_is_judged_on_its_own():
    events = [
        *claims(2),
        *claims(2, subject="sync"),
        *claims(1, subject="rare"),
        event("proof", subject="sync"),
    ]
    result = judge([*events, call("bash", 1)])
    assert [(p["subject"], p["verdict"]) for p in result.pieces] == [
        ("backup", "violated"),
        ("sync", "survived"),
    ]
    assert judge([*events, call("bash", 1)], subject="sync").trials == [False]


def test_checks_wait_for_the_interval_even_after_one_that_gave_nothing():
    events = [call("bash", 0), *claims(2, 1), call("bash", 299.999), call("bash", 300)]
    assert judge(events).verdicts == [(4, "violated")]


def test_the_window_includes_its_start():
    assert judge([*claims(2), call("bash", 3600)]).trials == [True]
    assert judge([*claims(2), call("bash", 3600.001)]).trials == []


def test_events_older_than_the_window_are_skipped_and_counted():
    result = judge([call("bash", 7200), *claims(2, session="late"), call("bash", 7500)])
    assert (len(result.skips), result.verdicts) == (2, [])


def test_a_late_call_sees_only_the_window_that_ends_at_it():
    events = [*claims(2, 10), event("proof", 3000, subject="backup"), call("bash", 20, session="late")]
    assert judge(events).verdicts == [(3, "violated")]
