"""Runs that have scores and no times, from the file to the report."""

import pytest

from probanda.models.text.times import HOUR, format_time
from probanda.projections.queries import standings
from support.conversations import openai_call
from support.importing import last_changed
from support.places import SHARED
from support.transcripts import START, jsonl

RECORDED = SHARED / "corpus" / "message-lists"


def test_synthetic_runs_show_their_trouble_and_nothing_that_rests_on_when_they_were_saved(embedded, tmp_path):
    lookups = [message for _ in range(6) for message in openai_call("lookup", {}, "found")]
    for name, at, answer in (("good", START, "paid"), ("bad", START + HOUR, "Error: short by {} cents")):
        runs = [{"id": n, "messages": lookups + openai_call("pay", {}, answer.format(n))} for n in range(30)]
        (tmp_path / f"{name}.jsonl").write_bytes(jsonl(runs))
        last_changed(tmp_path / f"{name}.jsonl", at)
    report = embedded("report", tmp_path / "good.jsonl", tmp_path / "bad.jsonl")
    assert [each["kind"] for each in report["attention"]] == ["discovery"]
    assert report["failingTools"] == ["pay (30 of 60)"]
    (found,) = embedded("discover")
    assert (found["calls"], found["firstSeen"]) == (30, None)
    assert "Seen" not in embedded.run("discover").out
    effect = embedded("effect", "tools-work", "--at", format_time(START + HOUR // 2))
    assert (effect["before"]["sessions"], effect["since"]["sessions"]) == (0, 0)
    assert "Left out, as their logs have no times: 60 sessions." in effect["notes"]
    with embedded.open() as app, app.reading() as snapshot:
        sides = standings.shares_around(*snapshot, "tools-work/1", START + HOUR // 2)
    assert [each.sessions for each in sides] == [0, 0]


@pytest.mark.skipif(not RECORDED.is_dir(), reason="no recorded runs beside the checkout")
def test_the_recorded_runs_give_their_scores_and_the_payments_that_do_not_add_up(embedded):
    embedded("ingest", RECORDED)
    assert sum(row["score"] == 1 for row in embedded.exported("session_scores")) == 43
    worst = embedded("discover")[0]
    assert (worst["calls"], "payment amount does not add up" in worst["summary"]) == (8, True)
