import os
import subprocess
import sys
from pathlib import Path

import pytest


def shell(tmp_path, line):
    program = Path(sys.executable).with_name("probanda")
    settings = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "PROBANDA_HOME": str(tmp_path / "store")}
    return subprocess.run(["sh", "-c", f'"$0" {line}', program], env=settings, capture_output=True, text=True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["list", "list --json", "export evidence"])
def test_output_to_a_full_disk_is_one_line_of_error(tmp_path, command):
    ran = shell(tmp_path, f"{command} >/dev/full")
    assert (ran.returncode, ran.stderr) == (1, "error: No space left on device\n")


def test_a_command_runs_with_its_output_closed(tmp_path):
    ran = shell(tmp_path, "list --json >&-")
    assert (ran.returncode, ran.stderr) == (0, "")
