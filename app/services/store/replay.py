"""Rebuilds or checks the projections, with the tool roles that are wanted now."""

from ....models.text.json_object import Json
from ....projections import replays
from ....projections.db import bookmarks
from ....streams import replay as rebuilding
from ...wiring import Probanda


def replay(app: Probanda, *, verify: bool = False, diff: bool = False, accept_loss: bool = False) -> Json:
    """Takes an app that is wired but not prepared: the projections may be missing or broken."""
    pipeline, backend = app.pipeline, app.pipeline.backend
    pipeline.prepare(app.config.roles)
    if not accept_loss:
        pipeline.builder.refuse_lost_logs()
    logged = backend.logged_roles()
    roles = logged if app.config.roles is None else app.config.roles
    live = pipeline.builder.position().generation
    # Whoever began the rebuild of a lost database, a half of it would prove nothing.
    if (verify or diff) and pipeline.unmet_goals():
        pipeline.builder.drain(pipeline.builder.check(), app.progress)
        pipeline.store_findings()
    if verify:
        result = rebuilding.verify(backend, roles, app.progress)
    elif diff:
        result = rebuilding.diff(backend, roles, app.now(), app.progress, accept_loss=accept_loss)
    else:
        if roles != logged:
            pipeline.log_roles(roles)
        if accept_loss:
            _forget_bookmarks_past_the_log(app)
        result = rebuilding.rebuild(
            backend, roles, app.progress, accept_loss=accept_loss, summary_at=app.now()
        )
        if result.summary and any(each["changed"] for each in result.summary["hypotheses"]):
            pipeline.raise_notices()
    return {
        "records": result.records,
        "rolesChanged": roles != live.roles.settings,
        "rulesChanged": live.replay_is_due,
        "switched": not (verify or diff),
        **({"identical": not result.mismatches} if verify else {"summary": result.summary}),
        "differences": [each._asdict() for each in result.mismatches],
        "unchecked": result.unchecked,
    }


def history(app: Probanda) -> list[Json]:
    """The summaries of the last replays, the newest first."""
    with app.reading() as snapshot:
        return replays.kept(*snapshot)


def _forget_bookmarks_past_the_log(app: Probanda) -> None:
    """If the log has lost its end, the files may still hold what it lost."""
    if "events" in app.pipeline.builder.lost_logs():
        with app.pipeline.database.write() as connection:
            bookmarks.forget_all(connection)
