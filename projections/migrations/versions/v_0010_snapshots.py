"""States are stored now and then, so a checkpoint says where the stored ones stand."""

from typing import TYPE_CHECKING

from alembic import op

if TYPE_CHECKING:
    from ...db.columns import numbers
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    """All stay null: until now every commit stored its states."""
    for table, names in (("checkpoints", "unsaved_from? snapshot?"), ("cursors", "reported?")):
        for column in numbers(names):
            op.add_column(table, column)
