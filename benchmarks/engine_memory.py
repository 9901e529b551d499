"""Peak memory of commands on wide synthetic inputs, in embedded mode. Linux only.

python benchmarks/engine_memory.py [--probanda PATH] [--only NAME]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

START = 1_772_442_000_000
HYPOTHESES, EVENTS, SESSIONS = 500, 11_000, 30_000


def write_lines(path: Path, records: Iterable[dict[str, object]]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def reads(count: int, sessions: int, at_once: int) -> Iterable[dict[str, object]]:
    """One in seven is of the same file, so every hypothesis gets evidence."""
    for number in range(count):
        session = number // (at_once * count // sessions) * at_once + number % at_once
        yield {
            "type": "tool_call",
            "id": f"e{number}",
            "agent": f"agent-{session % 20}",
            "session": f"s{session}",
            "at": START + 100 * number,
            "tool": "read",
            "ok": True,
            "args": {"file_path": f"/src/{number % 7 and number}.py"},
        }


def hypotheses() -> Iterable[dict[str, object]]:
    for number in range(HYPOTHESES):
        probe = {"kind": "read-repeat", "windowMs": 600_000 + number}
        yield {"statement": f"It reads again ({number})", "prediction": "p", "probe": probe, "since": "all"}


def scenarios(folder: Path) -> dict[str, list[list[str | Path]]]:
    """The last command of each is measured."""
    add = ["add", "--file", write_lines(folder / "hypotheses.jsonl", hypotheses())]
    ingest = ["ingest", write_lines(folder / "events.jsonl", reads(EVENTS, 110, 10))]
    wide = ["ingest", write_lines(folder / "wide.jsonl", reads(EVENTS, 500, 500))]
    report = ["report", write_lines(folder / "sessions.jsonl", reads(SESSIONS, SESSIONS, 1))]
    return {"live": [add, ingest], "catch-up": [ingest, add], "sessions": [report], "wide": [add, wide]}


def peak_megabytes(command: list[str | Path], home: Path) -> float:
    environment = {"HOME": str(home), "PROBANDA_HOME": str(home)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probanda", default=Path(sys.executable).with_name("probanda"))
    parser.add_argument("--only")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, commands in scenarios(Path(folder)).items():
            if options.only in (None, name):
                started = time.monotonic()
                peaks = [peak_megabytes([options.probanda, *each], Path(folder, name)) for each in commands]
                print(f"{name}: {peaks[-1]:,.0f} MB, in {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
