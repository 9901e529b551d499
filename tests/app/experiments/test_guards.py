"""Only what was measured, on the study's terms, is kept."""

import subprocess

import pytest

from probanda.app.experiments.finish import finish
from probanda.app.experiments.runs import run
from probanda.app.experiments.steps import log
from probanda.models.errors import BadInput, Refused
from probanda.models.experiments.requests import Finish, Log, Measure
from probanda.models.experiments.tampering import named_in
from support.studies import Repo

BENCH = "echo METRIC t=$(cat t)\n"


@pytest.fixture
def repo(tmp_path):
    files = {"t": "10", "bench.sh": BENCH, "tests/a.py": "a", "old.py": "o", ".gitignore": "data\n*.pyc\n"}
    return Repo(tmp_path / "repo", files | {"data": "1"})


def attempt(repo, files, command="sh bench.sh", between=None):
    repo.write(files)
    repo.step(run, Measure(command=command))
    repo.write(between or {})
    return repo.step(log, Log(idea=f"change {', '.join(files)}", auto_revert=True))


def test_what_changed_between_the_run_and_the_log_is_not_kept(repo):
    repo.init()
    attempt(repo, {})
    logged = attempt(repo, {"t": "5"}, between={"t": "broken"})
    assert logged["kept"]
    assert "Changed since the run: t." in logged["warnings"][0]
    assert not attempt(repo, {"t": "7"})["kept"]
    assert repo.read("t") == "5"


@pytest.mark.parametrize("changed", ["bench.sh", "tests/a.py", "tests/conftest.py", "data"])
def test_a_change_to_a_protected_file_forbids_a_keep_and_is_reverted(repo, changed):
    repo.init(protect=["./bench.sh", "tests", "data"])
    attempt(repo, {})
    before = repo.state()
    logged = attempt(repo, {"t": "1", changed: f"{BENCH}#"})
    assert (logged["kept"], logged["reason"]) == (False, f"it changed what the study protects: {changed}")
    assert repo.state() == before
    assert attempt(repo, {"t": "2", "tests/a.pyc": "cache"})["kept"]


@pytest.mark.parametrize("pattern", ["missing.sh", "../elsewhere", "*.rs"])
def test_protecting_nothing_is_refused(repo, pattern):
    with pytest.raises(BadInput, match="protect"):
        repo.init(protect=[pattern])


def test_a_changed_command_or_a_changed_file_that_it_names_is_flagged(repo):
    repo.init(checks="test -e tests/a.py")
    attempt(repo, {})
    assert attempt(repo, {"t": "9"})["flags"] == []
    edited = attempt(repo, {"bench.sh": "echo METRIC t=2", "tests/a.py": "b"})
    assert edited["kept"]
    assert edited["flags"] == [
        "it changed bench.sh, which the measuring command names",
        "it changed tests/a.py, which the checks name",
    ]
    (warning,) = attempt(repo, {}, "echo METRIC t=1")["warnings"]
    assert "measured with `echo METRIC t=1`, and the best with `sh bench.sh`" in warning


@pytest.mark.parametrize(
    ("command", "folder", "named"),
    [
        ("python train.py --config=conf/a.toml", "", ["train.py", "conf/a.toml"]),
        ("python ../train.py", "conf", ["train.py"]),
        ("python -m pkg.bench && pytest 'train.py::test'", "", ["train.py", "pkg/bench.py"]),
        ("make retrain.py", "", []),
    ],
)
def test_the_files_that_a_command_names(command, folder, named):
    assert named_in(command, folder, ["train.py", "conf/a.toml", "pkg/bench.py"]) == named


@pytest.mark.parametrize("at_once", [True, False])
def test_finish_offers_to_commit_the_kept_code_and_commits_nothing_else(repo, at_once):
    repo.write({"notes": "mine"})
    repo.init()
    attempt(repo, {})
    repo.git("rm", "-q", "old.py")
    attempt(repo, {"t": "5", "new.py": "n"})
    if not at_once:
        assert "finish --commit" in repo.step(finish, Finish())["text"]
    commit = repo.step(finish, Finish(commit=True))["kept_commit"]
    assert repo.git("show", "--format=", "--name-status", commit).split() == [
        "A",
        "new.py",
        "D",
        "old.py",
        "M",
        "t",
    ]
    assert repo.git("status", "--short") == "?? notes"


def test_finish_commits_no_unmeasured_code(repo):
    repo.init()
    attempt(repo, {})
    attempt(repo, {"t": "5"})
    repo.write({"t": "untried"})
    with pytest.raises(Refused, match="t changed after the last kept run"):
        repo.step(finish, Finish(commit=True))
    assert repo.revert()["restored"] == ["t"]


def test_a_cherry_pick_in_a_reftable_repository_stops_a_step(tmp_path):
    made = subprocess.run(
        ["git", "init", "-q", "-b", "main", "--ref-format=reftable", tmp_path], capture_output=True
    )
    if made.returncode:
        pytest.skip("reftable needs git 2.45")
    repo = Repo(tmp_path, {"t": "1"})
    repo.init()
    repo.git("cherry-pick", "HEAD", check=False)  # It stops, as the commit is empty.
    with pytest.raises(Refused, match="cherry-pick is in progress"):
        repo.revert()
