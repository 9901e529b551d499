"""Prints the table of docs/performance.md. Every figure is a ratio within this run."""

import argparse
import os
import platform
from pathlib import Path

import psutil

from . import capacity, fleet, laptop

FLEET = {
    each.__name__: each
    for each in (
        *(fleet.throughput, fleet.scale_out, fleet.hypotheses, fleet.long_session),
        *(fleet.failover, capacity.capacity),
    )
}

parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
parser.add_argument(
    "--only", nargs="+", choices=[*FLEET, "reports", "growth"], default=[*FLEET, "reports", "growth"]
)
parser.add_argument("--events", type=int, default=500_000, help="the size of a backlog")
parser.add_argument(
    "--growth-from", type=int, default=1_000_000, help="growth compares this with ten times as many"
)
parser.add_argument(
    "--transcripts", type=Path, help="Claude Code transcripts to repeat; by default, the synthetic example"
)
options = parser.parse_args()
# The rig has noted the servers. Left here, they would turn the laptop's commands into a fleet's.
for name in [name for name in os.environ if name.startswith("PROBANDA_")]:
    del os.environ[name]

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
print("| Work | Result | Target | | Figures |\n|---|---|---|---|---|")
for name in options.only:
    before = psutil.cpu_times()
    if name == "reports":
        laptop.reports(options.transcripts)
    elif name == "growth":
        fleet.growth(options.growth_from)
    else:
        FLEET[name](options.events)
    spent = {
        kind: now - then for kind, now, then in zip(before._fields, psutil.cpu_times(), before, strict=True)
    }
    if (stolen := spent.get("steal", 0) / sum(spent.values())) > 0.02:
        print(f"| {name}: the host gave {stolen:.0%} of the cores' time to other guests | | | | |")
