"""Records the mount points in each root. The next scan fills the table."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "mounts",
        sa.Column("root", sa.Integer(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("mount_point", sa.LargeBinary(), nullable=False),
        sa.Column("online", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["root"], ["roots.id"], name=op.f("fk_mounts_root"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("root", "path", name=op.f("pk_mounts")),
    )
