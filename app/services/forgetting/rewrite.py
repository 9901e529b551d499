"""Erases the bytes of what was forgotten. Any step can be run again after a crash."""

from ....models.errors import Refused
from ....models.text.json_object import Json
from ...wiring import Probanda
from .forget import UNFINISHED, alone, erase


def rewrite(app: Probanda) -> Json:
    """Takes an app that is wired but not prepared, as an interrupted rewrite leaves a part of a log."""
    pipeline = app.pipeline
    pipeline.prepare(app.config.roles)
    with alone(app):
        if not (lost := pipeline.builder.lost_logs()):
            pipeline.fold_decisions()
        if (remains_in := pipeline.forgotten().remains_in) == "results":
            raise Refused(UNFINISHED)
        if app.settings.kafka and pipeline.backend.has_workers:
            from .topics import rewrite_topics  # Embedded mode does not pay for importing aiokafka.

            erased = rewrite_topics(app, app.settings.kafka, lost)
        else:
            pipeline.builder.refuse_lost_logs()
            erased = erase(app) if remains_in else None
    return {"rewritten": erased is not None, "erased": erased or 0}
