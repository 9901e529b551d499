"""The sessions in which an event was dated ahead of its true time."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "wrong_clock_rows",
        *numbers("generation"),
        *texts("agent session"),
        *numbers("dated ahead_ms"),
        PrimaryKeyConstraint("generation", "agent", "session"),
    )
