"""Hand-written files, as editors and web pages leave them."""

import json

import pytest

from probanda.app.services.hypotheses.files import read_proposals
from probanda.models.errors import BadInput
from probanda.models.hypotheses.proposals import Defaults, Proposal
from support.importing import NOW, native
from support.transcripts import jsonl

TOML = '[[hypotheses]]\nstatement = "déjà"\nprediction = "p"\nprobe = {kind = "read-repeat"}\n'
LINE = json.dumps(
    {"statement": "déjà", "prediction": "p", "probe": {"kind": "read-repeat"}}, ensure_ascii=False
)


def proposals(path, content):
    path.write_bytes(content)
    return read_proposals(path, Proposal(), Defaults(), NOW)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("text", [TOML, LINE], ids=["toml", "json"])
def test_a_hypothesis_file_from_windows_reads_like_a_clean_one(log, text, encoding):
    saved = f"\n{text}\n\x1a".replace("\n", "\r\n").encode(encoding)
    assert [each.statement for each in proposals(log, saved)] == ["déjà"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TOML.replace("= ", "=\xa0"), "no-break space"),
        (TOML.replace('"p"', "“p”"), "left double quotation mark"),
        (f"// mine\n{LINE}", "line 1: not valid JSON"),
    ],
)
def test_a_fault_that_is_hard_to_see_is_named(log, text, cause):
    with pytest.raises(BadInput, match=cause):
        proposals(log, text.encode())


def test_events_in_windows_1252_read_like_clean_ones(read):
    events = jsonl([native(1, agent="é"), native(1, agent="è"), native(2, agent="€")])
    outcome = read(events.decode().encode("cp1252") + b"\x1a")
    assert ([call.agent for call in outcome.calls], outcome.faults) == (["é", "è", "€"], [])


@pytest.mark.parametrize("header", ["# One.", "[[hypotheses]]"])
@pytest.mark.parametrize(
    ("wrong", "line"),
    [
        ('threshold = "x"\nprobe.kind = "read-repeat"', 6),
        ('probe.kind = "read-repeat"\n\ntreshold = 3', 8),
        ('\nprobe = { kind = "nothing" }', 7),
        ('probe.kind = "read-repeat"\n# probe.window_ms = 1\nprobe.window_ms = -1', 8),
    ],
)
def test_an_error_in_a_toml_hypothesis_names_the_line_of_its_key(log, header, wrong, line):
    text = f'{header}\nstatement = """\nthreshold = 3, kind = any\n"""\nprediction = "p"\n{wrong}\n'
    with pytest.raises(BadInput, match=f"line {line}: "):
        proposals(log, text.encode())


def test_a_hypothesis_file_in_windows_1252_reads_like_a_clean_one(log):
    assert [each.statement for each in proposals(log, TOML.encode("cp1252"))] == ["déjà"]
