"""Two trials on a synthetic agent, in a throwaway store: a rule that works, and one that does not."""

from collections.abc import Iterator
from itertools import chain, islice
from tempfile import TemporaryDirectory

from ....models.decisions import TrialStarted
from ....models.hypotheses.proposals import new_terms, proposal_from
from ....models.simulation import Fleet
from ....models.simulation.trial_sessions import trial_sessions
from ....models.text.digests import fingerprint
from ....models.text.json_object import Json
from ....models.trials.trial import Trial
from ...settings import Settings
from ...wiring import Probanda
from ..events.publish import Publication
from ..hypotheses.lifecycle import log_added
from ..notices import inbox
from . import delivery, status

FLEET = Fleet(agents=1, sessions=200, failure_rate=0.3, change_factor=0.5)
WORKING_RULE = "Check that a path exists before you use it."
IDLE_RULE = "Be careful."
_RULES = {"checks-paths": WORKING_RULE, "is-careful": IDLE_RULE}
_LOOK_EVERY = 10
_CLAIM = {
    "statement": "My tools work",
    "prediction": "Few calls fail",
    "probe": {"kind": "tool-failure-rate"},
}


def looks(seed: int) -> Iterator[Json]:
    """Both trials after every ten sessions, until a notice is raised."""
    fleet = FLEET.model_copy(update={"seed": seed})
    with (
        TemporaryDirectory(prefix="probanda-") as home,
        Probanda.open(Settings.from_environment({"PROBANDA_HOME": home})) as app,
    ):
        _start_trials(app, fleet)
        sessions = trial_sessions(fleet, delivery.offers(app), WORKING_RULE)
        for done in range(_LOOK_EVERY, fleet.sessions + 1, _LOOK_EVERY):
            publication = Publication(app)
            publication.send(list(chain.from_iterable(islice(sessions, _LOOK_EVERY))))
            publication.finish()
            notices = [each["text"] for each in inbox.waiting(app, None) if each["kind"] == "trial"]
            yield {"synthetic": True, "sessions": done, "trials": status.listing(app), "notices": notices}
            if notices:
                return


def _start_trials(app: Probanda, fleet: Fleet) -> None:
    """As `trial start` does, but in the past and with salts that follow from the seed."""
    at = fleet.start
    terms = new_terms(proposal_from(_CLAIM), app.config.hypotheses, at)
    log_added(app, [(name, "demo", terms) for name in _RULES], at)
    for name, rule in _RULES.items():
        salt = fingerprint(f"{name}/{fleet.seed}", 16)
        trial = Trial(
            id=f"t-{salt[:8]}", hypothesis=name, rule=rule, salt=salt, terms=terms, started_at=at, by="demo"
        )
        app.pipeline.decide([TrialStarted(id=trial.id, at=at, trial=trial)])
