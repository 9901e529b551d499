"""The store as it stood at a moment: what had reached the log by then, under the terms and roles of then."""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import replace

from ....models.errors import BadInput, NotFound
from ....models.text.times import MINUTE, format_time, parse_moment
from ....streams.as_of import pipeline_as_of
from ...wiring import Probanda

NOT_THE_EVENTS_OWN_TIME = (
    "What counts is when a record reached the log. To go by the events' own times: probanda backtest --until"
)


def past_moment(text: str | None, now: int, name: str) -> int | None:
    if text is None:
        return None
    try:
        at = parse_moment(text, now)
    except ValueError as error:
        raise BadInput(f"{name}: {error}; `7d` and a date work too") from None
    if at is None:
        raise BadInput(f"{name}: expected a date, a time, or a span such as 7d")
    if at > now + MINUTE:  # The caller's clock may be a little ahead.
        raise BadInput(f"{name}: {format_time(at)} is in the future")
    return at


@contextmanager
def as_of(app: Probanda, at: int | None) -> Generator[Probanda]:
    """For reading only. With None, it is the store of now."""
    if at is None:
        yield app
        return
    with pipeline_as_of(app.pipeline, at, app.progress) as pipeline:
        try:
            yield replace(app, pipeline=pipeline)
        except NotFound as error:
            raise NotFound(f"as of {format_time(at)}, {str(error).partition('; ')[0]}") from None


def stamp(at: int | None) -> dict[str, str]:
    """What marks a reply as being about the past."""
    return {} if at is None else {"asOf": format_time(at)}
