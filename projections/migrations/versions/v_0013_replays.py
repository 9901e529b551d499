"""The summaries of the last replays."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "replay_rows", *numbers("generation age"), *texts("body"), PrimaryKeyConstraint("generation", "age")
    )
