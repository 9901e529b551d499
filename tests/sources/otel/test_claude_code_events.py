import pytest

from probanda.models.events import encode_event
from probanda.models.text.times import HOUR
from probanda.sources.otel.harvest import Harvest
from support.harnesses import ClaudeCode
from support.scripted_model import Call, Say
from support.serving import serving
from support.stores import Store
from support.telemetry import START, claude_event, logs, tool_result


def events_in(*records, **options):
    harvest = Harvest(None, START + HOUR)
    assert harvest.add(logs(*records, **options)) == []
    return harvest.take()


def test_a_result_is_a_call_that_began_its_duration_earlier_and_names_no_person():
    record = tool_result(1, tool_input={"file_path": "/a.py", "offset": 3})
    (call,) = events_in(record, claude_event("api_request"), resource={"service.name": "renamed"})
    assert (call.agent, call.id, call.session, call.at) == ("claude-code", "toolu_1", "s1", START + 960)
    assert (call.ok, call.args) == (True, {"file_path": "/a.py", "offset": 3})
    assert call.labels == {"harness": "claude-code", "source": "otel"}
    assert b"example.com" not in encode_event(call)
    assert b"u-4711" not in encode_event(call)


def test_success_is_a_string_and_a_duration_may_be_either():
    (call,) = events_in(tool_result(1, "Bash", success="false", duration_ms=7, error_type="ShellError"))
    assert (call.ok, call.duration_ms, call.error) == (False, 7, "ShellError")


def test_only_a_refusal_makes_a_call_of_a_decision():
    decisions = (
        claude_event("tool_decision", tool_name="Edit", tool_use_id=decision, decision=decision)
        for decision in ("accept", "reject")
    )
    assert [(call.id, call.ok, call.error) for call in events_in(*decisions)] == [("reject", None, "refused")]


def test_an_mcp_tool_gets_the_name_that_its_transcript_has():
    record = tool_result(1, "mcp_tool", tool_parameters={"mcp_server_name": "db", "mcp_tool_name": "query"})
    assert events_in(record)[0].tool == "mcp__db__query"


def test_results_with_no_id_stay_apart_and_keep_their_ids_when_sent_again():
    records = [tool_result(number, tool_use_id="") for number in (1, 2)]
    first, again = ([call.id for call in events_in(*records)] for _ in range(2))
    assert first == again
    assert len(set(first)) == 2


def test_another_programs_tool_result_is_passed_by():
    assert (
        events_in(
            tool_result(1) | {"body": None, "attributes": [{"key": "event.name", "value": "tool_result"}]}
        )
        == []
    )


@pytest.mark.harness
@pytest.mark.parametrize("protocol", ["http/json", "http/protobuf"])
def test_real_claude_code_gives_the_calls_of_its_transcript_and_they_count_once(embedded, tmp_path, protocol):
    with serving(embedded, require_tokens=True) as server:
        environment = {
            "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
            "OTEL_LOGS_EXPORTER": "otlp",
            "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
            "OTEL_EXPORTER_OTLP_ENDPOINT": server.url,
            "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer {server.token('publish')}",
            "OTEL_LOG_TOOL_DETAILS": "1",
        }
        claude = ClaudeCode(tmp_path, environment, [server.port])
        (claude.workspace / "a.txt").write_text("one\n")
        reads = [Call("Read", {"file_path": str(claude.workspace / name)}) for name in ("a.txt", "none.txt")]
        shells = [claude.shell("ls none"), claude.shell("grep two a.txt")]
        task = {"description": "Look", "prompt": "Look", "subagent_type": "general-purpose"}
        refused = Call("WebFetch", {"url": server.url, "prompt": "Read it"})
        subagent = [Call("Agent", task | {"run_in_background": False}), claude.shell("ls"), Say("Seen.")]
        claude.run("Look around", [*reads, *shells, refused, *subagent, Say("Done.")])

    query = "SELECT agent, session, event, depth, tool, ok, path, command FROM tool_calls ORDER BY at"
    received = embedded.sql(query)
    assert [(tool, ok, depth) for _, _, _, depth, tool, ok, _, _ in received] == [
        *(("Read", 1, 0), ("Read", 0, 0), ("Bash", 0, 0), ("Bash", 1, 0)),
        *(("WebFetch", None, 0), ("Agent", 1, 0), ("Bash", 1, 1)),
    ]
    from_files = Store(tmp_path / "files")
    from_files("ingest", *claude.logs())
    assert received == from_files.sql(query)
    receipt = embedded("ingest", *claude.logs())
    assert (receipt["calls"], receipt["rejected"]) == (0, 0)
    assert receipt["duplicates"] == len(received) + 1  # The prompt too.
