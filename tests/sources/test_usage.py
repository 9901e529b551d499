"""Each harness's tokens, result sizes, branches and parents."""

import json

import pytest

from support.dsh_logs import DshLog
from support.importing import Importer
from support.rollouts import Rollout, exited
from support.transcripts import START, Transcript, jsonl


def counts(outcome):
    return [(each.input, each.output, each.cache_read, each.cache_write) for each in outcome.of("usage")]


def spend(log, output):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}
    log.records[-1]["message"]["usage"] = {**usage, "output_tokens": output}


def two_requests():
    log = Transcript()
    for output in (1, 40):
        call = log.call("Bash", {"command": "ls"}, batch="first", gitBranch="fix")
        spend(log, output)
        log.result(call, "a.py")
    log.reply("All tests pass.")
    spend(log, 7)
    return log


def test_claude_code_gives_a_request_once_with_its_largest_counts(read):
    outcome = read(two_requests())
    assert counts(outcome) == [(3, 40, 100, 20), (3, 7, 100, 20)]
    usage, call = outcome.of("usage")[0], outcome.calls[0]
    assert (usage.request, usage.labels["model"]) == (call.batch, "model-1")
    assert (call.branch, call.result_chars) == ("fix", 4)


def test_a_cut_inside_a_request_adds_an_event_only_if_its_counts_grow(log):
    records = two_requests().records
    for cut in range(1, len(records)):
        ingest = Importer()
        log.write_bytes(jsonl(records[:cut]))
        first = ingest(log).of("usage")
        log.write_bytes(jsonl(records))
        given = [*first, *ingest(log).of("usage")]
        assert [each.output for each in given] == ([1, 40, 7] if cut < 3 else [40, 7])
        assert len({each.id for each in given}) == len(given)
        assert len({each.request for each in given}) == 2


def test_a_claim_knows_its_file_and_line_though_it_waits_behind_a_call(read, log):
    t = Transcript()
    call = t.call("Bash", {"command": "ls"})
    t.reply("All tests pass.")
    t.result(call)
    (claim,) = read(t).of("claim")
    assert (claim.transcript, claim.line) == (str(log.resolve()), 2)


def test_a_subagent_names_its_parent_and_only_its_own_file_has_its_tokens(read):
    parent, child = Transcript(), Transcript(subagent="x")
    child.call("Read", {"file_path": "a.py"})
    spend(child, 5)
    child.reply("Done.")
    parent.mirror(child)
    assert {event.parent_session for event in read(child).events} == {"s1"}
    assert (counts(read(child)), counts(read(parent))) == ([(3, 5, 100, 20)], [])


CODEX_USAGE = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 9}


def count(log, total):
    log.event(
        "token_count", info={"total_token_usage": {"total_tokens": total}, "last_token_usage": CODEX_USAGE}
    )


def test_codex_leaves_the_cache_out_of_the_input_and_skips_a_repeated_count(read):
    log = Rollout()
    log.tool("shell", {"command": ["ls"]}, exited(0, "a.py"))
    for total in (109, 109, 218):
        count(log, total)
    outcome = read(log.records)
    assert counts(outcome) == [(40, 9, 60, 0)] * 2
    first, second = outcome.of("usage")
    assert outcome.calls[0].batch == first.request != second.request


def test_codex_counts_a_request_once_when_two_records_tell_of_it(read):
    log = Rollout()
    for number in (1, 2):
        payload = {"response_id": f"r{number}", "usage": CODEX_USAGE}
        log.records.append({**log.records[-1], "type": "token_usage_record", "payload": payload})
        count(log, 109 * number)
    assert counts(read(log.records)) == [(40, 9, 60, 0)] * 2


def test_dsh_gives_the_tokens_of_a_step_under_the_batch_of_its_calls(read):
    log = DshLog()
    log.tool("read", {"file_path": "a.py"}, "four")
    step = {name: log.records[1]["data"][name] for name in ("turn", "step")}
    data = {**step, "message": {"content": []}, "usage": {"inputTokens": 5, "cacheReadTokens": 8}}
    outcome = read([*log.records, {"type": "assistant/message", "time": START + 9000, "data": data}])
    assert counts(outcome) == [(5, 0, 8, 0)]
    assert (outcome.of("usage")[0].request, outcome.calls[0].result_chars) == (outcome.calls[0].batch, 4)


def span(number, parent, attributes):
    ids = {"trace_id": "ab" * 16, "span_id": f"{number:016x}", "parent_id": f"{parent:016x}"}
    return {**ids, "start_time": (START + number) * 10**6, "attributes": attributes}


def test_a_span_that_sums_those_below_it_is_not_counted(read):
    tokens = {"gen_ai.usage.input_tokens": "50", "gen_ai.usage.cache_read.input_tokens": 30}
    spans = [
        span(3, 2, {**tokens, "gen_ai.request.model": "m"}),
        span(4, 2, {"llm.token_count.prompt": 7, "llm.token_count.completion": 2, "llm.cost.total": 0.5}),
        span(2, 1, {}),
        span(1, 0, {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 57}),
    ]
    for order in (spans, spans[::-1]):
        outcome = read(order)
        assert counts(outcome) == [(20, 0, 30, 0), (7, 2, 0, 0)]
        assert [(each.labels.get("model"), each.cost_usd) for each in outcome.events] == [
            ("m", None),
            (None, 0.5),
        ]


def test_claude_codes_telemetry_and_transcript_give_a_request_one_id(read):
    t = Transcript()
    t.reply("Done.", requestId="req_1")
    spend(t, 7)
    told = {"request_id": "req_1", "input_tokens": 3, "output_tokens": "7", "cost_usd": "0.25"}
    told |= {"cache_read_tokens": 100, "cache_creation_tokens": 20}
    entry = {"body": "claude_code.api_request", "timeUnixNano": START * 10**6, "attributes": told}
    (usage,) = read([{"resourceLogs": [{"scopeLogs": [{"logRecords": [entry]}]}]}]).events
    assert (usage.id, usage.cost_usd) == (read(t).of("usage")[0].id, 0.25)


def as_released(ingest):
    for path, text in ingest.stored.items():
        mark = json.loads(text)
        del mark["has_usage"]
        ingest.stored[path] = json.dumps(mark)


@pytest.mark.parametrize("cut", range(1, 6))
def test_a_file_that_was_read_without_tokens_gains_them_and_nothing_else(log, read, cut):
    records = two_requests().records
    whole, ingest = read(records).events, Importer()
    log.write_bytes(jsonl(records[:cut]))
    before = [event for event in ingest(log).events if event.type != "usage"]
    as_released(ingest)
    again = ingest(log).events
    assert {event.type for event in again} == {"usage"}
    assert ingest(log).events == []
    log.write_bytes(jsonl(records))
    given = [event.id for event in (*before, *again, *ingest(log).events)]
    assert len(given) == len(set(given))
    assert set(given) >= {event.id for event in whole}
