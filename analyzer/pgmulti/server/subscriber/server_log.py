"""Finds a worker's error in the server's log, since no view of PostgreSQL keeps it."""

import re

import psycopg

from pgmulti.server.verify.wal_reader import Connection, one_row

# Without the logging collector, the log is the server's standard error. A pipe or a terminal has no size.
_FILE = """SELECT path, (pg_stat_file(path, true)).size
FROM coalesce(pg_current_logfile('stderr'), '/proc/self/fd/2') path"""
_MOST_BYTES = 1 << 22
# An entry under a log_line_prefix that has [%p], as the default does.
_ENTRY = r"(?m)^[^\n]*?\[(\d+)[\]-][^\n]*?\b([A-Z]+):  ([^\n]*)"


class ServerLog:
    """What the server logs from now on."""

    def __init__(self, superuser: Connection) -> None:
        self._superuser = superuser
        self._path, self._start = self._end()

    def _end(self) -> tuple[str, int]:
        try:
            path, size = one_row(self._superuser, _FILE)
        except psycopg.DatabaseError:
            return "", 0
        return path, size or 0

    def error_of(self, *names: str) -> str | None:
        """The last error of a process that logged all these names in one entry, as a worker does when it starts."""
        path, end = self._end()
        start = max(self._start if path == self._path else 0, end - _MOST_BYTES)
        if end <= start:
            return None
        query = "SELECT pg_read_binary_file(%s::text, %s::bigint, %s::bigint, true)"
        try:
            [content] = one_row(self._superuser, query, path, start, end - start)
        except psycopg.DatabaseError:
            return None
        entries = re.findall(_ENTRY, bytes(content or b"").decode(errors="replace"))
        workers = {pid for pid, level, text in entries if level == "LOG" and all(f'"{n}"' in text for n in names)}
        errors = [text for pid, level, text in entries if pid in workers and level in ("ERROR", "FATAL")]
        password = self._superuser.info.password
        return (errors[-1].replace(password, "***") if password else errors[-1]) if errors else None
