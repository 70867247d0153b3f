"""Sends a script's statements as psql would."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from typing import IO

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.pq.abc import PGresult

from pgmulti.server.verify.connection import connected_exactly, dsn_like, is_pooled, run_before_one_commit
from pgmulti.server.verify.server_checks import ServerChecks
from pgmulti.server.verify.wal_reader import Connection
from pgmulti.source.errors import InputError
from pgmulti.source.lexer import tokens
from pgmulti.source.psql.client import database_name
from pgmulti.source.psql.copy_statements import Endpoint, copy_endpoint
from pgmulti.source.psql.live import MetaCommand

_BLOCK = 1 << 17


def apply_settings(connection: Connection, settings: Mapping[str, str]) -> None:
    for name, value in settings.items():
        connection.execute("SELECT pg_catalog.set_config(%s, %s, false)", [name, value])


class Session:
    """One script's connection. `folder` is where `\\copy` looks for files.

    If `copied` is a list, it has the lines of the last statement's COPY TO STDOUT.
    """

    def __init__(
        self, dsn: str, stack: contextlib.ExitStack, fence: ServerChecks | None, settings: Mapping[str, str]
    ) -> None:
        self.folder = ""
        self.copied: list[str] | None = None
        self._result: PGresult | None = None
        self._stack = stack
        self._fence = fence
        self._settings = settings
        self._connect(dsn)

    def _connect(self, dsn: str) -> None:
        self.connection = self._stack.enter_context(connected_exactly(dsn))
        if is_pooled(self.connection):
            # In transaction mode the backend may still hold the last script's settings and temporary tables.
            self.connection.execute("DISCARD ALL")
        apply_settings(self.connection, self._settings)
        query = "SELECT oid FROM pg_database WHERE datname = current_database()"
        [[self.database]] = self.connection.execute(query)

    @property
    def tag(self) -> str:
        """The last statement's command tag."""
        return "" if self._result is None else (self._result.command_status or b"").decode()

    @property
    def in_transaction(self) -> bool:
        return self.connection.info.transaction_status != TransactionStatus.IDLE

    @property
    def has_failed(self) -> bool:
        return self.connection.info.transaction_status == TransactionStatus.INERROR

    @property
    def _codec(self) -> str:
        # The driver's name for SQL_ASCII, under which the server takes any bytes.
        return "utf-8" if (codec := self.connection.info.encoding) == "ascii" else codec

    def send(self, sql: str, data: str = "", client_end: Endpoint | None = None) -> None:
        """`data` is for a COPY FROM STDIN, unless `client_end` names a file or a program of `\\copy`."""
        self._result = None
        if self.copied:
            self.copied.clear()
        if self._fence is None:
            self._run(sql, data, client_end)
        else:
            self._run_fenced(self._fence, sql, data, client_end)

    def _run_fenced(self, fence: ServerChecks, sql: str, data: str, client_end: Endpoint | None) -> None:
        query = fence.prepare(sql, self.in_transaction, self.has_failed)
        if query.check_before:
            with self._rolled_back_on_error():
                self.connection.execute(fence.check)
        if not query.check_after:
            self._run(query.text, data, client_end)
        elif next(tokens(sql)).name == "copy":
            # COPY cannot run in a pipeline.
            self.connection.execute("BEGIN")
            with self._rolled_back_on_error():
                self._run(query.text, data, client_end)
                self.connection.execute(f"{fence.check}; COMMIT")
        else:
            text = query.text.encode(self._codec, "surrogateescape")
            self._result = run_before_one_commit(self.connection, text, fence.check.encode())

    @contextlib.contextmanager
    def _rolled_back_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            if not self.connection.closed:
                self.connection.execute("ROLLBACK")
            raise

    def _run(self, sql: str, data: str, client_end: Endpoint | None) -> None:
        cursor = self.connection.cursor()
        query, end = sql.encode(self._codec, "surrogateescape"), copy_endpoint(sql)
        if end is None or end.kind != "stream":
            cursor.execute(query)
        elif client_end is None or client_end.kind == "stream":
            with cursor.copy(query) as copy:
                if end.reads:
                    copy.write(data.encode(self._codec, "surrogateescape"))
                else:
                    while line := copy.read():
                        if self.copied is not None:
                            self.copied.append(bytes(line).decode(self._codec, "replace"))
        else:
            with cursor.copy(query) as copy, self._opened(client_end) as file:
                if end.reads:
                    while block := file.read(_BLOCK):
                        copy.write(block)
                else:
                    while row := copy.read():
                        file.write(row)
        self._result = cursor.pgresult

    def rows(self) -> list[list[tuple[str, str | None]]]:
        """The last result, as text with the columns' names."""
        result = self._result
        if result is None:
            return []

        def text(value: bytes | None) -> str | None:
            return None if value is None else bytes(value).decode(self._codec, "replace")

        names = [text(result.fname(column)) or "" for column in range(result.nfields)]
        return [
            [(name, text(result.get_value(row, column))) for column, name in enumerate(names)]
            for row in range(result.ntuples)
        ]

    def column_types(self) -> list[int]:
        result = self._result
        return [] if result is None else [result.ftype(column) for column in range(result.nfields)]

    def only_row(self) -> dict[str, str | None]:
        result = self._result
        return dict(self.rows()[0]) if result is not None and result.ntuples == 1 else {}

    def run_command(self, command: MetaCommand) -> None:
        """The reader follows the other meta-commands, or they only shape output."""
        self.folder = command.folder
        if command.name == "!" and (line := command.line.text[2:].strip()):
            subprocess.run(line, shell=True, cwd=self.folder or None, stdin=subprocess.DEVNULL, stdout=sys.stderr)
        elif command.name in ("c", "connect"):
            self._reconnect(command)
        elif command.name == "encoding" and command.arguments:
            with contextlib.suppress(psycopg.Error):
                self.connection.execute("SELECT set_config('client_encoding', %s, false)", command.arguments[:1])

    def _reconnect(self, command: MetaCommand) -> None:
        words = [word for word in command.arguments if not word.startswith("-reuse-previous")]
        if set(words[2:]) - {"-"} or any(re.search(r"\b(?:host|hostaddr|port|service)\s*=|://[^/]", w) for w in words):
            at = command.line.location()
            raise InputError(
                f"{at.path}:{at.line}:{at.column}: verify reads one server's WAL, and cannot \\connect to another"
            )
        user = next((word.strip('"') for word in words[1:2] if word != "-"), None)
        dsn = dsn_like(self.connection, dbname=database_name(words), user=user)
        self.connection.close()
        self._connect(dsn)

    @contextlib.contextmanager
    def _opened(self, end: Endpoint) -> Iterator[IO[bytes]]:
        if end.kind == "file":
            with open(os.path.join(self.folder, os.path.expanduser(end.name)), "rb" if end.reads else "wb") as file:
                yield file
            return
        stdin, stdout = (subprocess.DEVNULL, subprocess.PIPE) if end.reads else (subprocess.PIPE, sys.stderr.fileno())
        with subprocess.Popen(end.name, shell=True, cwd=self.folder or None, stdin=stdin, stdout=stdout) as process:
            pipe = process.stdout or process.stdin
            assert pipe
            try:
                yield pipe
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            raise OSError(f"{end.name} exited with status {process.returncode}")
