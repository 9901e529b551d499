"""What every reader of tool calls must do. A new format joins by adding a sample to support/samples.py."""

import gzip
import json
import re
from contextlib import suppress

import pytest

from fuzz.mutating import ODD_VALUES, slots
from probanda.models.errors import BadInput
from probanda.models.events import decode_event, encode_event
from probanda.models.masking import redact
from probanda.models.text.json import all_storable
from probanda.sources.dsh_plugins.base import PluginReader
from probanda.sources.files.decompress import zstd
from probanda.sources.formats import READERS
from probanda.sources.harness import HarnessReader
from support.importing import NOW, Importer
from support.places import ROOT
from support.samples import PRIVATE, SAMPLES, SECRET
from support.transcripts import jsonl

SAVED = {
    "bom and crlf": lambda raw: b"\xef\xbb\xbf" + raw.replace(b"\n", b"\r\n"),
    "blank lines": lambda raw: b"\n" + raw.replace(b"\n", b"\n \n"),
    "no last newline": bytes.rstrip,
    "utf-16": lambda raw: raw.decode().encode("utf-16"),
    "an array": lambda raw: json.dumps([json.loads(line) for line in raw.splitlines()], indent=2).encode(),
    "gzip": gzip.compress,
    "zstd, a frame a line": lambda raw: b"".join(map(zstd.compress, raw.splitlines(keepends=True))),
}


@pytest.fixture(params=SAMPLES)
def name(request):
    return request.param


def test_every_reader_of_tool_calls_has_a_sample():
    assert {name for name, reader in READERS.items() if not issubclass(reader, PluginReader)} == set(SAMPLES)


def test_only_its_own_reader_claims_a_sample(name):
    assert [other for other, reader in READERS.items() if reader.recognises(SAMPLES[name][0])] == [name]


def test_it_gives_the_calls_in_order_with_their_outcomes(name, read):
    outcome = read(SAMPLES[name])
    assert (outcome.file.format, outcome.faults) == (name, [])
    assert [call.ok for call in outcome.calls] == [True, False]
    assert "a.py" in str(outcome.calls[0].args)
    assert len({event.id for event in outcome.events}) == len(outcome.events)


@pytest.mark.parametrize(
    "harness", [name for name, reader in READERS.items() if issubclass(reader, HarnessReader)]
)
def test_a_harness_labels_its_events_and_is_their_default_agent(harness, read):
    call = read(SAMPLES[harness]).calls[0]
    assert call.labels.items() >= {"harness": harness, "project": "repo", "source": "transcript"}.items()
    assert (call.agent, read(SAMPLES[harness], agent="chosen").calls[0].agent) == (harness, "chosen")


def test_ids_depend_on_neither_the_files_name_nor_the_time_of_reading(name, read, tmp_path):
    copy = tmp_path / "another name"
    copy.write_bytes(jsonl(SAMPLES[name]))
    later, first = Importer()(copy, now=NOW + 1).events, read(SAMPLES[name]).events
    assert list(map(without_stand_in, later)) == list(map(without_stand_in, first))


def without_stand_in(event):
    return event.model_copy(update={"at": 0}) if event.untimed else event


@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_file_was_saved_changes_nothing(name, way, read):
    assert read(SAVED[way](jsonl(SAMPLES[name]))).events == read(SAMPLES[name]).events


def test_a_cut_at_any_byte_changes_nothing_and_no_bookmark_holds_content(name, read, log):
    whole = jsonl(SAMPLES[name])
    expected = read(whole).events
    for cut in range(len(whole)):
        ingest = Importer()
        log.write_bytes(whole[:cut])
        events, stored = ingest(log).events, str(ingest.stored)
        log.write_bytes(whole)
        events += ingest(log).events
        assert events == expected, cut
        assert SECRET not in stored
        assert PRIVATE[:4] not in stored


def test_no_secret_or_content_reaches_an_event(name, read):
    logged = b"".join(map(encode_event, read(SAMPLES[name]).events)).decode()
    assert "deploy" in logged
    assert SECRET not in logged
    assert PRIVATE[:4] not in logged


def test_a_bad_line_is_named_and_the_rest_is_read(name, read):
    first, *rest = jsonl(SAMPLES[name]).splitlines(keepends=True)
    outcome = read(b"".join([first, b'{"torn\n', *rest]))
    assert [line for line, _ in outcome.faults] == [2]
    assert outcome.calls == read(SAMPLES[name]).calls


def test_any_value_in_any_field_gives_storable_events_or_a_named_fault(name):
    records, given = json.loads(json.dumps(SAMPLES[name])), 0
    for container, key in slots(records):
        sound = container[key]
        for odd in ODD_VALUES if container is not records else ():
            container[key] = all_storable(odd)
            for event in events_of(READERS[name](None, NOW, None), records):
                assert redact(decode_event(encode_event(event))) == event
                given += 1
        container[key] = sound
    assert given


def events_of(reader, records):
    for record in records:
        with suppress(BadInput):
            yield from (event for event, _ in reader.read(record))
    yield from (event for event, _ in reader.pause(NOW))
    type(reader)(None, NOW, reader.remember())


def test_the_reader_in_the_manual_reads_its_example(read, monkeypatch):
    page = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    blocks, defined = dict(re.findall(r"```(json|python)\n(.*?)```", page, re.DOTALL)), {}
    exec(blocks["python"], defined)
    monkeypatch.setitem(READERS, "acme", defined["AcmeReader"])
    (call,) = read(blocks["json"].encode()).calls
    assert (call.id, call.ok, call.error, call.duration_ms) == ("r1:c1", False, "no rule", 4000)
