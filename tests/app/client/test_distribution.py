"""The small distribution in client/. pip fetches its build backend, so these tests need a package index."""

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile

import pytest
from packaging.requirements import Requirement

from probanda.models.text.digests import key_digest
from support.places import ROOT
from support.serving import serving

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
AGENT = """
import sys
from probanda.app.client import Client
import probanda_client

assert Client is probanda_client.Client
table = {"subject": "refund", "phrases": "I refunded", "backedBy": "refund"}
table |= {"keyPattern": "A*", "keyArgument": "order"}
client = Client("bot", url=sys.argv[1], claims=[table], timeout=60)

@client.tool
def refund(order: str) -> str:
    "Refunds an order."
    return "done"
"""
ALONE = """
refund("A1")
with client.call("bash", command="API_KEY=hunter2 npm test"):
    client.message("assistant", "I refunded A1. `pytest` passes. Bye.")
client.end(score=1)
assert client.trial_rules() == "" and client.notices() == [] and client.close()
"""
IN_FRAMEWORKS = """
import strands
from langgraph.graph import START, StateGraph

assert strands.tool(refund)(order="A1") == "done"
graph = StateGraph(dict).add_node("pay", lambda state: {"result": refund(state["order"])})
assert graph.add_edge(START, "pay").compile().invoke({"order": "A2"}) == {"result": "done"}
assert client.close()
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert (done.returncode, "Probanda could not" in done.stderr) == (0, False), done.stdout + done.stderr
    return done.stdout


def events_of(store, *command, **options):
    with serving(store) as server:
        run(*command, server.url, cwd=store.folder, **options)
        server.app.pipeline.settle()
    return [json.loads(body) for (body,) in store.sql("SELECT body FROM event_rows ORDER BY position")]


@pytest.fixture(scope="module")
def wheel(real_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-deps", "-w", folder, ROOT / "client", env=real_environment)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def unpacked(wheel, tmp_path_factory):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("unpacked"))
    return folder


def test_the_wheel_works_with_the_standard_library_alone(unpacked, embedded):
    environment = {**os.environ, "PYTHONPATH": str(unpacked), "XDG_DATA_HOME": str(embedded.folder)}
    events = events_of(embedded, sys.executable, "-S", "-c", AGENT + ALONE, env=environment)
    refund, _, tests, claim, shell, end = events
    assert refund["key"] == claim["key"] == key_digest("A1")
    assert (tests["subject"], claim["text"], end["score"]) == ("tests", "I refunded [key].", 1)
    assert shell["args"] == {"command": "API_KEY=*** npm test"}


def test_it_needs_no_package_has_the_same_source_and_shares_no_file_with_the_full_one(unpacked):
    [small] = importlib.metadata.distributions(path=[str(unpacked)])
    assert small.version == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert [each for each in map(Requirement, small.requires) if each.marker.evaluate()] == []
    masking = "models/shell/secrets.py"
    assert (unpacked / "probanda_client" / masking).read_bytes() == (ROOT / masking).read_bytes()
    shared = [file.parts[1:] for file in small.files if file.parts[0] == "probanda"]
    assert [parts for parts in shared if ROOT.joinpath(*parts).exists()] == []


class Environment:
    def __init__(self, folder, variables):
        venv.create(folder, symlinks=True)
        self.python, self._variables = folder / "bin" / "python", variables

    def pip(self, *arguments):
        return run(*PIP, "--python", self.python, *arguments, env=self._variables)

    def packages(self):
        return {(each["name"], each["version"]) for each in json.loads(self.pip("list", "--format=json"))}


@pytest.fixture
def repository(real_environment, tmp_path):
    """The tracked files as they are now, committed."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    copy = tmp_path / "repository"
    for name in run("git", "ls-files", "-z", cwd=ROOT, env=real_environment).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    outside_hooks = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "--force", "."], ["commit", "-m", "Copy"]):
        run(*git, *step, cwd=copy, env=outside_hooks)
    return copy


@pytest.mark.long
def test_it_installs_from_git_beside_the_current_frameworks_and_changes_none_of_their_packages(
    repository, real_environment, tmp_path, embedded
):
    agents = Environment(tmp_path / "venv", real_environment)
    agents.pip("install", "--no-compile", "strands-agents>=1.60", "langgraph")
    before = agents.packages()
    agents.pip("install", f"git+{repository.as_uri()}#subdirectory=client")
    assert [name for name, _ in agents.packages() ^ before] == ["probanda-client"]
    agents.pip("check")
    events = events_of(embedded, agents.python, "-c", AGENT + IN_FRAMEWORKS)
    assert [each["key"] for each in events] == [key_digest("A1"), key_digest("A2")]


@pytest.mark.long
@pytest.mark.parametrize("how", [(), ("--editable",)], ids=["plain", "editable"])
def test_it_installs_beside_the_full_package_and_either_can_be_removed(
    how, wheel, repository, real_environment, tmp_path
):
    both = Environment(tmp_path / "venv", real_environment)

    def imports(*modules):
        code = f"import {', '.join(modules)}; from probanda.app.client import Client"
        run(both.python, "-c", code, cwd=tmp_path)

    both.pip("install", "--no-deps", "--no-compile", wheel, *how, repository)
    imports("probanda_client", "probanda.app.hook.fast.entry", "probanda.models.limits")
    both.pip("uninstall", "--yes", "probanda-client")
    imports("probanda.app.hook.fast.entry")
    both.pip("install", wheel)
    both.pip("uninstall", "--yes", "probanda")
    imports("probanda_client")
