"""Runs the body of a function, a procedure or a DO block, with its parameters and SET clauses."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from pgmulti.catalog import objects as o
from pgmulti.replay.executor import not_analyzed
from pgmulti.replay.routines.effects import function_has_effects, without_comments
from pgmulti.replay.routines.errors import DATA_OR_NAME_ERROR
from pgmulti.replay.routines.evaluation.expressions import type_text
from pgmulti.replay.routines.evaluation.queries import first_of
from pgmulti.replay.routines.interpreter import Interpreter
from pgmulti.replay.routines.plpgsql.blocks import Frame
from pgmulti.replay.routines.values import Record, Value
from pgmulti.replay.routines.variables import Context, Variable, Variables
from pgmulti.replay.uncertain import taint
from pgmulti.semantics.binding.overloads import Candidate
from pgmulti.semantics.binding.sql_bodies import parse_sql_body
from pgmulti.semantics.settings import SESSION_SETTINGS, local_settings
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import may_be_same, placeholders_in
from pgmulti.source.statement import Origin, Statement, locate
from pgmulti.syntax import statements as s
from pgmulti.syntax.parser import Parsed, Unparsed
from pgmulti.syntax.plpgsql.parser import parse_block
from pgmulti_rules.facts import Unknown

_MOST_NESTED_CALLS = 8


class FunctionRunner:
    """Follows calls of the routines that the input defines."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._catalog = interpreter.catalog
        self._executor = interpreter.executor
        self._placeholders = interpreter.placeholders
        self._depth = 0

    def _parameters(self, candidate: Candidate, arguments: list[Value], context: Context) -> Variables:
        function = candidate.function
        given = dict(zip(candidate.positions, arguments, strict=True))
        if candidate.packs:
            given[len(function.parameters) - 1] = arguments[len(function.parameters) - 1 :]
        variables, position = {}, 0
        for number, parameter in enumerate(function.definition.parameters if function.definition else (), 1):
            value, default, type_name = None, parameter.default, type_text(parameter.type._replace(modifiers=()))
            if parameter.mode != "out":
                value = (
                    self._interpreter.evaluator.value(default, context)
                    if default and position not in given
                    else given.get(position)
                )
                position += 1
            # A polymorphic parameter, or one of a column's type, takes what it is given.
            type_name = "" if parameter.type.of_column or type_name.startswith("any") else type_name
            variable = Variable(
                self._interpreter.evaluator.cast(value, type_name, context.is_sure), type_name, prefers_column=True
            )
            variables[parameter.name] = variables[f"{function.name}.{parameter.name}"] = variable
            # PL/pgSQL numbers its output parameters too.
            if function.definition and function.definition.body.language == "plpgsql":
                variables[f"${number}"] = variable
            elif parameter.mode != "out":
                variables[f"${position}"] = variable
        return variables

    def call(self, candidate: Candidate, arguments: list[Value], context: Context) -> Value:
        function = candidate.function
        if function.strict and None in arguments and not candidate.packs:
            return None
        parameters = self._parameters(candidate, arguments, context)
        may_be_skipped = function.strict and any(map(self._placeholders.may_be_null, arguments))
        if may_be_skipped and not function_has_effects(self._catalog, function):
            self._interpreter.may_fail(DATA_OR_NAME_ERROR)
            return self._placeholders.new()
        return self.invoke(function, parameters)

    def invoke(self, function: o.Function, variables: Variables) -> Value:
        definition, origin = function.definition, function.origin
        if definition is None or origin is None or definition.kind == "aggregate":
            return self._placeholders.new()
        if function.doubt and function_has_effects(self._catalog, function):
            self._executor.give_up(function.doubt, None)
        if self._depth >= _MOST_NESTED_CALLS:
            if function_has_effects(self._catalog, function):
                self._give_up_on_body(definition.body, origin.statement)
            return self._placeholders.new()
        has_result = function.result != "void" and function.kind != "procedure"
        with local_settings(self._catalog, self._settings(function)):
            if definition.statements is None:
                result = self.run_body(definition.body, origin.statement, variables, has_result)
            else:
                result = self._sql_body(
                    [Parsed(origin.statement, node, True) for node in definition.statements], variables, has_result
                )
        if function.returns_set or function.doubt or function.outputs or function.result == "void":
            return self._placeholders.new()
        return self._interpreter.evaluator.cast(result, "" if function.result.startswith("any") else function.result)

    def _settings(self, function: o.Function) -> dict[str, str | Unknown]:
        """The routine's SET clauses, which hold while it runs."""
        settings: dict[str, str | Unknown] = dict(function.settings)
        for name, _ in function.settings:
            for placeholder in placeholders_in(name)[:1]:
                doubt = unfilled(placeholder, locate(function.origin), f"a setting of {function.name}()")
                settings |= {each: doubt for each in SESSION_SETTINGS if may_be_same(name, each)}
        return settings

    def run_body(self, body: s.Body, outer: Statement, variables: Variables, has_result: bool = False) -> Value:
        if body.language == "sql":
            return self._sql_body(parse_sql_body(body, Origin(outer), self._catalog.server), variables, has_result)
        block = parse_block(body, outer)
        if block is None:
            self._give_up_on_body(body, outer)
            return self._placeholders.new()
        with self._deeper():
            return Frame(self._interpreter, variables, outer).run(block)

    def _sql_body(self, statements: Sequence[Parsed | Unparsed], variables: Variables, has_result: bool) -> Value:
        rows = [Record({}, False)]
        with self._deeper():
            for statement in statements:
                if isinstance(statement, Unparsed):
                    self._executor.refuse(statement)
                else:
                    rows = self._interpreter.run_parsed(
                        statement, variables, not has_result or statement is not statements[-1]
                    )
        if not rows:
            return None
        first = first_of(rows, self._placeholders)
        is_known = first.certain and first.is_complete and len(first.fields) == 1
        return next(iter(first.fields.values())) if is_known else self._placeholders.new()

    @contextlib.contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _give_up_on_body(self, body: s.Body, outer: Statement) -> None:
        """Put in doubt what an unreadable body may change. Without EXECUTE, PL/pgSQL changes only what it names."""
        doubt = not_analyzed(f"the {body.language} routine", outer.location())
        code = without_comments(body.text) if body.language == "plpgsql" else body.text
        is_dynamic = re.search(r"(?i)exec(?!ute\s+(?:function|procedure)\b)", code)
        if is_dynamic or (body.language != "plpgsql" and taint.may_change_schema(body.text)):
            self._executor.give_up(doubt, None)
        elif taint.may_change_schema(body.text):
            mark = self._catalog.mark()
            taint.taint(
                self._catalog, taint.named_objects(self._catalog, (token.name for token in tokens(body.text))), doubt
            )
            self._executor.report(doubt, mark)
