import json
import tracemalloc

import pytest

from probanda.models import limits
from probanda.models.events import decode_event, encode_event
from probanda.sources.files.records import Bounds
from support.importing import NOW, native
from support.transcripts import jsonl

EVENTS = [native(1), native(2, error="naïve 🙂"), native(3)]
CLEAN = jsonl(EVENTS).decode()
PRETTY = json.dumps(EVENTS, indent=2)

SPELLINGS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "blank lines": f"\n{CLEAN}".replace("\n", "\n \t\n").encode(),
    "no last newline": CLEAN.rstrip().encode(),
    "one line": CLEAN.replace("\n", "").encode(),
    "joined files": CLEAN.replace("\n", "\n\ufeff").encode(),
    "zeros after a crash": b"\0" * 64 + CLEAN.replace("\n", "\n\0\0\0").encode(),
    "array": json.dumps(EVENTS).encode(),
    "pretty array": PRETTY.encode(),
    "pretty array from PowerShell": PRETTY.replace("\n", "\r\n").encode("utf-16"),
    "pretty objects": "\n".join(json.dumps(event, indent=2) for event in EVENTS).encode(),
    "wrapped objects": CLEAN.replace(',"at"', ',\n "at"').encode(),
    **{name: CLEAN.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be")},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, spelling):
    outcome = read(SPELLINGS[spelling])
    assert outcome.events == [decode_event(line.encode()) for line in CLEAN.splitlines()]
    assert outcome.file.half_written is None


@pytest.mark.parametrize(
    ("written", "stored"),
    [(rb"\u0000", "\u2400"), (b"\0", "\u2400"), (rb"\ud800", r"\ud800"), (b"\xe9", "é")],
)
def test_text_that_a_database_would_refuse_still_counts(read, written, stored):
    (call,) = read(jsonl([native(1, tool="a?b")]).replace(b"?", written)).events
    assert decode_event(encode_event(call)).tool == f"a{stored}b"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"SECRET words", "expected a JSON object"),
        (b"{", "not valid JSON"),
        (b'["SECRET"]', "expected a JSON object"),
        (b'{"SECRET": ', "not valid JSON: expecting value at column 12"),
        (b'{"SECRET": ' + b"9" * 5000 + b"}", "not valid JSON: a number has too many digits"),
        (b'{"SECRET": ' + b"[" * 100_000, "nested more than"),
        (jsonl([native(9, at="SECRET")]), "at: expected RFC 3339"),
        (jsonl([native(9, at=NOW + limits.MAX_FUTURE_MS + 1)]), "more than 24 hours in the future"),
        (jsonl([native(9, agent=None)]), "agent: missing"),
        (jsonl([native(9, error="SECRET" * 200_000)]), "longer than the limit of 1,000,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_set_aside_and_the_rest_is_read(read, log, line, reason):
    content = (line.rstrip(b"\n") + b"\n").join([b"", jsonl([native(1)]), jsonl([native(2)])])
    outcome = read(content)
    first, second = outcome.of("unreadable")
    assert (outcome.ids, outcome.file.bad_lines) == (["c1", "c2"], 2)
    assert (first.place, second.place) == (f"{log}:1", f"{log}:3")
    assert reason in second.reason
    assert "SECRET" not in second.model_dump_json()
    assert first.id != second.id == read(content).of("unreadable")[1].id


def test_a_time_at_the_edge_of_the_margin_counts(read):
    assert read([native(1, at=NOW + limits.MAX_FUTURE_MS)]).ids == ["c1"]


def test_whole_objects_before_a_fault_on_their_line_are_kept(read):
    outcome = read(jsonl([native(1)]).rstrip() + b'{"torn\n')
    assert (outcome.ids, len(outcome.faults)) == (["c1"], 1)


@pytest.mark.parametrize("last", [b"words", b'{"a": 1,}'])
def test_a_last_line_that_nothing_could_complete_is_bad_at_once(read, last):
    outcome = read(CLEAN.encode() + last)
    assert ([line for line, _ in outcome.faults], outcome.file.half_written) == ([4], None)


def test_a_broken_object_in_a_document_is_placed_and_the_next_is_read(read):
    outcome = read(PRETTY.replace('"c2"', "c2").encode())
    assert outcome.ids == ["c1", "c3"]
    assert outcome.faults == [(10, "not valid JSON: expecting value at line 12, column 11")]


def test_a_broken_array_on_one_line_says_that_the_rest_was_not_read(read):
    outcome = read(json.dumps(EVENTS).replace('"c2"', "c2").encode())
    assert outcome.ids == ["c1"]
    assert "nothing after it could be read" in outcome.faults[0][1]


def test_a_document_is_left_after_a_hundred_syntax_errors(read):
    outcome = read(PRETTY.encode() + b'\n{"a" 1}' * 500)
    assert (len(outcome.ids), len(outcome.faults)) == (3, 100)
    assert "nothing after it could be read" in outcome.faults[-1][1]


def test_a_document_past_the_limit_is_skipped_with_the_remedy(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 100)
    assert "one record on each line" in read(PRETTY.encode()).file.skipped


def test_an_overlong_line_is_never_held_in_memory(ingest, log):
    log.write_bytes(jsonl([native(1)]) + b"x" * 40_000_000 + b"\n" + jsonl([native(2)]))
    tracemalloc.start()
    try:
        outcome = ingest(log)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (outcome.ids, len(outcome.faults)) == (["c1", "c2"], 1)
    assert peak < 8_000_000


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.meta.json", b'{"agentType": "Explore"}', "no known format"),
        ("history.jsonl", b'{"display": "hi", "sessionId": "s"}\n', "no known format"),
        ("a.png", b"\x89PNG\0\0\0", "binary"),
        ("a.md", b"# Notes\n", "no JSON"),
        ("a.jsonl", b"", "empty"),
        ("a.jsonl", b"{'type': 'tool_call'}\n", "line 1: not valid JSON"),
        ("a.zip", b"PK\x03\x04", "compressed with zip"),
    ],
)
def test_a_file_that_is_no_log_is_skipped_with_a_reason_each_time(ingest, tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    for outcome in (ingest(tmp_path), ingest(tmp_path)):
        assert (outcome.events, outcome.file.format) == ([], None)
        assert reason in outcome.file.skipped


@pytest.mark.parametrize(("opener", "closer"), [(b"[", b"]"), (b'{"a":', b"}")])
@pytest.mark.parametrize("text", [b"", b"]}" * 100, b"[{" * 100])
def test_the_limit_on_nesting_is_exact_whatever_brackets_are_quoted(opener, closer, text):
    def fault(depth):
        return Bounds(10_000, 20).check(b'["%s", %s0%s]' % (text, opener * (depth - 1), closer * (depth - 1)))

    assert fault(20) is None
    assert fault(21).reason == fault(1100).reason == "nested more than 20 levels deep"
