"""What it takes to notice a lost log and write it again, to tell a rebuild from a result, and findings."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import BigInteger, Column, PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "last_records",
        *numbers("generation"),
        *texts("log"),
        *numbers("part position"),
        *texts("digest"),
        PrimaryKeyConstraint("generation", "log"),
    )
    op.add_column("event_rows", *numbers("appended_at?"))
    op.add_column("decision_rows", *numbers("appended_at?"))
    op.add_column("decision_rows", *texts("record?"))
    op.add_column("checkpoints", Column("goal", BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "finding_rows",
        *numbers("generation"),
        *texts("revision"),
        PrimaryKeyConstraint("generation", "revision"),
    )
    op.execute(
        "INSERT INTO finding_rows SELECT h.generation, h.revision FROM hypothesis_rows h "
        "JOIN notice_rows n ON n.generation = h.generation AND n.id = 'finding:' || h.revision"
    )
