"""Connecting as psql would, with errors that are one line and never hold the password."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from pgmulti.source.errors import InputError

_CONNECT_SECONDS = 15
# libpq would take the rest of such a password for the host or the database, and repeat it in its error.
_UNESCAPED_PASSWORD = r"postgres(?:ql)?://(?:[^/@]*@[^/?]*@|[^/]*/[^?]*@)"
_MALFORMED = (
    "the connection string is malformed; expected postgresql://USER@HOST/DATABASE, with any @ or / in a password "
    'percent-encoded, or "host=HOST dbname=DATABASE", or a database name'
)


def _parameters(dsn: str) -> dict[str, Any]:
    if dsn and not re.search("[=:@]", dsn):
        return {"dbname": dsn}
    if re.match(_UNESCAPED_PASSWORD, dsn):
        raise InputError(_MALFORMED)
    try:
        parameters = conninfo_to_dict(dsn)
    except (psycopg.Error, UnicodeError):
        # The driver's message quotes the string.
        raise InputError(_MALFORMED) from None
    # In a URI that lacks its host, the password stands where the port should.
    if not re.fullmatch(r"[\d,\s]*", str(parameters.get("port", ""))):
        raise InputError(_MALFORMED)
    return parameters


def _one_line(error: Exception, password: str | None) -> str:
    primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
    line = (primary or str(error)).strip().partition("\n")[0].removeprefix("connection failed: ")
    if password:
        # Not the word itself in "password authentication failed", which would give that password away.
        line = re.sub(rf"(?<!\w){re.escape(password)}(?!\w| authentication| supplied)", "***", line)
    return " ".join(line.removeprefix("connection is bad: ").split())


@contextlib.contextmanager
def connected(dsn: str) -> Iterator[psycopg.Connection[Any]]:
    """In autocommit mode. An empty `dsn` leaves everything to the PG* variables."""
    parameters = _parameters(dsn)
    parameters["client_encoding"] = "UTF8"
    parameters.setdefault("fallback_application_name", "pgmulti")
    if "PGCONNECT_TIMEOUT" not in os.environ:
        parameters.setdefault("connect_timeout", _CONNECT_SECONDS)
    password = parameters.get("password") or os.environ.get("PGPASSWORD")
    try:
        connection = psycopg.connect(autocommit=True, **parameters)
    except (psycopg.Error, UnicodeError) as error:
        raise InputError(f"cannot connect: {_one_line(error, password)}") from None
    with contextlib.closing(connection):
        try:
            yield connection
        except psycopg.Error as error:
            raise InputError(f"the server failed: {_one_line(error, password)}") from None
