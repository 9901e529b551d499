"""Spans that wait for those above them."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "waiting_spans",
        *texts("trace id conversation?"),
        *numbers("received_at waiting_since? has_top size"),
        *texts("body"),
        PrimaryKeyConstraint("trace", "id"),
    )
    op.create_index("waiting_spans_by_conversation", "waiting_spans", ["conversation"])
