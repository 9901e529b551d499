"""A change in a tool's or a hypothesis's rate: its words, and its notice."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .decisions import NoticeRaised
from .hypotheses.standing import Standing
from .hypotheses.wording import change_in_words, rate_words_of
from .stats.detector import Change
from .stats.moved_labels import MovedLabel
from .text.digests import fingerprint
from .text.wording import quoted, some_of

CHANGE = "change"


@dataclass(frozen=True)
class RateChange:
    subject: str | Standing
    """A tool's name, or a hypothesis."""
    change: Change
    moved: Sequence[MovedLabel] = ()

    @property
    def tool(self) -> str | None:
        return self.subject if isinstance(self.subject, str) else None

    @property
    def hypothesis(self) -> str | None:
        return None if isinstance(self.subject, str) else self.subject.hypothesis.id

    @property
    def direction(self) -> str:
        """Hits are failures or violations."""
        return "worse" if self.change.rises else "better"

    @property
    def _id_prefix(self) -> str:
        subject = self.subject
        series = f"tool/{fingerprint(subject)}" if isinstance(subject, str) else subject.revision.key
        return f"{CHANGE}:{series}:{self.direction}:"

    @property
    def id(self) -> str:
        return f"{self._id_prefix}{self.change.first.at}"

    def is_among(self, notice_ids: Collection[str]) -> bool:
        """Late sessions can move a change's start, so any start since the change before is the same one."""
        prefix, floor = self._id_prefix, self.change.previous_noticed_at or 0
        starts = (each.removeprefix(prefix) for each in notice_ids if each.startswith(prefix))
        return any(start.isdecimal() and int(start) >= floor for start in starts)

    @property
    def summary(self) -> str:
        subject, verb = self.subject, "was" if self.change.is_over else "got"
        if isinstance(subject, str):
            name, words = f"The tool {quoted(subject)}", ("calls", "failed")
        else:
            terms = subject.revision.terms
            name, words = f"Hypothesis {self.hypothesis} ({quoted(terms.statement)})", rate_words_of(terms)
        past = " for a short time" if self.change.is_over else ""
        return f"{name} {verb} {self.direction}{past}: {change_in_words(self.change, *words)}"

    @property
    def labels_in_words(self) -> str | None:
        if not (moves := [_move_in_words(each) for each in self.moved]):
            return None
        named = (
            f"These labels changed with it, and cannot be told apart: {some_of(moves, 4)}."
            if len(moves) > 1
            else f"One label changed with it: {moves[0]}."
        )
        if any(each.name == "agent" for each in self.moved):
            return f"{named} So it may be a difference between agents, and no change in any one."
        return named

    @property
    def in_words(self) -> str:
        return " ".join(filter(None, [self.summary, self.labels_in_words]))

    def notice(self, now: int) -> NoticeRaised:
        """A tool's goes to the reviewers, as its rate is the whole fleet's."""
        agent = None if isinstance(self.subject, str) else self.subject.revision.terms.agent
        return NoticeRaised(
            id=self.id, at=now, kind=CHANGE, agent=agent, hypothesis=self.hypothesis, text=self.in_words
        )


def _move_in_words(label: MovedLabel) -> str:
    was = "unset" if label.was is None else quoted(label.was)
    return f"{quoted(label.name)} from {was} to {quoted(label.value)}"


def worst_first(changes: Collection[RateChange]) -> list[RateChange]:
    """What is still worse, then what is still better, then the past. The newest first in each."""
    return sorted(
        changes,
        key=lambda each: (
            not each.change.ongoing,
            each.change.ongoing and not each.change.rises,
            -each.change.first.at,
            each.tool is None,
            each.id,
        ),
    )
