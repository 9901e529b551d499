"""Publishes a synthetic fleet whose true rates are known."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from pydantic import ValidationError

from ....models.errors import BadInput, describe
from ....models.events import Event
from ....models.simulation import Fleet, change_moment, duration_ms, events
from ....models.text.json_object import Json
from ....models.text.times import DAY, format_time
from ....streams.builder import Progress
from ..hypotheses.descriptions import time_or_null

_TRUE_RATES = {
    "failure_rate",
    "redundant_read_rate",
    "unplanned_rate",
    "unprobed_rate",
    "unbacked_claim_rate",
}


def fleet_from(fields: Mapping[str, Any], now: int) -> Fleet:
    """With no `start`, its last session ends before today (UTC) began, so a repeat today adds nothing."""
    try:
        fleet = Fleet.model_validate(
            {name: fields[name] for name in Fleet.model_fields if fields.get(name) is not None}
        )
    except ValidationError as error:
        raise BadInput(describe(error).replace("_", "-")) from None  # As the flags are spelled.
    if fields.get("start") is not None:
        return fleet
    start = now - now % DAY - duration_ms(fleet)
    if start < 365 * DAY:
        raise BadInput(
            "that many sessions would reach back past 1970; use more agents with fewer sessions each"
        )
    return fleet.model_copy(update={"start": start})


def batches(fleet: Fleet, progress: Progress) -> Iterator[list[Event]]:
    stream, length = events(fleet), duration_ms(fleet)
    while batch := list(islice(stream, 5000)):
        yield batch
        progress("Simulating", batch[-1].at - fleet.start, length)


def truth(fleet: Fleet) -> Json:
    return {
        "synthetic": True,
        "start": format_time(fleet.start),
        "trueRates": fleet.model_dump(include=_TRUE_RATES),
        "changeAt": time_or_null(change_moment(fleet)),
        "changeFactor": None if change_moment(fleet) is None else fleet.change_factor,
    }
