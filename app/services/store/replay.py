"""Rebuilds or checks the projections, with the tool roles that are wanted now."""

from ....models.text.json_object import Json
from ....projections.db import bookmarks
from ....streams import replay as rebuilding
from ....streams.log.base import LogDamaged
from ...wiring import Probanda


def replay(app: Probanda, *, verify: bool = False) -> Json:
    """Takes an app that is wired but not prepared: the projections may be missing or broken."""
    pipeline, backend = app.pipeline, app.pipeline.backend
    fresh = pipeline.prepare(app.config.roles)
    logged = backend.logged_roles()
    roles = logged if app.config.roles is None else app.config.roles
    changed = roles != pipeline.builder.position().generation.roles.settings
    if verify:
        if fresh:
            pipeline.builder.fold_decisions()
            pipeline.builder.drain(pipeline.builder.check(), app.progress)
        result = rebuilding.verify(backend, roles, app.progress)
    else:
        if roles != logged:
            pipeline.log_roles(roles)
        _forget_bookmarks_past_the_log(app)
        result = rebuilding.rebuild(backend, roles, app.progress)
    return {
        "records": result.records,
        "rolesChanged": changed,
        "switched": not verify,
        **({"identical": not result.mismatches} if verify else {}),
        "differences": [each._asdict() for each in result.mismatches],
        "unchecked": result.unchecked,
    }


def _forget_bookmarks_past_the_log(app: Probanda) -> None:
    """If the log has lost its end, the files may still hold what it lost."""
    try:
        app.pipeline.builder.check()
    except LogDamaged:
        with app.pipeline.database.write() as connection:
            bookmarks.forget_all(connection)
