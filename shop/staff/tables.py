from datetime import datetime

from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_identity


class StaffMember(SQLModel, table=True):
    __tablename__ = "staff"

    id: int = define_identity()
    name: str = define_column(unique=True)
    login: str = define_column(unique=True)  # `normalize_text(name)`
    role: str
    password_hash: str
    created_at: datetime
    disabled_at: datetime | None
    signed_in_at: datetime | None
    totp_secret: str | None
    totp_step: int = define_bigint(default="0")  # time step of the last accepted code, which prevents replay


class StaffSession(SQLModel, table=True):
    __tablename__ = "staff_sessions"

    token_hash: bytes = define_column(primary_key=True)
    staff_id: int = define_bigint(foreign_key="staff.id", index=True)
    began_at: datetime
    seen_at: datetime
