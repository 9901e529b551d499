import subprocess
import sys
from collections import Counter

from support.importing import MUCH_LATER
from support.places import ROOT

EXAMPLES = ROOT / "examples"


def contents(folder):
    return {file.name: file.read_text().splitlines() for file in folder.iterdir()}


def test_the_example_is_what_its_script_writes(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "generate.py", tmp_path], check=True)
    assert contents(tmp_path) == contents(EXAMPLES / "transcripts")


def test_the_example_reads_cleanly_and_shows_the_agents_habits(ingest):
    outcome = ingest(EXAMPLES / "transcripts", now=MUCH_LATER)
    assert (len(outcome.run.sessions), outcome.faults) == (40, [])
    tools = Counter(call.tool for call in outcome.calls)
    flaky = [call.ok for call in outcome.calls if call.tool == "mcp__tracker__get_issue"]
    assert flaky.count(False) / len(flaky) > 0.3
    assert tools["Read"] > 2.5 * 40
    assert 0 < tools["TodoWrite"] < 10
    assert tools["AskUserQuestion"] > 5
    assert 20 < len(outcome.of("proof")) < len(outcome.of("claim")) == 40
