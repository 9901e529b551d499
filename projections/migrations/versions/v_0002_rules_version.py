"""Each generation names the version of its rules, and a sample's random number is its sampling key."""

from alembic import op
from sqlalchemy import BigInteger, Column

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("generations", Column("rules", BigInteger, nullable=False, server_default="1"))
    op.drop_index("sample_rows_by_lot")
    op.alter_column("sample_rows", "lot", new_column_name="sampling_key")
    op.create_index(
        "sample_rows_by_sampling_key", "sample_rows", ["revision", "sampling_key", "generation", "ended_at"]
    )
