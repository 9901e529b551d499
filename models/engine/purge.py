"""What an export leaves out: an agent's data, or a secret."""

from dataclasses import dataclass, field
from typing import Any, cast

from ..text.json import storable

REDACTED = "[redacted]"


@dataclass
class Purge:
    agents: frozenset[str] = frozenset()
    secrets: tuple[str, ...] = ()
    dropped: int = 0
    redacted: int = 0
    _hypotheses: set[str] = field(default_factory=set[str])
    _trials: set[str] = field(default_factory=set[str])

    def __bool__(self) -> bool:
        return bool(self.agents or self.secrets)

    def note_decision(self, record: dict[str, Any]) -> None:
        """Call for every decision first: a hypothesis goes if any revision was about a purged agent."""
        match record:  # It may be any JSON object.
            case {"terms": {"agent": str(agent)}, "hypothesis": str(hypothesis)} if agent in self.agents:
                self._hypotheses.add(hypothesis)
            case {"trial": {"id": str(trial), "hypothesis": str(hypothesis)}} if (
                hypothesis in self._hypotheses
            ):
                self._trials.add(trial)
            case _:
                pass

    def apply(self, record: dict[str, Any], *, decision: bool) -> dict[str, Any] | None:
        about_them = decision and str(record.get("hypothesis")) in self._hypotheses
        about_them = about_them or (decision and _trial_of(record) in self._trials)
        agent = record.get("agent")
        if about_them or (agent is not None and storable(str(agent)) in self.agents):
            self.dropped += 1
            return None
        cleaned = self._redact(record) if self.secrets else record
        self.redacted += cleaned != record
        return cleaned

    def _redact(self, value: Any) -> Any:
        if isinstance(value, str):
            for secret in sorted(self.secrets, key=len, reverse=True):
                value = value.replace(secret, REDACTED)
            return value
        if isinstance(value, list):
            return [self._redact(item) for item in cast(list[Any], value)]
        if isinstance(value, dict):
            return {
                self._redact(key): self._redact(item) for key, item in cast(dict[str, Any], value).items()
            }
        return value


def _trial_of(record: dict[str, Any]) -> str | None:
    match record:
        case {"trial": str(trial)} | {"trial": {"id": str(trial)}}:
            return trial
        case _:
            return None
