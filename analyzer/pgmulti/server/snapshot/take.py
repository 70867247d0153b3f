"""Taking a snapshot through psycopg."""

import re

from psycopg import errors
from psycopg.rows import dict_row

from pgmulti.server.connection import connected
from pgmulti.server.snapshot import script
from pgmulti.source.errors import InputError
from pgmulti_rules.profile import SERVER_VERSIONS


def take_snapshot(dsn: str, timeouts: script.Timeouts, with_workload: bool = False) -> bytes:
    with connected(dsn) as connection:
        if connection.info.server_version < SERVER_VERSIONS[0] * 10000:
            version = connection.info.parameter_status("server_version")
            raise InputError(f"the server is PostgreSQL {version}, and a snapshot needs {SERVER_VERSIONS[0]} or later")
        try:
            connection.execute(script.begin(timeouts))
            [fragments] = connection.cursor(row_factory=dict_row).execute(script.fragments_query(with_workload))
            query = re.sub(
                r"(?<!:):(\w+)", lambda name: fragments.get(name[1], name[0]), script.main_query(with_workload)
            )
            [(text,)] = connection.execute(query)
            connection.execute("ROLLBACK")
        except errors.LockNotAvailable:
            raise InputError(
                f"another session held a lock for over {timeouts.lock:g} s; try again, or raise --lock-timeout"
            ) from None
        except errors.QueryCanceled as error:
            raise InputError(f"{error.diag.message_primary}; --statement-timeout is {timeouts.statement:g} s") from None
    return f"{text}\n".encode()
