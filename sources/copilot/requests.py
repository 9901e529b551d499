"""Copilot CLI logs each reply's output tokens at once, and all other tokens only when it shuts down."""

from operator import sub

from pydantic import BaseModel

from ...models import limits
from ..fields import as_record
from ..pairing import keep_recent
from ..reader import Record
from ..usage import Tokens

_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_MODELS = 64


class Requests(BaseModel):
    output: dict[str, int] = {}
    """By model, what replies have told of since the last shutdown."""
    totals: dict[str, Tokens] = {}
    """By model, as of the last shutdown."""

    def replied(self, model: str, reply: Record) -> Tokens:
        tokens = Tokens.of(0, reply.get("outputTokens"))
        keep_recent(self.output, model, self.output.get(model, 0) + tokens.output, _MODELS)
        return tokens

    def shut_down(self, shutdown: Record) -> dict[str, Tokens]:
        """By model, the tokens that have not been told of yet."""
        rest: dict[str, Tokens] = {}
        for name, metrics in list(as_record(shutdown.get("modelMetrics")).items())[:_MODELS]:
            model = name[: limits.MAX_NAME_CHARS]
            total = Tokens.of(*map(as_record(as_record(metrics).get("usage")).get, _COUNTS))
            growth = Tokens(*map(sub, total, self.totals.get(model, Tokens())))
            new = growth if min(growth) >= 0 else total  # A resumed session may count on, or anew.
            rest[model] = new._replace(output=max(0, new.output - self.output.get(model, 0))).without_cache()
            keep_recent(self.totals, model, total, _MODELS)
        self.output = {}
        return rest
