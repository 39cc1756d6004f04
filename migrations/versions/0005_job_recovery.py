"""Track a job's true waiting time and interrupted runs, and a periodic job's failed attempts."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("outbox", sa.Column("waiting_since", sa.DateTime(timezone=True)))
    op.add_column("outbox", sa.Column("unfinished_runs", sa.Integer(), nullable=False, server_default="0"))
    op.alter_column("scheduled_runs", "began_at", nullable=True)
    op.add_column("scheduled_runs", sa.Column("attempts", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("scheduled_runs", sa.Column("retry_at", sa.DateTime(timezone=True)))
    op.add_column("scheduled_runs", sa.Column("last_error", sa.String(), nullable=False, server_default=""))
