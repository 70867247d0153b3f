"""Steps that write rows."""

from fuzz.datatypes import COMMON, LITERALS
from fuzz.dice import NothingFits
from fuzz.expressions import Expressions
from fuzz.schema import KEYS
from fuzz.state import Statement
from fuzz.tables import table_name


def _keys(table):
    """For each leaf that a row can reach, the keys of such a row."""
    found = []
    for leaf in table.leaves:
        wanted = {(each.parents[0].key_column, each.key_value) for each in leaf.lineage if each.is_partition}
        if len(dict(wanted)) == len(wanted):
            found.append(dict.fromkeys(KEYS, 1) | dict(wanted))
    if not found:
        raise NothingFits
    return found


def _target(state):
    """Mostly the root of a tree, since a partition alone is much like any table."""
    tables = state.schema.tables + [view for view in state.schema.of_kind("v") if view.triggers]
    return state.dice.pick(tables if state.dice.chance(0.4) else [each for each in tables if not each.is_partition])


def _condition(state, table):
    dice = state.dice
    variables = [(column.name, column.type.kind) for column in table.columns if not column.generated]
    first, second = (Expressions(state, variables).exact("bool", dice.number(0, 2)) for _ in range(2))
    # Most shapes let every row through, since a load of no rows shows nothing.
    return dice.one(
        *(first, f"{first} OR k > 0", f"k > 0 OR {first} AND {second}", f"({first}) IS NOT NULL OR j > 0"),
        *(f"k > 0 OR (k > 0 AND {first})", f"NOT (k < 0 AND {first})", f"(k > 0 AND {first}) OR (j > 0 AND k > 0)"),
        *(f"k > 0 AND (j > 0 OR {first})", f"k > 0 OR NOT ({first} OR {second})", f"k > 0 OR {first} AND random() < 2"),
    )


def copy(state):
    dice, table = state.dice, _target(state)
    given = [column for column in table.columns if not column.generated]
    listed = [column for column in given if column.name in KEYS or dice.chance(0.2)]
    yield copy_of(state, table, listed if dice.chance(0.85) else None)


def copy_of(state, table, columns):
    dice, given = state.dice, columns or [column for column in table.columns if not column.generated]
    listed = f" ({', '.join(column.name for column in given)})" if columns else ""
    marks = state.major >= 16 and dice.chance(0.15)
    options = ["DEFAULT '@'"] * marks + dice.some(["NULL '\\N'", "ENCODING 'UTF8'"], 0.05)
    options += dice.some(["ON_ERROR ignore"], 0.05) if state.major >= 17 else []
    values = {column.name: LITERALS.get(column.type.kind, ("\\N",))[0] for column in given}
    values |= dict.fromkeys(dice.some(values, 0.4 * marks), "@")
    rows = "".join(
        "\t".join(str((values | keys)[column.name]) for column in given) + "\n"
        for keys in _keys(table)
        for _ in range(2)
    )
    sql = f"COPY {state.name(table)}{listed} FROM stdin" + (f" ({', '.join(options)})" if options else "")
    where = f" WHERE {_condition(state, table)}" if state.major >= 12 and dice.chance(0.22) else ""
    return Statement(sql + where, "rows", rows)


def insert(state):
    dice, table = state.dice, state.dice.pick(state.schema.tables + state.schema.of_kind("v"))
    name, keys = state.name(table), ", ".join(KEYS)
    rows = "VALUES " + ", ".join(f"({', '.join(str(row[key]) for key in KEYS)})" for row in _keys(table) * 2)
    forms = [
        f"INSERT INTO {name} ({keys}) {rows}",
        f"INSERT INTO {name} ({keys}) SELECT * FROM ({rows}) AS v RETURNING k",
        f"WITH w AS (INSERT INTO {name} ({keys}) {rows} RETURNING k) SELECT count(*) FROM w",
    ]
    if table.kind == "r":
        forms.append(f"INSERT INTO {name} ({keys}) {rows} ON CONFLICT DO NOTHING")
    if state.major >= 15 and table.kind != "v":
        source = f"({rows}) AS v (x, y, z) ON false"
        forms.append(f"MERGE INTO {name} USING {source} WHEN NOT MATCHED THEN INSERT ({keys}) VALUES (x, y, z)")
    yield Statement(dice.one(*forms), "rows")


def create_as(state):
    """The new table's columns get their types from the query, and later steps change them."""
    dice, name = state.dice, table_name(state)
    value = Expressions(state, subqueries=True).exact(dice.weighted(COMMON | {"varchar": 5, "timestamp": 3}), 2)
    outputs, source = f"1 AS k, 1 AS j, 1 AS i, {value} AS c1", "generate_series(1, 2)"
    if state.schema.tables and dice.chance(0.4):
        outputs, source = "t.*", f"{source} LEFT JOIN {state.name(dice.pick(state.schema.tables))} AS t ON false"
    query = f"SELECT {outputs} FROM {source}"
    view = state.new_name("m", state.schema.relations)
    forms = {
        f"CREATE TABLE {name} AS {query}": 5,
        f"CREATE TABLE {name} AS {query} WITH NO DATA": 1,
        f"SELECT {outputs} INTO {name} FROM {source}": 1,
        f"CREATE MATERIALIZED VIEW {view} AS {query}": 1,
    }
    forms |= {f"REFRESH MATERIALIZED VIEW {state.name(each)}": 6 for each in state.schema.of_kind("m")}
    yield Statement(dice.weighted(forms), "rows")
