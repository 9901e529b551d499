"""What is kept in the place of expired detail."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import blobs, numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import blobs, numbers, texts

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    """A session keeps its states until `ends` is filled, as the replay after an upgrade does."""
    for column in (*texts("ends?"), *blobs("dormant?")):
        op.add_column("session_rows", column)
    op.create_table(
        "horizon_rows", *numbers("generation before_at swept"), PrimaryKeyConstraint("generation")
    )
    op.create_table(
        "expired_ids",
        *numbers("generation slot"),
        *texts("agent digests"),
        PrimaryKeyConstraint("generation", "agent", "slot"),
    )
    op.create_table(
        "expired_pages",
        *numbers("generation part start stop high_at"),
        *texts("placings"),
        PrimaryKeyConstraint("generation", "part", "stop"),
    )
    op.create_table(
        "expired_failures",
        *numbers("generation failures first_at last_at"),
        *texts("agent session tool cause"),
        PrimaryKeyConstraint("generation", "agent", "session", "tool", "cause"),
    )
