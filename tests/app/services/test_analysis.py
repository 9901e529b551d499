from probanda.app.services.events.publish import Publication
from probanda.app.services.hypotheses import lifecycle
from support.probing import START, call

HOUR = 3600


def sessions(count, failing, start=0, lead=None, **fields):
    """Sessions an hour apart, each of ten calls of which `failing` fail."""
    events = []
    for number in range(start, start + count):
        common = {"session": f"s{number}", **fields}
        events += [call(lead, number * HOUR, **common)] if lead else []
        events += [call("edit", number * HOUR + step, step >= failing, **common) for step in range(10)]
    return events


def hour(number):
    return str(START + number * HOUR * 1000)


def test_a_session_counts_once_it_has_ended_and_long_pauses_cut_it(embedded):
    name = embedded.add("tool-failure-rate")
    events = [call("edit", 0, False), call("edit", 1799.999), call("edit", 3600), call("edit", 3601)]

    def rate_after(events, now):
        with embedded.open(clock=lambda: START + now * 1000) as app:
            publication = Publication(app)
            publication.send(events)
            publication.finish()
        rate = embedded("show", name)["rate"]
        return rate["sessions"], rate["trials"], rate["mean"]

    assert rate_after(events[:2], now=1800) == (0, 0, None)
    assert rate_after(events[2:], now=3602) == (1, 2, 0.5)
    assert rate_after([], now=3601 + 1800) == (2, 4, 0.25)
    assert rate_after([call("edit", 3602, False)], now=3603) == (1, 2, 0.5)


def test_planned_bursts_are_compared_with_the_others(embedded):
    embedded.ingest([*sessions(60, 6), *sessions(60, 0, start=60, lead="todo_write")])
    compared = embedded("compare", embedded.add("plan-before-action"))
    assert [(each["group"], each["rate"]["mean"]) for each in compared["groups"]] == [
        ("planned", 0),
        ("unplanned", 0.6),
    ]
    assert "lower for planned bursts" in compared["summary"]
    assert "--by" in embedded.error("compare", embedded.add("read-repeat"))


def test_effect_looks_back_past_the_hypothesis_and_warns_of_what_else_changed(embedded):
    old, new = {"model": "m1", "source": "transcript"}, {"model": "m2", "source": "hook"}
    embedded.ingest([*sessions(60, 1, labels=old), *sessions(60, 6, start=60, labels=new)])
    name = embedded.add("tool-failure-rate", since=hour(55))
    assert "--at" in embedded.error("effect", name)
    effect = embedded("effect", name, "--at", hour(60))
    assert (effect["verdict"], effect["before"]["sessions"]) == ("worse", 60)
    assert ["m1 (100%) before" in effect["warnings"][0], "Hooks see fewer" in effect["warnings"][1]] == [
        True,
        True,
    ]
    assert embedded("effect", name, "--at", hour(60), "--baseline", "10h")["before"]["sessions"] == 10


def test_a_confirmed_hypothesis_that_gets_worse_raises_each_notice_once(embedded, tmp_path):
    embedded.ingest(sessions(60, 1))
    name = embedded.add("tool-failure-rate", "--decide", "rate")
    with embedded.open(clock=lambda: int(hour(60))) as app:
        lifecycle.review(app, name, "confirm", rule="Carry on.", workspace=tmp_path)
    embedded.ingest(sessions(10, 1, start=60))
    assert [each["kind"] for each in embedded("notices")] == ["finding"]
    embedded.ingest(sessions(60, 7, start=70))
    embedded.ingest(sessions(10, 7, start=130))
    # The tool's rate has changed too, as well as the hypothesis's.
    kinds = [each["kind"] for each in embedded("notices")]
    assert kinds == ["finding", "change", "change", "worse", "reversed"]
    assert embedded("effect", name)["verdict"] == "worse"
