"""Reads the manual's examples, and types them into a shell."""

import ast
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from support.places import ROOT
from support.stores import Store, eventually

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_NOT_HERE = ("claude ", "ssh ", "docker ")
_NEEDS_A_SHELL = re.compile(r"[|&<>$~*]")
_REPORT_STATE = "import os, sys; open(sys.argv[1], 'w').write(repr((os.getcwd(), dict(os.environ))))"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def commands_in(block):
    """A command goes on after a backslash, after a pipe, and inside quotes."""
    command = ""
    for line in block.replace("\\\n", " ").splitlines():
        command += line + "\n"
        try:
            words = shlex.split(command, comments=True)
        except ValueError:
            continue
        if words[-1:] != ["|"]:
            yield from [command.strip()] if words else []
            command = ""
    assert not command


def examples_on(page):
    """The commands of each block that uses Probanda, but for those that need another program or host."""
    used = [block for block in blocks(page, "sh") if re.search(r"\bprobanda [a-z]", block)]
    return [each for block in used for each in commands_in(block) if not each.startswith(_NOT_HERE)]


class Terminal(ExitStack):
    """Keeps variables and the folder from one command to the next, and stops its servers on leaving."""

    def __init__(self, scratch):
        super().__init__()
        self._store, self._state = Store(scratch), scratch / "state"
        self._store.environment = {}
        self.enter_context(mock.patch.dict(os.environ))
        self.callback(os.chdir, Path.cwd())
        self.address = "127.0.0.1:0"  # Never a port at which something else might listen.

    def type(self, command):
        """What the command prints. It has to succeed."""
        command = re.sub(r"127\.0\.0\.1:\d+", self.address, command).replace(" --follow", "")
        command = re.sub(r"--(rounds|repeat) \d+", r"--\1 2", command)
        if command.startswith("probanda serve"):
            return self._serve(re.sub(r" --port \d+| &$", "", command))
        if command.startswith("probanda ") and not _NEEDS_A_SHELL.search(command):
            ran = self._store.run(*shlex.split(command, comments=True)[1:])  # Spares a start.
            assert ran.code == 0, f"{command}\n{ran.err}"
            return ran.out
        report = shlex.join([sys.executable, "-ISc", _REPORT_STATE, str(self._state)])
        script = ["bash", "-eo", "pipefail", "-c", f"{command}\n(exit $?)\n{report}"]
        ran = subprocess.run(script, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert ran.returncode == 0, f"{command}\n{ran.stderr}"
        folder, variables = ast.literal_eval(self._state.read_text())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        return ran.stdout

    def _serve(self, command):
        log = self._store.folder / "server.log"
        with log.open("w") as out:
            server = self.enter_context(
                subprocess.Popen([*shlex.split(command), "--port", "0"], stdout=out, stderr=out)
            )
        self.callback(server.terminate)

        def address():
            assert server.poll() is None, log.read_text()
            return re.search(r"127\.0\.0\.1:\d+", log.read_text())

        self.address = eventually(address, what="the server's start")[0]
        return log.read_text()
