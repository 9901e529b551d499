"""The running trials, for those who flip the coin themselves, and the coin for those who ask."""

from collections.abc import Mapping
from contextlib import suppress

from ....models.events import Event, event_from
from ....models.text.json_object import Json
from ....models.trials import coin
from ....projections import trials
from ....projections.queries import trial_sessions
from ...hook.fast.offers import Offers
from ...wiring import Probanda


def offers(app: Probanda, agent: str | None = None) -> list[Json]:
    with app.reading() as snapshot:
        return [each.offer for each in trials.trials(*snapshot, only_running=True) if each.concerns(agent)]


def refresh_local_offers(app: Probanda) -> None:
    """So that this machine's next session has them, even if it is the first whose hooks ever run."""
    with suppress(OSError):  # The hooks' background process fetches them too.
        Offers.of_store().keep(offers(app))


def assign(
    app: Probanda, agent: str, session: str, labels: Mapping[str, str], *, is_new: bool
) -> tuple[list[Event], Json]:
    """The events to log, and the reply to give once they are. Only a new session enters a trial."""
    running = offers(app, agent)
    with app.reading() as snapshot:
        arms = trial_sessions.arms_of(*snapshot, [each["trial"] for each in running], agent, session)
    who = {"agent": agent, "session": session, "at": app.now(), "labels": labels}
    entering = coin.in_scope(running, agent, dict(labels)) if is_new else []
    fresh = [coin.assignment(each, agent, session) for each in entering if each["trial"] not in arms]
    arms |= {each["trial"]: each["arm"] for each in fresh}
    rules = [each["rule"] for each in running if arms.get(each["trial"]) == "with"]
    assignments = [{"trial": trial, "arm": arm} for trial, arm in arms.items()]
    reply = {"assignments": assignments, "rules": rules, "text": coin.instructions(rules)}
    return [event_from(each | who) for each in fresh], reply
