"""From what the user typed to a connection."""

import os
import re

from pipeline.errors import ScorepipeError
from pipeline.tables.databases.base import Database
from pipeline.tables.databases.postgresql import PostgreSQL
from pipeline.tables.databases.sqlite import SQLite

# SQLAlchemy's addresses name a driver too, as in `postgresql+psycopg://`.
_URL = r"(?is)([a-z][a-z0-9]+)(?:\+\w+)?://(.*)"
_LIBPQ_SETTINGS = r"\s*[a-z_]+\s*="


def connect(address: str, *, may_write: bool) -> Database:
    """Open a SQLite file, or PostgreSQL by a URL or by libpq's `name=value` settings."""
    url = re.fullmatch(_URL, address)
    if not url:
        if re.match(_LIBPQ_SETTINGS, address) and not os.path.exists(address):
            return PostgreSQL(address)
        return SQLite(address, may_write=may_write)
    scheme, rest = url[1].lower(), url[2]
    if scheme in ("postgresql", "postgres"):
        return PostgreSQL(f"postgresql://{rest}")
    if scheme == "sqlite":
        return SQLite(rest.removeprefix("/"), may_write=may_write)
    raise ScorepipeError(
        "The database must be a SQLite file, or start with postgresql://. From any other, export "
        "the tables as files."
    )
