"""Steps that make a verdict hang on one thing, and ask for it at once. In a busy table one blocker hides the rest."""

from fuzz import tables, writes
from fuzz.datatypes import COMMON, any_type
from fuzz.expressions import Expressions
from fuzz.scene import Statement
from fuzz.session import RELABELLED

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


def _plain_table(scene):
    return scene.dice.pick(each for each in scene.schema.tables if not each.is_partition)


def _as_default(scene, kind, value):
    table = _plain_table(scene)
    name, column = scene.name(table), scene.unused("c", {each.name for each in table.columns})
    yield Statement(f"ALTER TABLE {name} ADD {column} {kind} DEFAULT ({value})", "rewrite")
    table = next(each for each in scene.schema.tables if each.oid == table.oid)
    yield writes.copy_of(scene, table, [each for each in table.columns if each.name != column and not each.generated])


def inlining(scene):
    dice = scene.dice
    kind = dice.pick(each for each in scene.schema.functions if each.result.kind in COMMON).result.kind
    yield from _as_default(scene, kind, Expressions(scene, volatile=dice.one(0, 0.3)).call(kind, dice.number(0, 2)))


def folding(scene):
    dice, expressions = scene.dice, Expressions(scene, volatile=0.03)
    value = expressions.exact(dice.weighted(COMMON | {"date": 1, "jsonb": 1}), dice.number(1, 2))
    test = dice.one(*_TESTS).format(value=value, condition=expressions.exact("bool", dice.number(1, 2)))
    yield from _as_default(scene, "float8", test)


def conversion(scene):
    table = _plain_table(scene)
    name, column = scene.name(table), scene.unused("c", {each.name for each in table.columns})
    kind, spelling = any_type(scene, rare=0.8)
    default = scene.dice.maybe(f" {tables.default(scene, kind)}", 0.3)
    yield Statement(f"ALTER TABLE {name} ADD {column} {spelling}{default}", "rewrite")
    for _ in range(2):
        now = next(each for each in scene.schema.tables if each.oid == table.oid)
        chosen = scene.dice.pick(each for each in now.columns if each.name == column)
        yield Statement(f"ALTER TABLE {name} {tables.new_type(scene, chosen)}", "rewrite")


def relabelled_built_in(scene):
    function = scene.dice.one(*RELABELLED)
    yield f"ALTER FUNCTION pg_catalog.{function} {'VOLATILE' if RELABELLED[function] == 'STABLE' else 'STABLE'}"
    yield from _as_default(scene, "text", function)
