from probanda.models.probes.failure_rate import ToolFailureRate
from support.probing import call, run_probe


def outcomes(*oks, **parameters):
    return run_probe(ToolFailureRate(**parameters), [call("bash", i, ok) for i, ok in enumerate(oks)])


def test_a_failure_at_exactly_the_limit_is_a_violation():
    assert outcomes(*[True] * 7, False, False, False).verdicts == [(9, "violated")]


def test_a_round_count_below_the_limit_survives_even_on_a_failed_call():
    assert outcomes(True, True, True, False, minSamples=4).verdicts == [(3, "survived")]


def test_a_round_count_at_a_high_rate_gives_nothing_on_a_success():
    assert outcomes(False, True, minSamples=2).verdicts == [(0, "violated")]


def test_an_unknown_outcome_is_outside_the_rate():
    result = outcomes(None, None, True, None, True, minSamples=2)
    assert (result.verdicts, result.trials) == ([(4, "survived")], [False, False])


def test_counts_span_sessions_but_not_tools_or_agents():
    events = [call("a", session="one"), call("b"), call("a", agent="other"), call("a", session="two")]
    assert run_probe(ToolFailureRate(minSamples=2), events).verdicts == [(3, "survived")]


def test_a_named_tool_leaves_the_others_out():
    assert run_probe(ToolFailureRate(tool="read"), [call("bash", ok=False)]).trials == []
