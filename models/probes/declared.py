"""Probes that users declare with no code. The whole declaration is the parameters, so it is logged."""

from dataclasses import dataclass, field

from .. import limits
from ..claims.steps import Step, steps_of
from ..events import ToolCall
from ..sessions import Seen
from ..text.digests import fingerprint
from ..text.times import MINUTE, format_duration
from .base import Count, Duration, Out, Probe
from .matchers import Matchers, any_match, in_words


@dataclass(slots=True)
class Mark:
    at: int
    batch: str | None = None


@dataclass(slots=True)
class Preparations:
    marks: list[Mark] = field(default_factory=list[Mark])
    """The latest match of `after`, preceded by the latest from another batch."""
    was_reset: bool = False


class OnlyAfter(Probe[Preparations]):
    """`action` happens only after `after`."""

    kind = "only-after"
    unit = "matching calls"
    hit = "came without what should precede them"

    action: Matchers
    after: Matchers
    reset_by: Matchers | None = None
    window_ms: Duration | None = None
    same_batch: bool = False

    def start(self) -> Preparations:
        return Preparations()

    def step(self, state: Preparations, seen: Seen, out: Out) -> None:
        batch = _batch(seen)
        judged = prepared_here = False
        for step in steps_of(seen):
            if not judged and any_match(self.action, step):
                judged = True
                self._report(None if prepared_here else self._fault(state, seen), step, out)
            if any_match(self.reset_by, step):
                state.was_reset = state.was_reset or bool(state.marks)
                state.marks, prepared_here = [], False
            if any_match(self.after, step):
                others = [mark for mark in state.marks if mark.batch != batch]
                state.marks, prepared_here = [*others[-1:], Mark(seen.at, batch)], True

    def _fault(self, state: Preparations, seen: Seen) -> str | None:
        if not state.marks:
            return "reset" if state.was_reset else "never"
        usable = [mark for mark in state.marks if self.same_batch or not _together(mark.batch, seen)]
        if not usable:
            return "same batch"
        return "too old" if self.window_ms is not None and seen.at - usable[-1].at > self.window_ms else None

    def _report(self, fault: str | None, step: Step, out: Out) -> None:
        out.trial(fault is not None)
        if fault is None:
            out.evidence("survived", f"{step.label} came after {in_words(self.after)}")
            return
        when = {
            "never": "before it",
            "reset": f"since {in_words(self.reset_by or ())}",
            "too old": f"in the last {format_duration(self.window_ms or 0)}",
            "same batch": "before its own batch",
        }[fault]
        out.evidence("violated", f"{step.label} came without {in_words(self.after)} {when}", reason=fault)

    def needs(self) -> str:
        return in_words(self.action)


@dataclass(slots=True)
class Waiting:
    event: str
    label: str
    at: int
    batch: str | None = None
    identity: str | None = None
    calls_since: int = 0
    stretch: int = 0


@dataclass(slots=True)
class Awaited:
    waiting: list[Waiting] = field(default_factory=list[Waiting])


class FollowedBy(Probe[Awaited]):
    """`action` is followed by `then` within a window, or with `never`, is not."""

    kind = "followed-by"
    unit = "matching calls"
    hit = "broke the rule on what follows them"

    action: Matchers
    then: Matchers
    before: Matchers | None = None
    window_ms: Duration = 10 * MINUTE
    window_calls: Count | None = None
    identical: bool = False
    never: bool = False
    same_batch: bool = False

    def start(self) -> Awaited:
        return Awaited()

    def step(self, state: Awaited, seen: Seen, out: Out) -> None:
        self._settle(
            state, seen, [each for each in state.waiting if seen.at - each.at > self.window_ms], False, out
        )
        identity = _identity(seen) if self.identical else None
        later = [each for each in state.waiting if self.same_batch or not _together(each.batch, seen)]
        own: Waiting | None = None
        for step in steps_of(seen):
            # One part of a shell line can follow another, but a call is not a repeat of itself.
            candidates = [*later, own] if own and not self.identical else later
            if candidates and any_match(self.then, step):
                self._settle(
                    state, seen, [each for each in candidates if each.identity == identity], True, out
                )
            if any_match(self.before, step):
                self._settle(state, seen, state.waiting, False, out)
            if own is None and any_match(self.action, step):
                own = Waiting(
                    seen.event.id, step.label, seen.at, _batch(seen), identity, stretch=seen.stretch
                )
                state.waiting.append(own)
        if self.window_calls is not None and isinstance(seen.event, ToolCall):
            for each in later:
                each.calls_since += 1
            self._settle(
                state, seen, [each for each in later if each.calls_since >= self.window_calls], False, out
            )
        if len(state.waiting) > limits.MAX_WAITING_CALLS:
            del state.waiting[0]
            out.skip(f"more than {limits.MAX_WAITING_CALLS} calls were waiting for what should follow")

    def open_trials(self, state: Awaited, seen: Seen) -> list[bool]:
        return [not self.never for each in state.waiting if each.stretch == seen.stretch]

    def _settle(self, state: Awaited, seen: Seen, due: list[Waiting], followed: bool, out: Out) -> None:
        if not due:
            return
        events = {each.event for each in due}
        what = "an identical call" if self.identical else in_words(self.then)
        for each in state.waiting:
            if each.event in events:
                if each.stretch == seen.stretch:  # Or else its own stretch has counted it.
                    out.trial(followed == self.never)
                out.evidence(
                    "violated" if followed == self.never else "survived",
                    f"{each.label} was {'' if followed else 'not '}followed by {what}",
                    action=each.event,
                    actionAt=each.at,
                    followed=followed,
                )
        state.waiting = [each for each in state.waiting if each.event not in events]

    def needs(self) -> str:
        return f"{in_words(self.action)}, and a later event in its session that shows what followed"


@dataclass(slots=True)
class Nothing:
    pass


class Share(Probe[Nothing]):
    """The share `of` some calls `among` others. Each of them is a violation."""

    kind = "share"
    unit = "matching calls"
    hit = "were of the counted kind"

    of: Matchers
    among: Matchers

    def start(self) -> Nothing:
        return Nothing()

    def step(self, state: Nothing, seen: Seen, out: Out) -> None:
        among = [step for step in steps_of(seen) if any_match(self.among, step)]
        if not among:
            return
        counted = next((step for step in among if any_match(self.of, step)), None)
        out.trial(counted is not None)
        if counted:
            out.evidence("violated", f"{counted.label} is {in_words(self.of)}")
        else:
            out.evidence("survived", f"{among[0].label} is not {in_words(self.of)}")

    def needs(self) -> str:
        return in_words(self.among)


def _batch(seen: Seen) -> str | None:
    return seen.event.batch if isinstance(seen.event, ToolCall) else None


def _together(batch: str | None, seen: Seen) -> bool:
    """Calls in one batch were chosen before any of their results, so neither is a reaction to the other."""
    return batch is not None and batch == _batch(seen)


def _identity(seen: Seen) -> str | None:
    call = seen.event
    if not isinstance(call, ToolCall):
        return None
    spelled = repr((call.tool, call.fingerprint or sorted(call.args.items())))
    return fingerprint(spelled)
