"""How many planted habits `discover` finds in synthetic fleets, and how often it drafts a rule for none."""

import sys
from collections import Counter

from probanda.models.discovery.history import History
from probanda.models.discovery.ranking import ranked, troubles_in
from probanda.models.simulation.troubled_fleet import troubled_fleet


def run(seed: int, planted: int) -> tuple[list[str], list[str]]:
    """The habits with no right rule in the top ten, and the drafts that belong to no habit."""
    calls, habits = troubled_fleet(seed, planted)
    history = History.of(calls)
    rules = [each.trouble.rule or "" for each in ranked(troubles_in(history), history, {})]
    missed = [habit.name for habit in habits if not any(map(habit.is_fixed_by, rules[:10]))]
    return missed, [rule for rule in rules if rule and not any(each.is_fixed_by(rule) for each in habits)]


def main(seeds: range) -> None:
    planted = [run(seed, 10) for seed in seeds]
    print(f"Ten habits, {len(seeds)} fleets of 120 sessions:")
    print(f"  found with the right fix: {10 - sum(len(missed) for missed, _ in planted) / len(seeds):.2f}")
    print(f"  fleets with nine or more: {sum(len(missed) <= 1 for missed, _ in planted)}")
    print(f"  missed: {dict(Counter(name for missed, _ in planted for name in missed))}")
    print(f"  other drafts: {dict(Counter(rule for _, wrong in planted for rule in wrong))}")
    drafted = [wrong for seed in seeds if (wrong := run(seed, 0)[1])]
    print(f"No habit: {len(seeds) - len(drafted)} of {len(seeds)} fleets had no draft. {drafted or ''}")


if __name__ == "__main__":
    main(range(*map(int, sys.argv[1:] or ["1000", "1100"])))
