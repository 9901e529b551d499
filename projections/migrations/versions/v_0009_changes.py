"""Each tool's samples by session, and what finding changes in a rate needs."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "tool_sample_rows",
        *numbers("generation"),
        *texts("agent session"),
        *numbers("stretch"),
        *texts("tool"),
        *numbers("trials hits last_at untimed"),
        PrimaryKeyConstraint("generation", "agent", "session", "stretch", "tool"),
    )
    op.create_index("tool_sample_rows_by_time", "tool_sample_rows", ["tool", "generation", "last_at"])
    op.create_index("sample_rows_by_time", "sample_rows", ["revision", "generation", "ended_at"])
    op.create_table(
        "detector_rows",
        *numbers("generation"),
        *texts("series body"),
        PrimaryKeyConstraint("generation", "series"),
    )
