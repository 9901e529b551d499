from support.telemetry import logs, tool_result, tool_span, traces


def test_a_file_is_not_imported_under_a_second_agent(embedded):
    for message, first in ((traces(tool_span(1)), "builder"), (logs(tool_result(1)), "claude-code")):
        embedded("ingest", path := embedded.write([message]))
        assert f"use --agent {first}." in embedded.error("ingest", path, "--agent", "other")
        assert embedded("ingest", path, "--agent", first)["duplicates"] == 1
    assert embedded.sql("SELECT count(*) FROM tool_calls") == [(2,)]


def test_two_services_may_share_a_trace(embedded):
    for number, service in enumerate(("front", "back"), 1):
        assert embedded.ingest([traces(tool_span(number), resource={"service.name": service})])["calls"] == 1
