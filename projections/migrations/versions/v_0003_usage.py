"""The tokens of requests to models."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "usage_rows",
        *numbers("generation"),
        *texts("agent request session body"),
        *numbers("at depth input output cache_read cache_write microdollars"),
        PrimaryKeyConstraint("generation", "agent", "request"),
    )
