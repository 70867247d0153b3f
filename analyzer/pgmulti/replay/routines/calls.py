"""What a statement sets off: DO blocks, procedures, and the functions that it calls."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Apply
from pgmulti.replay import session_settings
from pgmulti.replay.executor import Executor, not_analyzed
from pgmulti.replay.fired_triggers import event_triggers
from pgmulti.replay.routines import builtins
from pgmulti.replay.routines.blocks import Frame
from pgmulti.replay.routines.effects import RUN_SQL_REMOTELY, call_acts, function_acts, without_comments
from pgmulti.replay.routines.errors import OVER_DATA, OVER_WHAT_IS_MISSING
from pgmulti.replay.routines.expressions import type_text
from pgmulti.replay.routines.interpreter import Exhausted, Machine
from pgmulti.replay.routines.queries import first_of
from pgmulti.replay.routines.system_catalogs.reg_functions import IF_MISSING
from pgmulti.replay.routines.triggers import ddl_commands, subject_of, trigger_variables
from pgmulti.replay.routines.undefined_names import errors_over_names, may_miss_something
from pgmulti.replay.routines.unseen_calls import helper_calls, may_be_a_helper, tables_given, unseen_calls
from pgmulti.replay.routines.values import Record, Value, is_open, truth
from pgmulti.replay.routines.variables import Context, Variable, Variables
from pgmulti.replay.uncertain import taint
from pgmulti.semantics.binding.overloads import Candidate, function_candidates
from pgmulti.semantics.binding.queries import Binder
from pgmulti.semantics.binding.sql_bodies import parse_sql_body
from pgmulti.semantics.names import visible_functions
from pgmulti.semantics.settings import SESSION_SETTINGS, put_setting
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.lexer import split_names, tokens
from pgmulti.source.placeholders import may_be_same, name_pattern, placeholders_in
from pgmulti.source.statement import Origin, Statement, locate
from pgmulti.syntax import expressions as e
from pgmulti.syntax import statements as s
from pgmulti.syntax.command_tags import command_tag
from pgmulti.syntax.parser import Parsed, Unparsed
from pgmulti.syntax.plpgsql.parser import parse_block
from pgmulti.syntax.walk import find_all
from pgmulti_rules.facts import Unknown

_DEEPEST = 8


def _unseen_call(call: e.Call, statement: Statement) -> Unknown:
    at, name = statement.location(), ".".join(call.name)
    advice = f"pass the definition of {name}() with --schema, or a snapshot, which settles it"
    return Unknown("not-analyzed", f"{name}(), called at {at.path}:{at.line}, has not been seen", advice, at)


def _unseen_event_function(trigger: o.EventTrigger, statement: Statement) -> Unknown:
    at = statement.location()
    message = f"the function of event trigger {trigger.name}, which fires at {at.path}:{at.line}, has not been seen"
    return Unknown("not-analyzed", message, "pass its definition with --schema, or a snapshot, which settles it", at)


class Routines(Machine):
    def __init__(self, executor: Executor) -> None:
        super().__init__(executor)
        self._depth = 0
        # The current statement's calls of unseen functions that may run DDL.
        self._helpers: list[e.Call] = []
        # The ids of the triggers that are being followed.
        self._running: set[str] = set()

    def run(self, parsed: Parsed, executes_result: bool = False) -> None:
        """One statement of a script. With `executes_result`, each value that it returns is run as SQL."""
        self.restart()
        try:
            while self.executor.firing.at_login:
                variables = {"tg_event": Variable("login"), "tg_tag": Variable("LOGIN")}
                self._run_trigger(self.executor.firing.at_login.pop(0), variables, parsed.statement)
            if executes_result and isinstance(parsed.node, e.Query):
                for row in self.select(parsed.node, Context(parsed.statement, {})):
                    with contextlib.nullcontext() if row.certain else self.maybe(parsed.statement):
                        for text in list(row.fields.values()) or [self.placeholders.new()]:
                            self.run_dynamic(text or "", parsed.statement)
            elif self._sets_off_something(parsed):
                self.run_parsed(parsed, {}, is_discarded=True)
            else:
                self.executor.execute(parsed)
        except Exhausted:
            self.executor.give_up(not_analyzed("the routine, which runs too long,", parsed.statement.location()), None)

    def _sets_off_something(self, parsed: Parsed) -> bool:
        node = parsed.node
        if not isinstance(node, e.Query | e.Modify) or self.executor.firing.table_triggers(node):
            return True
        return any(map(self.acts, find_all(e.Call, node))) or bool(unseen_calls(self.catalog, node))

    def run_parsed(self, parsed: Parsed, variables: Variables, is_discarded: bool = False) -> list[Record]:
        if self.is_catching and isinstance(parsed.node, e.Query | e.Modify):
            errors = errors_over_names(parsed.node, parsed.statement, self.catalog, self.lookups, variables)
            for error, is_sure in errors:
                self.may_fail(error, is_sure)
        tag = command_tag(parsed.statement.sql, parsed.node) if self.catalog.by_name[o.EventTrigger] else ""
        self._fire_event_triggers("ddl_command_start", tag, parsed)
        mark, rewrites = self.catalog.mark(), self.executor.rewrites
        self.executor.execute(parsed)
        if self.is_catching and may_miss_something(parsed.node, self.catalog.changes_since(mark)):
            self.may_fail(OVER_WHAT_IS_MISSING)
        has_rewritten = self.executor.rewrites > rewrites
        statement, node = self.executor.resolved(parsed.statement, parsed.node)
        context = Context(statement, variables)
        outer, self._helpers = self._helpers, self._find_helpers(node, context, is_discarded)
        try:
            rows = self._run_calls(node, context)
        finally:
            self._helpers = outer
        self._fire_table_triggers(node, parsed.statement)
        if has_rewritten:
            self._fire_event_triggers("table_rewrite", tag, parsed)
        if tag and any(token.name == "drop" for token in tokens(parsed.statement.sql)):
            self._fire_event_triggers("sql_drop", tag if tag.startswith(("ALTER", "DROP")) else "", parsed)
        self._fire_event_triggers("ddl_command_end", tag, parsed)
        return rows

    def _find_helpers(self, node: s.Node, context: Context, is_discarded: bool) -> list[e.Call]:
        """The unseen calls to give up on once their arguments are known. Others are settled here."""
        helpers = helper_calls(self.catalog, node, is_discarded)
        for call in helpers:
            if placeholders_in(call.name[-1]):
                self._call_any_that_fits(call, context)
        for call in unseen_calls(self.catalog, node):
            is_suspect = call.arguments and call not in helpers and may_be_a_helper(self.catalog, call)
            if is_suspect and (tables := tables_given(call, node, context, self.placeholders, self.catalog)):
                doubt = _unseen_call(call, context.statement)
                taint.taint(self.catalog, tables, doubt)
                self.executor.report(doubt)
        return [call for call in helpers if not placeholders_in(call.name[-1])]

    def _run_calls(self, node: s.Node, context: Context) -> list[Record]:
        match node:
            case e.Query():
                if any(call in self._helpers for call in find_all(e.Call, node.clauses)):
                    self.selector.opaque(node.clauses, context)
                return self.select(node, context)
            case e.Modify() | s.CreateAs(with_data=True):
                return self.selector.opaque(node, context)
            case s.CallProcedure(call):
                self.evaluator.value(call, context)
                self._forget_outputs(call, context)
            case s.Do(body):
                self._follow(body, context.statement, {})
        return [Record({}, False)]

    def _forget_outputs(self, call: e.Call, context: Context) -> None:
        """CALL sets the variables that it is given for output parameters."""
        procedures = visible_functions(self.catalog, call.name)
        if not procedures or any(each.outputs for each in procedures):
            for argument in call.arguments:
                if isinstance(argument, e.ColumnRef) and (variable := context.variable(argument.name)):
                    variable.set(self.placeholders.new())

    def _call_any_that_fits(self, call: e.Call, context: Context) -> None:
        """For a name computed at run time. Only the routines with DDL in them are worth following."""
        if len(call.arguments) == 3 and may_be_same(call.name[-1], "set_config"):
            with self.maybe(context.statement):
                self.evaluator.value(call._replace(name=("set_config",)), context)
        for function in taint.named_objects(self.catalog, call.name[-1:]):
            schema = self.catalog.get(o.Schema, function.owner)
            has_ddl = (
                isinstance(function, o.Function)
                and function.definition
                and taint.may_change_schema(function.definition.body.text)
            )
            if schema and has_ddl and all(name_pattern(part).fullmatch(schema.name) for part in call.name[-2:-1]):
                with self.maybe(context.statement):
                    self.evaluator.value(call._replace(name=(schema.name, function.name)), context)

    def _give_up_on_call(self, call: e.Call, arguments: list[Value], statement: Statement) -> None:
        """It is taken to change the tables that its arguments name, or any table if they name none."""
        doubt = _unseen_call(call, statement)
        listed = [each for argument in arguments for each in (argument if isinstance(argument, list) else [argument])]
        texts = [self.placeholders.text(argument) for argument in listed if isinstance(argument, str | tuple)]
        named = taint.named_objects(
            self.catalog, [part for text in texts for part in ([text] if is_open(text) else [text, *split_names(text)])]
        )
        if taint.taint(self.catalog, named, doubt) or taint.taint_everything(self.catalog, doubt):
            self.executor.report(doubt)

    def _fire_table_triggers(self, node: s.Node, statement: Statement) -> None:
        """Whether a statement changes any row is not known, so each trigger may or may not run."""
        firing = self.executor.firing
        if fired := firing.table_triggers(node):
            for each in fired:
                self._run_trigger(each.trigger, trigger_variables(self.catalog, each), statement)
            firing.note_followed(node)

    def _fire_event_triggers(self, event: str, tag: str, parsed: Parsed) -> None:
        triggers = event_triggers(self.catalog, event, tag) if tag else []
        if not triggers:
            return
        outer, self.ddl_commands = self.ddl_commands, ddl_commands(self.catalog, self.placeholders, parsed, tag)
        try:
            for trigger in triggers:
                if self.catalog.function(trigger.function):
                    self._run_trigger(trigger, {"tg_event": Variable(event), "tg_tag": Variable(tag)}, parsed.statement)
                elif table := subject_of(self.catalog, parsed):
                    doubt = _unseen_event_function(trigger, parsed.statement)
                    taint.taint(self.catalog, [table], doubt)
                    self.executor.report(doubt)
        finally:
            self.ddl_commands = outer

    def _run_trigger(self, trigger: o.Trigger | o.EventTrigger, variables: Variables, statement: Statement) -> None:
        """One that fires itself is followed once. That of an extension written in C is taken to run no DDL."""
        function = self.catalog.get(o.Function, trigger.function)
        if trigger.id in self._running or not (function and function.definition):
            return
        if function.definition.body.language in ("c", "internal"):
            return
        kind = "event trigger" if isinstance(trigger, o.EventTrigger) else "trigger"
        self._running.add(trigger.id)
        outer = self.trigger_doubt
        try:
            at = statement.location()
            self.trigger_doubt = doubt = Unknown(
                "not-analyzed", f"{kind} {trigger.name} may run DDL when it fires at {at.path}:{at.line}", at=at
            )
            with self.executor.without_writes(), self.executor.maybe(doubt):
                self._invoke(function, variables)
        finally:
            self._running.remove(trigger.id)
            self.trigger_doubt = outer

    def acts(self, node: e.Call) -> bool:
        return node in self._helpers or call_acts(self.catalog, node)

    def call(self, node: e.Call, arguments: list[Value], context: Context) -> Value:
        self.spend()
        if node in self._helpers:
            self._give_up_on_call(node, arguments, context.statement)
        elif node.name[-1] in RUN_SQL_REMOTELY:
            # The connection may lead back to this database, which is how a script escapes its transaction.
            for text in arguments:
                if isinstance(text, str) and taint.may_change_schema(text):
                    self.executor.give_up(not_analyzed("the DDL sent by dblink", context.statement.location()), text)
        if node.name[-1] not in self.catalog.by_name[o.Function]:
            return self._built_in(node, arguments, context)
        candidates = [each for each in function_candidates(self.catalog, node) if o.is_user_object(each.function.id)]
        if len(candidates) > 1 or (candidates and self.catalog.builtins.functions(node.name[-1])):
            bound = Binder(self.catalog, context.statement).expression(node)
            candidates = [c for c in candidates if isinstance(bound, Apply) and c.function.id in bound.functions]
        if not candidates:
            return self._built_in(node, arguments, context)
        if len(candidates) == 1:
            return self._call_function(candidates[0], arguments, context)
        for candidate in candidates:
            with self.maybe(context.statement):
                self._call_function(candidate, arguments, context)
        return self.placeholders.new()

    def _built_in(self, node: e.Call, arguments: list[Value], context: Context) -> Value:
        name = node.name[-1]
        match name, arguments:
            case "set_config", [str(setting), str() | None as value, local]:
                doubt = not_analyzed(f"the value of {setting}", context.statement.location())
                for each in SESSION_SETTINGS if placeholders_in(setting) else ():
                    if may_be_same(setting, each):
                        put_setting(self.catalog, "local" if truth(local) else "session", each, doubt)
                session_settings.set_value(
                    self.executor.draft(context.statement), s.Set(setting.lower(), value, bool(truth(local))), doubt
                )
                return value
            case "current_schema" | "current_setting", _:
                current = self.lookups.session_value(name, arguments)
                if len(arguments) == 1 and is_open(current):
                    self.may_fail("undefined_object")
                return current
            case _, [str(text)] if name.startswith("to_") and name[3:] in IF_MISSING:
                return self.lookups.find(name[3:], text)
        if not node.variadic and name in builtins.KNOWN and self.catalog.builtins.functions(name):
            result = self.evaluator.apply(name, arguments, context)
            if name in builtins.MAY_FAIL and is_open(result):
                self.may_fail(OVER_DATA)
            return result
        if arguments:
            self.may_fail(OVER_WHAT_IS_MISSING)
        return self.placeholders.new()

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
                    self.evaluator.value(default, context) if default and position not in given else given.get(position)
                )
                position += 1
            # A polymorphic parameter, or one of a column's type, takes what it is given.
            type_name = "" if parameter.type.of_column or type_name.startswith("any") else type_name
            variable = Variable(self.evaluator.cast(value, type_name, context.is_sure), type_name, yields=True)
            variables[parameter.name] = variables[f"{function.name}.{parameter.name}"] = variable
            # PL/pgSQL numbers its output parameters too.
            if function.definition and function.definition.body.language == "plpgsql":
                variables[f"${number}"] = variable
            elif parameter.mode != "out":
                variables[f"${position}"] = variable
        return variables

    def _call_function(self, candidate: Candidate, arguments: list[Value], context: Context) -> Value:
        function = candidate.function
        if function.strict and None in arguments and not candidate.packs:
            return None
        parameters = self._parameters(candidate, arguments, context)
        if (
            function.strict
            and any(map(self.placeholders.may_be_null, arguments))
            and not function_acts(self.catalog, function, set())
        ):
            self.may_fail(OVER_WHAT_IS_MISSING)
            return self.placeholders.new()
        return self._invoke(function, parameters)

    def _invoke(self, function: o.Function, variables: Variables) -> Value:
        definition, origin = function.definition, function.origin
        if definition is None or origin is None or definition.kind == "aggregate":
            return self.placeholders.new()
        if function.doubt and function_acts(self.catalog, function, set()):
            self.executor.give_up(function.doubt, None)
        if self._depth >= _DEEPEST:
            if function_acts(self.catalog, function, set()):
                self._give_up_on_body(definition.body, origin.statement)
            return self.placeholders.new()
        has_result = function.result != "void" and function.kind != "procedure"
        with self._settings(function):
            if definition.statements is None:
                result = self._follow(definition.body, origin.statement, variables, has_result)
            else:
                result = self._sql_body(
                    [Parsed(origin.statement, node, True) for node in definition.statements], variables, has_result
                )
        if function.returns_set or function.doubt or function.outputs or function.result == "void":
            return self.placeholders.new()
        return self.evaluator.cast(result, "" if function.result.startswith("any") else function.result)

    @contextlib.contextmanager
    def _settings(self, function: o.Function) -> Iterator[None]:
        """A routine's SET clauses hold while it runs."""
        settings: dict[str, str | Unknown] = dict(function.settings)
        for name, _ in function.settings:
            for placeholder in placeholders_in(name)[:1]:
                doubt = unfilled(placeholder, locate(function.origin), f"a setting of {function.name}()")
                settings |= {each: doubt for each in SESSION_SETTINGS if may_be_same(name, each)}
        outer = {name: self.catalog.get(o.Setting, f"local:{name}") for name in settings}
        for name, value in settings.items():
            put_setting(self.catalog, "local", name, value)
        yield
        for name, previous in outer.items():
            self.catalog.remove(f"local:{name}")
            if previous:
                self.catalog.put(previous)

    def _follow(self, body: s.Body, outer: Statement, variables: Variables, has_result: bool = False) -> Value:
        if body.language == "sql":
            return self._sql_body(parse_sql_body(body, Origin(outer), self.catalog.server), variables, has_result)
        block = parse_block(body, outer)
        if block is None:
            self._give_up_on_body(body, outer)
            return self.placeholders.new()
        with self._deeper():
            return Frame(self, variables, outer).run(block)

    def _sql_body(self, statements: Sequence[Parsed | Unparsed], variables: Variables, has_result: bool) -> Value:
        rows = [Record({}, False)]
        with self._deeper():
            for statement in statements:
                if isinstance(statement, Unparsed):
                    self.executor.refuse(statement)
                else:
                    rows = self.run_parsed(statement, variables, not has_result or statement is not statements[-1])
        if not rows:
            return None
        first = first_of(rows, self.placeholders)
        is_known = first.certain and first.is_complete and len(first.fields) == 1
        return next(iter(first.fields.values())) if is_known else self.placeholders.new()

    @contextlib.contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _give_up_on_body(self, body: s.Body, outer: Statement) -> None:
        """Without EXECUTE, PL/pgSQL can only change what it names."""
        doubt = not_analyzed(f"the {body.language} routine", outer.location())
        code = without_comments(body.text) if body.language == "plpgsql" else body.text
        is_dynamic = re.search(r"(?i)exec(?!ute\s+(?:function|procedure)\b)", code)
        if is_dynamic or (body.language != "plpgsql" and taint.may_change_schema(body.text)):
            self.executor.give_up(doubt, None)
        elif taint.may_change_schema(body.text):
            taint.taint(
                self.catalog, taint.named_objects(self.catalog, (token.name for token in tokens(body.text))), doubt
            )
            self.executor.report(doubt)
