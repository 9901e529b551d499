"""A recurring trouble. Its calls are those that its matchers match, so a probe sees the very same."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from .. import limits
from ..probes.matchers import Matcher
from ..text.digests import fingerprint
from ..text.json_object import Json
from .causes import glob_of
from .history import Call, History, sessions_of
from .wording import commonest

Kind = Literal[
    "failure", "missing-path", "lint", "refusal", "retry", "hidden-failure", "bypass", "huge-result"
]

MIN_SESSIONS = 3
MOST_OF_A_KIND = 100
_MOST_NAMES = 5
_MIN_CALLS = 7  # In fewer sessions.


@dataclass
class Trouble:
    kind: Kind
    key: str
    """What it is about, in words that do not depend on how often it happened."""
    calls: Sequence[Call]
    """Oldest first."""
    probe: Json
    summary: str
    fix: str | None = None
    rule: str | None = None
    weight: float = 1
    """How much it matters, for each session that it reaches."""

    @cached_property
    def id(self) -> str:
        return "d-" + fingerprint(f"{self.kind} {self.key}", 3)

    @property
    def times(self) -> list[int]:
        """Of the calls that have one, oldest first."""
        return [call.at for call in self.calls if not call.untimed]


def recurs(calls: Sequence[Call]) -> bool:
    return len(sessions_of(calls)) >= MIN_SESSIONS or len(calls) >= _MIN_CALLS


def widest_first(groups: dict[str, list[Call]]) -> list[tuple[str, list[Call]]]:
    ordered = sorted(groups.items(), key=lambda each: (-len(sessions_of(each[1])), -len(each[1]), each[0]))
    return ordered[:MOST_OF_A_KIND]


def globs(texts: Iterable[str]) -> list[str]:
    return sorted({glob_of(text) for text in texts})[: limits.MAX_PATTERNS]


def matching(matchers: Sequence[Json], calls: Iterable[Call]) -> list[Call]:
    built = [Matcher.model_validate(each) for each in matchers]
    return [call for call in calls if any(one.matches(step) for step in call.steps or () for one in built)]


def share(of: Sequence[Json], calls: Sequence[Call], among: Json | None = None) -> Json:
    """By default among all calls of their tools, so that there are trials once the trouble is gone."""
    tools = {call.tool for call in calls}
    among = among or ({"tool": globs(tools)} if len(tools) <= limits.MAX_PATTERNS else {})
    return {"kind": "share", "of": list(of), "among": [among]}


@dataclass
class Search:
    """The calls, and which of them a trouble has taken. One trouble appears once."""

    history: History
    found: list[Trouble] = field(default_factory=list[Trouble])
    _taken: dict[Call, Trouble] = field(default_factory=dict[Call, Trouble])

    @cached_property
    def calls(self) -> list[Call]:
        return sorted(self.history.calls, key=lambda call: (call.at, call.agent, call.id))

    @cached_property
    def suspects(self) -> list[Call]:
        return [call for call in self.calls if call.steps]

    @cached_property
    def failures(self) -> list[Call]:
        return [call for call in self.suspects if call.ok is False]

    @cached_property
    def _by_tool(self) -> dict[str, list[Call]]:
        calls: defaultdict[str, list[Call]] = defaultdict(list)
        for call in self.calls:
            calls["" if call.line else call.tool].append(call)
        return calls

    def named(self, name: str) -> list[Call]:
        """The calls of a tool, or those that run a command such as `git push`."""
        words = name.split(" ")
        lines = (call for call in self._by_tool[""] if words[-1] in call.line and words[0] in call.line)
        commands = [call for call in lines if any(each.head == name for each in call.commands)]
        return self._by_tool[name] + commands

    def successes_like(self, failures: Sequence[Call]) -> list[Call]:
        """In the same projects, as what works in one may fail in another."""
        projects = {call.project for call in failures}
        names = [name for name, _ in commonest(call.name for call in failures)[:_MOST_NAMES]]
        like = {
            call for name in names for call in self.named(name) if call.worked and call.project in projects
        }
        return sorted(like, key=lambda call: (call.at, call.agent, call.id))

    def free(self, calls: Iterable[Call]) -> list[Call]:
        return [call for call in calls if call not in self._taken]

    def without_taken(self, matchers: Sequence[Json], calls: Sequence[Call]) -> tuple[list[Json], list[Call]]:
        """Narrows the matchers, as far as their limits allow, to the calls that no other trouble has."""
        matched = matching(matchers, calls)
        others = {self._taken[call].id: self._taken[call] for call in matched if call in self._taken}
        exceptions = [
            {name: value for name, value in matcher.items() if name != "unless"}
            for other in others.values()
            for matcher in other.probe.get("of", ())
        ]
        if not exceptions:
            return list(matchers), matched
        narrowed = [
            {**each, "unless": [*each.get("unless", ()), *exceptions][: limits.MAX_MATCHERS]}
            for each in matchers
        ]
        return narrowed, matching(narrowed, matched)

    def add(self, trouble: Trouble) -> None:
        """Unless other troubles have told of most of its calls."""
        if 2 * len(self.free(trouble.calls)) > len(trouble.calls):
            self.found.append(trouble)
            self._taken = dict.fromkeys(trouble.calls, trouble) | self._taken
