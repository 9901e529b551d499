"""Trials, their assignments, and the scores of sessions."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import Column, Double, PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "trial_rows",
        *numbers("generation"),
        *texts("id hypothesis revision rule status body"),
        *numbers("started_at stopped_at? added changed"),
        PrimaryKeyConstraint("generation", "id"),
    )
    op.create_table(
        "assignment_rows",
        *numbers("generation"),
        *texts("trial agent session arm"),
        *numbers("at"),
        PrimaryKeyConstraint("generation", "trial", "agent", "session"),
    )
    op.create_table(
        "score_rows",
        *numbers("generation"),
        *texts("agent session"),
        Column("score", Double, nullable=False),
        PrimaryKeyConstraint("generation", "agent", "session"),
    )
