from probanda.models.text.times import HOUR, format_time
from support.probing import START, call, event


def task(n, score, *, checks=True, pays=True, agent="a"):
    about, at = {"agent": agent, "session": f"s{n}"}, 60 * n
    calls = [call("check" if checks else "guess", at, **about), call("pay", at + 1, pays, **about)]
    return [*calls, event("session_end", at + 2, score=score, **about)]


def test_habits_that_go_with_failed_tasks_are_named_and_others_are_not(store):
    name = store.add("tool-failure-rate", "--set", "tool=pay")
    tasks = [task(n, float(n % 2), checks=n % 2 == 1, pays=n % 4 < 2) for n in range(60)]
    store.ingest([each for own in [*tasks, task(60, None), task(61, 0.5, agent="b")] for each in own])

    assert store("outcomes")["sessions"] == len(store("export", "session_scores")) == 61
    reply = store("outcomes", "--agent", "a")
    assert (reply["sessions"], reply["meanScore"], reply["fullScores"], reply["compared"]) == (60, 0.5, 30, 4)
    assert {
        (each["kind"], each["tool"] or each["hypothesis"]): each["shown"] for each in reply["habits"]
    } == {
        ("use", "check"): True,
        ("use", "guess"): True,
        ("failure", "pay"): False,
        ("violation", name): False,
    }
    check, guess = reply["habits"][:2]
    assert (check["with"], check["difference"]["call"]) == ({"sessions": 30, "meanScore": 1}, "higher")
    figures = "scored 0.00 over 30 sessions, against 1.00 over 30 sessions (-1.00, 95% interval -1.00 to -0."
    assert check["summary"].startswith(f'Sessions that never called "check" {figures}')
    assert guess["summary"].startswith(f'Sessions that called "guess" {figures}')
    assert "no cause" in reply["notes"][0]
    assert store("outcomes", "--since", format_time(START + HOUR))["sessions"] == 1


def test_a_hypothesis_is_a_habit_and_the_report_points_to_it(embedded):
    assert embedded("outcomes")["summary"].startswith("No session has a score")
    embedded.ingest([each for n in range(40) for each in task(n, float(n % 2), pays=n % 2 == 1)])
    assert any("probanda outcomes" in note for note in embedded("report")["notes"])
    [found] = [each for each in embedded("outcomes")["habits"] if each["hypothesis"]]
    assert found["summary"].startswith("Sessions in which over 20% of calls failed (tools-work) scored 0.00")
