"""The tokens of a request to a model, for any harness."""

from typing import Any, NamedTuple, Self

from ..models import limits
from ..models.events import Usage
from .fields import derived_id


class Tokens(NamedTuple):
    input: int = 0
    """Without the cache."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @classmethod
    def of(cls, *counts: object) -> Self:
        """In the order of the fields. What is no count stands for 0."""
        return cls(*map(_count, counts))

    def without_cache(self) -> Self:
        """For a log whose input includes the cache."""
        return self._replace(input=max(0, self.input - self.cache_read - self.cache_write))


def usage_of(
    request: str, tokens: Tokens, common: dict[str, Any], *, key: str = "", cost_usd: float | None = None
) -> Usage:
    """The counts are part of the id, so larger ones that are logged later are not dropped as a repeat.

    `key` takes the request's place in the id, where two sources know one request by it.
    """
    own = {"id": derived_id("usage", key or request, *tokens), "request": request, "cost_usd": cost_usd}
    return Usage.model_validate({**common, **own, **tokens._asdict()})


def _count(value: object) -> int:
    if isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) < 20:
        value = int(value)  # OTLP's JSON spells integers as text.
    return value if type(value) is int and 0 <= value <= limits.MAX_AMOUNT else 0
