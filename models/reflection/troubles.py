"""What went wrong in an agent's day, and what of it was put right."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..discovery.causes import cause_of
from ..discovery.habits import bypass_in
from ..discovery.history import Call
from ..discovery.ordinary import is_ordinary

_MIN_TIMES = 2


class _Attempt(NamedTuple):
    operands: frozenset[str]
    batch: str | None


class Worst(NamedTuple):
    name: str
    times: int
    cause: str
    """The commonest."""


@dataclass
class Troubles:
    recovered: int = 0
    """Failures after which the same thing worked in the same session, with no check bypassed."""
    bypasses: Counter[str] = field(default_factory=Counter[str])
    _causes: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _open: defaultdict[tuple[object, ...], Counter[_Attempt]] = field(
        default_factory=lambda: defaultdict(Counter)
    )

    def step(self, call: Call) -> None:
        if bypass := bypass_in(call):
            self.bypasses[bypass] += 1
        if call.ok is False:
            words = command.words if (command := call.command) else ()
            self._open[_thing(call, call.name)][_Attempt(_operands(words), call.batch)] += 1
            if not is_ordinary(call):
                self._causes[call.name][cause_of(call.error or "")] += 1
        elif call.worked and not bypass and self._open:
            for name, words in [(each.head, each.words) for each in call.commands] or [(call.tool, ())]:
                self._recover(call, name, _operands(words))

    def _recover(self, call: Call, name: str, operands: frozenset[str]) -> None:
        """A run of all the tests mends a run of one. A call of the same batch mends nothing."""
        failed = self._open.get(_thing(call, name), Counter[_Attempt]())
        for attempt in list(failed):
            if operands <= attempt.operands and (attempt.batch is None or attempt.batch != call.batch):
                self.recovered += failed.pop(attempt)

    @property
    def worst(self) -> Worst | None:
        """What failed most often, apart from ordinary work."""
        for name, causes in sorted(self._causes.items(), key=lambda each: (-each[1].total(), each[0]))[:1]:
            if causes.total() >= _MIN_TIMES:
                return Worst(name, causes.total(), causes.most_common(1)[0][0])
        return None


def _thing(call: Call, name: str) -> tuple[object, ...]:
    return call.session, name, call.path, call.key


def _operands(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word for word in words if not word.startswith("-") and "…" not in word)
