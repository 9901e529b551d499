"""`kill -9` before each thing that a step does to the outside world, in turn."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from probanda.app.experiments.bench import Bench
from support.studies import Repo

# Forks once for each point of death, so that the imports are paid once.
KILLER = """
import os, signal, sys
from pathlib import Path
from support.studies import Repo

WRITES = {"hash-object", "update-index", "commit-tree", "update-ref", "checkout-index", "add", "reset"}

def matters(event, arguments):
    if event == "subprocess.Popen":
        return bool(WRITES.intersection(arguments[1]))
    path = str(arguments[event == "os.rename"]) if arguments else ""
    writes = event in ("os.rename", "os.remove") or (event == "open" and arguments[1] in ("a", "a+"))
    return writes and path.startswith("/") and "/.git/" not in path

for line in sys.stdin:
    left, folder = line.rstrip("\\n").split(" ", 1)
    if not (child := os.fork()):
        left = [int(left)]
        def count(event, arguments):
            if matters(event, arguments):
                left[0] -= 1
                if left[0] < 0:
                    os.kill(os.getpid(), signal.SIGKILL)
        repo = Repo(Path(folder))
        sys.addaudithook(count)
        eval(sys.argv[1])
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""
IDEA = {"code.py": "idea", "new/file.py": "new work"}


def killed_copies(repo, call):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", KILLER, call], cwd=Path(__file__).parents[1], **pipes
    ) as killer:
        for point in range(100):
            copy = shutil.copytree(repo.path, repo.path.with_name(f"copy-{point}"), symlinks=True)
            print(point, copy, file=killer.stdin, flush=True)
            if (code := int(killer.stdout.readline())) == 0:
                assert point >= 4
                return
            assert code == -9
            yield Repo(copy)


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo", {"code.py": "slow", "gone.py": "1", ".gitignore": ".env\n"})
    repo.write({".env": "secret", "notes": "untracked", "staged": "1"})
    repo.git("add", "staged")
    return repo


def test_a_killed_init_changes_no_file_and_can_be_run_again(repo):
    for copy in killed_copies(repo, "repo.init()"):
        assert copy.state() == repo.state()
        copy.init()
        assert copy.revert()["ref"] is None


def test_a_killed_keep_has_happened_wholly_or_not_at_all(repo):
    repo.init()
    repo.log(10)
    repo.write(IDEA)
    for copy in killed_copies(repo, "repo.log(5)"):
        if len(Bench(None, copy.path, None).results()) == 1:
            assert copy.log(5)["kept"]
        assert copy.revert()["ref"] is None
        assert copy.state() == repo.state()
        assert copy.git("diff", "--cached", "--name-only", "--", ":!.auto") == "staged"


def test_a_killed_revert_loses_nothing_and_the_next_finishes_it(repo):
    repo.init()
    repo.log(10)
    kept = repo.state()
    repo.write(IDEA)
    (repo.path / "gone.py").unlink()
    for copy in killed_copies(repo, "repo.revert()"):
        copy.revert()
        assert copy.state() == kept
        refs = copy.git("for-each-ref", "--format=%(refname)", "refs/probanda/*/reverted/*").split()
        saved = [{name: copy.git("show", f"{ref}:{name}", check=False) for name in IDEA} for ref in refs]
        assert IDEA in saved
        assert copy.git("diff", "--cached", "--name-only") == "staged"
