"""Failed calls, with their causes."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "failure_rows",
        *numbers("generation"),
        *texts("agent event session tool cause error?"),
        *numbers("at"),
        PrimaryKeyConstraint("generation", "agent", "event"),
    )
