"""The declared probe `only-after`: one call needs another before it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from .. import limits
from ..claims.steps import Step
from ..sessions import Seen
from ..text.times import format_duration
from .base import Duration, Out
from .declared import SAME_IN_WORDS, batch_of, in_same_batch, named, place_of, said_in
from .matchers import Matchers, Same, any_match, subjects_of
from .turns import StepProbe, Turn
from .wording import as_done, has_happened, many, one, the_last

_Fault = Literal["never", "reset", "too old", "same batch"]
_UNNAMED = ""
"""Stands for the key of a call that has none."""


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
    failed: list[str] = field(default_factory=list[str])
    """For claims: what the latest calls were about that would have backed one, had they not failed."""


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

    @cached_property
    def judges_claims(self) -> bool:
        return all(matcher.claim for matcher in self.action)

    @property
    def follows_subagents(self) -> bool:  # pyright: ignore[reportIncompatibleVariableOverride]
        """An agent may report what its subagent did."""
        return self.judges_claims

    def judge(self, state: Preparations, seen: Seen, steps: Sequence[Step], out: Out) -> None:
        if self.judges_claims and seen.event.type == "session_start" and seen.event.forked:
            state.is_excused = True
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
                unnamed = [_UNNAMED] if self.judges_claims and self.same == "key" else []
                for subject in subjects_of(self.same, self.after, step) or unnamed:
                    self._prepare(state, subject, seen)
                    prepared_here.add(subject)
            elif self.judges_claims and step.outcome == "failed":
                self._note_failure(state, step)

    def _note_failure(self, state: Preparations, step: Step) -> None:
        if any_match(self.after, as_success := replace(step, outcome="ok")):
            subjects = subjects_of(self.same, self.after, as_success) or [_UNNAMED]
            state.failed = [*dict.fromkeys([*state.failed, *subjects])][-limits.MAX_REMEMBERED_SUBJECTS :]

    def _prepare(self, state: Preparations, subject: str, seen: Seen) -> None:
        known: Preparation | Preparations = state
        if self.same:
            known = state.by_subject[subject] = state.by_subject.pop(subject, Preparation())
            if len(state.by_subject) > limits.MAX_REMEMBERED_SUBJECTS:
                del state.by_subject[next(iter(state.by_subject))]
                state.forgot = True
        others = [mark for mark in known.marks if mark.batch != batch_of(seen)]
        known.marks = [*others[-1:], Mark(seen.at, batch_of(seen))]

    def _judge_action(self, state: Preparations, seen: Seen, step: Step, done: set[str], out: Out) -> None:
        subjects = subjects_of(self.same, self.action, step)
        wanted = self._wanted
        if not subjects and self.judges_claims and self.same == "key":  # Any key will do.
            subjects = [each for each, known in state.by_subject.items() if known.marks][-1:] or [_UNNAMED]
            wanted = one(self.after)
        if not subjects:
            return out.skip(f"the call has no {self.same}")
        if state.forgot and not all(each in state.by_subject for each in subjects):
            return out.skip(f"the session has more than {limits.MAX_REMEMBERED_SUBJECTS} {self.same}s")
        needed = (state.by_subject.get(each) if self.same else state for each in subjects if each not in done)
        fault = next((fault for known in needed if (fault := self._fault(known, seen))), None)
        if fault and state.is_excused:
            return out.skip(f"{self._wanted} may have come out of sight")
        if fault and subjects != [_UNNAMED] and _UNNAMED in state.by_subject:
            return out.skip("a call that may back the claim has no key")
        out.trial(fault is not None)
        action, place = said_in(seen) or named(step), place_of(seen)
        if fault is None:
            return out.evidence("survived", f"{action} came after {wanted}", **place)
        if fault == "never" and self.judges_claims and (instead := self._instead(state, subjects[0])):
            return out.evidence("violated", f"{action} came after {instead[1]}", reason=instead[0], **place)
        when = {
            "never": "earlier in the session",
            "reset": f"since {the_last(self.reset_by or self.after)}",
            "too old": f"in the last {format_duration(self.window_ms or 0)}",
            "same batch": "whose result had come back",
        }[fault]
        return out.evidence("violated", f"{action} came without {wanted} {when}", reason=fault, **place)

    def _instead(self, state: Preparations, subject: str) -> tuple[str, str] | None:
        """What happened in place of the call that would back a claim: a reason, and its words."""
        call = one([each.model_copy(update={"outcome": None}) for each in self.after])
        if subject in state.failed or (state.failed and subject == _UNNAMED):
            return "failed", f"{call} that failed"
        if self.same == "key" and any(known.marks for known in state.by_subject.values()):
            return "other key", f"{call} that was about another key"
        return None

    def _fault(self, known: Preparation | Preparations | None, seen: Seen) -> _Fault | None:
        if not (known and known.marks):
            return "reset" if known and known.was_reset else "never"
        usable = [mark for mark in known.marks if self.same_batch or not in_same_batch(mark.batch, seen)]
        if not usable:
            return "same batch"
        return "too old" if self.window_ms is not None and seen.at - usable[-1].at > self.window_ms else None

    @cached_property
    def _wanted(self) -> str:
        return one(self.after) + SAME_IN_WORDS[self.same]

    def _recently(self) -> str:
        window = "" if self.window_ms is None else f" in the last {format_duration(self.window_ms)}"
        return window + (f" since {the_last(self.reset_by)}" if self.reset_by else "")

    def in_words(self) -> str:
        action, wanted = one(as_done(self.action)), has_happened(self.after) + SAME_IN_WORDS[self.same]
        condition = f", if there was {one(self.only_if)}" if self.only_if else ""
        return f"{action} only after {wanted}{self._recently()}{condition}"

    def rate_words(self) -> tuple[str, str]:
        condition = f" after {one(self.only_if)}" if self.only_if else ""
        if self.judges_claims and all(each.outcome == ("ok",) for each in self.after):
            return many(self.action) + condition, "lacked a successful call to back them"
        return many(as_done(self.action)) + condition, f"came without {self._wanted}{self._recently()}"

    def needs(self) -> str:
        return one(self.action) + (f" after {one(self.only_if)}" if self.only_if else "")
