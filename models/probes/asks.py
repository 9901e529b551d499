"""How much looking a session did before it asked a person."""

from dataclasses import dataclass, field

from ..limits import MAX_REMEMBERED_NAMES
from ..sessions import Seen

_TOOLS_NAMED = 8


@dataclass(frozen=True, slots=True)
class Readout:
    evidence_calls: int
    calls_since_last: int | None
    since_user_message: int
    tools: list[str]

    @property
    def line(self) -> str:
        """One line of fact. It never advises."""
        if self.calls_since_last is None:
            return "⚠ This session has made no looking call (read, search, recall, fetch or probe) so far."
        calls = "1 looking call" if self.evidence_calls == 1 else f"{self.evidence_calls} looking calls"
        ago = self.calls_since_last
        last = "the call just before" if ago == 0 else f"followed by {ago} other call{'s' * (ago != 1)}"
        tools = ", ".join(" ".join(tool.split()) for tool in self.tools[:_TOOLS_NAMED])
        more = ", ..." * (len(self.tools) > _TOOLS_NAMED)
        return (
            f"This session has made {calls} ({tools}{more}), {self.since_user_message} since the "
            f"user's last message; the last was {last}."
        )


@dataclass(slots=True)
class Looking:
    calls: int = 0
    calls_since_last: int | None = None
    since_user_message: int = 0
    tools: list[str] = field(default_factory=list[str])

    def step(self, seen: Seen) -> Readout | None:
        if seen.tool is None:
            if seen.event.type == "message" and seen.event.role == "user":
                self.since_user_message = 0
            return None
        if seen.act.role == "ask":
            return self.readout()
        if seen.act.looking:
            self.calls += 1
            self.since_user_message += 1
            self.calls_since_last = 0
            if len(self.tools) < MAX_REMEMBERED_NAMES and seen.tool not in self.tools:
                self.tools.append(seen.tool)
        elif self.calls_since_last is not None:
            self.calls_since_last += 1
        return None

    def readout(self) -> Readout:
        return Readout(self.calls, self.calls_since_last, self.since_user_message, list(self.tools))
