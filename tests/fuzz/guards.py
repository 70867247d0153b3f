"""Conditions that ask the system views what exists. About half are on something that does not."""

from fuzz.dice import NothingFits
from fuzz.schema import Named


def _or_another(state, name):
    """The stock of names is small, so another number often gives one that was dropped or renamed."""
    return name if state.dice.chance(0.65) else f"{name.rstrip('0123456789')}{state.dice.number(1, 4)}"


def _perhaps(state, objects):
    found = state.dice.pick(objects)
    return found, Named(found.schema if found.schema != "pg_temp" else "public", _or_another(state, found.name))


def _relation(state):
    dice, (_, asked) = state.dice, _perhaps(state, state.schema.relations)
    schema, name = asked.schema, asked.name
    return dice.one(
        f"SELECT WHERE to_regclass('{dice.one(name, asked.qualified)}') IS NOT NULL",
        f"SELECT FROM pg_class WHERE relname = '{name}'" + dice.one("", " AND relkind = 'r'", " AND relispartition"),
        f"SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = '{schema}'"
        f" AND c.relname = '{name}'" + dice.maybe(" AND relpersistence = 'p'", 0.3),
        f"SELECT FROM pg_tables WHERE tablename = '{name}' AND schemaname = {dice.one(repr(schema), 'current_schema')}",
        f"SELECT FROM information_schema.tables WHERE table_name = '{name}'"
        + dice.one("", f" AND table_schema = '{schema}'", " AND table_type = 'BASE TABLE'"),
        f"SELECT FROM pg_inherits WHERE {dice.one('inhrelid', 'inhparent')} = to_regclass('{asked.qualified}')",
    )


def _column(state):
    dice, table = state.dice, state.dice.pick(state.schema.of_kind("rpvm"))
    column = dice.pick(table.payload)
    name = _or_another(state, column.name)
    return dice.one(
        f"SELECT FROM pg_attribute WHERE attrelid = '{state.name(table)}'::regclass AND attname = '{name}'"
        + dice.one("", " AND NOT attisdropped", " AND atthasdef", " AND attnotnull", " AND atttypid = 'text'::regtype"),
        f"SELECT FROM information_schema.columns WHERE table_name = '{table.name}' AND column_name = '{name}'"
        + dice.one(
            *("", f" AND table_schema = '{table.schema}'", " AND column_default IS NULL", " AND is_nullable = 'YES'"),
            f" AND data_type = '{column.type_name.partition('(')[0]}'",
            f" AND udt_name = '{column.type.kind}'",
        ),
    )


def _trigger(state):
    dice, table = state.dice, state.dice.pick(each for each in state.schema.relations if each.triggers)
    name = _or_another(state, dice.one(*sorted(table.triggers)))
    table = dice.pick([table, *table.children])
    return dice.one(
        f"SELECT FROM pg_trigger WHERE tgname = '{name}'",
        f"SELECT FROM pg_trigger WHERE tgrelid = '{state.name(table)}'::regclass AND "
        + dice.one(f"tgname = '{name}'", "NOT tgisinternal", f"tgname = '{name}' AND tgenabled = 'O'"),
        f"SELECT FROM information_schema.triggers WHERE event_object_table = '{table.name}'"
        f" AND trigger_name = '{name}'",
    )


def _function(state):
    dice, (found, asked) = state.dice, _perhaps(state, state.schema.functions)
    types = ", ".join(state.name(each) for each in found.types)
    return dice.one(
        f"SELECT FROM pg_proc WHERE proname = '{asked.name}'" + dice.maybe(" AND provolatile = 'v'", 0.3),
        f"SELECT WHERE to_regproc('{asked.name}') IS NOT NULL",
        f"SELECT WHERE to_regprocedure('{asked.qualified}({types})') IS NOT NULL",
        f"SELECT FROM information_schema.routines WHERE routine_name = '{asked.name}'"
        f" AND routine_schema = '{asked.schema}'",
    )


def _type(state):
    dice, (_, asked) = state.dice, _perhaps(state, state.schema.types + state.schema.relations)
    return dice.one(
        f"SELECT FROM pg_type WHERE typname = '{asked.name}'" + dice.maybe(" AND typtype = 'd'", 0.3),
        f"SELECT WHERE to_regtype('{dice.one(asked.name, asked.qualified)}') IS NOT NULL",
    )


def _schema(state):
    name = f"s{state.dice.number(1, 4)}"
    return state.dice.one(
        f"SELECT FROM pg_namespace WHERE nspname = '{name}'",
        f"SELECT FROM information_schema.schemata WHERE schema_name = '{name}'",
        f"SELECT WHERE to_regnamespace('{name}') IS NOT NULL",
    )


def _rows(state):
    """The analyzer cannot know this one, and must keep what holds either way."""
    return f"SELECT FROM {state.name(state.dice.pick(state.schema.tables))}"


def guard(state):
    dice = state.dice
    try:
        ask = dice.weighted({_relation: 5, _column: 5, _trigger: 4, _function: 3, _type: 2, _schema: 1, _rows: 0.5})
        query = ask(state)
    except NothingFits:
        query = _schema(state)
    if query.startswith("SELECT WHERE "):
        condition = query.removeprefix("SELECT WHERE ")
    else:
        counted = f"({query.replace('SELECT', 'SELECT count(*)', 1)}) {dice.one('> 0', '= 1')}"
        condition = dice.weighted({f"EXISTS ({query})": 2, f"EXISTS ({query.replace('SELECT', 'SELECT 1', 1)})": 2})
        condition = counted if dice.chance(0.2) else condition
    return dice.maybe("NOT ") + condition
