from probanda.models.probes.burst import PlanBeforeAction, ProbeBeforeAction
from support.probing import call, run_probe


def steps(start, *oks, tool="edit"):
    return [call(tool, start + index, ok, file_path="/a") for index, ok in enumerate(oks)]


def plan(events):
    return run_probe(PlanBeforeAction(minSteps=3), events)


def probe(events):
    return run_probe(ProbeBeforeAction(minActions=2), events)


def test_an_unplanned_burst_is_violated_at_its_first_failure_and_only_once():
    result = plan(steps(0, True, True, True, False, False))
    assert (result.verdicts, result.trials) == ([(3, "violated")], [True])


def test_a_burst_whose_first_call_plans_survives_and_stays_so():
    result = plan([call("todo_write"), *steps(1, True, True, False)])
    assert (result.verdicts, result.trials) == ([(2, "survived")], [False])
    assert result.outcomes == [("planned", 3, 0), ("planned", 1, 1)]


def test_planning_later_does_not_help():
    assert plan([*steps(0, False), call("todo_write", 1), *steps(2, True)]).verdicts == [(2, "violated")]


def test_the_plan_window_includes_its_end():
    assert plan([call("todo_write"), *steps(180, True, True, True)]).trials == [False]
    assert plan([call("todo_write"), *steps(180.001, True, True, True)]).trials == [True]


def test_only_a_gap_greater_than_the_limit_starts_a_new_burst():
    assert plan([*steps(0, False, True), *steps(61, True)]).trials == [True]
    assert plan([*steps(0, False, True), *steps(61.001, True)]).trials == []


def test_an_unknown_outcome_is_a_step_and_no_failure():
    result = plan([call("todo_write"), *steps(1, None, None)])
    assert (result.verdicts, result.outcomes) == ([(2, "survived")], [("planned", 1, 0)])


def test_bursts_that_give_no_evidence_are_still_trials():
    result = plan([*steps(0, True, True, True), call("todo_write", 100), *steps(101, False, True)])
    assert (result.verdicts, result.trials) == ([], [True, False])


def test_probing_counts_up_to_the_first_change_and_no_later():
    look = {"tool": "bash", "command": "ls"}
    assert probe([call("read"), call(**look), *steps(1, True, True)]).verdicts == [(3, "survived")]
    assert probe([*steps(0, False), call(second=1, **look), *steps(2, True)]).verdicts == [(2, "violated")]


def test_the_read_tool_is_not_probing_and_any_failure_counts():
    assert probe([call("read", ok=False, file_path="/a"), *steps(1, True, True)]).verdicts == [
        (2, "violated")
    ]
