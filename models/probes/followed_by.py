"""The declared probe `followed-by`: one call needs another after it, or rules it out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .. import limits
from ..claims.steps import Step
from ..events import ToolCall
from ..sessions import Seen
from ..text.digests import fingerprint
from ..text.times import DAY, MINUTE, format_duration
from ..text.wording import counted
from .base import Count, Duration, Out
from .declared import SAME_IN_WORDS, batch_of, in_same_batch, named
from .matchers import Matchers, Same, any_match, subjects_of
from .turns import StepProbe, Turn
from .wording import many, one


@dataclass(slots=True)
class Waiting:
    event: str
    label: str
    at: int
    batch: str | None = None
    identity: str | None = None
    calls_since: int = 0
    stretch: int = 0
    subjects: list[str] = field(default_factory=lambda: [""])


@dataclass(slots=True)
class Awaited(Turn):
    waiting: list[Waiting] = field(default_factory=list[Waiting])


class FollowedBy(StepProbe[Awaited]):
    """`action` is followed by `then` within a window, or with `never`, is not."""

    kind = "followed-by"
    unit = "matching calls"
    hit = "broke the rule on what follows them"

    action: Matchers
    then: Matchers
    before: Matchers | None = None
    same: Same | None = None
    window_ms: Duration = 10 * MINUTE
    window_calls: Count | None = None
    identical: bool = False
    never: bool = False
    same_batch: bool = False

    def start(self) -> Awaited:
        return Awaited()

    def judge(self, state: Awaited, seen: Seen, steps: Sequence[Step], out: Out) -> None:
        self._settle(
            state, seen, [each for each in state.waiting if seen.at - each.at > self.window_ms], False, out
        )
        identity = _identity(seen) if self.identical else None
        later = [each for each in state.waiting if self.same_batch or not in_same_batch(each.batch, seen)]
        own: Waiting | None = None
        for step in steps:
            # One part of a shell line can follow another, but a call is not a repeat of itself.
            candidates = [*later, own] if own and not self.identical else later
            if candidates and any_match(self.then, step):
                about = set(subjects_of(self.same, self.then, step))
                due = [each for each in candidates if each.identity == identity and about & {*each.subjects}]
                self._settle(state, seen, due, True, out)
            if any_match(self.before, step):
                self._settle(state, seen, state.waiting, False, out)
            if own is None and any_match(self.action, step):
                if not (subjects := subjects_of(self.same, self.action, step)):
                    out.skip(f"the call has no {self.same}")
                    continue
                own = Waiting(
                    seen.event.id, named(step), seen.at, batch_of(seen), identity, 0, seen.stretch, subjects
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

    def waiting_trials(self, state: Awaited, seen: Seen) -> list[bool]:
        return [not self.never for each in state.waiting if each.stretch == seen.stretch]

    def _settle(self, state: Awaited, seen: Seen, due: list[Waiting], followed: bool, out: Out) -> None:
        if not due:
            return
        events = {each.event for each in due}
        for each in state.waiting:
            if each.event in events:
                if each.stretch == seen.stretch:  # Or else its own stretch has counted it.
                    out.trial(followed == self.never)
                out.evidence(
                    "violated" if followed == self.never else "survived",
                    f"{each.label} was {'' if followed else 'not '}followed by {self._follower}",
                    action=each.event,
                    actionAt=each.at,
                    followed=followed,
                )
        state.waiting = [each for each in state.waiting if each.event not in events]

    @cached_property
    def _follower(self) -> str:
        follower = "an identical call" if self.identical else one(self.then) + SAME_IN_WORDS[self.same]
        if self.window_calls:
            follower += f" within {counted(self.window_calls, 'call')}"
        elif not self.before or self.window_ms < DAY:  # Beside `before`, a longer one stands for none.
            follower += f" within {format_duration(self.window_ms)}"
        return follower + (f" before {one(self.before)}" if self.before else "")

    def in_words(self) -> str:
        return f"{one(self.action)} is {'never' if self.never else 'always'} followed by {self._follower}"

    def rate_words(self) -> tuple[str, str]:
        return many(self.action), f"were {'' if self.never else 'not '}followed by {self._follower}"

    def needs(self) -> str:
        return f"{one(self.action)}, and a later event in its session that shows what followed"


def _identity(seen: Seen) -> str | None:
    call = seen.event
    if not isinstance(call, ToolCall):
        return None
    spelled = repr((call.tool, call.fingerprint or sorted(call.args.items())))
    return fingerprint(spelled)
