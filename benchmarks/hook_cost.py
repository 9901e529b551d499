"""What a hook costs on an ordinary call, as a multiple of `python -c pass` in the same environment.

    python benchmarks/hook_cost.py [--rounds N] [--events N]

The two are run in turn, so a busy machine slows both. It exits 1 if a median is over the budget.
An editable install slows every start of Python, which flatters the ratio. A plain one does not.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUDGET = 3
PROBANDA = str(Path(sys.executable).with_name("probanda"))
OUTPUT = "tests/test_orders.py ....\n" * 200 + "800 passed in 3.10s\n"
FILE = {"content": "x = 1\n" * 2000, "startLine": 1, "numLines": 2000, "totalLines": 2000}
CALLS = {
    "read": ("claude-code", "Read", {"file_path": "/repo/orders.py"}, {"tool_response": {"file": FILE}}),
    "shell": (
        "claude-code",
        "Bash",
        {"command": "git status --short"},
        {"tool_response": {"stdout": OUTPUT}},
    ),
    "shell, piped": (
        "claude-code",
        "Bash",
        {"command": "cd /repo && pytest -q tests/test_orders.py 2>&1 | tail -20"},
        {"tool_response": {"stdout": OUTPUT}},
    ),
    "shell, failed": (
        "claude-code",
        "Bash",
        {"command": "npm test"},
        {"hook_event_name": "PostToolUseFailure", "error": "Exit code 1\nError: cannot find module 'left'"},
    ),
    "codex shell": (
        "codex",
        "Bash",
        {"command": "sed -n '1,200p' orders.py"},
        {"tool_response": OUTPUT, "transcript_path": os.devnull},
    ),
}


def timed(command: list[str], given: bytes, environment: dict[str, str]) -> float:
    start = time.perf_counter()
    ran = subprocess.run(command, input=given, env=environment, capture_output=True, check=True)
    elapsed = time.perf_counter() - start
    if ran.stderr:
        sys.exit(ran.stderr.decode())
    return elapsed


def probanda(environment: dict[str, str], *arguments: str) -> list[dict[str, int]]:
    ran = subprocess.run(
        [PROBANDA, *arguments, "--json"], env=environment, stdout=subprocess.PIPE, check=True
    )
    return json.loads(ran.stdout)


def fill(home: Path, events: int, environment: dict[str, str]) -> None:
    start = int(time.time() - 86_400) * 1000
    with (home / "synthetic.jsonl").open("w") as file:
        for n in range(events):
            own = {"id": f"old-{n}", "session": f"old-{n // 50}", "at": start + n, "tool": "Old", "ok": True}
            print(json.dumps({"type": "tool_call", "agent": "claude-code", **own}), file=file)
    probanda(environment, "ingest", file.name)


def measure(events: int, rounds: int) -> float:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # Bytecode is cached, as it is for any installed program.
        environment = {"HOME": folder, "PROBANDA_HOME": folder, "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        environment |= {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        fill(Path(folder), events, environment)
        worst = 0.0
        for name, (harness, tool, given, rest) in CALLS.items():
            bare, hook = [], []
            for n in range(rounds + 3):
                payload = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": "/repo", **rest}
                payload |= {"tool_name": tool, "tool_input": given, "tool_use_id": f"{name}-{n}"}
                bare.append(timed([sys.executable, "-c", "pass"], b"", environment))
                hook.append(timed([PROBANDA, "hook", harness], json.dumps(payload).encode(), environment))
                time.sleep(0.05)  # A model thinks between calls, and the background process works then.
            base, cost = statistics.median(bare[3:]), statistics.median(hook[3:])
            worst = max(worst, cost / base)
            print(
                f"{events:>9,} {name:<14} {base * 1000:>7.1f} ms {cost * 1000:>7.1f} ms {cost / base:>6.2f}",
                flush=True,
            )
        probanda(environment, "spool", "--flush")
        recorded = sum(each["calls"] for each in probanda(environment, "tools")) - events
        if recorded != len(CALLS) * (rounds + 3):
            sys.exit(f"only {recorded} of the calls were recorded")
        return worst


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--events", type=int, default=100_000, help="in the larger store")
    options = parser.parse_args()
    print(f"{'Stored':>9} {'Call':<14} {'Python':>10} {'Hook':>10} {'Ratio':>6}")
    worst = max(measure(events, options.rounds) for events in (1, options.events))
    print(f"The highest ratio is {worst:.2f}, and the budget is {BUDGET}.")
    sys.exit(worst > BUDGET)


if __name__ == "__main__":
    main()
