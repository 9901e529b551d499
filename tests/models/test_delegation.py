from probanda.models.delegation import delegations
from support.probing import START, call


def tied(calls, **seconds):
    starts = {name.replace("_", "/"): at and START + at * 1000 for name, at in seconds.items()}
    return {name: (each.call.id, each.is_named) for name, each in delegations(calls, starts).items()}


def test_the_first_call_that_names_a_subagent_started_it_whatever_the_times():
    calls = [call("Task", 0, id="start", task="x"), call("TaskOutput", 50, id="fetch", task="x")]
    assert tied(calls, s_x=50, s_y=50) == {"s/x": ("start", True)}


def test_without_names_each_subagent_takes_the_latest_call_that_was_under_way():
    calls = [call("task", at, id=name, duration_ms=100_000) for name, at in (("first", 0), ("second", 20))]
    assert tied(calls, a=15, b=21, late=500) == {"a": ("first", False), "b": ("second", False)}


def test_calls_that_were_made_together_start_their_subagents_in_order():
    calls = [call("task", at, id=name, batch="one") for name, at in (("first", 0), ("second", 1))]
    assert tied(calls, a=2, b=3) == {"a": ("first", False), "b": ("second", False)}


def test_a_time_that_only_stands_in_ties_nothing():
    assert tied([call("task", 0, untimed=True)], a=1) == tied([call("task", 0)], a=None) == {}
