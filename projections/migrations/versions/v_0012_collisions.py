"""Changes to files and keys, and subagents' parents."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "edit_rows",
        *numbers("generation"),
        *texts("identity"),
        *numbers("at"),
        *texts("agent event session tool kind target project?"),
        *numbers("depth"),
        PrimaryKeyConstraint("generation", "identity", "at", "agent", "event"),
    )
    op.create_index("edit_rows_by_time", "edit_rows", ["at", "generation"])
    op.create_table(
        "parent_rows",
        *numbers("generation"),
        *texts("agent session parent"),
        PrimaryKeyConstraint("generation", "agent", "session"),
    )
