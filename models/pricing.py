"""What tokens cost, by the user's own table. No price is built in: they change, and differ by contract."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Protocol

from pydantic import Field

from . import limits
from .probes.base import Parameters

_Dollars = Annotated[float, Field(ge=0, le=limits.MAX_COST_USD, allow_inf_nan=False)]
_MILLION = 1_000_000


class Price(Parameters):
    """In US dollars for a million tokens."""

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None


class Counts(Protocol):
    @property
    def input(self) -> int: ...
    @property
    def output(self) -> int: ...
    @property
    def cache_read(self) -> int: ...
    @property
    def cache_write(self) -> int: ...


def price_of(prices: Mapping[str, Price], model: str | None) -> Price | None:
    """A name in the table may be a glob. The model's own name wins, and then the longest glob."""
    model = model or ""
    matching = [name for name in sorted(prices) if fnmatchcase(model, name)]
    return prices.get(model) or (prices[max(matching, key=len)] if matching else None)


def cost_of(tokens: Counts, price: Price | None) -> float | None:
    """None if some of the tokens have no price. A guess for the cache could be wrong tenfold."""
    if price is None:
        return None
    priced = (
        (tokens.input, price.input),
        (tokens.output, price.output),
        (tokens.cache_read, price.cache_read),
        (tokens.cache_write, price.cache_write),
    )
    if any(count and dollars is None for count, dollars in priced):
        return None
    return sum(count * (dollars or 0) for count, dollars in priced) / _MILLION
