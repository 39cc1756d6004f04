"""Column declarations for the tables.py files. Rows are written in SQL, so all defaults are server defaults."""

from typing import Any

from sqlalchemy import BigInteger, Computed, Identity, MetaData, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlmodel import Field, SQLModel

SQLModel.metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
    }
)


def define_column(*, default: str | None = None, **options: Any) -> Any:
    """`default` is SQL; the options are SQLModel's."""
    server_default = {} if default is None else {"server_default": text(default)}
    return Field(sa_column_kwargs={"autoincrement": False, **server_default}, **options)


def define_identity() -> Any:
    return Field(primary_key=True, sa_type=BigInteger, sa_column_args=[Identity()])


def define_computed(sql: str) -> Any:
    return Field(sa_column_args=[Computed(sql, persisted=True)])


def define_bigint(**options: Any) -> Any:
    """For money, and for references to an identity."""
    return define_column(sa_type=BigInteger, **options)


def define_jsonb(**options: Any) -> Any:
    return define_column(sa_type=JSONB, **options)


def define_optional_text() -> Any:
    return define_column(default="''")
