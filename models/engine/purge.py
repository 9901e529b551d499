"""What an export leaves out: an agent's data, or a secret."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

from ..text.json import storable

REDACTED = "[redacted]"
_LETTER = "[A-Za-z0-9]"
_IDENTIFYING = frozenset(
    ("id", "agent", "session", "parent_session", "batch", "request", "task", "notice", "labels")
)
"""Here each secret has a marker of its own, or two customers' events would pass for repeats of each other."""


@dataclass
class Purge:
    agents: frozenset[str] = frozenset()
    secrets: tuple[str, ...] = ()
    dropped: int = 0
    redacted: int = 0
    inside_words: int = 0
    """How many texts keep a secret's characters, as they are part of a longer word there."""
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

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(_as_a_word, sorted(self.secrets, key=len, reverse=True))))

    @cached_property
    def _markers(self) -> dict[str, str]:
        numbered = enumerate(dict.fromkeys(self.secrets), 1)
        return {secret: REDACTED if number == 1 else f"[redacted-{number}]" for number, secret in numbered}

    def _redact(self, value: Any, *, identifies: bool = False) -> Any:
        if isinstance(value, str):
            if not any(secret in value for secret in self.secrets):
                return value
            rest = self._pattern.split(value)
            self.inside_words += any(secret in part for part in rest for secret in self.secrets)
            return self._pattern.sub(lambda found: self._markers[found[0]] if identifies else REDACTED, value)
        if isinstance(value, list):
            return [self._redact(item) for item in cast(list[Any], value)]
        if isinstance(value, dict):
            return {
                self._redact(key, identifies=True): self._redact(
                    item, identifies=identifies or key in _IDENTIFYING
                )
                for key, item in cast(dict[str, Any], value).items()
            }
        return value


def _as_a_word(secret: str) -> str:
    """`cust-1` is not in `cust-10`. It is in `-pcust-1` and `%3Dcust-1`, after a flag or an escape."""
    start = rf"(?:(?<!{_LETTER})|(?<=\s-[A-Za-z])|(?<=%[0-9A-Fa-f]{{2}})|(?<=\\[nrt]))"
    opens, closes = (bool(re.match(_LETTER, each)) for each in (secret[0], secret[-1]))
    return start * opens + re.escape(secret) + f"(?!{_LETTER})" * closes


def _trial_of(record: dict[str, Any]) -> str | None:
    match record:
        case {"trial": str(trial)} | {"trial": {"id": str(trial)}}:
            return trial
        case _:
            return None
