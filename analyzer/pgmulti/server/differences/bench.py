"""One server's scratch database, which is emptied and used again from run to run."""

import contextlib
import select
import time
from collections.abc import Mapping
from dataclasses import replace

import psycopg
from psycopg import sql

from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Options
from pgmulti.engine.verify_results import Verification
from pgmulti.server.differences.table_reader import install
from pgmulti.server.differences.transcript import Recorder, RunEnded, Transcript
from pgmulti.server.verify.connection import connected_anywhere
from pgmulti.server.verify.run import scratch_verifier
from pgmulti.server.verify.script import Verifier
from pgmulti.server.verify.wal_reader import Connection, Wal, one_row
from pgmulti.source.errors import InputError

_RECOVERY_SECONDS = 120
_SHUTDOWN_SECONDS = 5
_SCHEMAS = r"SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', %s)"
_OUTSIDE_SCHEMAS = ("event_trigger", "publication", "foreign_data_wrapper", "extension", "cast", "am", "language")
_IN_ANY_SCHEMA = ("class", "proc", "type", "operator", "collation", "largeobject_metadata", "default_acl")
# Counts what dropping the schemas may not remove. A temporary schema is emptied when its session ends.
_OBJECTS = "SELECT (SELECT count(*) FROM pg_prepared_xacts WHERE database = current_database()), " + ", ".join(
    f"(SELECT count(*) FROM pg_{catalog} WHERE oid >= 16384)" for catalog in (*_OUTSIDE_SCHEMAS, *_IN_ANY_SCHEMA)
)


class Bench:
    """Runs scripts on the server at `dsn`, with `defaults` as the database's settings. It must be closed."""

    def __init__(self, dsn: str, allow_outside: bool, defaults: Mapping[str, str]) -> None:
        self._defaults = defaults
        self._dsn = dsn
        self._allow_outside = allow_outside
        self._stack = contextlib.ExitStack()
        self._verifier: Verifier | None = None
        self._settings: Mapping[str, str] = {}
        self._objects_when_empty: tuple[int, ...] = ()

    def close(self) -> None:
        self._verifier = None
        self._stack.close()

    def run(
        self, scripts: list[Script], options: Options, recorder: Recorder, verification: Verification | None = None
    ) -> Transcript:
        """Runs them in an empty database. With a `verification`, it also gets the WAL's comparison with the profile."""
        verifier = self._verifier
        if verification or not verifier or options.settings != self._settings or not self._empty(verifier.flusher):
            verifier = self._open(options, verification)
        recorder.schema = verifier.flusher.info.dbname
        options = options._replace(settings=verifier.options.settings)
        try:
            replace(verifier, options=options, watcher=recorder, result=verification or Verification("", "")).run(
                scripts
            )
        except RunEnded:
            if any(entry.crashed for entry in recorder.transcript.values()):
                self._await_recovery(verifier.flusher)
                self.close()
        except psycopg.Error as error:
            raise InputError(f"the server failed: {error.diag.message_primary or 'the connection was lost'}") from None
        if verification:
            self.close()
        return recorder.transcript

    def _open(self, options: Options, verification: Verification | None) -> Verifier:
        self.close()
        admin = self._stack.enter_context(connected_anywhere(self._dsn))
        wal, result = (Wal(admin), verification) if verification else (None, Verification("", ""))
        verifier = self._stack.enter_context(scratch_verifier(admin, wal, options, self._allow_outside, result))
        install(verifier.flusher)
        for name, value in self._defaults.items():
            change = sql.SQL(f"ALTER DATABASE {verifier.flusher.info.dbname} SET {name} = {{}}")
            verifier.flusher.execute(change.format(value))
        self._verifier, self._settings = verifier, options.settings
        self._objects_when_empty = one_row(verifier.flusher, _OBJECTS)
        return verifier

    def _empty(self, scratch: Connection) -> bool:
        """Whether the database could be made like a new one."""
        # Scripts that may reach outside can change the database's own settings too.
        if self._allow_outside:
            return False
        privileges = "USAGE" if scratch.info.server_version >= 150000 else "ALL"
        try:
            # A script's event trigger must not run here, where nothing checks it.
            if one_row(scratch, "SELECT EXISTS (SELECT FROM pg_event_trigger)")[0]:
                return False
            with scratch.transaction():
                scratch.execute("SET LOCAL lock_timeout = '1s'")
                for [name] in scratch.execute(_SCHEMAS, [scratch.info.dbname]).fetchall():
                    scratch.execute(sql.SQL("DROP SCHEMA IF EXISTS {} CASCADE").format(sql.Identifier(name)))
                scratch.execute(f"CREATE SCHEMA public; GRANT {privileges} ON SCHEMA public TO PUBLIC")
            return one_row(scratch, _OBJECTS) == self._objects_when_empty
        except psycopg.Error:
            return False

    def _await_recovery(self, idle: Connection) -> None:
        # Until the postmaster has ended the other sessions, it would accept a connection and then end that too.
        select.select([idle.fileno()], [], [], _SHUTDOWN_SECONDS)
        deadline = time.monotonic() + _RECOVERY_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(InputError), connected_anywhere(self._dsn):
                return
            time.sleep(0.1)
