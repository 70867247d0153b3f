"""The example scripts that `coverage` prints for a gate or a hazard that no test reaches. Each ends with the write."""

from collections.abc import Iterator
from typing import NamedTuple

from pgmulti_rules.profile import Gate, Profile

_FUNCTION = "CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';"
_SERVER = (
    "CREATE EXTENSION postgres_fdw;",
    "CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw;  -- to run this, point it at a database with a table t",
    "CREATE USER MAPPING FOR CURRENT_USER SERVER far;",
)


class _Shape(NamedTuple):
    """How a case differs from a plain write into a plain table."""

    kind: str = "table"
    before: tuple[str, ...] = ()
    columns: str = "a int"
    using: str = ""
    after: tuple[str, ...] = ()
    value: str = "g"
    clause: str = ""
    prepared: bool = False
    values: bool = False
    batch_size: int = 100
    target: str = "t"
    explained: bool = False
    where: str = ""


def _trigger(timing: str, level: str = "FOR EACH ROW") -> tuple[str, ...]:
    return _FUNCTION, f"CREATE TRIGGER g {timing} INSERT ON t {level} EXECUTE PROCEDURE pass();"


# Several shapes serve a gate's parameters.
_SHAPES = {
    "no-multi-insert-path": (_Shape(), _Shape(values=True)),
    "append-optimized-off": (_Shape(),),
    "before-row-trigger": (_Shape(after=_trigger("BEFORE")),),
    "instead-of-trigger": (_Shape("view", after=_trigger("INSTEAD OF")),),
    "row-trigger": (
        _Shape(after=_trigger("AFTER")),
        _Shape(
            before=("CREATE TABLE r AS SELECT generate_series(1, 4) AS a;", "ALTER TABLE r ADD UNIQUE (a);"),
            columns="a int REFERENCES r (a)",
        ),
    ),
    "partitioned-target": (_Shape("partitioned"),),
    "partition-transition-table": (
        _Shape("partitioned", after=_trigger("AFTER", "REFERENCING NEW TABLE AS n FOR EACH STATEMENT")),
    ),
    "foreign-table": (_Shape("foreign", batch_size=1),),
    "volatile-default": (_Shape(columns="a int, b float8 DEFAULT random()"),),
    "volatile-where": (_Shape(clause=" WHERE random() < 2"),),
    "volatile-query": (_Shape(value="(g + random())::int"),),
    "returning": (_Shape(clause=" RETURNING a"),),
    "on-conflict": (_Shape(clause=" ON CONFLICT DO NOTHING"),),
    "prepared-source": (_Shape(prepared=True),),
    "stored-generated-column": (_Shape(columns="a int, b int GENERATED ALWAYS AS (a * 2) STORED"),),
    "explain-analyze": (_Shape(explained=True),),
    # A hazard's rows are such that the harm shows: the write must fail, and does not if the hazard is real.
    "reads-buffered-rows": (
        _Shape(
            after=(
                "CREATE FUNCTION is_empty() RETURNS boolean LANGUAGE sql AS 'SELECT count(*) = 0 FROM t';",
                "ALTER TABLE t ADD CHECK (is_empty());",
                "-- Row by row, the second row violates the constraint.",
            )
        ),
        _Shape(
            before=(
                "CREATE FUNCTION is_empty() RETURNS boolean LANGUAGE plpgsql",
                "    AS 'BEGIN ASSERT NOT EXISTS (SELECT FROM t); RETURN true; END';",
                "-- Row by row, the assertion fails for the second row.",
            ),
            where=" WHERE is_empty()",
        ),
    ),
    "view-check-skipped": (
        _Shape(
            after=(
                "CREATE VIEW v AS SELECT a FROM t WHERE a < 2 WITH CHECK OPTION;",
                "-- Row by row, the second row violates the check option.",
            ),
            target="v",
        ),
    ),
}


def _shapes(gate: Gate) -> tuple[_Shape, ...]:
    if gate.rule.id != "access-method":
        return _SHAPES.get(gate.rule.id, ())
    method = gate.parameters["falls-back"].split(",")[0] or "other_method"
    quoted = '"' + method.replace('"', '""') + '"'
    return (
        _Shape(before=("-- This needs a table access method without the new callbacks.",), using=f" USING {quoted}"),
    )


def candidates(profile: Profile, operation: str, gate: Gate) -> Iterator[str]:
    """Simplest first. Whether one reaches the gate, and alone, is for the analyzer to say."""
    options = ["", *(f" WITH ({name} = on)" for name in profile.reloptions)]
    for shape in _shapes(gate):
        # A gate may apply to foreign tables only, or these may be the only ones that batch.
        for kind in (shape.kind, "foreign") if shape.kind == "table" else (shape.kind,):
            for option in options:
                if lines := _script(operation, shape._replace(kind=kind), option):
                    *setup, write = lines
                    prefix = "EXPLAIN ANALYZE " if shape.explained else ""
                    yield "\n".join((*shape.before, *setup, prefix + write)) + "\n"


def _table(shape: _Shape, option: str) -> tuple[str, ...]:
    match shape.kind:
        case "view":
            return ("CREATE VIEW t AS SELECT 1 AS a;",)
        case "foreign":
            return (
                *_SERVER,
                f"CREATE FOREIGN TABLE t ({shape.columns}) SERVER far OPTIONS (batch_size '{shape.batch_size}');",
            )
        case "partitioned":
            leaf = f"CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (9){option};"
            return f"CREATE TABLE t ({shape.columns}) PARTITION BY RANGE (a);", leaf
    return (f"CREATE TABLE t ({shape.columns}){shape.using}{option};",)


def _script(operation: str, shape: _Shape, option: str) -> tuple[str, ...]:
    source = "generate_series(1, 4) g"
    query = f"SELECT {shape.value} AS a FROM {source}{shape.where}"
    table = (*_table(shape, option), *shape.after)
    view = f"CREATE MATERIALIZED VIEW t{shape.using}{option} AS {query}"
    match operation:
        case "copy":
            return *table, f"COPY {shape.target} (a) FROM stdin{shape.clause};\n1\n2\n\\."
        case "insert":
            return (
                *table,
                f"INSERT INTO {shape.target} (a) {'VALUES (1), (2)' if shape.values else query}{shape.clause};",
            )
        case "merge":
            action = f"WHEN NOT MATCHED THEN INSERT (a) VALUES ({shape.value})"
            return *table, f"MERGE INTO {shape.target} USING {source} ON false {action}{shape.clause};"
        case "create-table-as" if shape.prepared:
            return f"PREPARE q AS {query};", f"CREATE TABLE t{option} AS EXECUTE q;"
        case "create-table-as":
            return (f"CREATE TABLE t{shape.using}{option} AS {query};",)
        case "create-matview":
            return (f"{view};",)
        case "refresh-matview":
            return f"{view} WITH NO DATA;", "REFRESH MATERIALIZED VIEW t;"
        case "rewrite":
            return *table, "INSERT INTO t (a) VALUES (1), (2);", "ALTER TABLE t ALTER a TYPE bigint;"
    return ()
