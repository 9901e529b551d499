"""How far the notices have been published, and the session that a notice is for."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "outbox", *texts("topic notice? problem?"), *numbers("at?"), PrimaryKeyConstraint("topic")
    )
    op.add_column("notice_rows", *texts("session?"))
    op.create_index("notice_rows_in_log_order", "notice_rows", ["position", "generation"])
