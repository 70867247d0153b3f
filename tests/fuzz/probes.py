"""Steps that make a verdict hang on one thing, and ask for it at once. In a busy table one blocker hides the rest."""

from fuzz import tables, writes
from fuzz.datatypes import COMMON, any_type
from fuzz.expressions import Expressions
from fuzz.session import RELABELLED
from fuzz.state import Statement

# Whether the volatile call is left depends on whether the planner finds a constant, and which.
_TESTS = (
    "CASE WHEN ({value}) IS NULL THEN random() END",
    "CASE WHEN ({value}) IS NOT NULL THEN random() END",
    "length(COALESCE(({value})::text, timeofday()))",
    "length(({value})::text) + random()",
    "CASE WHEN {condition} THEN 1 ELSE random() END",
    "CASE WHEN {condition} THEN random() END",
    "({condition} AND random() < 2)::int",
)


def _plain_table(state):
    return state.dice.pick(each for each in state.schema.tables if not each.is_partition)


def _as_default(state, kind, value):
    table = _plain_table(state)
    name, column = state.name(table), state.unused("c", {each.name for each in table.columns})
    yield Statement(f"ALTER TABLE {name} ADD {column} {kind} DEFAULT ({value})", "rewrite")
    table = next(each for each in state.schema.tables if each.oid == table.oid)
    yield writes.copy_of(state, table, [each for each in table.columns if each.name != column and not each.generated])


def inlining(state):
    dice = state.dice
    kind = dice.pick(each for each in state.schema.functions if each.result.kind in COMMON).result.kind
    yield from _as_default(state, kind, Expressions(state, volatile=dice.one(0, 0.3)).call(kind, dice.number(0, 2)))


def folding(state):
    dice, expressions = state.dice, Expressions(state, volatile=0.03)
    value = expressions.exact(dice.weighted(COMMON | {"date": 1, "jsonb": 1}), dice.number(1, 2))
    test = dice.one(*_TESTS).format(value=value, condition=expressions.exact("bool", dice.number(1, 2)))
    yield from _as_default(state, "float8", test)


def conversion(state):
    table = _plain_table(state)
    name, column = state.name(table), state.unused("c", {each.name for each in table.columns})
    kind, type_name = any_type(state, rare=0.8)
    default = state.dice.maybe(f" {tables.default(state, kind)}", 0.3)
    yield Statement(f"ALTER TABLE {name} ADD {column} {type_name}{default}", "rewrite")
    for _ in range(2):
        now = next(each for each in state.schema.tables if each.oid == table.oid)
        chosen = state.dice.pick(each for each in now.columns if each.name == column)
        yield Statement(f"ALTER TABLE {name} {tables.new_type(state, chosen)}", "rewrite")


def relabelled_built_in(state):
    function = state.dice.one(*RELABELLED)
    yield f"ALTER FUNCTION pg_catalog.{function} {'VOLATILE' if RELABELLED[function] == 'STABLE' else 'STABLE'}"
    yield from _as_default(state, "text", function)
