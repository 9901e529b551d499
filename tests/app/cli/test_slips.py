"""What is easily typed by mistake gets a word, and what is piped in is read."""

import io
import json

import pytest

from support.probing import call, event

TERMS = "--kind", "read-repeat", "--statement", "s", "--prediction", "p"
HYPOTHESIS = {"statement": "s", "prediction": "p", "source": "file", "probe": {"kind": "read-repeat"}}


@pytest.fixture
def pipe(monkeypatch):
    return lambda data: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        (("--since", "2999-01-01"), "nothing counts before 2999-01-01"),
        (("--since", ""), "since is empty"),
        (("--agent", "bulider"), "no event of the agent bulider"),
        (("--agent", "builder", "--since", "now"), None),
    ],
)
def test_doubtful_terms_are_taken_with_a_warning_on_standard_error(embedded, flags, warning):
    embedded.ingest([call("read", 0, agent="builder")])
    for command in (("add", *TERMS), ("review", embedded.add("read-repeat"), "refine")):
        ran = embedded.run(*command, *flags, "--json")
        reply = json.loads(ran.out)
        assert (ran.code, reply["status"]) == (0, "active")
        assert ran.err == "".join(f"warning: {each}\n" for each in reply.get("warnings", ()))
        assert warning in ran.err if warning else "warnings" not in reply


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(HYPOTHESIS).encode() + b"\n",
        json.dumps([HYPOTHESIS], indent=2).encode("utf-16"),
        b'statement = "s"\r\nprediction = "p"\r\nprobe.kind = "read-repeat"\r\n',
    ],
)
def test_hypotheses_can_be_piped_in(embedded, pipe, data):
    pipe(data)
    [added] = embedded("add", "--file", "-")
    assert embedded("show", added["id"])["statement"] == "s"


def test_a_bad_or_closed_standard_input_is_named(embedded, pipe, monkeypatch):
    pipe(json.dumps(HYPOTHESIS).encode() + b"\n{")
    assert "standard input, line 2" in embedded.error("add", "--file", "-")
    pipe(b"")
    assert "standard input holds no hypothesis" in embedded.error("add", "--file", "-")
    monkeypatch.setattr("sys.stdin", None)
    assert "standard input is closed" in embedded.error("add", "--file", "-")
    assert embedded("list") == []


def test_the_source_flag_wins_over_the_file_as_other_flags_do(embedded):
    file = embedded.write([HYPOTHESIS])
    embedded("add", "--file", file)
    embedded("add", "--file", file, "--source", "flag")
    assert [each["source"] for each in embedded("list")] == ["file", "flag"]


def test_secrets_to_redact_can_be_piped_in(embedded, pipe):
    embedded.ingest([event("claim", subject="damson-tree")])
    pipe(b"damson\n")
    embedded("log", "export", file := embedded.folder / "out.jsonl", "--redact-file", "-")
    assert "[redacted]-tree" in file.read_text()


def test_leaving_out_an_agent_called_none_keeps_what_has_no_agent(embedded):
    embedded.ingest([call("read", 0, agent="None"), call("read", 1, agent="builder")])
    added = embedded.add("read-repeat")
    embedded("log", "export", file := embedded.folder / "out.jsonl", "--without-agent", "None")
    assert added in file.read_text()
    assert '"None"' not in file.read_text()


def test_one_of_a_thing_is_singular(embedded):
    said = embedded.run("report", embedded.write([call("read", 0)])).out
    assert "file: 1 new event (1 tool call), 0 duplicates" in said
    assert "1 tool call in 1 session of 1 agent." in said


def test_parameters_are_shown_as_they_are_set(embedded):
    added = embedded.add("read-repeat", "--set", "redundantOnly=true")
    assert "redundantOnly=true" in embedded.run("show", added).out
