import subprocess
import sys

import psutil
import pytest

from probanda.models.errors import Unavailable
from probanda.models.limits import MAX_OUTPUT_BYTES
from probanda.workspace.commands import execute, shell_words
from support.stores import eventually

# A grandchild, and a daemon that has left the session, lost its parent and ignores SIGTERM.
FAMILY = """
sh -c 'sleep 300 & echo $! > grandchild; wait' &
(setsid sh -c 'trap "" TERM; echo $$ > daemon; exec sleep 300' &)
until [ -s grandchild ] && [ -s daemon ]; do sleep 0.01; done
touch ready
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us adopt a daemon")


def survivors(folder):
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [name for name in ("grandchild", "daemon") if alive(int((folder / name).read_text()))]


@linux
def test_a_timeout_ends_grandchildren_and_daemons(tmp_path):
    for seconds in (0.5, 5, 50):  # On a busy machine the family may need longer to start.
        done = execute(["sh", "-c", FAMILY + "sleep 300"], tmp_path, seconds)
        if (tmp_path / "ready").exists():
            break
    assert done.timed_out
    assert survivors(tmp_path) == []


@linux
def test_a_command_that_ends_leaves_nothing_running(tmp_path):
    assert execute(["sh", "-c", FAMILY], tmp_path, 200).ok
    assert survivors(tmp_path) == []


@linux
def test_killing_probanda_ends_the_command(tmp_path):
    script = "import sys; from probanda.workspace.commands import execute; execute(sys.argv[1:], '.', 300)"
    with subprocess.Popen(
        [sys.executable, "-c", script, "sh", "-c", FAMILY + "wait"], cwd=tmp_path
    ) as parent:
        eventually((tmp_path / "ready").exists)
        assert survivors(tmp_path) == ["grandchild", "daemon"]
        parent.kill()
    eventually(lambda: not survivors(tmp_path))


def test_output_is_bounded_and_an_early_metric_survives_it(tmp_path):
    line = "printf half >&2; echo METRIC t=3; yes | head -c 5000000; cat; exit 4"
    done = execute(["sh", "-c", line], tmp_path, 200, "t", feed="the end")
    assert (done.metrics, done.exit_code) == ({"t": "3"}, 4)
    assert done.output.endswith("the end")
    assert len(done.output) <= MAX_OUTPUT_BYTES + len("half\n")


def test_a_missing_shell_is_an_error_and_not_a_crash_of_the_idea(tmp_path):
    with pytest.raises(Unavailable, match="cannot start no-such-shell"):
        execute([*shell_words("no-such-shell"), "true"], tmp_path, 200)


def test_each_shell_gets_its_own_switches():
    assert shell_words("bash -c") == shell_words("bash") == ["bash", "-c"]
    assert shell_words(r"C:\Program Files\pwsh.exe")[-1] == "-Command"
    assert shell_words("cmd /c") == ["cmd", "/d", "/s", "/c"]
