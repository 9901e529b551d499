"""How often `outcomes` shows a habit that has nothing to do with the score, and one that has.

Synthetic and seeded, so the figures are the same on every machine. Exits with 1 above 5% of false runs.
"""

import sys
from random import Random

from rich.console import Console
from rich.progress import track

from probanda.models.stats.associations import ScoredSession, associations
from probanda.models.stats.betting import ALPHA

RUNS, HABITS, PREVALENCE = 100, 20, 0.3
CASES = (  # Sessions, and the chance of success without the first habit and with it.
    (300, 0.6, 0.6),
    (100, 0.8, 0.2),
    (100, 0.7, 0.4),
    (300, 0.7, 0.4),
    (1000, 0.7, 0.4),
    (1000, 0.7, 0.55),
)


def shown_habits(seed: int, sessions: int, lacking: float, having: float) -> set[int]:
    random, scored = Random(seed), list[ScoredSession[int]]()
    for _ in range(sessions):
        habits = {habit: random.random() < PREVALENCE for habit in range(HABITS)}
        succeeded = random.random() < (having if habits[0] else lacking)
        scored.append(ScoredSession(float(succeeded), habits, 10, {}))
    return {each.habit for each in associations(scored)[0] if each.is_shown}


def main() -> int:
    print(
        "| Sessions | Successes without the habit, and with it | Runs that show it | Runs that show another |"
    )
    print("|---|---|---|---|")
    worst = 0
    for sessions, lacking, having in CASES:
        seeds = track(range(RUNS), "Runs", console=Console(stderr=True), transient=True)
        runs = [shown_habits(seed, sessions, lacking, having) for seed in seeds]
        first, others = sum(0 in shown for shown in runs), sum(bool(shown - {0}) for shown in runs)
        print(f"| {sessions:,} | {lacking:.0%}, {having:.0%} | {first} | {others} |")
        worst = max(worst, others + first * (lacking == having))
    return int(worst > ALPHA * RUNS)


if __name__ == "__main__":
    sys.exit(main())
