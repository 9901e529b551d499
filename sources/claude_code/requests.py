"""Claude Code repeats a request's tokens on the line of each content block, and they can grow meanwhile."""

from typing import Any

from pydantic import BaseModel

from ..fields import as_record, as_text, derived_id
from ..pairing import Pairing
from ..reader import Rank, Record
from ..usage import Tokens, usage_of

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class LatestRequest(BaseModel):
    """Held until the next request or the file's present end, so that most requests give one event."""

    id: str = ""
    api_id: str = ""
    """The name that Claude Code's telemetry has for it."""
    tokens: Tokens = Tokens()
    common: dict[str, Any] = {}
    rank: Rank = Rank.FIRST_HAND
    given: bool = True

    def see(self, record: Record, common: dict[str, Any], rank: Rank, pairing: Pairing) -> None:
        message = as_record(record.get("message"))
        tokens = Tokens.of(*map(as_record(message.get("usage")).get, _COUNTS))
        request = derived_id(as_text(message.get("id") or record.get("uuid")))
        if not request or not any(tokens):
            return
        if request == self.id:
            if (largest := Tokens(*map(max, tokens, self.tokens))) != self.tokens:
                self.tokens, self.given = largest, False
            return
        self.give(pairing)
        self.id, self.api_id = request, derived_id(as_text(record.get("requestId")))
        self.tokens, self.common, self.rank, self.given = tokens, dict(common), rank, False

    def give(self, pairing: Pairing) -> None:
        if not self.given:
            self.given = True
            pairing.note([usage_of(self.id, self.tokens, self.common, key=self.api_id)], self.rank)
