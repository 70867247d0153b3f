"""Steps that create tables and change their columns and storage."""

from fuzz.datatypes import BUILT_IN, any_name_of, any_type, family
from fuzz.dice import NothingFits
from fuzz.expressions import Expressions
from fuzz.schema import KEYS
from fuzz.state import Statement

_ZONES = ("'UTC'", "'Europe/Paris'", "'Etc/GMT'", "'Europe/London'", "0", "'Africa/Abidjan'", "DEFAULT", "'UTC0'", "-5")


def default(state, kind, volatile=0.3):
    return f"DEFAULT ({Expressions(state, volatile=volatile).assignable(kind, state.dice.one(0, 1, 1, 2, 2, 3))})"


def column_definition(state, name, volatile=0.3):
    dice, major = state.dice, state.major
    match dice.weighted({"plain": 24, "serial": 1, "identity": 1, "generated": 1.5 * (major >= 12)}):
        case "serial":
            return f"{name} {dice.one('serial', 'bigserial', 'smallserial')}"
        case "identity":
            return f"{name} {dice.one('int', 'bigint')} GENERATED {dice.one('ALWAYS', 'BY DEFAULT')} AS IDENTITY"
        case "generated":
            storage = dice.one("STORED", "VIRTUAL", "") if major >= 18 else "STORED"
            return f"{name} int GENERATED ALWAYS AS ({dice.one('k + 1', 'abs(j)', '7')}) {storage}".strip()
    kind, type_name = any_type(state, own=0.4)
    # Most functions are there to be called.
    results = [each.result.kind for each in state.schema.functions if each.result.kind in BUILT_IN]
    if results and dice.chance(0.4):
        type_name = any_name_of(dice, kind := dice.one(*results))
    is_domain = any(type_name.endswith(each.name) for each in state.schema.domains)
    has_default = dice.chance(0.3 if is_domain else 0.75)
    value = " DEFAULT NULL" if dice.chance(0.04) else f" {default(state, kind, volatile)}" if has_default else ""
    return f"{name} {type_name}{value}{dice.maybe(' CHECK (true)', 0.04)}"


def columns(state, volatile=0.3):
    payload = [column_definition(state, f"c{number + 1}", volatile) for number in range(state.dice.one(1, 1, 2, 2, 3))]
    state.simpler.update({f", {definition}": [""] for definition in payload})
    return ", ".join([*(f"{key} int" for key in KEYS), *payload])


def table_name(state):
    return state.new_name("t", state.schema.relations)


def create_table(state):
    persistence = state.dice.weighted({"": 30, "UNLOGGED ": 1, "TEMP ": 0.5})
    yield f"CREATE {persistence}TABLE {state.dice.maybe('IF NOT EXISTS ', 0.1)}{table_name(state)} ({columns(state)})"


def derive_table(state):
    dice = state.dice
    source = dice.pick(state.schema.tables)
    plain = [each for each in state.schema.tables if each.kind == "r" and not each.is_partition]
    if source in plain and dice.chance(0.5):
        parents = ", ".join(state.name(each) for each in dict.fromkeys([source, dice.pick(plain)][: dice.one(1, 1, 2)]))
        own = [
            f"{column.name} {column.type_name}{dice.maybe(' ' + default(state, column.type.kind), 0.6)}"
            for column in dice.some(source.payload, 0.3)
        ]
        own += [column_definition(state, "c5")] if dice.chance(0.3) else []
        yield f"CREATE TABLE {table_name(state)} ({', '.join(own)}) INHERITS ({parents})"
        return
    options = ("", "INCLUDING ALL", "INCLUDING DEFAULTS", "INCLUDING ALL EXCLUDING DEFAULTS", "INCLUDING IDENTITY")
    yield f"CREATE TABLE {table_name(state)} (LIKE {state.name(source)} {dice.one(*options)})"


def change_inheritance(state):
    plain = [each for each in state.schema.tables if each.kind == "r" and not each.is_partition]
    child = state.dice.pick(plain)
    if child.parents:
        yield f"ALTER TABLE {state.name(child)} NO INHERIT {state.name(state.dice.pick(child.parents))}"
        return
    shape = {(column.name, column.type_name) for column in child.columns}
    parent = state.dice.pick(
        each for each in plain if each is not child and shape >= {(c.name, c.type_name) for c in each.columns}
    )
    yield f"ALTER TABLE {state.name(child)} INHERIT {state.name(parent)}"


def _own_column(state, table):
    return state.dice.pick(column for column in table.payload if not column.inherited)


def _add(state, table):
    name = state.unused("c", {column.name for column in table.columns})
    if state.dice.chance(0.08):
        name = f"IF NOT EXISTS {state.dice.one(name, 'c1')}"
    return f"ADD {state.dice.maybe('COLUMN ')}{column_definition(state, name)}"


def _retype(state, table):
    return new_type(state, _own_column(state, table))


def new_type(state, column):
    dice, old = state.dice, column.type.kind
    related = [each for each in state.schema.types if each.kind in family(old)]
    if related and dice.chance(0.4):
        chosen = dice.pick(related)
        kind, type_name = chosen.kind, state.name(chosen)
    elif old in BUILT_IN and dice.chance(0.85):
        type_name = any_name_of(dice, kind := dice.one(old, dice.one(*family(old))))
    else:
        type_name = any_name_of(dice, kind := dice.one("text", "varchar"))
    name, using = column.name, ""
    if dice.chance(0.35) and not column.generated:
        expressions = Expressions(state, [(name, old), ("k", "int4")], volatile=0.05)
        using = " USING " + dice.one(
            *(name, f"{name}::{type_name}", f"{name}::{column.type_name}", f"{name}::text::{type_name}"),
            *(f"CASE WHEN {expressions.exact('bool', 0)} THEN {name} END", f"COALESCE(NULL, {name})"),
            *(expressions.coercible(kind, 1), expressions.coercible(kind, 1)),
        )
    collation = dice.maybe(' COLLATE "POSIX"', 0.1) if kind in family("text") else ""
    return f"ALTER {name} {dice.maybe('SET DATA ', 0.2)}TYPE {type_name}{collation}{using}"


def _redefault(state, table):
    dice, column = state.dice, state.dice.pick(table.payload)
    if column.identity:
        return f"ALTER {column.name} {dice.one('DROP IDENTITY', 'SET GENERATED BY DEFAULT')}"
    if column.generated:
        if state.major < 13:
            raise NothingFits
        return (
            f"ALTER {column.name} {dice.one('DROP EXPRESSION', *['SET EXPRESSION AS (k + 2)'] * (state.major >= 17))}"
        )
    change = dice.weighted({f"SET {default(state, column.type.kind)}": 8, "DROP DEFAULT": 2, "SET DEFAULT NULL": 1})
    return f"ALTER {column.name} {change}"


def _drop(state, table):
    return f"DROP COLUMN {_own_column(state, table).name}{state.dice.maybe(' CASCADE')}"


def _storage(state, table):
    return state.dice.one(
        *("SET LOGGED", "SET UNLOGGED", "SET LOGGED", "SET (fillfactor = 70)", "ALTER k SET NOT NULL"),
        *["SET ACCESS METHOD heap"] * (state.major >= 15),
    )


def _alter(state, first):
    dice = state.dice
    table = dice.pick(each for each in state.schema.tables if first is _redefault or not each.is_partition)
    changes = [first(state, table)]
    if dice.chance(0.15):
        changes.append(dice.one(_add, _retype, _redefault, _drop)(state, table))
    only = dice.maybe("ONLY ", 0.3) if first in (_redefault, _drop) else ""
    sql = f"ALTER TABLE {dice.maybe('IF EXISTS ', 0.05)}{only}{state.name(table)} {', '.join(changes)}"
    return Statement(sql, "rewrite" if first in (_add, _retype, _storage) else "")


def add_column(state):
    yield _alter(state, _add)


def change_type(state):
    if state.dice.chance(0.15):
        yield f"SET {state.dice.maybe('LOCAL ', 0.2)}TIME ZONE {state.dice.one(*_ZONES)}"
    yield _alter(state, _retype)


def change_default(state):
    yield _alter(state, _redefault)


def drop_column(state):
    yield _alter(state, _drop)


def change_storage(state):
    yield _alter(state, _storage)


def add_identity(state):
    table = state.dice.pick(state.schema.tables)
    column = state.dice.pick(c for c in table.payload if c.type_name in ("integer", "bigint") and not c.identity)
    alter = f"ALTER TABLE {state.name(table)} ALTER {column.name}"
    yield f"{alter} DROP DEFAULT, ALTER {column.name} SET NOT NULL"
    yield f"{alter} ADD GENERATED BY DEFAULT AS IDENTITY"
