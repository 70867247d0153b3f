"""Runs scripts, each in a session of its own, on one catalog."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import AppliedMigration
from pgmulti.catalog.store import Catalog
from pgmulti.replay import session_settings
from pgmulti.replay.draft import Problem, Rejected
from pgmulti.replay.executor import Executor, depends_on_state, not_analyzed
from pgmulti.replay.steps import Observer
from pgmulti.replay.transactions import Transactions
from pgmulti.semantics.settings import current_database
from pgmulti.semantics.undefined import unfilled
from pgmulti.source import events as e
from pgmulti.source.changelog_events import decide
from pgmulti.source.psql.transactions import SAVEPOINT, Action, ClientTransactions, Status
from pgmulti.source.statement import Statement
from pgmulti.syntax import statements as s
from pgmulti.syntax.parser import Parsed, Unparsed, over_limit, parse
from pgmulti.syntax.read_ahead import ParsedEvent, parsed_ahead
from pgmulti.syntax.stack import with_deep_stack
from pgmulti_rules.facts import Unknown
from pgmulti_rules.profile import Profile

if TYPE_CHECKING:
    from pgmulti.replay.routines import Routines

_NOWHERE = Statement("", 1, "", "")


class SharedSession(NamedTuple):
    """A script runs on the connection that a tool keeps. With `is_restored`, the tool then undoes its settings."""

    tool: str
    is_restored: bool


class Cluster:
    """A simulated PostgreSQL cluster: a catalog on which scripts can be run.

    With `keep_history`, the undo log is never cut, so every `catalog.mark()` stays valid.
    """

    def __init__(self, profile: Profile, settings: Mapping[str, str], keep_history: bool = False) -> None:
        self.catalog = Catalog(profile.server)
        self.keep_history = keep_history
        self.reloptions = profile.reloptions
        session_settings.start_cluster(Executor(self.catalog, (), lambda step: None).draft(_NOWHERE), settings)

    @with_deep_stack
    def run(
        self,
        script: Iterable[e.Event],
        observer: Observer,
        single_transaction: bool = False,
        in_step: bool = False,
        next_migration: Callable[[e.MigrationStart], None] = lambda start: None,
        shared: SharedSession | None = None,
    ) -> None:
        """With `in_step`, each event is run before the next is asked for."""
        events = parsed_ahead(script, self.catalog.server, in_step)
        _Session(self, observer, next_migration).run(events, single_transaction, shared)


class _Session:
    """One psql session, which runs a script's statements and meta-commands."""

    def __init__(
        self, cluster: Cluster, observer: Observer, next_migration: Callable[[e.MigrationStart], None]
    ) -> None:
        self._cluster = cluster
        self._next_migration = next_migration
        self._is_tools_transaction = False
        # For each open condition, whether it holds. None if that is not known.
        self._conditions: list[bool | None] = []
        self._catalog = cluster.catalog
        self._executor = Executor(cluster.catalog, cluster.reloptions, observer)
        self._transactions = Transactions()
        self._draft = self._executor.draft(_NOWHERE)
        self._has_created = False
        self._psql = ClientTransactions()
        self._autocommit_doubt: Unknown | None = None
        self._has_failed = False

    def run(self, script: Iterable[ParsedEvent], single_transaction: bool, shared: SharedSession | None) -> None:
        session_settings.start_session(self._draft, session_settings.default_database(self._catalog))
        if shared:
            session_settings.resume_session(self._catalog, shared.tool)
        self._tool_transaction(single_transaction)
        catalog, executor, transactions, settled = self._catalog, self._executor, self._transactions, -1
        for event in script:
            if False in self._conditions and not isinstance(event, e.MaybeStart | e.MaybeEnd):
                continue
            if type(event) is list:
                run = self._send if self._psql.is_active else self._statement
                for result in event:
                    run(result)
            else:
                self._handle(event)
            if executor.open_transaction_doubt:
                with executor.maybe(executor.open_transaction_doubt):
                    session_settings.end_transaction(self._draft)
            elif not (transactions.marks or executor.doubt) and catalog.revision != settled:
                session_settings.end_transaction(self._draft)
                settled = catalog.revision
                if not self._cluster.keep_history:
                    catalog.forget(0)
        # Unless psql is known to roll it back, an open transaction counts as committed, as under a migration tool.
        if self._psql.rolls_back_at_end and not single_transaction:
            self._disconnect()
        session_settings.end_transaction(self._draft)
        if shared and shared.is_restored:
            session_settings.discard(self._draft, s.Discard(True))
        if shared:
            session_settings.suspend_session(catalog, shared.tool)
        session_settings.discard(self._draft, s.Discard(True))

    def _disconnect(self) -> None:
        """The server rolls back what has not been committed."""
        executor, is_open = self._executor, bool(self._transactions.marks)
        doubt = executor.open_transaction_doubt or (is_open and (self._autocommit_doubt or executor.lost_control))
        if doubt and self._psql.rolls_back_at_end:
            self._control(["commit"])
            executor.give_up(doubt, None)
        else:
            self._control(["rollback"])

    def _handle(self, event: ParsedEvent) -> None:
        executor = self._executor
        self._catalog.author = None
        match event:
            case e.Generated(query):
                for result in parse(query, self._catalog.server):
                    self._send(result, executes_result=True)
            case e.Unreadable(message, at, advice, since) if self._catalog.server >= since:
                executor.observer(Problem("unreadable-input", message, at, advice))
            case e.Skipped(message, at):
                executor.observer(Problem("not-analyzed", message, at))
            case e.Unfollowable(tables=tables) if tables is not None:
                from pgmulti.replay.changelogs import assume_change

                assume_change(executor, event, tables)
            case e.Unfollowable(message, at, text, advice):
                doubt = not_analyzed(f"{message}: the SQL", at)
                doubt = doubt._replace(advice=advice or doubt.advice)
                executor.give_up(doubt, text)
                executor.lost_control = executor.lost_control if text else doubt
            case e.Connect(database):
                self._disconnect()
                self._psql.follow(event, "idle")
                executor.prepared.clear()
                executor.open_transaction_doubt = None
                session_settings.connect(self._draft, database, self._has_created)
            case e.Autocommit(is_on, at):
                self._psql.follow(event, self._status)
                if is_on is None:
                    doubt = not_analyzed("the value of AUTOCOMMIT", at)
                    self._autocommit_doubt = executor.lost_control = executor.open_transaction_doubt = doubt
                elif not self._transactions.marks:
                    self._autocommit_doubt = None
            case e.OnErrorStop() | e.OnErrorRollback() | e.GroupStart() | e.GroupEnd():
                self._control(self._psql.follow(event, self._status))
            case e.MigrationStart(_, None):
                self._next_migration(event)
            case e.MigrationStart(_, is_transaction):
                self._tool_transaction(False)
                self._next_migration(event)
                self._tool_transaction(bool(is_transaction))
            case e.ToolTransaction(begins) if event.applies_to(self._catalog.server):
                self._tool_transaction(begins)
            case e.Guarded():
                self._run_once(event)
            case e.MaybeStart(at, condition):
                self._conditions.append(False not in self._conditions and decide(condition, self._answer))
                if self._conditions[-1] is None:
                    executor.begin_maybe(depends_on_state("the condition", at))
            case e.MaybeEnd():
                if self._conditions.pop() is None:
                    executor.end_maybe()

    def _answer(self, query: Statement) -> bool | None:
        from pgmulti.replay.changelogs import answer

        return answer(self._routines, query)

    def _run_once(self, guarded: e.Guarded) -> None:
        """The migration is pending, unless a whole history meets a database that is migrated to an unknown point."""
        catalog, statement = self._catalog, guarded.query
        if catalog.note(AppliedMigration, guarded.migration):
            return
        is_pending = bool(catalog.notes(AppliedMigration)) or all(
            table.origin and table.origin.statement.path == statement.path
            for schema in (catalog.all(o.Schema, current_database(catalog)) if guarded.history else ())
            if (table := catalog.named(o.Relation, schema.id, guarded.history))
        )
        for result in parse(statement.edited([guarded.holds]) if is_pending else statement, catalog.server):
            self._send(result)
        if is_pending and guarded.is_last:
            catalog.put_note(AppliedMigration(guarded.migration))

    def _tool_transaction(self, begins: bool) -> None:
        if self._is_tools_transaction:
            self._transaction(_NOWHERE, s.Transaction("commit"))
        self._is_tools_transaction = begins and not self._transactions.marks
        if self._is_tools_transaction:
            self._transaction(_NOWHERE, s.Transaction("begin"))

    @property
    def _status(self) -> Status:
        return "failed" if self._transactions.failed else "open" if self._transactions.marks else "idle"

    def _send(self, parsed: Parsed | Unparsed, executes_result: bool = False) -> None:
        """Run a statement with what psql and the server put around it."""
        if not self._psql.skips:
            self._control(self._psql.before(parsed.statement.sql, self._status))
            self._has_failed = False
            self._statement(parsed, executes_result)
            self._control(self._psql.after(self._has_failed, self._status))

    def _control(self, actions: Iterable[Action]) -> None:
        for action in actions:
            self._transactions.run(self._draft, s.Transaction(action, SAVEPOINT))

    def _statement(self, parsed: Parsed | Unparsed, executes_result: bool = False) -> None:
        executor, catalog = self._executor, self._catalog
        statement = catalog.author = parsed.statement
        if type(parsed) is not Parsed:
            assert isinstance(parsed, Unparsed)
            executor.refuse(parsed)
            if not parsed.is_newer:
                self._failed()
            return
        node = parsed.node
        if type(node) is s.Transaction:
            self._transaction(statement, node)
            return
        self._has_created |= type(node) is s.CreateTable
        runs_routines = executor.firing.may_run_routines(parsed)
        mark = catalog.mark()
        try:
            if runs_routines or executes_result:
                self._routines.run(parsed, executes_result)
            else:
                executor.execute(parsed)
        except Rejected as error:
            self._catalog.undo(mark)
            if not executor.doubt:
                message = f"the server would reject this: {error}"
                executor.observer(Problem("rejected-statement", message, statement.location()))
                self._failed()
        except RecursionError as error:
            self._catalog.undo(mark)
            executor.refuse(over_limit(statement, error))

    def _transaction(self, statement: Statement, node: s.Transaction) -> None:
        executor, rolls_back = self._executor, node.action in ("rollback", "rollback to")
        if executor.doubt or statement.placeholders:
            executor.lost_control = executor.doubt or unfilled(statement.placeholders[0], statement.location())
        if node.action in ("begin", "commit", "rollback", "prepare"):
            executor.open_transaction_doubt = executor.doubt
        if not (rolls_back and executor.doubt):
            self._transactions.run(executor.draft(statement), node)
        if rolls_back and executor.lost_control:
            executor.give_up(executor.lost_control, None)
        executor.new_storage.see_transaction(node, is_certain=not (executor.doubt or statement.placeholders))

    @functools.cached_property
    def _routines(self) -> "Routines":
        """The PL/pgSQL interpreter, which is loaded only if a script needs it."""
        from pgmulti.replay.routines import Routines

        return Routines(self._executor)

    def _failed(self) -> None:
        """Abort the transaction only if the script is written to go on after errors. Otherwise, assume a fix."""
        self._has_failed = self._psql.goes_on_after_errors
        self._transactions.failed |= self._has_failed and bool(self._transactions.marks)
