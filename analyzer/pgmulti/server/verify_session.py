"""Sends a script's statements as psql would. Query results are dropped."""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import IO

import psycopg
from psycopg.pq import TransactionStatus

from pgmulti.server.snapshot_connection import connected
from pgmulti.server.verify_scratch import dsn_like
from pgmulti.source.client import database_name
from pgmulti.source.copy_statements import Endpoint, copy_endpoint
from pgmulti.source.errors import InputError
from pgmulti.source.live import MetaCommand

_BLOCK = 1 << 17


class Session:
    """`tag` is the last statement's command tag, and `folder` is where `\\copy` looks for files."""

    def __init__(self, dsn: str, stack: contextlib.ExitStack) -> None:
        self.tag = ""
        self.folder = ""
        self._stack = stack
        self._connect(dsn)

    def _connect(self, dsn: str) -> None:
        self.connection = self._stack.enter_context(connected(dsn))
        # Statements that the driver prepares would be seen, and deallocated, by the script.
        self.connection.prepare_threshold = None
        self._cursor = self.connection.cursor()
        [[self.database]] = self._cursor.execute("SELECT oid FROM pg_database WHERE datname = current_database()")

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
        self.tag = ""
        self._cursor = self.connection.cursor()
        query, end = sql.encode(self._codec, "surrogateescape"), copy_endpoint(sql)
        if end is None or end.kind != "stream":
            self._cursor.execute(query)
        elif client_end is None or client_end.kind == "stream":
            with self._cursor.copy(query) as copy:
                if end.reads:
                    copy.write(data.encode(self._codec, "surrogateescape"))
                else:
                    while copy.read():
                        pass
        else:
            with self._cursor.copy(query) as copy, self._opened(client_end) as file:
                if end.reads:
                    while block := file.read(_BLOCK):
                        copy.write(block)
                else:
                    while row := copy.read():
                        file.write(row)
        self.tag = self._cursor.statusmessage or ""

    def rows(self) -> list[list[tuple[str, str | None]]]:
        """The last result, as text with the columns' names."""
        result = self._cursor.pgresult
        if result is None:
            return []

        def text(value: bytes | None) -> str | None:
            return None if value is None else bytes(value).decode(self._codec, "replace")

        names = [text(result.fname(column)) or "" for column in range(result.nfields)]
        return [
            [(name, text(result.get_value(row, column))) for column, name in enumerate(names)]
            for row in range(result.ntuples)
        ]

    def only_row(self) -> dict[str, str | None]:
        result = self._cursor.pgresult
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
