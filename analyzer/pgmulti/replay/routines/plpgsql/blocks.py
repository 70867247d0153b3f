"""Steps through one PL/pgSQL routine. If a condition is unknown, both branches run, and their changes are in doubt."""

import contextlib
import itertools
from collections import ChainMap
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from pgmulti.replay.draft import Rejected
from pgmulti.replay.routines.errors import ANY_ERROR, catches
from pgmulti.replay.routines.evaluation.arrays import is_flat
from pgmulti.replay.routines.evaluation.from_clause import series, unknown_rows
from pgmulti.replay.routines.evaluation.queries import first_of
from pgmulti.replay.routines.interpreter import Interpreter
from pgmulti.replay.routines.plpgsql import loops
from pgmulti.replay.routines.values import Record, Unordered, Value, array, truth
from pgmulti.replay.routines.variables import SavedVariables, Variable, Variables
from pgmulti.source.statement import Statement
from pgmulti.syntax.plpgsql import nodes as p

_MOST_ITERATIONS = 1000


class Flow(NamedTuple):
    """A RETURN, EXIT or CONTINUE on its way to its target. Unless it is `certain`, it may not have been reached."""

    jump: p.Jump
    certain: bool = True
    value: Value = None


class Raised(Rejected):
    """An error from RAISE."""


class Frame:
    """One call of a PL/pgSQL routine, with its variables."""

    def __init__(self, interpreter: Interpreter, parameters: Variables, at: Statement) -> None:
        self._interpreter = interpreter
        self._placeholders = interpreter.placeholders
        self._found = Variable(False)
        self._variables = ChainMap({"found": self._found, **parameters})
        self._caught = "raise_exception"
        self._prefers_columns = False
        self._at = at

    def run(self, block: p.Block) -> Value:
        """Run the routine and return its result."""
        self._prefers_columns = block.prefers_columns
        for variable in self._variables.values():
            variable.prefers_column = self._prefers_columns
        returns = [flow for flow in self._block(block) if flow.jump.kind == "return"]
        return returns[0].value if len(returns) == 1 and returns[0].certain else self._placeholders.new()

    def _commands(self, commands: Sequence[p.Command]) -> list[Flow]:
        for position, command in enumerate(commands):
            flows = self._command(command)
            if any(flow.certain for flow in flows):
                return flows
            if flows:
                return flows + self._perhaps(commands[position + 1 :])
        return []

    def _saved_variables(self) -> SavedVariables:
        return SavedVariables(itertools.chain(*(scope.values() for scope in self._variables.maps)))

    @contextlib.contextmanager
    def _uncertain(self) -> Iterator[None]:
        saved = self._saved_variables()
        with self._interpreter.maybe(self._at):
            yield
        for variable, before in saved.written():
            variable.set(self._placeholders.any_of([before, variable.value]))

    def _perhaps(self, commands: Sequence[p.Command]) -> list[Flow]:
        flows: list[Flow] = []
        with self._uncertain():
            flows = self._commands(commands)
        return [flow._replace(certain=False) for flow in flows]

    def _command(self, command: p.Command) -> list[Flow]:
        self._interpreter.count_step()
        match command:
            case p.Block():
                return self._block(command)
            case p.If():
                return self._if(command.branches)
            case p.Loop():
                return self._loop(command)
            case p.Jump():
                return [Flow(command, True, self._value(command.value) if command.value else None)]
            case p.Assign():
                self._assign(command.targets, [self._value(command.value)] if command.value else [])
            case p.Run():
                self._run(command)
            case p.Raise(condition):
                raise Raised("the routine raises an error", condition or self._caught)
            case p.EndTransaction(commits):
                self._interpreter.end_transaction(commits, self._at)
        return []

    def _rows(self, sql: Statement) -> list[Record]:
        return self._interpreter.run_text(sql, self._variables)

    def _values(self, sql: Statement) -> list[Value]:
        rows = self._rows(sql)
        return [None] if not rows else list(rows[0].fields.values()) if rows[0].certain else []

    def _value(self, sql: Statement) -> Value:
        return next(iter(self._values(sql)), self._placeholders.new())

    def _target(self, name: str) -> Variable:
        """The variable that an assignment changes: for a field, the whole record."""
        while name not in self._variables and "." in name:
            name = name.rpartition(".")[0]
        return self._variables.get(name) or self._variables.maps[-1].setdefault(name, Variable(None))

    def _assign(self, targets: Sequence[str], values: Sequence[Value]) -> None:
        for position, name in enumerate(targets):
            is_given = position < len(values) and (name in self._variables or "." not in name)
            variable = self._target(name)
            value = values[position] if is_given else self._placeholders.new()
            variable.set(self._interpreter.evaluator.cast(value, variable.type_name) if is_given else value)

    def _take_row(self, targets: Sequence[str], row: Record) -> None:
        declared = self._target(targets[0]).type_name if len(targets) == 1 and targets[0] in self._variables else ""
        # A variable of a table's type takes columns by their position, so only those of `*` keep their names.
        if declared == "record" or declared.endswith("%rowtype"):
            is_by_name = declared == "record" or not row.is_complete
            self._assign(targets, [Record(dict(row.fields) if is_by_name else {})])
        else:
            self._assign(targets, list(row.fields.values()) if row.is_complete else [])

    def _run(self, command: p.Run) -> None:
        interpreter = self._interpreter
        if command.dynamic_at:
            rows = interpreter.run_dynamic(self._value(command.sql), command.dynamic_at)
        else:
            rows = interpreter.run_text(command.sql, self._variables, is_discarded=not command.into)
        if command.sets_found:
            self._found.set(self._placeholders.any_row(rows))
        if command.is_strict:
            sure = sum(row.certain for row in rows)
            if not sure:
                interpreter.may_fail("no_data_found", is_sure=not rows)
            if len(rows) > 1 or sure < len(rows):
                interpreter.may_fail("too_many_rows", is_sure=sure > 1)
        if command.into and not rows:
            self._assign(command.into, [None] * len(command.into))
        elif command.into:
            first = first_of(rows, self._placeholders)
            self._take_row(command.into, first if first.certain else Record({}))

    def _declare(self, name: str, variable: Variable, label: str) -> None:
        self._variables[name] = self._variables[f"{label}.{name}" if label else name] = variable

    def _block(self, block: p.Block) -> list[Flow]:
        outer = self._variables
        self._variables = outer.new_child()
        try:
            for targets, value, declared in block.declarations:
                if declared == "alias" and value:
                    variable = self._variables.get(value.text.lower()) or Variable(self._placeholders.new())
                else:
                    given = self._interpreter.evaluator.cast(self._value(value), declared) if value else None
                    variable = Variable(given if value and declared != "cursor" else self._placeholders.new(), declared)
                    variable.prefers_column = self._prefers_columns
                for name in targets:
                    self._declare(name, variable, block.label)
            flows = self._guarded(block) if block.handlers else self._commands(block.body)
        finally:
            self._variables = outer
        ends_block = [flow for flow in flows if block.label and flow.jump.label == block.label]
        return [flow for flow in flows if flow not in ends_block]

    def _guarded(self, block: p.Block) -> list[Flow]:
        """Run a block with handlers. Its changes are undone if it certainly fails, and in doubt if it may."""
        interpreter, mark, saved = self._interpreter, self._interpreter.catalog.mark(), self._saved_variables()
        flows: list[Flow] = []
        failure = None
        with interpreter.catching({name for names, _ in block.handlers for name in names}) as risks:
            try:
                flows = self._commands(block.body)
            except Rejected as error:
                failure = error
        errors = [*risks, failure.condition] if failure else [*risks]
        reached, escaping = _handled(block, errors)
        for error_kind in escaping:
            interpreter.may_fail(error_kind)
        if not reached:
            if failure:
                raise failure
            return flows
        if risks:
            # It is not known how far the body got.
            for variable, _ in saved.written():
                variable.set(self._placeholders.new())
        if failure:
            interpreter.catalog.undo(mark)
            # An error that no handler anywhere catches would stop the script, so it is taken not to happen.
            if len(reached) == 1 and not (escaping and interpreter.is_catching):
                [(position, error_kind)] = reached.items()
                with self._handling(error_kind):
                    return self._commands(block.handlers[position][1])
        self._at = block.at
        interpreter.doubt_since(mark, block.at)
        flows = [flow._replace(certain=False) for flow in flows]
        for position, error_kind in reached.items():
            self._at = block.at
            with self._handling(error_kind):
                flows += self._perhaps(block.handlers[position][1])
        return flows

    @contextlib.contextmanager
    def _handling(self, error: str) -> Iterator[None]:
        """Remember the error that is being handled, since a bare RAISE raises it again."""
        outer, self._caught = self._caught, error
        try:
            yield
        finally:
            self._caught = outer

    def _if(self, branches: Sequence[tuple[Statement | None, tuple[p.Command, ...]]]) -> list[Flow]:
        for position, (condition, commands) in enumerate(branches):
            holds = truth(self._value(condition)) if condition else True
            if holds and not self._is_precondition(commands):
                return self._commands(commands)
            if holds is None and condition:
                self._at = condition
                flows = self._perhaps(commands)
                self._at = condition
                return flows + self._perhaps([p.If(tuple(branches[position + 1 :]))])
        return []

    def _is_precondition(self, commands: Sequence[p.Command]) -> bool:
        """Whether the branch only aborts the migration. Such a check is assumed to pass on the real database."""
        return not self._interpreter.is_catching and len(commands) == 1 and isinstance(commands[0], p.Raise)

    def _loop(self, loop: p.Loop) -> list[Flow]:
        rows = None if loop.kind == "while" else self._rows_of(loop)
        is_shuffled = rows is not None and len(rows) > 1 and not all(row.is_ordered for row in rows)
        if rows and is_shuffled and loops.may_end_early(loop):
            rows = [first_of(rows, self._placeholders)._replace(certain=False)]
        outer = self._variables
        self._variables = outer.new_child()
        try:
            for name in loop.targets if loop.kind in ("range", "reverse") else ():
                self._declare(name, Variable(None, "int", self._prefers_columns), loop.label)
            passes = loops.Passes(loop, self._target) if is_shuffled else None
            flows = self._passes(loop, self._while(loop) if rows is None else iter(rows), passes)
            if passes:
                passes.forget_their_order(self._placeholders)
        finally:
            self._variables = outer
        if rows is not None:
            if loop.kind in ("query", "opaque") and not any(row.certain for row in rows):
                self._assign(loop.targets, [] if rows else [None] * len(loop.targets))
            self._found.set(self._placeholders.any_row(rows))
        return [flow for flow in flows if flow.jump.kind == "return" or flow.jump.label not in ("", loop.label)]

    def _passes(self, loop: p.Loop, rows: Iterator[Record], passes: loops.Passes | None) -> list[Flow]:
        escaping: list[Flow] = []
        with contextlib.ExitStack() as after_a_possible_exit:
            may_have_ended = False
            for row in rows:
                flows = self._pass(loop, row)
                if passes:
                    passes.note()
                own = [flow for flow in flows if flow.jump.kind != "return" and flow.jump.label in ("", loop.label)]
                ending = [flow for flow in flows if flow not in own or flow.jump.kind == "exit"]
                is_sure = not (may_have_ended or own)
                escaping += (flow._replace(certain=flow.certain and is_sure) for flow in flows if flow not in own)
                if any(flow.certain for flow in ending) and len(ending) == len(flows):
                    break
                if loop.kind == "while" and (ending or not row.certain):
                    escaping += self._pass(loop, Record({}, False)) if row.certain else []
                    break
                if ending:
                    may_have_ended = True
                    after_a_possible_exit.enter_context(self._uncertain())
        return escaping

    def _pass(self, loop: p.Loop, row: Record) -> list[Flow]:
        self._interpreter.count_step()
        if not row.certain:
            self._forget_what_changes(loop)
            self._at = loop.at
        if loop.targets:
            before = [(variable, variable.value) for variable in map(self._target, loop.targets)]
            self._take_row(loop.targets, row)
        flows = self._commands(loop.body) if row.certain else self._perhaps(loop.body)
        if loop.targets and not row.certain:
            for variable, value in before:
                variable.set(self._placeholders.any_of([value, variable.value]))
        return flows

    def _forget_what_changes(self, loop: p.Loop) -> None:
        """One pass stands for all, so each variable that the body sets starts from any earlier pass's value."""
        for name, how in loops.changed_by(loop).items():
            variable, placeholder = self._target(name), self._placeholders.new()
            is_appended = how == "appends" and isinstance(variable.value, str)
            variable.set(f"{variable.value} {placeholder}" if is_appended else placeholder)
        self._found.set(self._placeholders.new(may_be_null=False))

    def _while(self, loop: p.Loop) -> Iterator[Record]:
        for _ in range(_MOST_ITERATIONS):
            holds = truth(self._value(loop.source)) if loop.source else True
            if holds is False:
                return
            yield Record({}, bool(holds))
        yield from unknown_rows()

    def _rows_of(self, loop: p.Loop) -> list[Record]:
        values: list[Value] | None = None
        if loop.source and loop.kind == "query":
            return self._rows(loop.source)
        if loop.source and loop.kind == "array":
            source = self._value(loop.source)
            if (values := array(source)) is None:
                self._interpreter.may_fail("null_value_not_allowed", is_sure=source is None)
        elif loop.source and loop.kind != "opaque":
            bounds = [
                self._interpreter.evaluator.cast(each, "int") for each in (*self._values(loop.source), Decimal(1))
            ]
            if len(bounds) > 2 and isinstance(step := bounds[2], Decimal):
                values = series([*bounds[:2], -step if loop.kind == "reverse" else step])
            if values is None:
                self._interpreter.may_fail("null_value_not_allowed", is_sure=None in bounds)
        if values is None or len(values) > _MOST_ITERATIONS or not is_flat(values):
            return unknown_rows()
        return [Record({"": value}, True, True, not isinstance(values, Unordered)) for value in values]


def _handled(block: p.Block, errors: Sequence[str]) -> tuple[dict[int, str], list[str]]:
    """The handlers that may run, by position, each with an error that it catches; and the errors that may escape."""
    reached: dict[int, str] = {}
    escaping = []
    for error in errors:
        for position, (conditions, _) in enumerate(block.handlers):
            caught = catches(conditions, error)
            if caught is not False:
                reached[position] = error if reached.get(position, error) == error else ANY_ERROR
            if caught or (caught is None and "others" in conditions):
                break
        else:
            escaping.append(error)
    return reached, escaping
