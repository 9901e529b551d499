"""The release that some targets are set against, taken from this repository's history."""

import atexit
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from support.places import ROOT

COMMIT = "55774b0"


@cache
def environment():
    """Variables with which this interpreter, and so the same libraries, run the release's code."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    archive = subprocess.run(
        ["git", "-C", ROOT, "archive", "--prefix=probanda/", COMMIT], capture_output=True
    )
    if archive.returncode:
        raise SystemExit(f"This part needs commit {COMMIT}, so run it in a clone with the whole history.")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    (folder / "probanda/__init__.py").touch()  # A namespace package would take in today's modules too.
    variables = {"PYTHONPATH": str(folder)}
    where = [sys.executable, "-P", "-c", "import probanda.streams as found; print(found.__file__)"]
    if not (found := subprocess.check_output(where, env=variables, text=True)).startswith(str(folder)):
        raise SystemExit(f"Python loads {found.strip()} instead of {COMMIT}'s code.")
    return variables
