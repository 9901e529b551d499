"""False alarms in steady synthetic fleets, and how many sessions a real change takes to be noticed.

Seeded, so the figures are the same on every machine. Exits with 1 above one false alarm in 1,000 sessions.
"""

import sys
from collections.abc import Iterator
from math import inf
from random import Random
from statistics import median_high, quantiles

from rich.console import Console
from rich.progress import track

from probanda.models.simulation.fleet import session_chance
from probanda.models.stats.detector import SESSIONS_PER_FALSE_ALARM, Detector, Point, threshold_for

TOOL_RATES = (0.002, 0.01, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5)
AGENT_FACTORS = (0.5, 1, 1.5)
FLEETS, SESSIONS, RUNS, LONGEST_WAIT = 20, 2000, 100, 500
CHANGES = (  # Sessions before, calls a session, and the two rates.
    (20, 1, 0.0, 1.0),
    (200, 1, 0.05, 1.0),
    (200, 1, 0.05, 0.5),
    (200, 20, 0.05, 0.2),
    (200, 20, 0.2, 0.3),
    (200, 20, 0.3, 0.15),
)


def point(random: Random, at: int, calls: int, chance: float) -> Point:
    return Point(at, "agent", str(at), 0, calls, sum(random.random() < chance for _ in range(calls)))


def steady_fleet(random: Random, correlation: float) -> list[list[Point]]:
    """Each tool's series, and that of all calls. Agents differ, and a bad session is so for all tools."""
    tools: list[list[Point]] = [[] for _ in TOOL_RATES]
    overall: list[Point] = []
    for at in range(SESSIONS):
        factor = random.choice(AGENT_FACTORS) * random.uniform(0.7, 1.3)
        used = {
            tool: point(random, at, random.randint(1, 10), session_chance(random, rate * factor, correlation))
            for tool, rate in enumerate(TOOL_RATES)
            if tool == 0 or random.random() < 0.7
        }
        for tool, each in used.items():
            tools[tool].append(each)
        trials, hits = (sum(getattr(each, name) for each in used.values()) for name in ("trials", "hits"))
        overall.append(Point(at, "agent", str(at), 0, trials, hits))
    return [*tools, overall]


def false_alarms(correlation: float) -> int:
    rounds = track(range(FLEETS), "Steady fleets", console=Console(stderr=True), transient=True)
    fleets = (steady_fleet(Random(seed), correlation) for seed in rounds)
    fresh = Detector(threshold_for(len(TOOL_RATES)))
    return sum(len(fresh.after(series).alarms) for fleet in fleets for series in fleet)


def delays(history: int, calls: int, old: float, new: float) -> Iterator[float]:
    for seed in range(RUNS):
        random = Random(seed)
        points = (
            point(random, at, calls, session_chance(random, old if at < history else new, 0.1))
            for at in range(history + LONGEST_WAIT)
        )
        detector = Detector(threshold_for(len(TOOL_RATES)))
        while not detector.alarms and (each := next(points, None)):
            detector = detector.after([each])
        yield detector.seen.sessions - history if detector.alarms else inf


def main() -> int:
    print("| Correlation | Sessions | False alarms |\n|---|---|---|")
    counts = {correlation: false_alarms(correlation) for correlation in (0, 0.3, 0.9)}
    for correlation, count in counts.items():
        print(f"| {correlation} | {FLEETS * SESSIONS:,} | {count} |")
    print("\n| Sessions before | Calls a session | Rate | Median sessions to an alarm | Nine in ten within |")
    print("|---|---|---|---|---|")
    for history, calls, old, new in CHANGES:
        waits = [min(wait, LONGEST_WAIT) for wait in delays(history, calls, old, new)]
        slow = quantiles(waits, n=10)[-1]
        within = f"{slow:.0f}" if slow < LONGEST_WAIT else f"over {LONGEST_WAIT}"
        print(f"| {history} | {calls} | {old:.0%}, then {new:.0%} | {median_high(waits)} | {within} |")
    return int(max(counts.values()) * SESSIONS_PER_FALSE_ALARM > FLEETS * SESSIONS)


if __name__ == "__main__":
    sys.exit(main())
