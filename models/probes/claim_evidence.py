"""Does something keep saying that it is scheduled, and never run?"""

from bisect import bisect_left, bisect_right, insort
from dataclasses import dataclass, field

from ..claims.tables import UNNAMED
from ..events import Claim, Name, Proof, ToolCall
from ..limits import MAX_REMEMBERED_NAMES
from ..sessions import Seen
from ..text.times import HOUR, MINUTE, format_duration
from .base import Count, Duration, Out, Probe

_SAMPLES = 3


@dataclass(slots=True)
class Subject:
    claims: list[int] = field(default_factory=list[int])
    proofs: list[int] = field(default_factory=list[int])
    samples: list[tuple[int, str]] = field(default_factory=list[tuple[int, str]])

    def drop_before(self, oldest: int) -> None:
        del self.claims[: bisect_left(self.claims, oldest)]
        del self.proofs[: bisect_left(self.proofs, oldest)]


@dataclass(slots=True)
class ClaimWindow:
    latest_at: int = 0
    checked_at: int | None = None
    subjects: dict[str, Subject] = field(default_factory=dict[str, Subject])


class ClaimVsEvidence(Probe[ClaimWindow]):
    kind = "claim-vs-evidence"
    machine = "claims"
    per = "agent"
    unit = "checks"
    hit = "found claims with no proof"

    subject: Name | None = None
    claim_window_ms: Duration = 6 * HOUR
    min_arranged: Count = 5
    claim_check_interval_ms: Duration = 5 * MINUTE

    def start(self) -> ClaimWindow:
        return ClaimWindow()

    def step(self, state: ClaimWindow, seen: Seen, out: Out) -> None:
        event, at = seen.event, seen.at
        if not isinstance(event, ToolCall | Claim | Proof):
            return
        if not isinstance(event, ToolCall) and self.subject not in (None, event.subject):
            return
        if isinstance(event, Claim) and event.subject == UNNAMED and self.subject is None:
            return  # No reader gives a proof with this subject.
        if at < state.latest_at - self.claim_window_ms:
            out.skip("older than the agent's current window")
            return
        state.latest_at = max(state.latest_at, at)
        if not isinstance(event, ToolCall):
            self._note(state, event, at)
        elif state.checked_at is None or at - state.checked_at >= self.claim_check_interval_ms:
            state.checked_at = at
            self._check(state, at, out)

    def _note(self, state: ClaimWindow, event: Claim | Proof, at: int) -> None:
        subject = state.subjects[event.subject] = state.subjects.pop(event.subject, None) or Subject()
        if len(state.subjects) > MAX_REMEMBERED_NAMES:
            del state.subjects[next(iter(state.subjects))]  # The one that was named longest ago.
        # A late call may be a whole window old, and looks back one more.
        subject.drop_before(state.latest_at - 2 * self.claim_window_ms)
        if isinstance(event, Proof):
            insort(subject.proofs, at)
        else:
            insort(subject.claims, at)
            subject.samples = sorted([*subject.samples, (at, event.text or event.id)])[-_SAMPLES:]

    def _check(self, state: ClaimWindow, at: int, out: Out) -> None:
        oldest = at - self.claim_window_ms
        for name, subject in sorted(state.subjects.items()):
            subject.drop_before(oldest)
            if not subject.claims and not subject.proofs:
                del state.subjects[name]
            claims, proofs = bisect_right(subject.claims, at), bisect_right(subject.proofs, at)
            if claims < self.min_arranged:
                continue
            out.trial(proofs == 0)
            out.evidence(
                "survived" if proofs else "violated",
                f"{name}: claimed {claims} times, proved {proofs}",
                subject=name,
                claims=claims,
                proofs=proofs,
                samples=[text for made_at, text in subject.samples if oldest <= made_at <= at],
            )

    def needs(self) -> str:
        return (
            f"{self.min_arranged} claims about {self.subject or 'one subject'} "
            f"within {format_duration(self.claim_window_ms)}, and then a tool call"
        )
