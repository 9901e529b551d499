"""The reader contract, for the files that hold no tool calls."""

import gzip
import json
from contextlib import suppress

import pytest

from fuzz.mutating import ODD_VALUES, slots
from probanda.models.decisions import decode_decision, encode_decision, evolve
from probanda.models.errors import BadInput
from probanda.models.events import decode_event, encode_event
from probanda.models.hypotheses import import_plans as plans
from probanda.models.hypotheses.imports import ImportedReadout
from probanda.models.masking import redact
from probanda.models.text.json import all_storable
from probanda.sources.formats import READERS
from support.importing import Importer
from support.plugin_files import SAMPLES, START
from support.transcripts import jsonl

NOW = START + 1_000_000


@pytest.fixture(params=SAMPLES)
def name(request):
    return request.param


def found(ingest, path, content):
    path.write_bytes(content)
    outcome = ingest(path, now=NOW)
    return outcome.events + outcome.run.belongings


def test_only_its_own_reader_claims_a_sample(name):
    assert [other for other, reader in READERS.items() if reader.recognises(SAMPLES[name][0])] == [name]


def test_the_way_a_file_was_saved_or_where_its_writing_paused_changes_nothing(name, tmp_path):
    whole, path = jsonl(SAMPLES[name]), tmp_path / "file.json"
    expected = found(Importer(), path, whole)
    assert len(expected) == len(SAMPLES[name])
    windows = b"\xef\xbb\xbf\r\n" + whole.replace(b"\n", b"\r\n\r\n")
    for saved in (windows, whole.decode().encode("utf-16"), gzip.compress(whole)):
        assert found(Importer(), path, saved) == expected
    for cut in range(len(whole)):
        ingest = Importer()
        assert found(ingest, path, whole[:cut]) + found(ingest, path, whole) == expected, cut


def test_any_value_in_any_field_can_be_logged_or_is_a_named_fault(name):
    records, given = json.loads(json.dumps(SAMPLES[name])), 0
    for container, key in slots(records):
        sound = container[key]
        for odd in ODD_VALUES if container is not records else ():
            container[key] = all_storable(odd)
            reader = READERS[name](None, NOW, None)
            for record in records:
                with suppress(BadInput):
                    for event, _ in reader.read(record):
                        assert redact(decode_event(encode_event(event))) == event
                        given += 1
            for agent, item in reader.belongings:
                _log(agent, item)
                given += 1
        container[key] = sound
    assert given


def _log(agent, item):
    if isinstance(item, ImportedReadout):
        decision = plans.readout_decision(agent, item, NOW)
        assert decode_decision(encode_decision(decision)) == decision
    elif isinstance(item, plans.Foreign):
        name, stored = plans.name_for(item.copy, {}), None
        pieces = plans.evidence_decisions(name, item, NOW)
        for decision in [plans.copy_decision(name, item, None, (), NOW), *pieces]:
            stored = evolve(stored, decode_decision(encode_decision(decision)))
        assert stored.imported.counts.counted == len(item.pieces)
        assert plans.copy_decision(name, item, stored, [each.id for each in pieces], NOW + 1) is None
