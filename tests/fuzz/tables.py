"""Steps that create tables and change their columns and storage."""

from fuzz.datatypes import BUILT_IN, any_type, family, spelled
from fuzz.dice import NothingFits
from fuzz.expressions import Expressions
from fuzz.scene import Statement
from fuzz.schema import KEYS

_ZONES = ("'UTC'", "'Europe/Paris'", "'Etc/GMT'", "'Europe/London'", "0", "'Africa/Abidjan'", "DEFAULT", "'UTC0'", "-5")


def default(scene, kind, volatile=0.3):
    return f"DEFAULT ({Expressions(scene, volatile=volatile).assignable(kind, scene.dice.one(0, 1, 1, 2, 2, 3))})"


def column_definition(scene, name, volatile=0.3):
    dice, major = scene.dice, scene.major
    match dice.weighted({"plain": 24, "serial": 1, "identity": 1, "generated": 1.5 * (major >= 12)}):
        case "serial":
            return f"{name} {dice.one('serial', 'bigserial', 'smallserial')}"
        case "identity":
            return f"{name} {dice.one('int', 'bigint')} GENERATED {dice.one('ALWAYS', 'BY DEFAULT')} AS IDENTITY"
        case "generated":
            storage = dice.one("STORED", "VIRTUAL", "") if major >= 18 else "STORED"
            return f"{name} int GENERATED ALWAYS AS ({dice.one('k + 1', 'abs(j)', '7')}) {storage}".strip()
    kind, spelling = any_type(scene, own=0.4)
    # Most functions are there to be called.
    results = [each.result.kind for each in scene.schema.functions if each.result.kind in BUILT_IN]
    if results and dice.chance(0.4):
        spelling = spelled(dice, kind := dice.one(*results))
    is_domain = any(spelling.endswith(each.name) for each in scene.schema.domains)
    has_default = dice.chance(0.3 if is_domain else 0.75)
    value = " DEFAULT NULL" if dice.chance(0.04) else f" {default(scene, kind, volatile)}" if has_default else ""
    return f"{name} {spelling}{value}{dice.maybe(' CHECK (true)', 0.04)}"


def columns(scene, volatile=0.3):
    payload = [column_definition(scene, f"c{number + 1}", volatile) for number in range(scene.dice.one(1, 1, 2, 2, 3))]
    scene.simpler.update({f", {definition}": [""] for definition in payload})
    return ", ".join([*(f"{key} int" for key in KEYS), *payload])


def table_name(scene):
    return scene.new_name("t", scene.schema.relations)


def create_table(scene):
    persistence = scene.dice.weighted({"": 30, "UNLOGGED ": 1, "TEMP ": 0.5})
    yield f"CREATE {persistence}TABLE {scene.dice.maybe('IF NOT EXISTS ', 0.1)}{table_name(scene)} ({columns(scene)})"


def derive_table(scene):
    dice = scene.dice
    source = dice.pick(scene.schema.tables)
    plain = [each for each in scene.schema.tables if each.kind == "r" and not each.is_partition]
    if source in plain and dice.chance(0.5):
        parents = ", ".join(scene.name(each) for each in dict.fromkeys([source, dice.pick(plain)][: dice.one(1, 1, 2)]))
        own = [
            f"{column.name} {column.spelling}{dice.maybe(' ' + default(scene, column.type.kind), 0.6)}"
            for column in dice.some(source.payload, 0.3)
        ]
        own += [column_definition(scene, "c5")] if dice.chance(0.3) else []
        yield f"CREATE TABLE {table_name(scene)} ({', '.join(own)}) INHERITS ({parents})"
        return
    options = ("", "INCLUDING ALL", "INCLUDING DEFAULTS", "INCLUDING ALL EXCLUDING DEFAULTS", "INCLUDING IDENTITY")
    yield f"CREATE TABLE {table_name(scene)} (LIKE {scene.name(source)} {dice.one(*options)})"


def change_inheritance(scene):
    plain = [each for each in scene.schema.tables if each.kind == "r" and not each.is_partition]
    child = scene.dice.pick(plain)
    if child.parents:
        yield f"ALTER TABLE {scene.name(child)} NO INHERIT {scene.name(scene.dice.pick(child.parents))}"
        return
    shape = {(column.name, column.spelling) for column in child.columns}
    parent = scene.dice.pick(
        each for each in plain if each is not child and shape >= {(c.name, c.spelling) for c in each.columns}
    )
    yield f"ALTER TABLE {scene.name(child)} INHERIT {scene.name(parent)}"


def _own_column(scene, table):
    return scene.dice.pick(column for column in table.payload if not column.inherited)


def _add(scene, table):
    name = scene.unused("c", {column.name for column in table.columns})
    if scene.dice.chance(0.08):
        name = f"IF NOT EXISTS {scene.dice.one(name, 'c1')}"
    return f"ADD {scene.dice.maybe('COLUMN ')}{column_definition(scene, name)}"


def _retype(scene, table):
    return new_type(scene, _own_column(scene, table))


def new_type(scene, column):
    dice, old = scene.dice, column.type.kind
    related = [each for each in scene.schema.types if each.kind in family(old)]
    if related and dice.chance(0.4):
        chosen = dice.pick(related)
        kind, spelling = chosen.kind, scene.name(chosen)
    elif old in BUILT_IN and dice.chance(0.85):
        spelling = spelled(dice, kind := dice.one(old, dice.one(*family(old))))
    else:
        spelling = spelled(dice, kind := dice.one("text", "varchar"))
    name, using = column.name, ""
    if dice.chance(0.35) and not column.generated:
        expressions = Expressions(scene, [(name, old), ("k", "int4")], volatile=0.05)
        using = " USING " + dice.one(
            *(name, f"{name}::{spelling}", f"{name}::{column.spelling}", f"{name}::text::{spelling}"),
            *(f"CASE WHEN {expressions.exact('bool', 0)} THEN {name} END", f"COALESCE(NULL, {name})"),
            *(expressions.loose(kind, 1), expressions.loose(kind, 1)),
        )
    collation = dice.maybe(' COLLATE "POSIX"', 0.1) if kind in family("text") else ""
    return f"ALTER {name} {dice.maybe('SET DATA ', 0.2)}TYPE {spelling}{collation}{using}"


def _redefault(scene, table):
    dice, column = scene.dice, scene.dice.pick(table.payload)
    if column.identity:
        return f"ALTER {column.name} {dice.one('DROP IDENTITY', 'SET GENERATED BY DEFAULT')}"
    if column.generated:
        if scene.major < 13:
            raise NothingFits
        return (
            f"ALTER {column.name} {dice.one('DROP EXPRESSION', *['SET EXPRESSION AS (k + 2)'] * (scene.major >= 17))}"
        )
    change = dice.weighted({f"SET {default(scene, column.type.kind)}": 8, "DROP DEFAULT": 2, "SET DEFAULT NULL": 1})
    return f"ALTER {column.name} {change}"


def _drop(scene, table):
    return f"DROP COLUMN {_own_column(scene, table).name}{scene.dice.maybe(' CASCADE')}"


def _storage(scene, table):
    return scene.dice.one(
        *("SET LOGGED", "SET UNLOGGED", "SET LOGGED", "SET (fillfactor = 70)", "ALTER k SET NOT NULL"),
        *["SET ACCESS METHOD heap"] * (scene.major >= 15),
    )


def _alter(scene, first):
    dice = scene.dice
    table = dice.pick(each for each in scene.schema.tables if first is _redefault or not each.is_partition)
    changes = [first(scene, table)]
    if dice.chance(0.15):
        changes.append(dice.one(_add, _retype, _redefault, _drop)(scene, table))
    only = dice.maybe("ONLY ", 0.3) if first in (_redefault, _drop) else ""
    sql = f"ALTER TABLE {dice.maybe('IF EXISTS ', 0.05)}{only}{scene.name(table)} {', '.join(changes)}"
    return Statement(sql, "rewrite" if first in (_add, _retype, _storage) else "")


def add_column(scene):
    yield _alter(scene, _add)


def change_type(scene):
    if scene.dice.chance(0.15):
        yield f"SET {scene.dice.maybe('LOCAL ', 0.2)}TIME ZONE {scene.dice.one(*_ZONES)}"
    yield _alter(scene, _retype)


def change_default(scene):
    yield _alter(scene, _redefault)


def drop_column(scene):
    yield _alter(scene, _drop)


def change_storage(scene):
    yield _alter(scene, _storage)


def add_identity(scene):
    table = scene.dice.pick(scene.schema.tables)
    column = scene.dice.pick(c for c in table.payload if c.spelling in ("integer", "bigint") and not c.identity)
    alter = f"ALTER TABLE {scene.name(table)} ALTER {column.name}"
    yield f"{alter} DROP DEFAULT, ALTER {column.name} SET NOT NULL"
    yield f"{alter} ADD GENERATED BY DEFAULT AS IDENTITY"
