"""Prints the table of docs/performance.md. Every comparison is made within this run."""

import argparse
import os
import platform
import signal
import tempfile
import time
from pathlib import Path

import psutil

from . import capacity, laptop, scaling, takeover, targets
from .rig import HEADING, note

TARGETS = {
    "backlog": lambda given: targets.throughput(given.events),
    "latency": lambda given: targets.latency(given.events, given.seconds),
    "live-cpu": lambda given: targets.live_cpu(given.agents, given.seconds),
    "first-report": lambda given: laptop.first_report(given.transcripts),
    "replay": lambda given: targets.replay(given.events),
    "takeover": lambda given: takeover.takeover(given.deaths),
}
OTHERS = {
    "floor": lambda given: scaling.floor(given.events),
    "scale-out": lambda given: scaling.scale_out(given.events),
    "hypotheses": lambda given: scaling.hypotheses(given.events),
    "long-session": lambda _: scaling.long_session(),
    "growth": lambda given: scaling.growth(given.growth_from),
    "capacity": lambda given: capacity.capacity(given.agents, given.seconds),
    "reports": lambda given: laptop.reports(given.transcripts),
}
PARTS = TARGETS | OTHERS


def options():
    parser = argparse.ArgumentParser(
        prog="make bench ARGS=", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=[*TARGETS], metavar="PART", help=f"of {', '.join(PARTS)}")
    add(
        "--all",
        dest="only",
        action="store_const",
        const=[*PARTS],
        default=argparse.SUPPRESS,
        help="every part",
    )
    add("--events", type=int, default=200_000, help="the size of a backlog")
    add("--agents", type=int, default=10_000, help="the size of the wide fleet")
    add("--seconds", type=int, default=20, help="how long a live load is measured")
    add("--deaths", type=int, default=3, help="how many workers of each version are killed")
    add("--growth-from", type=int, default=1_000_000, help="growth compares this with ten times as many")
    add("--transcripts", type=Path, help="Claude Code transcripts, instead of the synthetic example")
    return parser.parse_args()


def measure(name, given):
    before = psutil.cpu_times()
    PARTS[name](given)
    spent = {
        kind: now - then for kind, now, then in zip(before._fields, psutil.cpu_times(), before, strict=True)
    }
    if (stolen := spent.get("steal", 0) / sum(spent.values())) > 0.02:
        note(f"{name}: the host gave {stolen:.0%} of the cores' time to other guests")


def main():
    given, started = options(), time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that workers and topics are removed.
    # The rig has noted the servers. Left here, they would turn the laptop's commands into a fleet's.
    for name in list(os.environ):
        if name.startswith(("PROBANDA_", "XDG_", "CLAUDE_CONFIG_DIR", "CODEX_HOME")):
            del os.environ[name]
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n\n{HEADING}")
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        for name in given.only:
            measure(name, given)
    print(f"\nThat took {time.monotonic() - started:.0f} s.")


main()
