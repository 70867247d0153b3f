"""Runs parsed statements against the catalog, whether they come from a script or from a routine."""

import contextlib
import re
from collections.abc import Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.store import Catalog
from pgmulti.replay.ddl.dispatch import HANDLERS
from pgmulti.replay.ddl.roles import current_role
from pgmulti.replay.ddl.validate_writes import validate_freeze, validate_modify
from pgmulti.replay.draft import Draft, Problem, Rejected
from pgmulti.replay.fired_triggers import Firing
from pgmulti.replay.new_relfilenodes import NewStorage, note_new_storage
from pgmulti.replay.steps import Executed, Observer, Step
from pgmulti.replay.uncertain import taint, unparsed_sql
from pgmulti.replay.uncertain.conditional import doubt_creation_schema, mark_conditional
from pgmulti.replay.uncertain.placeholder_names import (
    doubt_merged_columns,
    interpretations,
    may_vary,
    note_names_with_placeholders,
)
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.placeholders import placeholders_in
from pgmulti.source.statement import Statement
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import ColumnRef, Modify, Query, TypeName
from pgmulti.syntax.limits import OVER_LIMIT_ADVICE
from pgmulti.syntax.parser import NEWER_SYNTAX_ADVICE, Parsed, Unparsed
from pgmulti.syntax.walk import find_all
from pgmulti_rules.facts import Location, Unknown

_LONGEST_READ_BY_WORDS = 500_000
_ONLY_ROWS = r"(?i)(?:insert|update|delete|merge|select|values|with)\b"
_MORE_DDL = r"(?i)\n\s*+(?:create|alter|drop)\s"
# Whatever kind of object it is for, as in ALTER %s %s OWNER TO.
_ONLY_OWNER = r"(?is)alter\s[^;,]+\sowner\s+to\s+[^\s;,]+\s*;?\s*"
_MOVE_ROWS = frozenset({s.Copy, Modify, s.CreateAs, s.Refresh, s.Truncate})
_OF_THE_SESSION = frozenset({s.Prepare, s.Deallocate, s.Discard, s.Unmodelled, s.Execute, s.CreateAs})


def not_analyzed(what: str, at: Location) -> Unknown:
    return Unknown("not-analyzed", f"{what} at {at.path}:{at.line} cannot be followed", at=at)


def depends_on_state(what: str, at: Location) -> Unknown:
    """For DDL that runs in some databases and not in others, which no further input would settle."""
    message = f"{what} at {at.path}:{at.line} depends on the state of the database"
    return Unknown("not-analyzed", message, "if the DDL is meant to run everywhere, take it out of the condition", at)


class Executor:
    """Applies one session's statements to the catalog, and tells the observer about writes and problems.

    Call `execute` for a statement that parsed and `refuse` for one that did not. Wrap statements that may not run in
    `maybe`, and call `give_up` for SQL that cannot be followed at all.
    """

    def __init__(self, catalog: Catalog, reloptions: tuple[str, ...], observer: Observer) -> None:
        self.catalog = catalog
        self.observer = observer
        self.prepared: dict[str, Parsed] = {}
        self.firing = Firing(catalog)
        self.new_storage = NewStorage()
        # Counts the statements that were only assumed to succeed.
        self.assumptions = 0
        # Why the current statement may not run.
        self.doubt: Unknown | None = None
        # Why a transaction or a savepoint may have begun or ended unseen.
        self.lost_control: Unknown | None = None
        # Why it is not known whether a transaction is open now.
        self.open_transaction_doubt: Unknown | None = None
        # Counts the objects that statements with a placeholder in a name were tried on.
        self.guesses = 0
        self._reloptions = reloptions
        self._syncs_new_storage = catalog.server < releases.SYNCS_AT_COMMIT
        self._regions: list[tuple[int, Unknown, int]] = []
        self._reports = 0
        self._reported: dict[Unknown, Problem] = {}
        # Counts the statements that rewrite a table, or may.
        self.rewrites = 0
        # The shape of the last INSERT of literals that was found valid, and the catalog's revision then.
        self._valid_insert: tuple[Modify | None, int] = None, -1

    def draft(self, statement: Statement) -> Draft:
        return Draft(self.catalog, statement, self._reloptions)

    def begin_maybe(self, doubt: Unknown) -> None:
        """Start a run of statements that may not be executed. `end_maybe` puts their changes in doubt."""
        self._regions.append((self.catalog.mark(), doubt, self._reports))
        self.doubt = doubt

    def end_maybe(self) -> None:
        mark, doubt, reports = self._regions.pop()
        self.doubt = self._regions[-1][1] if self._regions else None
        # What was reported inside the region is nearer to the cause.
        if mark_conditional(self.catalog, mark, doubt) and reports == self._reports:
            self.report(doubt, mark)

    def doubt_since(self, mark: int, doubt: Unknown) -> None:
        if mark_conditional(self.catalog, mark, doubt):
            self.report(doubt, mark)

    @contextlib.contextmanager
    def maybe(self, doubt: Unknown) -> Iterator[None]:
        """For statements that may or may not run. If one would be rejected, they evidently do not."""
        self.begin_maybe(doubt)
        mark = self.catalog.mark()
        try:
            yield
        except Rejected:
            self.catalog.undo(mark)
        finally:
            self.end_maybe()

    @contextlib.contextmanager
    def without_writes(self) -> Iterator[None]:
        """For a trigger's function, whose DDL counts and whose own writes get no verdict."""
        observer = self.observer

        def observe(step: Step) -> None:
            if not isinstance(step, Executed) or step.rewrites:
                observer(step)

        self.observer = observe
        try:
            yield
        finally:
            self.observer = observer

    def report(self, doubt: Unknown, mark: int | None = None) -> None:
        """Tell the observer of a doubt, and how many tables it has reached since `mark`."""
        self._reports += 1
        if doubt.at is None:
            return
        # A loop may come here again, and should give the same note.
        if doubt not in self._reported:
            changed = (new for _, new in self.catalog.changes_since(mark)) if mark is not None else ()
            ids = {each.owner if isinstance(each, o.Trigger) else each.id for each in changed if each}
            count = sum(getattr(self.catalog.find(each), "kind", "") in ("table", "partitioned") for each in ids)
            what = f"{count:,} tables are" if count > 1 else "1 table is" if count else "what it changes is"
            message = f"{doubt.message}, so {what} in doubt from here on"
            self._reported[doubt] = Problem(doubt.rule, message, doubt.at, doubt.advice)
        self.observer(self._reported[doubt])

    def give_up(self, doubt: Unknown, hint: str | None) -> None:
        """Put in doubt what the SQL in `hint` could have changed, going by its words. With None, that is everything."""
        mark = self.catalog.mark()
        changed = (
            taint.taint_everything(self.catalog, doubt)
            if hint is None
            else unparsed_sql.taint_by_words(self.catalog, hint, doubt)
        )
        if changed or hint is None:
            self.report(doubt, mark)

    def refuse(self, failure: Unparsed) -> None:
        """Report a statement that did not parse, and put in doubt what it could have changed."""
        statement = failure.statement
        if failure.is_over_limit:
            self.observer(Problem("not-analyzed", failure.message, failure.at, OVER_LIMIT_ADVICE))
            doubt = not_analyzed("the statement", statement.location())
        elif failure.is_newer:
            self.observer(Problem("not-analyzed", failure.message, failure.at, NEWER_SYNTAX_ADVICE))
            message = f"the statement at {failure.at.path}:{failure.at.line} is not read: {failure.message}"
            doubt = Unknown("not-analyzed", message, at=failure.at)
        elif statement.built_at and re.fullmatch(_ONLY_OWNER, statement.text):
            return
        elif statement.built_at:
            self.give_up(not_analyzed("the dynamic SQL", statement.built_at), statement.sql)
            self._assume_created(statement, not_analyzed("the dynamic SQL", statement.built_at))
            return
        elif statement.placeholders:
            doubt = unfilled(statement.placeholders[0], statement.location())
            self.observer(Problem(doubt.rule, doubt.message, statement.location(), doubt.advice))
        else:
            self.observer(Problem("syntax-error", failure.message, failure.at))
            message = f"the statement at {statement.path}:{statement.line} does not parse"
            doubt = Unknown("not-analyzed", f"{message}: {failure.message}", "correct that statement", failure.at)
        if len(statement.text) < _LONGEST_READ_BY_WORDS:
            unparsed_sql.taint_by_words(self.catalog, statement.sql, doubt)
            self._assume_created(statement, doubt)
            if failure.is_newer:
                unparsed_sql.assume_newer_objects(self.draft(statement), doubt)
            if unparsed_sql.controls_transaction(statement.sql):
                self.lost_control = self.open_transaction_doubt = doubt
        elif not re.match(_ONLY_ROWS, statement.text) or re.search(_MORE_DDL, statement.text):
            taint.taint_everything(self.catalog, doubt)
        self.observer(failure)

    def _assume_created(self, statement: Statement, doubt: Unknown) -> None:
        mark = self.catalog.mark()
        unparsed_sql.assume_created(self.draft(statement), doubt)
        note_names_with_placeholders(self.catalog, mark)

    def execute(self, parsed: Parsed) -> None:
        """Run one statement. If this raises Rejected, the caller must undo its changes."""
        statement, node, _, shape = parsed
        if shape:
            if shape is not self._valid_insert[0] or self.catalog.revision != self._valid_insert[1]:
                if not may_vary(self.catalog, statement, node):
                    validate_modify(self.draft(statement), shape)
                self._valid_insert = shape, self.catalog.revision
            self.observer(Executed(statement, node, statement, (), None, self.doubt, shape))
        elif not may_vary(self.catalog, statement, node):
            self._execute(statement, node)
        else:
            mark = self.catalog.mark()
            self._execute_interpretations(statement, node)
            note_names_with_placeholders(self.catalog, mark)
            self.assumptions += doubt_merged_columns(self.catalog, mark, statement.location())

    def _execute_interpretations(self, statement: Statement, node: s.Node) -> None:
        choices = interpretations(self.draft(statement), node)
        if choices is None:
            self._execute(statement, node)
            if statement.built_at and statement.placeholders and _has_placeholder_column(node):
                self.report(not_analyzed("the dynamic SQL", statement.built_at))
            return
        at = statement.location()
        doubt = (
            unfilled(statement.placeholders[0], at)
            if statement.placeholders and not statement.built_at
            else not_analyzed("the dynamic SQL" if statement.built_at else "what is meant by a name", at)
        )
        self.guesses += len(choices)
        for choice in choices:
            with self.maybe(doubt._replace(is_one_of_several=len(choices) > 1)):
                self._execute(statement, choice)

    def _execute(self, statement: Statement, node: s.Node) -> None:
        draft = Draft(self.catalog, statement, self._reloptions)
        if self.prepared:
            draft.definition, node = self.resolved(statement, node)
        kind = type(node)
        if kind in _OF_THE_SESSION and not self._follow_session(draft, node):
            return
        if kind in HANDLERS:
            HANDLERS[kind](draft, node)
        if type(node) is s.Copy and node.freeze:
            validate_freeze(draft, node, None if self.lost_control else self.new_storage)
        if draft.created and (role := current_role(self.catalog)) != "":
            draft.created = self.catalog.put(self.catalog.relation(draft.created.id)._replace(owning_role=role))
        self.rewrites += bool(draft.rewrites)
        if draft.uncertain_schema:
            doubt_creation_schema(self.catalog, *draft.uncertain_schema)
        self.new_storage.see(draft, node)
        if self._syncs_new_storage:
            note_new_storage(draft, node)
        if draft.assumes:
            self.assumptions += 1
        for problem in draft.problems:
            self.observer(problem)
        if draft.rewrites or kind in _MOVE_ROWS or (type(node) is Query and node.common_tables):
            self.observer(Executed(statement, node, draft.definition, tuple(draft.rewrites), draft.created, self.doubt))

    def _follow_session(self, draft: Draft, node: s.Node) -> bool:
        """Keep track of prepared statements. False for an EXECUTE of one that is undefined."""
        statement = draft.statement
        match node:
            case s.Prepare():
                self.prepared[node.name] = Parsed(statement, node.statement, True)
            case s.Deallocate("") | s.Discard(True):
                self.prepared.clear()
            case s.Deallocate():
                self.prepared.pop(node.name, None)
            case s.Unmodelled():
                self.give_up(not_analyzed(node.what, statement.location()), None)
            case s.Execute(name) | s.CreateAs(query=s.Execute(name)):
                message = f"the prepared statement {name} has not been seen"
                self.observer(Problem("not-analyzed", message, statement.location(), "pass the file with its PREPARE"))
                return False
        return True

    def resolved(self, statement: Statement, node: s.Node) -> tuple[Statement, s.Node]:
        """For an EXECUTE, the PREPARE and its statement. Anything else is returned as it is."""
        execute = node.query if isinstance(node, s.CreateAs) else node
        prepared = self.prepared.get(execute.name) if isinstance(execute, s.Execute) else None
        if prepared is None:
            return statement, node
        if isinstance(node, s.CreateAs) and isinstance(prepared.node, Query):
            return prepared.statement, node._replace(query=prepared.node)
        return prepared.statement, prepared.node


def _has_placeholder_column(node: s.Node) -> bool:
    """Whether a column's type or default is left to a placeholder."""
    parts = [(column.type, column.default) for column in find_all(s.ColumnDefinition, node)]
    parts += [(change.type, change.value) for change in find_all(s.AlterColumn, node)]
    named: list[TypeName | ColumnRef] = [*find_all(TypeName, tuple(parts)), *find_all(ColumnRef, tuple(parts))]
    return any(placeholders_in("".join(each.name)) for each in named)
