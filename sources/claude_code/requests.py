"""Claude Code repeats a request's tokens on the line of each content block, and they can grow meanwhile."""

from typing import Any

from pydantic import BaseModel

from ...models.events import Event
from ..fields import as_record, as_text, derived_id
from ..reader import Record
from ..usage import Tokens, usage_of

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class LatestRequest(BaseModel):
    """Held until the next request or the file's present end, so that most requests give one event."""

    id: str = ""
    api_id: str = ""
    """The name that Claude Code's telemetry has for it."""
    tokens: Tokens = Tokens()
    common: dict[str, Any] = {}
    given: bool = True

    def see(self, record: Record, common: dict[str, Any]) -> list[Event]:
        """Returns the usage of the request before, once an assistant record belongs to another."""
        message = as_record(record.get("message"))
        tokens = Tokens.of(*map(as_record(message.get("usage")).get, _COUNTS))
        request = derived_id(as_text(message.get("id") or record.get("uuid")))
        if not request or not any(tokens):
            return []
        if request == self.id:
            if (largest := Tokens(*map(max, tokens, self.tokens))) != self.tokens:
                self.tokens, self.given = largest, False
            return []
        before = self.take()
        self.id, self.api_id = request, derived_id(as_text(record.get("requestId")))
        self.tokens, self.common, self.given = tokens, dict(common), False
        return before

    def take(self) -> list[Event]:
        if self.given:
            return []
        self.given = True
        return [usage_of(self.id, self.tokens, self.common, key=self.api_id)]
