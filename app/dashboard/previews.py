"""Runs a form's terms over past events, and stores nothing."""

from ...models.hypotheses.proposals import Proposal, moment
from ...models.probes.registry import build_probe
from ...models.text.json_object import Json
from ...models.text.times import format_time
from ...projections.queries import browsing
from ..services import analysis
from ..wiring import Probanda

PREVIEW_EVENTS = 10_000
AWAITED_EVENTS = 50_000


def preview_of(app: Probanda, proposal: Proposal, *, whole: bool, like: str | None = None) -> Json:
    """A backtest reads every event in its range, so a preview keeps to the newest unless asked for all."""
    starts_now = proposal.since == "now"
    since = None if starts_now else moment(proposal.since or "all", app.now(), "since")
    with app.reading() as snapshot:
        cut = None if whole else browsing.start_of_newest(*snapshot, proposal.agent, PREVIEW_EVENTS)
    shortened = cut is not None and cut > (since or 0)
    start = cut if shortened else since
    proposal = proposal.model_copy(update={"since": "all" if start is None else format_time(start)})
    [result] = analysis.backtests(app, [proposal], like)
    parameters = {name: value for name, value in result["probe"].items() if name not in ("kind", "polarity")}
    words = " ".join(build_probe(result["probe"]["kind"], parameters).rate_words())
    return {**result, "words": words, "shortened": shortened, "starts_now": starts_now}


def worth_waiting(app: Probanda, agent: str | None) -> bool:
    """A long history is judged in the background, while the page says so. With no worker, nothing would."""
    backend = app.pipeline.backend
    with app.reading() as snapshot:
        short = browsing.start_of_newest(*snapshot, agent, AWAITED_EVENTS) is None
    return short or (backend.has_workers and not backend.running_workers())
