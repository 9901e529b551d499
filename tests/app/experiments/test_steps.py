import json
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from probanda.app.experiments import act, status_line
from probanda.app.experiments import delivery as experiment_delivery
from probanda.app.experiments import stores as experiment_stores
from probanda.app.experiments.bench import Bench
from probanda.models.errors import BadInput
from support.serving import serving
from support.stores import Store
from support.studies import TERMS, Repo

INIT = "init", "speed", "--metric", "t", "--unit", "ms", "--direction", "lower"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "repo", {"t": "10"})
    monkeypatch.chdir(repo.path)
    return repo


def step(store, *arguments):
    ran = store.run("--json", "experiment", *arguments)
    assert ran.code == 0, ran.err
    return json.loads(ran.out)


def test_each_step_is_an_event_that_disturbs_nothing_else(embedded, repo):
    hypothesis = embedded.add("tool-failure-rate")
    step(embedded, *INIT, "--checks", "test ! -e broken")
    line = (
        "echo METRIC t=$(cat t); echo METRIC rss=3; echo private output; API_TOKEN=abcdef123456 true "
        + "x" * 200
    )
    assert step(embedded, "run", "--repeat", "2", "--", line)["value"] == 10
    logged = step(embedded, "log", "--idea", "baseline", "--value", "4")
    assert (logged["value"], logged["supplied"], logged["mismatch"]) == (10, 4, True)
    repo.write({"t": "1", "broken": ""})
    step(embedded, "run", "--", line)
    assert step(embedded, "log", "--idea", "cheat", "--auto-revert")["status"] == "checks_failed"
    assert step(embedded, "run", "--timeout", "0.05", "--", "sleep", "60")["timed_out"]
    assert not step(embedded, "log", "--idea", "hang")["kept"]

    assert embedded.sql("SELECT run, status, value, best, metrics FROM experiments ORDER BY run") == [
        (1, "kept", 10, 10, '{"rss":3.0}'),
        (2, "checks_failed", 1, 10, '{"rss":3.0}'),
        (3, "timed_out", None, 10, "{}"),
    ]
    steps = [row[0] for row in embedded.sql("SELECT step FROM experiment_steps ORDER BY at")]
    assert steps == ["init", "run", "log", "run", "log", "revert", "run", "log"]
    assert embedded.sql("SELECT max(length(command)) FROM experiment_steps") == [(120,)]
    assert "abcdef123456" not in str(embedded.sql("SELECT body FROM event_rows")) + repo.read(
        ".auto/log.jsonl"
    )
    assert embedded.sql("SELECT count(*) FROM session_rows") == [(0,)]
    assert embedded("show", hypothesis)["evidence"] == []


def test_errors_name_their_cause_and_change_nothing(embedded, repo, tmp_path):
    assert "not a git repository" in embedded.error("experiment", *INIT, "--workspace", tmp_path)
    assert "no study" in embedded.error("experiment", "run", "--", "touch ran")
    assert not (tmp_path / ".auto").exists()
    assert not (repo.path / ".auto").exists()
    repo.init()
    repo.log(10)
    before = repo.state(), repo.read(".auto/log.jsonl"), repo.git("rev-parse", "HEAD")
    step(embedded, "run", "--", "echo METRIC t=1")
    for cause, arguments in [
        ("has a log", INIT),
        ("not a finite number", ("log", "--idea", "i", "--value", "nan")),
        ("not a finite number", ("run", "--", "echo METRIC t=inf")),
        ("no metric", ("log", "--idea", "the run before the failed one")),
        ("repeat", ("run", "--repeat", "0", "--", "touch ran")),
    ]:
        assert cause in embedded.error("experiment", *arguments)
    with Bench(None, repo.path, None).locked():
        assert "already running" in embedded.error("experiment", "run", "--", "touch ran")
        assert step(embedded, "status")["runs"] == 1
    assert (repo.state(), repo.read(".auto/log.jsonl"), repo.git("rev-parse", "HEAD")) == before

    repo.git("checkout", "-qb", "other")
    repo.write({"theirs": "1"})
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-commit", "--no-ff", "other")
    assert "merge is in progress" in embedded.error("experiment", "revert")
    assert repo.read("theirs") == "1"


def test_a_caller_can_execute_the_run_itself(embedded, repo):
    embedded.configure('[experiments]\nshell = "bash"\nexperimentTimeoutMs = 5000\nautoRevert = true\n')
    with embedded.open() as app:
        act(app, repo.path, "init", **TERMS, checks="touch ran", agent="dsh")
        plan = act(app, repo.path, "plan")
        assert (plan["shell"], plan["timeout_ms"], plan["checks"]) == (["bash", "-c"], 5000, "touch ran")
        ran = {"command": "touch ran", "executions": [{"exit_code": 0, "wall_ms": 5, "output": "METRIC t=3"}]}
        with pytest.raises(BadInput, match="checks"):
            act(app, repo.path, "record", **ran)
        for kept in (True, False):
            assert act(app, repo.path, "record", **ran, checks={"exitCode": 0, "wallMs": 1})["value"] == 3
            assert not (repo.path / "ran").exists()
            logged = act(app, repo.path, "log", idea="i")
            assert (logged["kept"], logged["reverted"] is None) == (kept, kept)
    assert embedded.sql("SELECT agent, kept FROM experiments ORDER BY run") == [("dsh", 1), ("dsh", 0)]


def test_finished_studies_stay_apart_and_reach_a_store_that_was_unreachable(embedded, repo, monkeypatch):
    embedded.home.write_text("a file in the folder's place")
    first = step(embedded, *INIT)["study"]
    assert step(embedded, "log", "--idea", "a", "--value", "1")["unsent"] == 2
    step(embedded, "finish")
    step(embedded, *INIT)
    assert step(embedded, "log", "--idea", "b", "--value", "9")["kept"]
    assert step(embedded, "status", "--study", first)["best"] == 1
    embedded.home.unlink()
    assert step(embedded, "status")["unsent"] == 0
    step(embedded, "sync")
    step(embedded, "import", ".auto/log.jsonl")
    stored = step(embedded, "list", "--stored")
    assert stored == step(embedded, "list")
    assert [(each["runs"], each["best"]) for each in stored] == [(1, 1), (1, 9)]


def test_a_server_that_hangs_is_waited_for_once(embedded, repo, monkeypatch):
    monkeypatch.setattr(experiment_stores, "ANSWER_SECONDS", 0.2)
    monkeypatch.setattr(experiment_delivery, "REST_SECONDS", 3600)
    with closing(socket.create_server(("127.0.0.1", 0))) as silent:
        embedded.environment["PROBANDA_URL"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "does not answer" in step(embedded, *INIT)["warnings"][0]
        assert "a moment ago" in step(embedded, "log", "--idea", "a", "--value", "1")["warnings"][0]
    assert "unreachable" in embedded.error("experiment", "sync")
    assert not embedded.home.exists()


def test_an_import_counts_once_and_the_other_tools_log_can_be_put_away(embedded, repo):
    log = "".join(
        json.dumps({"index": n, "idea": "\x1b[2J", "value": n, "kept": True}) + "\n" for n in (2, 1)
    )
    repo.write({".auto/log.jsonl": log})
    for _ in range(2):
        [study] = step(embedded, "import", ".auto/log.jsonl", "--direction", "lower")
    assert embedded.sql("SELECT count(*), min(best) FROM experiments") == [(2, 1)]
    assert (
        "\\x1b[2J" in embedded.run("experiment", "status", "--study", study["study"], "--format", "table").out
    )
    assert status_line(repo.path) is None
    step(embedded, "finish")
    step(embedded, *INIT)
    assert repo.read(".auto/studies/earlier/log.jsonl") == log


def test_the_status_line_needs_no_store_and_little_code(repo):
    script = (
        "import sys, probanda.app.experiments as e; print(e.status_line('.'), sys.argv[1] in sys.modules)"
    )

    def line(heavy):
        return subprocess.run([sys.executable, "-c", script, heavy], capture_output=True, text=True).stdout

    assert line("pydantic") == "None False\n"
    repo.init()
    repo.log(10)
    repo.log(5)
    said = line("sqlalchemy")
    assert "2 runs, 2 kept; best 5 ms (run 2), 50.0% better than the baseline" in said
    assert said.endswith(" False\n")


def test_steps_reach_a_server_once_the_token_is_right(embedded, repo, tmp_path):
    laptop = Store(tmp_path / "laptop")
    with serving(embedded, require_tokens=True) as server:
        laptop.environment |= {"PROBANDA_URL": str(server.base_url), "PROBANDA_TOKEN": "wrong"}
        assert "401" in step(laptop, *INIT)["warnings"][0]
        laptop.environment["PROBANDA_TOKEN"] = server.token("publish", agent="builder")
        assert step(laptop, "log", "--idea", "a", "--value", "1")["unsent"] == 0
        step(laptop, "sync")
    assert embedded.sql("SELECT agent, step FROM experiment_steps ORDER BY at") == [
        ("builder", "init"),
        ("builder", "log"),
    ]
    assert not laptop.home.exists()


def test_a_log_imported_under_two_agents_counts_its_runs_once(store, tmp_path):
    (log := tmp_path / "results.tsv").write_text(
        "commit\tval_bpb\tstatus\tdescription\na\t1.5\tkeep\tbase\nb\t1.25\tkeep\twider\n"
    )
    for agent in ("second", "first"):
        step(store, "import", log, "--agent", agent)
    assert [each["runs"] for each in store("experiment", "list", "--stored")] == [2]
    assert store.sql("SELECT agent, run FROM experiments ORDER BY run") == [("first", 1), ("first", 2)]


def test_no_secret_is_committed_and_the_checks_still_run_with_theirs(embedded, repo):
    step(embedded, *INIT, "--checks", "API_TOKEN=hunter2; test ${#API_TOKEN} = 7")
    step(embedded, "run", "--", "echo METRIC t=1")
    assert step(embedded, "log", "--idea", "pass --token hunter2")["kept"]
    history = subprocess.check_output(["git", "log", "--all", "--patch"], text=True)
    assert "pass --token ***" in history
    assert "hunter2" not in history
    for file in repo.path.glob(".auto/local/checks-*"):  # As in another clone.
        file.unlink()
    assert "not committed" in embedded.run("experiment", "run", "--", "true").err
