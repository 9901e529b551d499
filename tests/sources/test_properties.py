import copy
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fuzz.mutating import ODD_VALUES, slots
from probanda.models.events import decode_event, encode_event
from probanda.models.masking import redact
from probanda.sources.files import content
from support.importing import Importer, native
from support.transcripts import REFUSAL, Transcript, jsonl

seeded = settings(
    derandomize=True,
    deadline=None,
    max_examples=80,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def eventful_records():
    t, child = Transcript(), Transcript(subagent="x")
    t.prompt("Répare ça 🙂 \ud800 \0")
    slow = t.call("Task", {"run": [True, False, None, -1.5e-7]})
    child.read("a.py")
    t.mirror(child)
    t.result("early", "=== 3 passed in 1s ===")
    t.call("Bash", {"command": "pytest | tail"}, call_id="early")
    t.tool("Read", {"file_path": "a.py"}, details={"file": {"startLine": 1, "numLines": 2, "totalLines": 9}})
    t.result(slow, REFUSAL, error=True)
    t.compact()
    t.bash("grep x a.py", exit_code=1)
    t.call("Edit")
    t.reply("The tests pass.")
    return t.records


RECORDS = eventful_records()
JUNK = [b"junk", b'{"torn', b'{"a":tru}', b"12", b"\r", b"\xef\xbb\xbf", b"{", b"\xff"]


def in_goes(log, whole, cuts):
    ingest, events = Importer(), []
    for cut in [*sorted(cuts), len(whole)]:
        log.write_bytes(whole[:cut])
        events += ingest(log).events
    return sorted(map(encode_event, events))


@seeded
@given(st.data())
def test_reading_in_several_goes_gives_the_same_events_as_reading_whole(log, data):
    lines = [jsonl([record]).rstrip() for record in data.draw(st.permutations(RECORDS))]
    for junk in data.draw(st.lists(st.sampled_from(JUNK), max_size=3)):
        lines.insert(data.draw(st.integers(1, len(lines))), junk)
    ends = st.sampled_from([b"\n", b"\r\n", b""])
    whole = lines[0] + b"".join(data.draw(ends) + line for line in lines[1:])
    cuts = data.draw(st.lists(st.integers(0, len(whole)), min_size=1, max_size=4))
    assert in_goes(log, whole, cuts) == in_goes(log, whole, [])


def short_transcript():
    t = Transcript()
    t.tool("Bash", {"command": "é🙂", "x": [True, None, -1.5e-7, "\ud800"]}, "Exit code 2", error=True)
    return t.to_bytes()


NATIVE = [native(1, error="é🙂"), native(2, ok="no"), native(3)]
SAMPLES = {
    "transcript": short_transcript(),
    "two on a line": short_transcript().replace(b"\n", b"") + b" junk\n",
    "bom": b"\xef\xbb\xbf" + jsonl(NATIVE),
    "utf-16": jsonl(NATIVE).decode().encode("utf-16"),
    "pretty": json.dumps(NATIVE, indent=1).encode(),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_cut_at_every_byte_changes_nothing(log, name):
    whole = SAMPLES[name]
    expected = in_goes(log, whole, [])
    assert expected
    for cut in range(len(whole)):
        assert in_goes(log, whole, [cut]) == expected, cut


@pytest.mark.parametrize("size", [1, 2, 3, 50])
def test_the_size_of_a_chunk_changes_nothing(log, monkeypatch, size):
    expected = [in_goes(log, whole, []) for whole in SAMPLES.values()]
    monkeypatch.setattr(content, "CHUNK_BYTES", size)
    assert [in_goes(log, whole, [len(whole) // 2]) for whole in SAMPLES.values()] == expected


@pytest.mark.parametrize("odd", ODD_VALUES, ids=lambda odd: ascii(odd)[:12])
def test_any_value_in_any_field_gives_storable_events_and_never_stops_the_rest(log, odd):
    for records in (RECORDS, [native(1, labels={"a": "b"}, args={"command": "ls"}, duration_ms=1)]):
        mangled = []
        for index in range(len(slots(records))):
            changed = copy.deepcopy(records)
            container, key = slots(changed)[index]
            container[key] = odd
            mangled += json.loads(json.dumps(changed).replace("toolu_", f"toolu{index}_"))
        last = Transcript("last")
        last.read("a.py")
        log.write_bytes(jsonl([*mangled, *(last.records if records is RECORDS else [native(2)])]))
        outcome = Importer()(log)
        assert outcome.ids[-1] in ("toolu_last_1", "c2")
        for event in outcome.events:
            assert redact(decode_event(encode_event(event))) == event
