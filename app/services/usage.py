"""Tokens and their cost, in all and by group."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import fsum

from ...models.errors import BadInput
from ...models.hypotheses.proposals import moment
from ...models.pricing import Price, cost_of, price_of
from ...models.text.json_object import Json
from ...models.text.times import format_time
from ...projections.usage import MICRODOLLARS, Total, totals
from ..wiring import Probanda

COUNTS = ("input", "output", "cache_read", "cache_write")
_FIELDS = ("agent", "session", "depth", "day")
_USUAL_LABELS = ("model", "project", "harness", "team")


def usage(app: Probanda, by: str | None = None, agent: str | None = None, since: str | None = None) -> Json:
    """`by` is one of the fields, or a label. `label:agent` is the label, where both have that name."""
    start = None if since in (None, "all") else moment(since, app.now(), "since")
    with app.reading() as snapshot:
        found = totals(*snapshot, by, agent, start)
    prices = app.config.prices
    reply = _summed(found, prices)
    unpriced = {each.labels.get("model") for each in found if _cost(each, prices) is None}
    reply["unpriced_models"] = sorted(unpriced, key=str)
    if by is None:
        return reply
    _refuse_unknown_key(by, found)
    groups = defaultdict[str | None, list[Total]](list)
    for each in found:
        groups[_group_of(each, by)].append(each)
    rows: list[Json] = [{"group": name, **_summed(groups[name], prices)} for name in sorted(groups, key=str)]
    if by != "day":
        rows.sort(key=lambda row: -sum(row[name] for name in COUNTS))
    return {**reply, "by": by, "groups": rows}


def _refuse_unknown_key(by: str, found: Sequence[Total]) -> None:
    known = dict.fromkeys(
        (*_FIELDS, *_USUAL_LABELS, *sorted({name for each in found for name in each.labels}))
    )
    if found and by not in known and not by.startswith("label:"):
        raise BadInput(f"by: no request has a label {by[:80]!r}; choose from {', '.join(list(known)[:20])}")


def _group_of(total: Total, by: str) -> str | None:
    if by == "day":
        return format_time(int(total.group))[:10]
    return str(total.group) if by in _FIELDS else total.labels.get(by.removeprefix("label:"))


def _cost(total: Total, prices: Mapping[str, Price]) -> float | None:
    """What the log states goes before the table."""
    if total.microdollars is not None:
        return total.microdollars / MICRODOLLARS
    return cost_of(total, price_of(prices, total.labels.get("model")))


def _summed(found: Sequence[Total], prices: Mapping[str, Price]) -> Json:
    costs = [_cost(each, prices) for each in found]
    known = [cost for cost in costs if cost is not None]
    unpriced = [each for each, cost in zip(found, costs, strict=True) if cost is None]
    return {
        **{name: sum(getattr(each, name) for each in found) for name in COUNTS},
        "cost_usd": round(fsum(known), 6) if known else None,
        "unpriced_tokens": sum(getattr(each, name) for each in unpriced for name in COUNTS),
    }
