"""The state that all parts of the interpreter share: limits, active exception handlers and commits."""

import abc
import contextlib
import functools
from collections.abc import Iterator

from pgmulti.replay import session_settings
from pgmulti.replay.draft import Rejected
from pgmulti.replay.executor import Executor, depends_on_state, not_analyzed
from pgmulti.replay.routines.errors import ANY_ERROR, is_expected
from pgmulti.replay.routines.evaluation.expressions import Evaluator
from pgmulti.replay.routines.evaluation.queries import QueryEvaluator
from pgmulti.replay.routines.system_catalogs.reg_functions import Lookups
from pgmulti.replay.routines.system_catalogs.views import SystemViews
from pgmulti.replay.routines.values import Placeholders, Record, Value
from pgmulti.replay.routines.variables import Context, Variables
from pgmulti.source.bodies import statements_in
from pgmulti.source.placeholders import fill
from pgmulti.source.statement import Statement
from pgmulti.syntax import expressions as e
from pgmulti.syntax import statements as s
from pgmulti.syntax.parser import Parsed, Unparsed, parse
from pgmulti_rules.facts import Unknown

_MOST_STEPS = 100_000


class StepLimitReached(Exception):
    """Following the routine any further would take too long."""


@functools.lru_cache(maxsize=4096)
def _parsed(statement: Statement, server: int) -> tuple[Parsed | Unparsed, ...]:
    return tuple(parse(statement, server))


class Interpreter(abc.ABC):
    """Runs a routine's static and dynamic SQL against the catalog. The subclass `Routines` resolves calls."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.catalog = executor.catalog
        self.placeholders = Placeholders(self.catalog)
        self.views = SystemViews(self.catalog, self.placeholders)
        self.lookups = Lookups(self.catalog, self.views, self.placeholders)
        self.evaluator = Evaluator(self)
        self.queries = QueryEvaluator(self, self.evaluator)
        # The rows of pg_event_trigger_ddl_commands(), while an event trigger is followed.
        self.ddl_commands = [Record({}, False)]
        # While a trigger is followed, it is the cause to name for what its function may or may not do.
        self.trigger_doubt: Unknown | None = None
        self._steps = 0
        # For each block with handlers that is being run: their conditions, and what it may have raised.
        self._handlers: list[tuple[set[str], dict[str, None]]] = []
        # The marks of the last certain commit and of a later one that may have run, with the doubt about each.
        self._commits: list[tuple[int, Unknown | None]] = []

    @abc.abstractmethod
    def call(self, node: e.Call, arguments: list[Value], context: Context) -> Value: ...

    @abc.abstractmethod
    def has_effects(self, node: e.Call) -> bool: ...

    @abc.abstractmethod
    def run_parsed(self, parsed: Parsed, variables: Variables, is_discarded: bool = False) -> list[Record]: ...

    def select(self, query: e.Query, context: Context) -> list[Record]:
        return self.queries.select(query, context)

    def restart(self) -> None:
        self.executor.guesses = 0
        self.queries.restart()
        self._steps, self._commits = 0, [(self.catalog.mark(), self.executor.doubt)]

    def count_step(self) -> None:
        self._steps += 1
        if self._steps + self.executor.guesses > _MOST_STEPS:
            raise StepLimitReached

    @contextlib.contextmanager
    def maybe(self, at: Statement) -> Iterator[None]:
        with self.executor.maybe(self.trigger_doubt or depends_on_state("the condition", at.location())):
            try:
                yield
            except Rejected as error:
                self.may_fail(error.condition)
                raise

    def doubt_since(self, mark: int, at: Statement) -> None:
        self.executor.doubt_since(
            mark, depends_on_state("the outcome of the block with an EXCEPTION clause", at.location())
        )

    @contextlib.contextmanager
    def catching(self, conditions: set[str]) -> Iterator[dict[str, None]]:
        """Enter a block with handlers for `conditions`. Yields the errors that it may, but need not, raise."""
        assumptions, risks = self.executor.assumptions, dict[str, None]()
        self._handlers.append((conditions, risks))
        try:
            yield risks
        finally:
            if self.executor.assumptions > assumptions:
                self.may_fail(ANY_ERROR)
            self._handlers.pop()

    @property
    def is_catching(self) -> bool:
        return bool(self._handlers)

    def may_fail(self, error: str, is_sure: bool = False) -> None:
        """Note a possible error. Outside a block with handlers, the script is assumed not to fail."""
        if is_sure and any(is_expected(conditions, error) for conditions, _ in self._handlers):
            raise Rejected(error.replace("_", " "), error)
        for _, risks in self._handlers[-1:]:
            risks[error] = None

    def end_transaction(self, commits: bool, at: Statement) -> None:
        if commits:
            session_settings.end_transaction(self.executor.draft(at))
        elif self._commits[-1][1] is self.executor.doubt and not self.is_catching:
            self.catalog.undo(self._commits[-1][0])
        else:
            for mark, _ in reversed(self._commits):
                self.executor.doubt_since(mark, not_analyzed("the ROLLBACK", at.location()))
        earlier = self._commits[:1] if self.executor.doubt else []
        self._commits = [*earlier, (self.catalog.mark(), self.executor.doubt)]

    def run_text(self, sql: Statement, variables: Variables, is_discarded: bool = False) -> list[Record]:
        """Run static SQL and return its rows. With `is_discarded`, nothing reads them, as after PERFORM."""
        rows = [Record({}, False)]
        for result in _parsed(sql, self.catalog.server):
            if isinstance(result, Unparsed):
                self.may_fail(ANY_ERROR)
                self.executor.refuse(result)
            elif not isinstance(result.node, s.Transaction):
                rows = self.run_parsed(result, variables, is_discarded)
        return rows

    def run_dynamic(self, text: Value, at: Statement) -> list[Record]:
        if text is None or self.placeholders.may_be_null(text):
            self.may_fail("null_value_not_allowed", is_sure=text is None)
        interpretations = self.placeholders.interpretations(self.placeholders.text(text))
        if len(interpretations) == 1:
            return self._run_built(interpretations[0], at)
        for interpretation in interpretations:
            with self.maybe(at):
                self._run_built(interpretation, at)
        return [Record({}, False)]

    def _run_built(self, text: str, at: Statement) -> list[Record]:
        rows = [Record({}, False)]
        place = at.location()
        built = Statement(at.path, place.line, "", text, built_at=place)
        for statement in statements_in(built):
            self.count_step()
            rows = self.run_text(statement.edited(fill(statement.text, {}, templates_only=True)), {}, True)
        return rows
