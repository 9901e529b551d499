"""Probes that users declare with no code. The whole declaration is the parameters, so it is logged."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from .. import limits
from ..claims.steps import Step
from ..events import ToolCall
from ..sessions import Seen
from ..text.digests import fingerprint
from ..text.times import DAY, MINUTE, format_duration
from ..text.wording import counted
from .base import Count, Duration, Out
from .matchers import Matchers, Same, any_match, subjects_of
from .turns import StepProbe, Turn
from .wording import as_done, code, has_happened, many, one, the_last

_Fault = Literal["never", "reset", "too old", "same batch"]
_SAME = {None: "", "path": " of the same file", "key": " with the same key"}


@dataclass(slots=True)
class Mark:
    at: int
    batch: str | None = None


@dataclass(slots=True)
class Preparation:
    marks: list[Mark] = field(default_factory=list[Mark])
    """The latest match of `after`, preceded by the latest from another batch."""
    was_reset: bool = False


@dataclass(slots=True)
class Preparations(Turn):
    marks: list[Mark] = field(default_factory=list[Mark])
    was_reset: bool = False
    by_subject: dict[str, Preparation] = field(default_factory=dict[str, Preparation])
    """With `same`, in place of the two above. The oldest comes first."""
    forgot: bool = False
    is_excused: bool = False
    is_due: bool = False
    """`only_if` has matched since the last action."""


class OnlyAfter(StepProbe[Preparations]):
    """`action` happens only after `after`."""

    kind = "only-after"
    unit = "matching calls"
    hit = "came without what should precede them"

    action: Matchers
    after: Matchers
    reset_by: Matchers | None = None
    only_if: Matchers | None = None
    excused_by: Matchers | None = None
    same: Same | None = None
    window_ms: Duration | None = None
    same_batch: bool = False

    def start(self) -> Preparations:
        return Preparations()

    def judge(self, state: Preparations, seen: Seen, steps: Sequence[Step], out: Out) -> None:
        judged, prepared_here = False, set[str]()
        for step in steps:
            excuses = any_match(self.excused_by, step)
            state.is_excused = state.is_excused or excuses
            if not judged and (state.is_due or not self.only_if) and any_match(self.action, step):
                judged, state.is_due = True, False
                self._judge_action(state, seen, step, prepared_here, out)
            state.is_due = state.is_due or any_match(self.only_if, step)
            if self.reset_by and any_match(self.reset_by, step):
                state.is_excused = excuses
                for subject in subjects_of(self.same, self.reset_by, step) or [*state.by_subject]:
                    if known := state.by_subject.get(subject) if self.same else state:
                        known.marks, known.was_reset = [], known.was_reset or bool(known.marks)
                    prepared_here.discard(subject)
            if any_match(self.after, step):
                for subject in subjects_of(self.same, self.after, step):
                    self._prepare(state, subject, seen)
                    prepared_here.add(subject)

    def _prepare(self, state: Preparations, subject: str, seen: Seen) -> None:
        known: Preparation | Preparations = state
        if self.same:
            known = state.by_subject[subject] = state.by_subject.pop(subject, Preparation())
            if len(state.by_subject) > limits.MAX_REMEMBERED_SUBJECTS:
                del state.by_subject[next(iter(state.by_subject))]
                state.forgot = True
        others = [mark for mark in known.marks if mark.batch != _batch(seen)]
        known.marks = [*others[-1:], Mark(seen.at, _batch(seen))]

    def _judge_action(self, state: Preparations, seen: Seen, step: Step, done: set[str], out: Out) -> None:
        subjects = subjects_of(self.same, self.action, step)
        if not subjects:
            return out.skip(f"the call has no {self.same}")
        if state.forgot and not all(each in state.by_subject for each in subjects):
            return out.skip(f"the session has more than {limits.MAX_REMEMBERED_SUBJECTS} {self.same}s")
        needed = (state.by_subject.get(each) if self.same else state for each in subjects if each not in done)
        fault = next((fault for known in needed if (fault := self._fault(known, seen))), None)
        if fault and state.is_excused:
            return out.skip(f"{self._wanted} may have come out of sight")
        out.trial(fault is not None)
        if fault is None:
            return out.evidence("survived", f"{_named(step)} came after {self._wanted}")
        when = {
            "never": "earlier in the session",
            "reset": f"since {the_last(self.reset_by or self.after)}",
            "too old": f"in the last {format_duration(self.window_ms or 0)}",
            "same batch": "whose result had come back",
        }[fault]
        return out.evidence("violated", f"{_named(step)} came without {self._wanted} {when}", reason=fault)

    def _fault(self, known: Preparation | Preparations | None, seen: Seen) -> _Fault | None:
        if not (known and known.marks):
            return "reset" if known and known.was_reset else "never"
        usable = [mark for mark in known.marks if self.same_batch or not _together(mark.batch, seen)]
        if not usable:
            return "same batch"
        return "too old" if self.window_ms is not None and seen.at - usable[-1].at > self.window_ms else None

    @cached_property
    def _wanted(self) -> str:
        return one(self.after) + _SAME[self.same]

    def _recently(self) -> str:
        window = "" if self.window_ms is None else f" in the last {format_duration(self.window_ms)}"
        return window + (f" since {the_last(self.reset_by)}" if self.reset_by else "")

    def in_words(self) -> str:
        action, wanted = one(as_done(self.action)), has_happened(self.after) + _SAME[self.same]
        condition = f", if there was {one(self.only_if)}" if self.only_if else ""
        return f"{action} only after {wanted}{self._recently()}{condition}"

    def rate_words(self) -> tuple[str, str]:
        condition = f" after {one(self.only_if)}" if self.only_if else ""
        return many(as_done(self.action)) + condition, f"came without {self._wanted}{self._recently()}"

    def needs(self) -> str:
        return one(self.action) + (f" after {one(self.only_if)}" if self.only_if else "")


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
        later = [each for each in state.waiting if self.same_batch or not _together(each.batch, seen)]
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
                    seen.event.id, _named(step), seen.at, _batch(seen), identity, 0, seen.stretch, subjects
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
        follower = "an identical call" if self.identical else one(self.then) + _SAME[self.same]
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


class Share(StepProbe[Turn]):
    """The share `of` some calls `among` others. Each of them is a violation."""

    kind = "share"
    unit = "matching calls"
    hit = "were of the counted kind"

    of: Matchers
    among: Matchers

    def start(self) -> Turn:
        return Turn()

    def judge(self, state: Turn, seen: Seen, steps: Sequence[Step], out: Out) -> None:
        if among := [step for step in steps if any_match(self.among, step)]:
            _report(next((step for step in among if any_match(self.of, step)), None), among[0], self.of, out)

    def in_words(self) -> str:
        return f"how many {many(self.among)} are {many(self.of)}"

    def rate_words(self) -> tuple[str, str]:
        return many(self.among), f"were {many(self.of)}"

    def needs(self) -> str:
        return one(self.among)


class Never(StepProbe[Turn]):
    """`action` never happens. One violation is a finding."""

    kind = "never"
    default_decide = "never"
    unit = "calls"
    hit = "broke the rule"

    action: Matchers
    among: Matchers | None = None
    """The occasions on which the rule is kept. Without it, only violations are evidence."""

    def start(self) -> Turn:
        return Turn()

    def judge(self, state: Turn, seen: Seen, steps: Sequence[Step], out: Out) -> None:
        broke = next((step for step in steps if any_match(self.action, step)), None)
        if occasion := broke or next((step for step in steps if any_match(self.among, step)), None):
            _report(broke, occasion, self.action, out)
        elif not self.among and seen.type == "tool_call":
            out.trial(False)

    def in_words(self) -> str:
        return f"never {one(as_done(self.action))}"

    def rate_words(self) -> tuple[str, str]:
        return "occasions" if self.among else "calls", f"were {many(as_done(self.action))}"

    def needs(self) -> str:
        return one([*self.action, *(self.among or ())])


def _report(violation: Step | None, occasion: Step, wanted: Matchers, out: Out) -> None:
    out.trial(violation is not None)
    if violation:
        out.evidence("violated", _happened(violation))
    else:
        out.evidence("survived", f"{_happened(occasion)}, which is not {one(as_done(wanted))}")


def _named(step: Step) -> str:
    return code(step.label) if step.kind == "call" else step.label


def _happened(step: Step) -> str:
    if step.kind != "call":
        return step.label
    where = f" on branch {code(step.branch)}" if step.branch and step.command.startswith("git ") else ""
    ending = "was refused" if step.refused else "failed" if step.outcome == "failed" else "ran"
    cause = f": {step.error}" if step.error and ending == "failed" else ""
    return f"{code(step.label)} {ending}{where}{cause}"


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
