import json
import shutil

import pytest

from support.places import ROOT
from support.probing import call
from support.stores import Store

EXAMPLE = ROOT / "examples/transcripts"
HYPOTHESIS = {"statement": "s", "prediction": "p", "since": "all", "probe": {"kind": "read-repeat"}}
TOML = (
    '[[hypotheses]]\nstatement = "s"\nprediction = "p"\nsince = 2026-03-01\nprobe = { kind = '
    '"read-repeat" }\n'
)


@pytest.mark.parametrize(
    ("command", "shows"),
    [
        ("report", "Needs attention, worst first"),
        ("list --evidence", "session"),
        ("findings", "suggests confirm"),
        ("show rereads", "Read(file_path="),
        ("show claims-hold", "claim:"),
        ("tools", "Failure rate"),
        ("asks", "⚠"),
        ("status", "Findings unreviewed"),
        ("notices", "not the same"),
        ("probes", "redundantOnly"),
        ("compare plans-first", "unplanned"),
        ("compare tools-work --by tool", "mcp__tracker__get_issue 37 73"),
        ("backtest --kind read-repeat --sweep windowMs=1s,10m", "10m"),
        ("compare tools-work --by tools", "No event in its scope has the label tools"),
        ("backtest rereads", "Nothing was stored"),
        ("effect rereads --at now", "Not enough yet"),
        ("review rereads confirm", "probanda rules add rereads"),
        ("replay --verify", "no difference"),
    ],
)
def test_commands_speak_to_people(embedded, reported, command, shows):
    shutil.copytree(reported.home, embedded.home)
    ran = embedded.run(*command.split())
    assert (ran.code, ran.err) == (0, "")
    assert shows in " ".join(ran.out.split())


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("reported"))
    store("report", EXAMPLE)
    return store


def test_users_text_is_neither_markup_nor_terminal_codes(embedded):
    embedded.ingest([call("[/red]\x1b[2J", ok=False)])
    embedded.add("tool-failure-rate", "--statement", "[bold]x[/nope]\x1b]0;title\x07")
    printed = embedded.run("list", "--evidence").out + embedded.run("tools").out
    assert ("[bold]x[/nope]" in printed, "[/red]" in printed, "\x1b" in printed) == (True, True, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [TOML * 2, f"\n{json.dumps(HYPOTHESIS)}\n" * 2, json.dumps([HYPOTHESIS] * 2, indent=2)]
)
def test_a_file_of_hypotheses_reads_however_it_was_saved(embedded, tmp_path, text, encoding):
    (tmp_path / "file").write_text(text, encoding=encoding, newline="\r\n")
    assert len(embedded("add", "--file", tmp_path / "file")) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TOML + TOML.replace("read-repeat", "nope"), "line 10: no probe"),
        (f"{json.dumps(HYPOTHESIS)}\n{json.dumps({**HYPOTHESIS, 'treshold': 3})}", "line 2: treshold"),
        ("statement = ", "not valid TOML"),
        ("", "no hypothesis"),
    ],
)
def test_one_bad_hypothesis_adds_none(embedded, tmp_path, text, cause):
    (tmp_path / "file").write_text(text)
    assert cause in embedded.error("add", "--file", tmp_path / "file")
    assert embedded("list") == []


def test_the_declared_examples_judge_the_example_transcripts(embedded):
    embedded("ingest", EXAMPLE)
    assert len(embedded("add", "--file", ROOT / "examples/probes.toml")) == 4
    assert {each["statement"]: each["rate"]["trials"] for each in embedded("list")}[
        "I look before I ask"
    ] == 19


def test_a_failed_rule_write_leaves_the_verdict_standing_and_sync_mends_it(embedded, tmp_path):
    embedded("report", EXAMPLE)
    workspace = tmp_path / "missing"
    assert "verdict stands" in embedded.error(
        "review", "rereads", "confirm", "--rule", "Once.", "--workspace", workspace
    )
    assert {"stage": "confirmed with no rule written", "hypotheses": ["rereads"]}.items() <= embedded(
        "status"
    )["stuck"][-1].items()
    workspace.mkdir()
    embedded("rules", "sync", "--workspace", workspace)
    assert [each["state"] for each in embedded("rules", "list")] == ["written"]


def test_sync_writes_only_the_rules_in_its_agents_scope(embedded, tmp_path):
    embedded.ingest([call("t", ok=False, agent=agent) for agent in "ab"])
    for agent in "ab":
        name = embedded.add("tool-failure-rate", "--agent", agent, "--threshold", "1")
        embedded("review", name, "confirm", "--rule", f"For {agent}.", "--workspace", embedded.folder)
    assert len(embedded("rules", "sync", "--workspace", tmp_path)["outOfScope"]) == 2
    assert [
        each["text"] for each in embedded("rules", "sync", "--workspace", tmp_path, "--agent", "b")["added"]
    ] == ["For b."]


def test_a_session_cannot_be_imported_under_a_second_agent(embedded):
    embedded("ingest", EXAMPLE, "--agent", "first")
    assert "--agent first" in embedded.error("ingest", EXAMPLE, "--agent", "second")
    assert [each["agent"] for each in embedded("status")["agents"]] == ["first"]


def test_the_configuration_sets_defaults_and_names_its_faults(embedded):
    embedded.configure("[hypotheses]\nfindingThreshold = 2")
    assert embedded("show", embedded.add("read-repeat"))["threshold"] == 2
    embedded.configure("[hypotheses]\nthreshold = 2")
    assert "config.toml: hypotheses.threshold: not a known name" in embedded.error("list")


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"BROKER": "127.0.0.1:1"}, "PROBANDA_DATABASE is not set"),
        ({"BROKER": "nowhere", "DATABASE": "x"}, "host:port"),
        ({"BROKER": "127.0.0.1:1", "DATABASE": "mysql://u:hunter2@h/d"}, "postgresql+psycopg"),
        ({"BROKER": "127.0.0.1:1", "DATABASE": "x", "NAMESPACE": "a;b"}, "PROBANDA_NAMESPACE"),
        ({"BROKER": "127.0.0.1:1", "DATABASE": "x", "KAFKA_SECURITY_PROTOCOL": "SASL_SSL"}, "SASL_USERNAME"),
    ],
)
def test_bad_settings_name_their_cause(embedded, environment, cause):
    embedded.environment |= {f"PROBANDA_{name}": value for name, value in environment.items()}
    message = embedded.error("list")
    assert (cause in message, "hunter2" in message) == (True, False)


PLUGIN = """
from dataclasses import dataclass
from probanda.models.probes.base import Probe

@dataclass
class Seen:
    calls: int = 0

class EverySecond(Probe[Seen]):
    kind = "every-second"
    def start(self): return Seen()
    def needs(self): return "two calls"
    def step(self, state, seen, out):
        state.calls += 1 // (seen.event.tool != "poison")
        if state.calls % 2 == 0:
            out.evidence("violated", "a second call")
"""


def test_a_python_probe_comes_from_an_entry_point_and_waits_where_it_is_missing(embedded, tmp_path):
    (tmp_path / "my_probes.py").write_text(PLUGIN)
    (tmp_path / "my-1.dist-info").mkdir()
    (tmp_path / "my-1.dist-info/METADATA").write_text("Name: my\nVersion: 1\n")
    (tmp_path / "my-1.dist-info/entry_points.txt").write_text(
        "[probanda.probes]\nmine = my_probes:EverySecond\n"
    )

    def with_plugin(*arguments):
        return json.loads(
            embedded.spawn(*arguments, "--json", env={"PYTHONPATH": str(tmp_path)}).communicate()[0]
        )

    embedded.ingest([call("a")])
    name = with_plugin(
        "add", "--kind", "every-second", "--statement", "s", "--prediction", "p", "--since", "all"
    )["id"]
    assert embedded.ingest([call("poison"), call("b"), call("c")])["accepted"] == 3
    assert "not installed" in embedded("show", name)["notes"][0]
    shown = with_plugin("show", name)
    assert (shown["refute"], shown["skipped"], shown["notes"]) == (1, 1, [])


def test_near_misses_point_to_what_was_meant(embedded, tmp_path):
    embedded.ingest([call("Bash")])
    name = embedded.add("tool-failure-rate", "--set", "tool=bash")
    assert "Similar: Bash" in embedded("show", name)["whyNoEvidence"]
    assert "--since all" in embedded("review", name, "refine")["hint"]
    embedded("log", "export", tmp_path / "log.jsonl")
    assert "probanda log load" in embedded.error("ingest", tmp_path / "log.jsonl")
    assert "failure-rate" in embedded.error("simulate", "--failure-rate", "2")
