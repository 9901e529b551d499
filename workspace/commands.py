"""Runs a command in a shell, with a timeout and in bounded memory."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from ..models.errors import Unavailable
from ..models.experiments.measurement import Execution
from ..models.experiments.output import Output

_GUARD = Path(__file__).with_name("command_guard.py")
_POWERSHELL = ["-NoProfile", "-NonInteractive", "-Command"]
_SWITCHES = {"cmd": ["/d", "/s", "/c"], "pwsh": _POWERSHELL, "powershell": _POWERSHELL}
_DRAIN_SECONDS = 5


def shell_words(shell: str | None) -> list[str]:
    """What goes before the command. `bash -c` and `cmd /c` mean the same as `bash` and `cmd`."""
    program = (shell or ("cmd" if os.name == "nt" else "sh")).removesuffix(" -c").removesuffix(" /c")
    return [program, *_SWITCHES.get(PureWindowsPath(program).stem.lower(), ["-c"])]


def execute(
    words: list[str],
    folder: Path,
    seconds: float,
    metric: str = "",
    feed: str = "",
    env: Mapping[str, str] | None = None,
) -> Execution:
    """Its output is the end of standard error, then the end of standard output."""
    out, err = Output(metric), Output(metric)
    with tempfile.TemporaryDirectory(prefix="probanda-") as scratch:
        Path(scratch, "input").write_bytes(feed.encode(errors="replace"))
        guard = subprocess.Popen(
            [sys.executable, "-P", str(_GUARD), scratch, str(seconds), *words],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        assert guard.stdin is not None
        pairs = (guard.stdout, out), (guard.stderr, err)
        readers = [threading.Thread(target=_drain, args=pair, daemon=True) for pair in pairs]
        try:
            for reader in readers:
                reader.start()
            guard.wait()
        finally:
            guard.stdin.close()
            guard.wait()
        for reader in readers:
            reader.join(_DRAIN_SECONDS)  # A process that could not be ended may hold the pipe open.
        report = Path(scratch, "report")
        outcome: dict[str, Any] = (
            json.loads(report.read_text()) if report.exists() else {"exit_code": None, "wall_ms": 0}
        )
    if "error" in outcome:
        raise Unavailable(outcome["error"])
    output = "\n".join(each.tail.rstrip("\n") for each in (err, out) if each.size)
    return Execution(**outcome, metrics=err.metrics | out.metrics, output=output)


def _drain(pipe: IO[bytes], output: Output) -> None:
    with pipe:
        while piece := pipe.read(65536):
            output.feed(piece)
    output.end()
