import json
import shlex
import shutil
import signal
import sys

import pytest

from support.places import ROOT
from support.stores import eventually
from support.studies import Repo

EXAMPLE = ROOT / "examples" / "experiment"
PYTHON = f"{shlex.quote(sys.executable)} -S"
MEASURE = "--", "echo METRIC t=$(cat t)"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "repo", {"t": "10"})
    monkeypatch.chdir(repo.path)
    return repo


def loop(store, *arguments):
    ran = store.run("experiment", "loop", "--json", *arguments)
    assert ran.code == 0, ran.err
    return json.loads(ran.out)


@pytest.mark.fleet
def test_twenty_rounds_improve_the_example_and_postgres_agrees_after_a_replay(fleet, repo):
    shutil.copytree(EXAMPLE, repo.path, dirs_exist_ok=True)
    repo.init(metric="size", unit="bytes", checks=f"{PYTHON} codec.py check")
    reply = loop(fleet, "--propose", f"{PYTHON} propose.py", "--", f"{PYTHON} codec.py")
    assert (reply["rounds"], reply["stopped"]) == (20, "rounds")
    assert reply["best"] < reply["baseline"] / 2
    assert all(reply["counts"][status] for status in ("kept", "discarded", "crashed", "checks_failed"))
    assert repo.revert()["ref"] is None

    fleet("experiment", "sync")
    fleet.drop_database()
    fleet("replay")
    local, stored = fleet("experiment", "status"), fleet("experiment", "status", "--stored")
    assert stored["text"] == local["text"]
    with fleet.analyst() as connection:
        rows = connection.exec_driver_sql(
            "SELECT idea, status, value, best FROM experiments ORDER BY run"
        ).all()
    assert rows == [(each["idea"], each["status"], each["value"], each["best"]) for each in local["history"]]
    fleet("replay", "--verify")


def test_it_hands_over_the_charter_and_history_and_stops_at_a_run_of_losses(embedded, repo):
    repo.init()
    reply = loop(
        embedded, "--propose", "cat > ../brief; echo nan > t; echo break it", "--max-losses", "2", *MEASURE
    )
    assert (reply["stopped"], reply["rounds"], reply["counts"]["crashed"], repo.read("t")) == (
        "losses",
        2,
        2,
        "10",
    )
    assert "lower is better" in repo.read("../brief")
    assert "2. [crashed] no value: break it" in repo.read("../brief")


def test_it_stops_at_its_budget_or_a_broken_proposer_and_spares_a_persons_edits(embedded, repo):
    repo.init()
    assert loop(embedded, "--propose", "true", "--budget", "1ms", *MEASURE)["stopped"] == "budget"
    assert loop(embedded, "--propose", "true", "--rounds", "1", "--", "echo METRIC t=1")["best"] == 10
    assert "three times" in embedded.error("experiment", "loop", "--propose", "echo 1 > t; false")
    repo.write({"t": "mine"})
    assert "files have changed" in embedded.error("experiment", "loop", "--propose", "true")
    assert repo.read("t") == "mine"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "crash"])
def test_it_resumes_and_counts_each_round_once(embedded, repo, how):
    repo.init()
    hang = (
        "if [ $PROBANDA_ROUND = 2 ] && [ ! -e ../hung ]; then echo half > work; touch ../hung; sleep 300; fi"
    )
    propose = f"echo $(($(cat t) - 1)) > t; {hang}"
    with embedded.spawn(
        "experiment", "loop", "--propose", propose, "--rounds", "3", *MEASURE, cwd=repo.path
    ) as first:
        eventually((repo.path.parent / "hung").exists)
        first.send_signal(how)
        assert "Traceback" not in first.communicate()[1]
    reply = loop(embedded)
    assert (reply["rounds"], reply["runs"], reply["best"]) == (3, 4, 7)
    ref = repo.git("for-each-ref", "--format=%(refname)", "refs/probanda/*/reverted/*")
    assert repo.git("show", f"{ref}:work") == "half"
    assert not (repo.path / "work").exists()
