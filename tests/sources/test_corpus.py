"""Extra checks on recorded transcripts that are kept outside the repository."""

import csv
from collections import Counter

import pytest

from probanda.models.text.times import DAY
from probanda.sources import outcomes
from support.importing import Importer
from support.places import SHARED

CORPUS = SHARED / "corpus"

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="no recorded transcripts beside the checkout")


@pytest.fixture(scope="module")
def later():
    return max(file.stat().st_mtime_ns for file in CORPUS.rglob("*")) // 1_000_000 + 3650 * DAY


def test_each_file_agrees_with_its_counts(later, monkeypatch):
    # The table counts every flagged result as failed, also exit 1 from `grep`.
    monkeypatch.setattr(outcomes, "exit_is_failure", lambda command, code: True)
    with (CORPUS / "COUNTS.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["format"] == "claude-code"]
    assert rows
    for row in rows:
        outcome = Importer()(CORPUS / row["file"], now=later)
        depth = min((call.depth for call in outcome.calls), default=0)
        own = [call for call in outcome.calls if call.depth == depth or not mirrors(row)]
        paired = [call for call in own if call.duration_ms is not None]
        tools = Counter(call.tool for call in paired)
        found = {
            "completed": len(paired),
            "failed": sum(call.ok is not True for call in paired),
            "rejected": sum(call.ok is None for call in paired),
            "no_result": len(own) - len(paired),
            "bad_lines": len(outcome.faults),
        }
        assert found == {name: int(row[name]) for name in found}, row["file"]
        assert ",".join(f"{tool}={count}" for tool, count in sorted(tools.items())) == row["per_tool"]


def mirrors(row):
    return b'"agent_progress"' in (CORPUS / row["file"]).read_bytes()


def test_the_whole_corpus_is_read_once(later):
    ingest = Importer()
    calls = ingest(CORPUS / "claude-code", now=later).calls
    assert len({call.id for call in calls}) == len(calls) == 2176 + 53 + 6
    assert ingest(CORPUS / "claude-code", now=later).events == []


def counted(format_name):
    with (CORPUS / "COUNTS.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["format"].startswith(format_name)]
    assert rows
    return rows


@pytest.mark.parametrize("harness", ["codex", "dsh"])
def test_each_codex_and_dsh_file_agrees_with_its_counts(harness, later, monkeypatch):
    monkeypatch.setattr(outcomes, "exit_is_failure", lambda command, code: code != 0)
    for row in counted(harness):
        outcome = Importer()(CORPUS / row["file"], now=later)
        assert (outcome.file.format, outcome.faults) == (harness, []), row["file"]
        # The table leaves out plans, and the calls that a script makes.
        calls = [call for call in outcome.calls if call.tool != "Plan" and ":code:" not in call.id]
        answered = [call for call in calls if call.ok is not None or call.error]
        tools = sorted(Counter(call.tool for call in answered).items())
        assert ",".join(f"{tool}={count}" for tool, count in tools) == row["per_tool"], row["file"]
        assert len(calls) - len(answered) == int(row["no_result"]), row["file"]
        # For DSH it counts exits apart from failures, and misses a shell that itself exits.
        exits = int(row["nonzero_exit"]) + ("persistent-tools" in row["file"]) if harness == "dsh" else 0
        assert sum(call.ok is not True for call in answered) == int(row["failed"]) + exits, row["file"]
