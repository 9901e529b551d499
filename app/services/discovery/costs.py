"""What calls cost, from the stored usage and the user's prices."""

from collections.abc import Iterable

import orjson

from ....models import limits, pricing
from ....models.discovery.costs import Charge, Cost, Request, Requests, cost_of
from ....models.discovery.wording import cost_in_words
from ....models.text.json_object import Json
from ....projections.db import bulk
from ....projections.queries.violations import violating_calls
from ....projections.usage import MICRODOLLARS, Total, usage_rows
from ...wiring import Probanda, Snapshot

_COLUMNS = "t.agent, t.request, t.body, t.input, t.output, t.cache_read, t.cache_write, t.microdollars"


def requests_of(app: Probanda, snapshot: Snapshot, charges: Iterable[Charge]) -> Requests:
    wanted = list({(each.agent, each.batch) for each in charges if each.batch})
    requests: dict[tuple[str, str], Request] = {}
    for agent, request, labels, *counts in bulk.lookup(
        snapshot.connection, usage_rows, snapshot.generation, wanted, _COLUMNS
    ):
        used = Total("", orjson.loads(labels), *counts)
        price = pricing.price_of(app.config.prices, used.labels.get("model"))
        usd = counts[-1] / MICRODOLLARS if counts[-1] >= 0 else pricing.cost_of(used, price)
        requests[agent, request] = Request(sum(counts[:-1]), used.cache_read, usd)
    return requests


def cost_json(cost: Cost) -> Json:
    figures = {"tokens": cost.tokens, "cachedTokens": cost.cached, "durationMs": cost.ms, "costUsd": cost.usd}
    return {**figures, "costInWords": cost_in_words(cost)}


def with_violations_cost(app: Probanda, snapshot: Snapshot, shown: Json, agent: str | None = None) -> Json:
    """Adds to a described hypothesis the cost of the calls at which its violations were found."""
    revision = f"{shown['id']}/{shown['revision']}"
    charges = violating_calls(*snapshot, revision, agent, limits.MAX_COSTED_VIOLATIONS)
    cost = cost_of(charges, requests_of(app, snapshot, charges))
    return {**shown, "violationsCost": {"calls": len(charges), **cost_json(cost)}}
