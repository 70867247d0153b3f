"""Gates on the kind and the clauses of the statement."""

from collections.abc import Iterator

from pgmulti_rules.facts import Blocker, Evidence, Operation, Table, Write
from pgmulti_rules.registry import Parameters, gate

NO_PATH = "no-multi-insert-path"
OPERATION_NAMES: dict[Operation, str] = {
    "copy": "COPY",
    "insert": "INSERT",
    "merge": "MERGE",
    "create-table-as": "CREATE TABLE AS",
    "create-matview": "CREATE MATERIALIZED VIEW",
    "refresh-matview": "REFRESH MATERIALIZED VIEW",
    "rewrite": "a table rewrite",
    "table-sync": "the initial sync",
    "apply": "logical apply",
}


@gate(
    NO_PATH,
    scope="leaf",
    text="""The server has no code to batch this kind of write.

    On released servers only COPY FROM batches into local tables. INSERT, MERGE, CREATE TABLE AS, SELECT INTO,
    materialized views and table rewrites go row by row whatever the table looks like. Such a write is no warning:
    it is counted in the summary, and `--all` lists it. With `source = "values"` it holds
    for INSERT ... VALUES only.""",
    advice="for a bulk load, use COPY",
    parameters={"source": ("any", "values")},
    example="""CREATE TABLE t (a int);
INSERT INTO t SELECT generate_series(1, 4);""",
)
def no_multi_insert_path(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    message = f"this server never batches {OPERATION_NAMES[write.operation]}"
    if parameters["source"] == "values":
        if write.from_values:
            yield Blocker("this server never batches INSERT ... VALUES", advice="use INSERT ... SELECT or COPY")
    elif write.rewrite_causes:
        advice = "add a new column and fill it in steps, if the table is too large to rewrite at once"
        yield Blocker(f"{message}, and {'; '.join(write.rewrite_causes)}", advice=advice)
    else:
        yield Blocker(message)


@gate(
    "returning",
    scope="target",
    text="""The INSERT has a RETURNING clause.

    Each row has to be written before its result can be returned.""",
    advice="leave out RETURNING, and read the rows back afterwards",
    example="""CREATE TABLE t (a int) WITH (append_optimized = on);
INSERT INTO t SELECT generate_series(1, 4) RETURNING a;""",
)
def returning(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if write.returning:
        yield Blocker("the statement has a RETURNING clause", write_label="has RETURNING")


@gate(
    "on-conflict",
    scope="target",
    text="""The INSERT has an ON CONFLICT clause.

    Each row is checked against the unique indexes as it goes in, so it cannot wait in a buffer.""",
    advice="filter out the existing keys in the query (WHERE NOT EXISTS), if no one else writes the table meanwhile",
    example="""CREATE TABLE t (a int PRIMARY KEY) WITH (append_optimized = on);
INSERT INTO t SELECT generate_series(1, 4) ON CONFLICT DO NOTHING;""",
)
def on_conflict(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if write.on_conflict:
        yield Blocker("the statement has an ON CONFLICT clause", write_label="has ON CONFLICT")


@gate(
    "prepared-source",
    scope="target",
    text="""The rows of a CREATE TABLE AS come from EXECUTE.

    The patch decides on batching where it plans the query, and a prepared statement does not pass there.""",
    advice="write the query in place of the EXECUTE",
    example="""PREPARE p AS SELECT generate_series(1, 4) AS a;
CREATE TABLE t AS EXECUTE p;""",
)
def prepared_source(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if write.from_execute:
        yield Blocker("the rows come from a prepared statement", write_label="uses EXECUTE")


@gate(
    "explain-analyze",
    scope="target",
    text="""EXPLAIN ANALYZE runs the statement.

    EXPLAIN plans the query itself, and so skips the place where the patch decides on batching. Its times are then
    those of the row-by-row path. COPY, REFRESH and ALTER TABLE never run under EXPLAIN.""",
    advice="run the statement without EXPLAIN ANALYZE, and time it with \\timing in psql",
    example="""EXPLAIN ANALYZE CREATE TABLE t AS SELECT generate_series(1, 4) AS a;""",
)
def explain_analyze(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if write.under_explain:
        yield Blocker("the statement runs under EXPLAIN ANALYZE", write_label="under EXPLAIN ANALYZE")
