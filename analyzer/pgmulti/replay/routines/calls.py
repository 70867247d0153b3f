"""Replays a statement together with the DO blocks, procedures, functions and triggers that it runs."""

import contextlib

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Apply
from pgmulti.replay import session_settings
from pgmulti.replay.executor import Executor, not_analyzed
from pgmulti.replay.routines.effects import RUN_SQL_REMOTELY, call_has_effects
from pgmulti.replay.routines.errors import DATA_ERROR, DATA_OR_NAME_ERROR
from pgmulti.replay.routines.evaluation import builtins
from pgmulti.replay.routines.extensions.ddl import ExtensionCall
from pgmulti.replay.routines.extensions.known import RUN_DDL, extension_of
from pgmulti.replay.routines.functions import FunctionRunner
from pgmulti.replay.routines.interpreter import Interpreter, StepLimitReached
from pgmulti.replay.routines.system_catalogs.reg_functions import IF_MISSING
from pgmulti.replay.routines.triggers import TriggerRunner
from pgmulti.replay.routines.undefined_names import may_use_undefined_name, undefined_name_errors
from pgmulti.replay.routines.unseen_calls import helper_calls, may_be_a_helper, tables_given, unseen_calls
from pgmulti.replay.routines.values import Oid, Record, Value, has_placeholder, truth
from pgmulti.replay.routines.variables import Context, Variable, Variables
from pgmulti.replay.uncertain import taint
from pgmulti.semantics.binding.overloads import function_candidates
from pgmulti.semantics.binding.queries import Binder
from pgmulti.semantics.names import visible_functions
from pgmulti.semantics.settings import SESSION_SETTINGS, put_setting
from pgmulti.source.lexer import split_names, tokens
from pgmulti.source.placeholders import may_be_same, name_pattern, placeholders_in
from pgmulti.source.statement import Statement
from pgmulti.syntax import expressions as e
from pgmulti.syntax import statements as s
from pgmulti.syntax.command_tags import command_tag
from pgmulti.syntax.parser import Parsed
from pgmulti.syntax.walk import find_all
from pgmulti_rules.facts import Unknown


def _unseen_call(call: e.Call, statement: Statement) -> Unknown:
    at, name = statement.location(), ".".join(call.name)
    advice = "pass the functions' definitions with --schema, or pass a snapshot of the database"
    return Unknown("not-analyzed", f"{name}(), called at {at.path}:{at.line}, is not defined in the input", advice, at)


class Routines(Interpreter):
    """The interpreter's entry point. It also decides which function a call means."""

    def __init__(self, executor: Executor) -> None:
        super().__init__(executor)
        self._functions = FunctionRunner(self)
        self._triggers = TriggerRunner(self, self._functions)
        # The current statement's calls of unseen functions that may run DDL.
        self._helpers: list[e.Call] = []

    def run(self, parsed: Parsed, executes_result: bool = False) -> None:
        """Replay one statement of a script. With `executes_result` (`\\gexec`), each value returned is run as SQL."""
        self.restart()
        try:
            while self.executor.firing.at_login:
                variables = {"tg_event": Variable("login"), "tg_tag": Variable("LOGIN")}
                self._triggers.run(self.executor.firing.at_login.pop(0), variables, parsed.statement)
            if executes_result and isinstance(parsed.node, e.Query):
                for row in self.select(parsed.node, Context(parsed.statement, {})):
                    with contextlib.nullcontext() if row.certain else self.maybe(parsed.statement):
                        for text in list(row.fields.values()) or [self.placeholders.new()]:
                            self.run_dynamic(text or "", parsed.statement)
            elif self._may_run_routines(parsed):
                self.run_parsed(parsed, {}, is_discarded=True)
            else:
                self.executor.execute(parsed)
        except StepLimitReached:
            self.executor.give_up(not_analyzed("the very long-running routine", parsed.statement.location()), None)

    def _may_run_routines(self, parsed: Parsed) -> bool:
        node = parsed.node
        if not isinstance(node, e.Query | e.Modify) or self.executor.firing.table_triggers(node):
            return True
        return any(map(self.has_effects, find_all(e.Call, node))) or bool(unseen_calls(self.catalog, node))

    def run_parsed(self, parsed: Parsed, variables: Variables, is_discarded: bool = False) -> list[Record]:
        if self.is_catching and isinstance(parsed.node, e.Query | e.Modify):
            errors = undefined_name_errors(parsed.node, parsed.statement, self.catalog, self.lookups, variables)
            for error, is_sure in errors:
                self.may_fail(error, is_sure)
        tag = command_tag(parsed.statement.sql, parsed.node) if self.catalog.by_name[o.EventTrigger] else ""
        self._triggers.fire_event_triggers("ddl_command_start", tag, parsed)
        mark, rewrites = self.catalog.mark(), self.executor.rewrites
        self.executor.execute(parsed)
        if self.is_catching and may_use_undefined_name(parsed.node, self.catalog.changes_since(mark)):
            self.may_fail(DATA_OR_NAME_ERROR)
        has_rewritten = self.executor.rewrites > rewrites
        statement, node = self.executor.resolved(parsed.statement, parsed.node)
        context = Context(statement, variables)
        outer, self._helpers = self._helpers, self._find_helpers(node, context, is_discarded)
        try:
            rows = self._run_calls(node, context)
        finally:
            self._helpers = outer
        self._triggers.fire_table_triggers(node, parsed.statement)
        if has_rewritten:
            self._triggers.fire_event_triggers("table_rewrite", tag, parsed)
        if tag and any(token.name == "drop" for token in tokens(parsed.statement.sql)):
            self._triggers.fire_event_triggers("sql_drop", tag if tag.startswith(("ALTER", "DROP")) else "", parsed)
        self._triggers.fire_event_triggers("ddl_command_end", tag, parsed)
        return rows

    def _find_helpers(self, node: s.Node, context: Context, is_discarded: bool) -> list[e.Call]:
        """The calls of undefined functions that may run DDL, to be reported once their arguments are known."""
        unseen = unseen_calls(self.catalog, node)
        helpers = helper_calls(self.catalog, node, unseen, is_discarded)
        for call in helpers:
            if placeholders_in(call.name[-1]):
                self._call_any_that_fits(call, context)
        for call in unseen:
            is_suspect = call.arguments and call not in helpers and may_be_a_helper(self.catalog, call)
            if is_suspect and (tables := tables_given(call, node, context, self.placeholders, self.catalog)):
                doubt = _unseen_call(call, context.statement)
                mark = self.catalog.mark()
                taint.taint(self.catalog, tables, doubt)
                self.executor.report(doubt, mark)
        return [call for call in helpers if not placeholders_in(call.name[-1])]

    def _run_calls(self, node: s.Node, context: Context) -> list[Record]:
        match node:
            case e.Query():
                if any(call in self._helpers for call in find_all(e.Call, node.clauses)):
                    self.queries.opaque(node.clauses, context)
                return self.select(node, context)
            case e.Modify() | s.CreateAs(with_data=True):
                return self.queries.opaque(node, context)
            case s.CallProcedure(call):
                self.evaluator.value(call, context)
                self._forget_outputs(call, context)
            case s.Do(body):
                self._functions.run_body(body, context.statement, {})
        return [Record({}, False)]

    def _forget_outputs(self, call: e.Call, context: Context) -> None:
        """CALL sets the variables that it is given for output parameters."""
        procedures = visible_functions(self.catalog, call.name)
        if not procedures or any(each.outputs for each in procedures):
            for argument in call.arguments:
                if isinstance(argument, e.ColumnRef) and (variable := context.variable(argument.name)):
                    variable.set(self.placeholders.new())

    def _call_any_that_fits(self, call: e.Call, context: Context) -> None:
        """Follow each routine with DDL in it that a name computed at run time could mean."""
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
        """Assume that an undefined function changes the tables its arguments name, or any table if they name none."""
        doubt = _unseen_call(call, statement)
        listed = [each for argument in arguments for each in (argument if isinstance(argument, list) else [argument])]
        texts = [self.placeholders.text(argument) for argument in listed if isinstance(argument, str | tuple)]
        named = taint.named_objects(
            self.catalog,
            [part for text in texts for part in ([text] if has_placeholder(text) else [text, *split_names(text)])],
        )
        mark = self.catalog.mark()
        if taint.taint(self.catalog, named, doubt) or taint.taint_everything(self.catalog, doubt):
            self.executor.report(doubt, mark)

    def has_effects(self, node: e.Call) -> bool:
        return node in self._helpers or call_has_effects(self.catalog, node)

    def call(self, node: e.Call, arguments: list[Value], context: Context) -> Value:
        self.count_step()
        if node in self._helpers:
            self._give_up_on_call(node, arguments, context.statement)
        elif node.name[-1] in RUN_SQL_REMOTELY:
            # The connection may lead back to this database, which is how a script escapes its transaction.
            for text in arguments:
                if isinstance(text, str) and taint.may_change_schema(text):
                    self.executor.give_up(
                        not_analyzed("the DDL sent through dblink", context.statement.location()), text
                    )
        elif extension := extension_of(self.catalog, node.name):
            if node.name[-1] in RUN_DDL and not ExtensionCall(self, extension, node, arguments, context).follow():
                self._give_up_on_call(node, arguments[:1], context.statement)
            self.may_fail(DATA_OR_NAME_ERROR)
            return self.placeholders.new()
        if node.name[-1] not in self.catalog.by_name[o.Function]:
            return self._built_in(node, arguments, context)
        candidates = [each for each in function_candidates(self.catalog, node) if o.is_user_object(each.function.id)]
        if len(candidates) > 1 or (candidates and self.catalog.builtins.functions(node.name[-1])):
            bound = Binder(self.catalog, context.statement).expression(node)
            candidates = [c for c in candidates if isinstance(bound, Apply) and c.function.id in bound.functions]
        if not candidates:
            return self._built_in(node, arguments, context)
        if len(candidates) == 1:
            return self._functions.call(candidates[0], arguments, context)
        for candidate in candidates:
            with self.maybe(context.statement):
                self._functions.call(candidate, arguments, context)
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
            case "current_database", []:
                return self.placeholders.database_name()
            case "pg_table_is_visible", [Oid(relation_id)]:
                return self.lookups.is_visible(relation_id)
            case "current_schema" | "current_setting", _:
                current = self.lookups.session_value(name, arguments)
                if len(arguments) == 1 and has_placeholder(current):
                    self.may_fail("undefined_object")
                return current
            case _, [str(text)] if name.startswith("to_") and name[3:] in IF_MISSING:
                return self.lookups.find(name[3:], text)
        if not node.variadic and name in builtins.KNOWN and self.catalog.builtins.functions(name):
            result = self.evaluator.apply(name, arguments, context)
            if name in builtins.MAY_FAIL and has_placeholder(result):
                self.may_fail(DATA_ERROR)
            return result
        if arguments:
            self.may_fail(DATA_OR_NAME_ERROR)
        return self.placeholders.new()
