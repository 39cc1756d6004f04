"""Add the column for a webhook's encrypted URL. The first process to open the shop fills it."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("webhooks", sa.Column("encrypted_url", sa.String(), server_default=sa.text("''"), nullable=False))
