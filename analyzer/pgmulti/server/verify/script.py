"""Runs scripts in one database, a statement at a time: on the server, then through the analyzer."""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import psycopg

from pgmulti.catalog.store import Catalog
from pgmulti.engine.judge import judge
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Options
from pgmulti.engine.run import Observer, Reader, Run, shared_session
from pgmulti.engine.verify_results import NotRun, Verification
from pgmulti.replay.draft import Problem
from pgmulti.replay.steps import Executed, Step
from pgmulti.server.verify import guard
from pgmulti.server.verify.comparison import (
    FIRST_USER_ID,
    Evidence,
    Prediction,
    compare,
    find_relations,
    without_moved_rows,
)
from pgmulti.server.verify.server_checks import ServerChecks
from pgmulti.server.verify.session import Session
from pgmulti.server.verify.wal_reader import Connection, Wal
from pgmulti.server.verify.wal_records import WalError
from pgmulti.source import events as e
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.psql.copy_statements import copy_endpoint
from pgmulti.source.psql.live import Live, MetaCommand
from pgmulti.source.psql.transactions import Action, ClientTransactions, Status, sql_of
from pgmulti.source.reading.files import Source
from pgmulti.source.secrets import with_placeholders
from pgmulti.source.statement import Statement
from pgmulti.writes.statements import salvaged_writes, writes_of
from pgmulti_rules.facts import Location

_CONCURRENT_REFRESH = r"(?i)refresh\s+materialized\s+view\s+concurrently\b"


class Watcher(Protocol):
    """Is told of each statement that goes to the server. An exception that it raises ends the run."""

    def script_starts(self, session: Session, script: Script) -> None: ...

    def sending(self, statement: Statement) -> None: ...

    def sent(self, session: Session, statement: Statement, sql: str, error: psycopg.Error | None) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Verifier:
    """A scratch database, the analyzer's options for it, and where the findings go.

    `flusher` is any idle connection. Without a `fence`, scripts may reach outside the database. `late_settings` are
    those that `dsn` could not carry. Without a `wal`, the scripts only run.
    """

    dsn: str
    wal: Wal | None
    flusher: Connection
    options: Options
    fence: ServerChecks | None
    result: Verification
    late_settings: Mapping[str, str] = field(default_factory=dict)
    watcher: Watcher | None = None

    def run(self, scripts: list[Script]) -> None:
        run = Run(self.options)
        with contextlib.ExitStack() as connection:
            run.run_all(scripts, _OnServer(self, run.catalog, connection))


class _OnServer(Observer):
    """The observer that sends each script to the server, as it is read, over a connection of its own or its tool's."""

    reads_in_step = True

    def __init__(self, bench: Verifier, catalog: Catalog, connection: contextlib.ExitStack) -> None:
        self._bench = bench
        self._catalog = catalog
        self._connection = connection
        self._script: _ScriptRun | None = None
        self._session: Session | None = None
        # The tool that has kept that session open.
        self._kept_by: str | None = None

    def read(self, script: Script, read: Reader) -> Iterator[e.Event]:
        bench = self._bench
        if self._session is None or self._kept_by != script.tool.name or _has_no_search_path(self._session):
            self._connection.close()
            self._session = Session(bench.dsn, self._connection, bench.fence, bench.late_settings)
        self._session.folder = ""
        if bench.watcher:
            bench.watcher.script_starts(self._session, script)
        self._script = _ScriptRun(bench, self._catalog, self._session, script.is_reported)
        return self._script.events(script.source, read, script.is_transaction)

    def step(self, step: Step) -> None:
        if self._script:
            self._script.observe(step)

    def script_ends(self, script: Script, problems: list[Problem]) -> None:
        self._script = None
        shared = shared_session(script)
        self._kept_by = shared.tool if shared and not shared.is_restored else None
        if self._kept_by is None:
            self._session = None
            self._connection.close()
        if isinstance(script.source, Unread):
            self._bench.result.not_run += (NotRun(each.at, "skipped", each.message) for each in problems)


def _has_no_search_path(session: Session) -> bool:
    """As a pasted dump leaves it. The analyzer does not carry that over either."""
    [[path]] = session.connection.execute("SHOW search_path")
    return path in ("", '""')


class _ScriptRun:
    """One script's run. The analyzer gets only what the server accepted, so that the two stay in step."""

    def __init__(self, bench: Verifier, catalog: Catalog, session: Session, compares: bool) -> None:
        self._bench = bench
        self._catalog = catalog
        self._session = session
        self._wal = bench.wal if compares else None
        self._live = Live(self._command)
        self._not_run = bench.result.not_run
        self._predictions: dict[Prediction, None] = {}
        self._gave_up = False
        self._psql = ClientTransactions()
        self._was_rejected = False
        self._is_tools_transaction = False
        self._undecided = 0  # How many branches that may or may not run are open.

    def observe(self, step: Step) -> None:
        if isinstance(step, Problem):
            self._gave_up |= step.rule != "rejected-statement"
            return
        self._gave_up |= not isinstance(step, Executed)
        catalog, profile = self._catalog, self._bench.options.profile
        for facts in writes_of(catalog, step) if isinstance(step, Executed) else salvaged_writes(catalog, step):
            self._predictions[Prediction(facts.operation, judge(facts, profile).table)] = None

    def events(self, source: Source, read: Reader, single_transaction: bool) -> Iterator[e.Event]:
        if single_transaction:
            self._session.send("BEGIN")
        self._is_tools_transaction = single_transaction
        last = Statement(source.path, 1, "", "")
        for event in read(self._live):
            if isinstance(event, e.MaybeStart):
                if not self._undecided:
                    self._skip(event.at, "the condition cannot be evaluated, so what depends on it is not run")
                self._undecided += 1
            elif isinstance(event, e.MaybeEnd):
                self._undecided -= 1
            elif self._undecided:
                continue
            elif isinstance(event, Statement | e.Generated | e.Guarded):
                last = event if isinstance(event, Statement) else event.query
                yield from self._as_psql(last, event)
            elif (
                isinstance(event, e.Unreadable) and event.since > self._session.connection.info.server_version // 10000
            ):
                continue
            elif isinstance(event, e.Unreadable | e.Unfollowable):
                self._skip(event.at, event.message)
                yield event
            elif isinstance(event, e.Skipped):
                self._skip(event.at, event.message)
            elif isinstance(event, e.MigrationStart):
                if event.is_transaction is not None:
                    yield from self._tool_transaction(event.is_transaction, last)
            elif isinstance(event, e.ToolTransaction):
                if event.applies_to(self._catalog.server):
                    yield from self._tool_transaction(event.begins, last)
            elif isinstance(event, e.Connect):
                self._psql.follow(event, "idle")
                yield event
            else:
                # The analyzer gets the BEGIN, SAVEPOINT and COMMIT that were sent, in place of the event.
                yield from self._control(self._psql.follow(event, self._status), last)
        if self._session.in_transaction:
            # Otherwise it is committed, as `check` assumes, and as a migration tool does.
            is_lost = self._psql.rolls_back_at_end and not single_transaction
            end = Statement(last.path, last.location().end_line, "", "ROLLBACK" if is_lost else "COMMIT")
            yield from self._statement(end, end)

    def _tool_transaction(self, begins: bool, near: Statement) -> Iterator[e.Event]:
        if self._is_tools_transaction and self._session.in_transaction:
            yield from self._control(["commit"], near)
        self._is_tools_transaction = begins and not self._session.in_transaction
        if self._is_tools_transaction:
            yield from self._control(["begin"], near)

    @property
    def _status(self) -> Status:
        return "failed" if self._session.has_failed else "open" if self._session.in_transaction else "idle"

    def _as_psql(self, statement: Statement, event: e.Event) -> Iterator[e.Event]:
        """Runs the statement with the transaction commands that psql would send around it."""
        if self._psql.skips:
            self._live.row, self._live.data = {}, ""
            self._skip(statement.location(), "an earlier statement of the same query or pipeline failed")
            return
        yield from self._control(self._psql.before(statement.sql, self._status), statement)
        self._was_rejected = False
        yield from self._statement(statement, event)
        yield from self._control(self._psql.after(self._was_rejected, self._status), statement)

    def _control(self, actions: list[Action], near: Statement) -> Iterator[e.Event]:
        data, row = self._live.data, self._live.row
        for action in actions:
            statement = Statement(near.path, near.line, "", sql_of(action))
            yield from self._statement(statement, statement)
        self._live.data, self._live.row = data, row

    def _skip(self, at: Location, why: str) -> None:
        self._not_run.append(NotRun(at, "skipped", why))

    def _command(self, command: MetaCommand) -> None:
        if not self._undecided:
            self._guard(command.line, guard.command_outside_effect(command))
            self._session.run_command(command)

    def _guard(self, statement: Statement, effect: str | None) -> None:
        if effect and self._bench.fence:
            raise guard.refusal(statement.location(), effect)

    def _statement(self, statement: Statement, event: e.Event) -> Iterator[e.Event]:
        session, self._live.row = self._session, {}
        data, self._live.data = self._live.data, ""
        if statement.placeholders:
            message = f"the placeholder {statement.placeholders[0]} has no value; give it one with --var"
            self._skip(statement.location(), message)
            return
        start = self._wal.position() if self._wal else 0
        was_in_transaction = session.in_transaction
        accepted = self._send(statement, statement.sql, data)
        ended = was_in_transaction and not session.in_transaction
        if ended and (not accepted or session.tag == "ROLLBACK"):
            # A COMMIT too rolls back, after an error.
            yield Statement(statement.path, statement.line, "", "ROLLBACK")
            return
        if not accepted:
            return
        self._live.row = session.only_row()
        if isinstance(event, e.Generated):
            for sql in [value for row in session.rows() for _, value in row if value]:
                self._send(statement, sql)
        self._predictions, self._gave_up = {}, False
        yield event
        if self._wal:
            self._compare(self._wal, statement, start)

    def _send(self, statement: Statement, sql: str, data: str = "") -> bool:
        if fence := self._bench.fence:
            # Again, for the text that `\gset` and `\gexec` only now reveal.
            self._guard(statement, guard.sql_outside_effect(sql))
        at, watcher = statement.location(), self._bench.watcher
        if watcher:
            watcher.sending(statement)
        try:
            self._session.send(sql, data, copy_endpoint(statement.text) if statement.text[:1] == "\\" else None)
        except psycopg.Error as error:
            self._guard(statement, fence.refused(error) if fence else None)
            if watcher:
                watcher.sent(self._session, statement, sql, error)
            message = with_placeholders(error.diag.message_primary or str(error).partition("\n")[0], statement)
            if self._session.connection.closed:
                raise InputError(f"{at.path}:{at.line}:{at.column}: the connection was lost: {message}") from None
            self._was_rejected = True
            self._not_run.append(NotRun(at, "rejected", message, error.sqlstate))
        except (OSError, UnicodeError) as error:
            named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
            self._skip(at, with_placeholders(named or str(error), statement))
        else:
            if watcher:
                watcher.sent(self._session, statement, sql, None)
            return True
        return False

    def _compare(self, wal: Wal, statement: Statement, start: int) -> None:
        bench, session, predictions = self._bench, self._session, list(self._predictions)
        try:
            counts = wal.inserts_since(start, bench.flusher)
        except WalError as error:
            evidence = Evidence({}, wal.level, str(error))
        else:
            ours = {node: n for (base, node), n in counts.items() if base == session.database and node >= FIRST_USER_ID}
            evidence = Evidence(ours, wal.level)
        # The WAL holds only the second step, which inserts the difference row by row.
        if re.match(_CONCURRENT_REFRESH, statement.sql) and any(each.table.verdict == "multi" for each in predictions):
            evidence = evidence._replace(
                unobservable="a concurrent refresh fills a temporary table, which writes no WAL"
            )
        # Only then is the session asked: a query after BEGIN would make a SET TRANSACTION fail.
        if predictions or evidence.inserts:
            relations = [] if session.has_failed else find_relations(session.connection, predictions, evidence)
            # If the WAL is gone by now, moved rows count as the statement's own.
            with contextlib.suppress(WalError):
                moves = functools.partial(wal.moves_since, start, session.database, bench.flusher)
                evidence = without_moved_rows(predictions, relations, evidence, moves)
            bench.result.comparisons += compare(statement.location(), predictions, self._gave_up, relations, evidence)
