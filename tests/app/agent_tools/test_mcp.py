"""`probanda mcp` as a real process, through the SDK's own client."""

import json
import os
import re
import socket
import subprocess
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial

import jsonschema
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from probanda.app.agent_tools.remote import RemoteDesk
from probanda.app.agent_tools.tools import Toolbox
from probanda.app.agent_tools.wiring import Tools
from probanda.app.remote import Server
from probanda.app.settings import Settings
from probanda.models.errors import Unavailable
from probanda.models.probes.registry import KINDS
from probanda.workspace.rules_file import RulesFile
from support import stand_ins
from support.probing import call
from support.serving import serving
from support.stores import PROBANDA

CLAIM = {"statement": "My bash calls rarely fail", "prediction": "under 30%", "kind": "tool-failure-rate"}


class Agent:
    def __init__(self, portal, client):
        self.tools = lambda: {tool.name: tool for tool in portal.call(client.list_tools).tools}
        self._call = partial(portal.call, client.call_tool)

    def __call__(self, tool, /, **arguments):
        result = self._call(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, /, **arguments):
        result = self._call(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def connected(folder, environment, *flags, name="tests"):
    arguments, environment = [*PROBANDA[1:], "mcp", *flags], {"HOME": os.environ["HOME"], **environment}
    server = StdioServerParameters(command=PROBANDA[0], args=arguments, env=environment, cwd=folder)
    client = Client(server, client_info=Implementation(name=name, version="1"))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)


def states_reviews_and_gains_a_rule(agent, store):
    store.ingest([call("bash", second, ok=False) for second in range(2)])
    others = store.add("read-repeat", "--agent", "b"), store.add("tool-failure-rate", "--threshold", "1")
    own = agent("selftest_add", **CLAIM, threshold=2, tool="bash", minSamples=5, since="all", source=None)[
        "id"
    ]

    listed = {each["id"]: each for each in agent("selftest_list")["hypotheses"]}
    assert listed.keys() == {own, others[1]}
    assert (listed[own]["agent"], listed[own]["probe"]["minSamples"]) == ("a", 5)
    [finding] = agent("selftest_findings")["findings"]
    assert (finding["id"], finding["refute"], len(finding["evidence"])) == (own, 2, 2)
    for other in others:
        assert re.search(
            "only your own|no hypothesis", agent.error("selftest_review", id=other, verdict="archive")
        )
    assert {each["status"] for each in store("list") if each["id"] in others} == {"active", "finding"}

    reply = agent(
        "selftest_review", id=own, verdict="confirm", ruleDraft="Read the error.", resolution="sure"
    )
    assert (reply["status"], "polarityWarning" in reply) == ("confirmed", True)
    assert "Read the error." in (store.folder / "AGENTS.md").read_text()
    shown = store("show", own)
    assert (shown["source"], shown["reviews"][0]["by"], shown["rules"][0]["state"]) == ("a", "a", "written")

    changes = {"newStatement": "They fail", "newThreshold": 9, "newParameters": {"minSamples": 7}}
    agent("selftest_review", id=own, verdict="refine", polarity="violation-supports", **changes)
    [refined] = agent("selftest_list", status="active")["hypotheses"]
    assert (refined["statement"], refined["threshold"]) == ("They fail", 9)
    assert refined["probe"].items() >= {"polarity": "violation-supports", "minSamples": 7}.items()

    assert agent("reflection_config", action="set", hour=21, minute=30, timeZone="UTC+8")["hour"] == 21
    assert "not an order" in agent("reflection_config", action="trigger")["text"]
    assert agent("reflection_config", action="get").items() >= {"minute": 30, "count": 1}.items()
    agent("reflection_config", action="set", enabled=False)
    assert "disabled" in agent.error("reflection_config", action="trigger")


def test_an_agent_states_and_reviews_its_own_hypotheses(store):
    with connected(store.folder, store.environment, "--agent", "a") as agent:
        states_reviews_and_gains_a_rule(agent, store)


def test_the_tools_have_flat_parameters_and_mistakes_are_explained(embedded):
    with connected(embedded.folder, embedded.environment, name="codex-mcp-client") as agent:
        tools = agent.tools()
        for tool in tools.values():
            jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        names = {name: tool.input_schema["properties"].keys() for name, tool in tools.items()}
        of_probes = {field.alias for probe in KINDS.values() for field in probe.model_fields.values()}
        assert names["selftest_add"] >= {*CLAIM, "polarity", "threshold", "source", *of_probes}
        assert names["selftest_review"] >= {"id", "verdict", "ruleDraft", "newStatement", "newThreshold"}
        assert names["reflection_config"] >= {"action", "hour", "minute", "enabled"}

        assert "prediction: missing" in agent.error("selftest_add", statement="x", kind="read-repeat")
        assert "did you mean read-repeat" in agent.error("selftest_add", **CLAIM | {"kind": "read-repet"})
        assert "its parameters are tool," in agent.error("selftest_add", **CLAIM, windowMs=5)
        assert "is about you" in agent.error("selftest_add", **CLAIM, agent="b")
        assert "no hypothesis" in agent.error("selftest_review", id="h-0", verdict="refute")
        assert "hour" in agent.error("reflection_config", action="set", hour=24)
        assert "no tool" in agent.error("selftest_remove")
        assert embedded("list") == []

        declared = {
            "kind": "only-after",
            "action": [{"command": "git commit"}],
            "after": [{"check": "tests"}],
        }
        jsonschema.validate(CLAIM | declared, tools["selftest_add"].input_schema)
        added = agent("selftest_add", **CLAIM | declared)
        assert added["agent"] == "codex"
        assert "finding" in agent.error("selftest_review", id=added["id"], verdict="confirm")


def test_it_works_the_same_against_a_server_and_says_when_that_is_gone(embedded, tmp_path):
    with ExitStack() as running:
        server = running.enter_context(serving(embedded))
        remote = {
            "PROBANDA_URL": server.url,
            "PROBANDA_TOKEN": server.token(agent="a"),
            "PROBANDA_AGENT": "a",
        }
        with connected(embedded.folder, {**remote, "PROBANDA_HOME": str(tmp_path / "unused")}) as agent:
            states_reviews_and_gains_a_rule(agent, embedded)
            running.close()
            assert "unreachable" in agent.error("selftest_list")
    assert not (tmp_path / "unused").exists()


@pytest.mark.parametrize("answer", [b"<html>", b"[1]", b'{"id": 1}', b"null"])
def test_a_server_that_answers_garbage_gives_an_error(answer, tmp_path):
    review = {"id": "h-1", "verdict": "confirm", "ruleDraft": "x"}
    calls = {"selftest_add": CLAIM, "selftest_findings": {}, "selftest_review": review}
    with stand_ins.answering(lambda _: stand_ins.reply(200, answer)) as server:
        desk = RemoteDesk(Server(server.url, None, 60), "a", RulesFile(tmp_path, "AGENTS.md", 1000), "codex")
        for tool, arguments in calls.items():
            with pytest.raises(Unavailable, match="not a Probanda server's"):
                Toolbox("a", tmp_path, lambda: nullcontext(desk)).call(tool, arguments)
    assert not (tmp_path / "AGENTS.md").exists()


def test_commands_run_only_once_the_owner_allows_them(embedded, tmp_path):
    work = tmp_path / "work"
    subprocess.run(["git", "init", "-q", work], check=True)
    command = "touch ../ran; echo METRIC size=7"
    with connected(work, embedded.environment, "--agent", "a") as agent:
        agent("autoresearch", action="init", name="small", metric="size", unit="kB", direction="lower")
        assert "--allow-commands" in agent.error("autoresearch", action="run", command=command)
        assert "action" in agent.error("autoresearch", action="record")
    assert not (tmp_path / "ran").exists()
    with connected(work, embedded.environment, "--agent", "a", "--allow-commands") as agent:
        assert agent("autoresearch", action="run", command=command)["value"] == 7
        assert agent("autoresearch", action="log", idea="baseline", autoRevert=True)["kept"] is True
        assert "baseline" in agent("autoresearch", action="status", format="table")["text"]
    assert (tmp_path / "ran").exists()
    assert embedded.sql("SELECT agent, idea FROM experiments") == [("a", "baseline")]


@pytest.mark.parametrize("obstacle", ["read-only", "link"])
def test_an_agents_rule_goes_nowhere_that_its_sandbox_would_forbid(embedded, tmp_path, obstacle):
    work, elsewhere = tmp_path / "work", tmp_path / "elsewhere.md"
    work.mkdir()
    if obstacle == "link":
        (work / "AGENTS.md").symlink_to(elsewhere)
    embedded.ingest([call("bash", ok=False)])
    finding = embedded.add("tool-failure-rate", "--agent", "a", "--threshold", "1")
    tools = Tools(Settings.from_environment(embedded.environment), work, False, obstacle != "read-only")
    reply = tools.call("a", "selftest_review", {"id": finding, "verdict": "confirm", "ruleDraft": "Look."})
    assert (reply["status"], "was not written" in reply["ruleError"]) == ("confirmed", True)
    assert not (work / "AGENTS.md").exists()
    assert not elsewhere.exists()


def test_a_server_on_loopback_is_not_asked_through_a_proxy(embedded, monkeypatch):
    with serving(embedded) as server, socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))  # It never listens, so a request through it would fail.
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        assert RemoteDesk(Server(server.url, None, 60), "me", None, "codex").listed(None) == []
