"""Splits trials into groups, and words the differences between them without claiming a cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from ..engine.collector import Split
from ..errors import BadInput
from ..events import ToolCall
from ..text.wording import counted
from .differences import Difference, DifferenceCall
from .rates import Shares, percent

EffectVerdict = Literal["improved", "worse", "no change shown", "not enough yet"]

NO_VALUE = "(none)"
COMPACTION = "compaction"
_BEFORE, _AFTER = "before compaction", "after compaction"
_VERDICTS: dict[DifferenceCall, EffectVerdict] = {
    "lower": "improved",
    "higher": "worse",
    "none": "no change shown",
    "not-enough": "not enough yet",
}
_SPLITS: dict[str, Split] = {
    "agent": lambda seen: seen.event.agent,
    "depth": lambda seen: str(seen.event.depth),
    "tool": lambda seen: seen.event.tool if isinstance(seen.event, ToolCall) else NO_VALUE,
}
# The share of calls that must have moved to other values of a label before it is worth a warning.
_NOTABLE_SHIFT = 0.2


def split_by(name: str) -> Split:
    """`agent`, `tool`, `depth`, or a label's name, which may be spelled `label:NAME`."""
    if name in _SPLITS:
        return _SPLITS[name]
    label = name.removeprefix("label:").removeprefix("label=")
    if label in ("", "label"):
        raise BadInput("name the label to split by, as in label:model")
    return lambda seen: seen.event.labels.get(label, NO_VALUE)


def split_by_compaction(first_at: Mapping[tuple[str, str], int]) -> Split:
    """Around each session's first compaction. A session with none lies wholly before."""
    return lambda seen: _AFTER if seen.at >= first_at.get(seen.session, float("inf")) else _BEFORE


def crossed(splits: Sequence[Split]) -> Split:
    return lambda seen: ", ".join(split(seen) for split in splits)


def in_order(groups: Mapping[str, Shares]) -> dict[str, Shares]:
    """By name, but with before a compaction ahead of after."""
    return dict(sorted(groups.items(), key=lambda item: item[0].replace(_AFTER, f"{_BEFORE}~")))


def _interval(difference: Difference) -> str:
    low, high = 100 * difference.low, 100 * difference.high
    return f"{100 * (difference.difference or 0):+.1f} points, 95% interval {low:+.1f} to {high:+.1f}"


def comparison_in_words(difference: Difference, what: str, first: str, second: str) -> str:
    if difference.difference is None:
        return f"Not enough yet: it takes ended sessions with both {first} and {second}."
    if difference.call in ("higher", "lower"):
        return (
            f"{what} is {difference.call} for {second} than for {first} ({_interval(difference)}). "
            "That shows no cause."
        )
    opening = "No difference shown between" if difference.call == "none" else "Not enough yet to tell apart"
    return f"{opening} {second} and {first} ({_interval(difference)})."


def effect_verdict(difference: Difference) -> EffectVerdict:
    """Hits are violations, so fewer is better."""
    return _VERDICTS[difference.call]


def effect_in_words(difference: Difference, before: Shares, since: Shares, what: str) -> str:
    verdict = effect_verdict(difference).capitalize()
    if before.mean is None or since.mean is None:
        return (
            f"{verdict}: no session with {what.partition(' that ')[0]} has ended "
            f"{'before' if before.mean is None else 'since'}."
        )
    return (
        f"{verdict}. The share of {what} was {percent(before.mean)} in "
        f"{counted(before.sessions, 'session')} before, "
        f"and is {percent(since.mean)} in {since.sessions:,} since ({_interval(difference)}). "
        "This compares two periods; other things may have changed too."
    )


class LabelMix:
    """Which values a label had on the calls before a moment, and since."""

    def __init__(self, label: str, calls: Iterable[tuple[str, str, int]]) -> None:
        self._label = label
        self._sides: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for side, value, count in calls:
            self._sides[side][value] += count

    def change(self) -> str | None:
        before, since = self._sides["before"], self._sides["since"]
        if not before or not since:
            return None
        moved = (
            sum(
                abs(before[value] / before.total() - since[value] / since.total()) for value in before | since
            )
            / 2
        )
        if moved < _NOTABLE_SHIFT:
            return None
        why = " Hooks see fewer failures than transcripts do." if self._label == "source" else ""
        return f"The {self._label} changed: {_leading(before)} before, {_leading(since)} since.{why}"


def _leading(calls: Counter[str]) -> str:
    ranked = sorted(calls.items(), key=lambda item: (-item[1], item[0]))
    return " and ".join(f"{value} ({percent(count / calls.total())})" for value, count in ranked[:2])
