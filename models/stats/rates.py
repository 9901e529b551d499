"""How often something happens, with an interval that holds however often one looks."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from ..text.wording import counted
from .betting import SCALE, Bettor

Call = Literal["above", "below", "undecided"]

_LEVELS = [level / SCALE for level in range(SCALE + 1)]


def share_of(hits: int, trials: int) -> int:
    """One session's share of hits in thousandths. A half rounds up."""
    if not 0 <= hits <= trials or trials == 0:
        raise ValueError(f"{hits} hits in {trials} trials is no share")
    return (2 * SCALE * hits + trials) // (2 * trials)


@dataclass
class Shares:
    """All that a rate needs to know of its sessions. It is the same in whatever order they are added."""

    histogram: dict[int, int] = field(default_factory=dict[int, int])
    """The number of sessions with each share."""
    trials: int = 0
    hits: int = 0

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[int, int, int, int]]) -> Self:
        """From rows of (share, sessions, trials, hits). Rows with the same share add up."""
        shares = cls()
        for share, sessions, trials, hits in rows:
            # Postgres sums integers as decimals.
            shares._count(int(share), int(sessions), int(trials), int(hits))
        return shares

    def add(self, trials: int, hits: int) -> None:
        """Count one session. A session with no trials says nothing, and is left out."""
        if trials or hits:
            self._count(share_of(hits, trials), 1, trials, hits)

    @property
    def sessions(self) -> int:
        return sum(self.histogram.values())

    @property
    def mean(self) -> float | None:
        """The mean share per session, from 0 to 1."""
        total = sum(share * count for share, count in self.histogram.items())
        return total / (SCALE * self.sessions) if self.histogram else None

    def _count(self, share: int, sessions: int, trials: int, hits: int) -> None:
        if not 0 <= share <= SCALE or sessions < 0:
            raise ValueError(f"{sessions} sessions with a share of {share} thousandths cannot be")
        if sessions:
            self.histogram[share] = self.histogram.get(share, 0) + sessions
            self.trials += trials
            self.hits += hits


class Rate(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    trials: int
    hits: int
    sessions: int
    pooled: float | None
    """Hits over trials, so long sessions weigh more. Null with no sessions."""
    mean: float | None
    """The mean share per session, which the interval and the call are about. Null with no sessions."""
    low: float
    high: float
    bound: float
    call: Call
    """`above` when low > bound, `below` when high < bound."""


def rate_of(shares: Shares, bound: float) -> Rate:
    _check(bound)
    low = _LEVELS[Bettor.on_hits(shares.histogram).floor()]
    high = _LEVELS[SCALE - Bettor.on_misses(shares.histogram).floor()]
    mean = shares.mean
    return Rate(
        trials=shares.trials,
        hits=shares.hits,
        sessions=shares.sessions,
        pooled=round(shares.hits / shares.trials, 4) if shares.trials else None,
        mean=None if mean is None else round(mean, 4),
        low=low,
        high=high,
        bound=bound,
        call="above" if low > bound else "below" if high < bound else "undecided",
    )


def call_of(shares: Shares, bound: float) -> Call:
    """The call of `rate_of`, without the search for the interval's ends."""
    _check(bound)
    calls: tuple[Call, Call] = "above", "below"
    for call in calls:
        bettor, level = _bet_on(call, shares, bound)
        if bettor.rules_out(level):
            return call
    return "undecided"


def log_wealth_behind(call: Call, shares: Shares, bound: float) -> float:
    """The logarithm of the wealth that made this call, `above` or `below`."""
    bettor, level = _bet_on(call, shares, bound)
    return bettor.log_wealth(level)


def _bet_on(call: Call, shares: Shares, bound: float) -> tuple[Bettor, int]:
    """With the level that it must rule out: the nearest one past the bound."""
    next_above = bisect_right(_LEVELS, bound)
    if call == "above":
        return Bettor.on_hits(shares.histogram), next_above
    next_below = next_above - (2 if _LEVELS[next_above - 1] == bound else 1)
    return Bettor.on_misses(shares.histogram), SCALE - next_below


def _check(bound: float) -> None:
    if not 0 <= bound <= 1:
        raise ValueError(f"a bound lies from 0 to 1, not at {bound}")


def percent(share: float) -> str:
    """To a tenth of a percent. Only nothing reads 0%, and only everything 100%."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def rate_in_words(rate: Rate, unit: str, hit: str) -> str:
    """`unit` names the trials in the plural ("reads"), and `hit` says what befell some ("were repeats")."""
    if rate.mean is None:
        return f"Not measured: no session with {unit} has ended yet."
    # Rounding must not turn "rarely" into "never", or "nearly always" into "always".
    pooled = percent(rate.hits / rate.trials)
    mean = percent(min(max(rate.mean, 0.0001), 0.9999) if 0 < rate.hits < rate.trials else rate.mean)
    bound = f"{rate.bound * 100:g}%"
    verdict = (
        f"Not enough yet to tell it from {bound}."
        if rate.call == "undecided"
        else f"That is {rate.call} the bound of {bound}."
    )
    return (
        f"{rate.hits:,} of {rate.trials:,} {unit} {hit} ({pooled}) in {counted(rate.sessions, 'session')}. "
        f"The mean per session is {mean} "
        f"(95% interval {percent(rate.low)} to {percent(rate.high)}). {verdict}"
    )
