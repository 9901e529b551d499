"""A file that an exporter is still writing: children come first, and their parents a batch later."""

import pytest

from probanda.models.text.times import DAY, HOUR, MINUTE
from support.importing import Importer, last_changed
from support.telemetry import START, TRACE, span, span_id, tool_span, traces
from support.transcripts import jsonl

NOW = START + MINUTE
TALK = {"gen_ai.conversation.id": "talk"}
INNER, OUTER, TURN = tool_span(3, "read", parent=2), tool_span(2, "delegate", parent=1), span(1, TALK)


@pytest.fixture
def visit(tmp_path):
    path, ingest = tmp_path / "traces.jsonl", Importer()

    def visit(*messages, now=NOW):
        if messages:
            with path.open("ab") as file:
                file.write(jsonl(messages))
            last_changed(path, now)
        return ingest(path, now=now)

    visit.stored = ingest.stored
    return visit


def places(calls):
    return sorted((call.tool, call.session, call.depth) for call in calls)


@pytest.mark.parametrize("spans", [(INNER, OUTER, TURN), (TURN, OUTER, INNER)], ids=["by end", "by start"])
def test_a_cut_at_any_byte_changes_no_session_or_depth(tmp_path, spans):
    path, whole = tmp_path / "traces.jsonl", jsonl(map(traces, spans))
    for cut in range(len(whole)):
        ingest, calls = Importer(), []
        for content in (whole[:cut], whole):
            path.write_bytes(content)
            calls += ingest(path, now=NOW).calls
        assert places(calls) == [("delegate", "talk", 0), ("read", f"talk/{span_id(2)}", 1)], cut


def test_a_call_whose_parent_never_comes_waits_and_then_counts(visit):
    secret = "ghp_" + "a1B2" * 9
    waiting = visit(traces(OUTER | {"status": {"code": 2, "message": f"bad token {secret}"}}))
    assert (waiting.calls, waiting.file.held_back) == ([], 1)
    assert "bad token" in str(visit.stored)
    assert secret not in str(visit.stored)
    given_up = visit(now=NOW + DAY + 1)
    assert (places(given_up.calls), given_up.file.held_back) == ([("delegate", TRACE, 0)], 0)


def test_in_a_busy_file_it_waits_for_an_hour_at_most(visit):
    visit(traces(OUTER))
    assert len(visit(traces(), now=NOW + HOUR).calls) == 1


@pytest.mark.parametrize(
    "message", [traces(OUTER | {"flags": 0x301}), {"batches": traces(OUTER)["resourceSpans"]}]
)
def test_nothing_waits_for_a_parent_in_another_service_or_in_a_finished_export(visit, message):
    assert len(visit(message).calls) == 1


def test_a_model_call_names_the_session_of_the_calls_beside_it_but_not_of_those_above(visit):
    subagents_talk = span(4, {"gen_ai.conversation.id": "aside"}, parent=2)
    calls = visit(traces(subagents_talk, INNER, OUTER, span(1, {}))).calls
    assert places(calls) == [("delegate", TRACE, 0), ("read", f"aside/{span_id(2)}", 1)]
