"""The fix that worked: what follows a failure in most sessions, and seldom follows a success."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import exp, lgamma, log

from .differences import Change, changes_between
from .history import Call, sessions_of
from .ordinary import blames_the_code

_REACTIONS = 6
_MOST_STUDIED = 200
_MIN_SESSIONS_FOR_A_RULE = 3
_RISKY = re.compile(
    r"(?:^(?:rm|rmdir|unlink|p?kill|killall|git (?:reset|clean|\w+ -[fD]|commit -n)|curl -k)| HUSKY| SKIP)$"
    r"| --(?:force|hard|admin|insecure|no-verify|no-gpg-sign|no-sandbox|break-system-packages|dangerously)"
)
_CHANCE = 0.001
_RAREST = 0.02  # How often anything may follow by accident, however clean the comparison looks.
# Of equally supported changes, the first says the most.
_PREFERRED = ("path", "range", "folder", "use", "drop", "add", "set", "read", "first", "tool")


@dataclass(frozen=True)
class Fix:
    change: Change
    sessions: int
    """In how many it worked."""
    studied: int
    is_only_way: bool
    """What failed hardly ever works, so a rule needs no condition."""
    was_tried: bool = False
    """Most of the failures came just after this step too, so they are not for lack of it."""

    @property
    def deserves_a_rule(self) -> bool:
        """Deleting, forcing or skipping a check gets past an error too, but nobody should be told to."""
        advised = f"{self.change.within} {self.change.right}".strip()
        return self.sessions >= _MIN_SESSIONS_FOR_A_RULE and not _RISKY.search(advised)


def same_thing(one: Call, other: Call) -> bool:
    """Whether `other` is another attempt at what `one` tried."""
    if command := one.command:
        return any(each.head == command.head for each in other.commands)
    return (one.tool, one.path, one.key) == (other.tool, other.path, other.key)


def fix_for(failures: Sequence[Call], find_successes: Callable[[], Sequence[Call]]) -> Fix | None:
    """The successes are of the same tools or commands, oldest first. They show what follows anyway."""
    by_session = {(call.agent, call.session): call for call in failures}
    recent = set(list(by_session)[-_MOST_STUDIED:])
    support: defaultdict[Change, set[tuple[str, str]]] = defaultdict(set)
    for call in [each for each in failures if (each.agent, each.session) in recent][-5 * _MOST_STUDIED :]:
        for change in () if blames_the_code(call) else _changes_after(call):
            support[change].add((call.agent, call.session))
    likely = [change for change, own in support.items() if len(own) >= max(2, len(recent) / 2)]
    if not likely:
        return None
    successes = find_successes()
    controls = [set(_changes_after(call)) for call in successes[-_MOST_STUDIED:]]
    tries = len(failures) / len(by_session)
    likely.sort(key=lambda each: (-len(support[each]), _PREFERRED.index(each.kind), -len(each.wrong), each))
    for change in likely:
        anyway = sum(change in each for each in controls) / (len(controls) + 1)
        chance = max(_RAREST, 1 - (1 - anyway) ** min(tries, 3))
        if _at_least(len(support[change]), len(recent), chance) < _CHANCE:
            only_way = len(sessions_of(_using(change, successes))) * 4 <= len(by_session)
            if only_way or not _is_next_step(change):
                was_tried = _was_tried(change, failures, support[change])
                return Fix(change, len(support[change]), len(recent), only_way, was_tried)
    return None


def _was_tried(change: Change, failures: Sequence[Call], helped: set[tuple[str, str]]) -> bool:
    if change.kind != "first":
        return False
    tried = sessions_of(call for call in failures if call.came_after(change.right, _REACTIONS))
    return 2 * len(tried & helped) > len(helped)


def _is_next_step(change: Change) -> bool:
    """As `git pull` is after a `git push` that mostly works: no replacement for it."""
    old, new = change.wrong.split(" "), change.right.split(" ")
    return change.kind == "use" and not change.within and old[0] == new[0] and old[-1] != new[-1]


def _changes_after(call: Call) -> list[Change]:
    """Up to the first edit, as after it the edit may be what helped."""
    between: list[Call] = []
    replacements: list[Change] = []
    for later in call.reactions(_REACTIONS):
        again = same_thing(call, later)
        if later.worked:
            changes = list(changes_between(call, later))
            if again and (changes or call.command in (None, *later.commands)):
                # The very same works now, so what came between prepared it and did not replace it.
                prepared = call.command in (None, *later.commands) and not any(
                    each.within for each in changes
                )
                return list(_preparations(call, between, later)) if prepared else replacements + changes
            between.append(later)
            replacements += changes
        if later.role == "mutating" and not again:
            break
    return replacements


def _preparations(call: Call, between: Sequence[Call], again: Call) -> Iterator[Change]:
    name = call.path.rpartition("/")[2]
    had = {command.head for command in call.commands}
    for each in (*between, again):
        reads_it = (each.role == "read" and each.path == call.path) or name in each.line
        if call.role == "mutating" and name and reads_it:
            yield Change("read")
        elif each.role in ("unknown", "probing") and each.tool != call.tool:
            yield Change("first", right=each.tool)
        for command in each.commands:
            if command.head not in had and not command.only_looks:
                yield Change("first", right=command.head)


def _using(change: Change, successes: Sequence[Call]) -> list[Call]:
    """Those that did what the change does away with."""
    if change.kind in ("use", "drop") and change.within:
        return [call for call in successes if change.wrong in call.line]
    if change.kind in ("add", "set", "folder") and change.right:
        return [call for call in successes if change.right not in f"{call.cwd} {call.line}"]
    return list(successes)


def _at_least(hits: int, trials: int, chance: float) -> float:
    """The binomial distribution's tail."""
    if chance >= 1:
        return 1
    ways = lgamma(trials + 1)
    return sum(
        exp(ways - lgamma(k + 1) - lgamma(trials - k + 1) + k * log(chance) + (trials - k) * log(1 - chance))
        for k in range(hits, trials + 1)
    )
