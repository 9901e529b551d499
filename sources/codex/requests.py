"""The tokens of Codex's requests, of which two kinds of record tell."""

from pydantic import BaseModel

from ..fields import as_record, as_text, derived_id, whole_number
from ..reader import Record
from ..usage import Tokens

_COUNTS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")


class Requests(BaseModel):
    response: str = ""
    """Of the latest `token_usage_record`. Where there are any, `token_count` only repeats them."""
    total: int | None = None
    """Of the latest `token_count`, which is written again whenever a rate limit changes."""

    def recorded(self, payload: Record) -> Tokens | None:
        response, tokens = derived_id(as_text(payload.get("response_id"))), _tokens(payload.get("usage"))
        if not response or response == self.response or tokens is None:
            return None
        self.response = response
        return tokens

    def counted(self, event: Record) -> Tokens | None:
        info = as_record(event.get("info"))
        total = whole_number(as_record(info.get("total_token_usage")).get("total_tokens"))
        if not info or self.response or (total is not None and total == self.total):
            return None
        self.total = total
        return _tokens(info.get("last_token_usage"))


def _tokens(usage: object) -> Tokens | None:
    tokens = Tokens.of(*map(as_record(usage).get, _COUNTS))
    return tokens.without_cache() if any(tokens) else None
