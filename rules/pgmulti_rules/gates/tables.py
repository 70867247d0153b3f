"""Gates on what kind of table receives the rows."""

from collections.abc import Iterator

from pgmulti_rules.facts import Blocker, Evidence, Table, Unknown, Wrapper, Write
from pgmulti_rules.gates.triggers import blocking_triggers
from pgmulti_rules.registry import Parameters, gate


@gate(
    "partitioned-target",
    scope="target",
    text="""The target is partitioned, and this server does not batch rows that it routes to partitions.

    COPY does from PostgreSQL 12 on, where each leaf partition decides for itself.""",
    advice="load each partition directly",
    example="""CREATE TABLE t (a int) PARTITION BY LIST (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
COPY t FROM stdin;""",
)
def partitioned_target(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if table.kind == "partitioned":
        yield Blocker(f"{table.name} is partitioned", table.at, label="partitioned")


@gate(
    "foreign-table",
    scope="leaf",
    text="""The rows go to a foreign table or foreign partition whose wrapper does not batch them.

    postgres_fdw batches when `batch_size` is above 1 (the table's option, else the server's), the table has no
    INSERT row trigger, and neither row security nor a view's WITH CHECK OPTION applies. It does so for INSERT from
    PostgreSQL 14 and for COPY from 16; those profiles set `batching = "wrapper"`. What other wrappers do is
    unknown.""",
    advice="set batch_size above 1 on the foreign table or its server, or load the remote table directly",
    parameters={"batching": ("never", "wrapper")},
    example="""CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw;
CREATE FOREIGN TABLE t (a int) SERVER far;
COPY t FROM stdin;""",
)
def foreign_table(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if table.wrapper is None:
        return
    if parameters["batching"] == "wrapper":
        yield from _wrapper_evidence(write, table, table.wrapper)
    else:
        message = (
            f"{table.name} is a foreign table, and {write.operation.upper()} does not batch into one on this server"
        )
        yield Blocker(message, table.at, "load the remote table directly", "foreign table")


def _wrapper_evidence(write: Write, table: Table, wrapper: Wrapper) -> Iterator[Evidence]:
    if wrapper.doubt:
        yield wrapper.doubt
        return
    if wrapper.batch_size is None:
        message = f"{table.name} is written by the wrapper {wrapper.name}, which may or may not batch"
        yield Unknown("unknown-wrapper", message, at=table.at)
        return
    if wrapper.batch_size <= 1:
        verb = "SET" if wrapper.at and wrapper.at == table.at else "ADD"
        yield Blocker(
            f"{table.name} is a foreign table with a batch_size of {wrapper.batch_size}",
            wrapper.at or table.at,
            f"set batch_size above 1 on {table.name}: an error on the remote side then names a batch, not a row",
            "foreign table",
            sql=f"ALTER FOREIGN TABLE {table.sql_name} OPTIONS ({verb} batch_size '100');",
            change="an error on the remote side then names a batch, not a row",
        )
    if not wrapper.has_columns:
        yield Blocker(f"{table.name} is a foreign table without columns", table.at, "load the remote table directly")
    if write.checked_view:
        message = f"{table.name} is a foreign table, and view {write.checked_view} has WITH CHECK OPTION"
        yield Blocker(message, table.at, "insert into the foreign table itself", "foreign table")
    if write.operation != "copy" and (policies := wrapper.checked_by_policies):
        message = f"{table.name} is a foreign table, and the row security of {policies} checks each row"
        advice = "this is the price of the check: postgres_fdw batches only for a role that the policies exempt"
        yield policies if isinstance(policies, Unknown) else Blocker(message, table.at, advice, "foreign table")
    for found in blocking_triggers(table, lambda t: t.on_insert and t.per_row, "{timing} ROW trigger"):
        if isinstance(found, Blocker):
            found = found._replace(
                message=f"{found.message}, and postgres_fdw does not batch into a table with a row trigger",
                advice="keep the trigger, unless it can do its work on the remote table",
                code="",
            )
        yield found


@gate(
    "stored-generated-column",
    scope="leaf",
    text="""The table has a stored generated column.

    The patch's batched path does not compute such columns. Virtual generated columns and identity columns do not
    count. On released servers COPY computes them before it buffers a row, and batches.""",
    advice="keep the column; from PostgreSQL 18 it can be VIRTUAL, if nothing indexes it and reads may compute it",
    example="""CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a * 2) STORED);
INSERT INTO t (a) SELECT generate_series(1, 4);""",
)
def stored_generated_column(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    for column in table.stored_generated():
        if isinstance(column, Unknown):
            yield column
        else:
            message = f'{table.name} has the stored generated column "{column.name}"'
            yield column.doubt or Blocker(message, column.at, label="stored generated column")


@gate(
    "append-optimized-off",
    scope="leaf",
    text="""The table does not have the reloption `append_optimized` on.

    The patch batches INSERT only into tables that ask for it, because one-row INSERTs get slower. The option is
    unrelated to Greenplum's `appendoptimized`.""",
    advice="ALTER TABLE ... SET (append_optimized = on), if the table mostly gets large INSERTs",
    example="""CREATE TABLE t (a int);
INSERT INTO t SELECT generate_series(1, 4);""",
)
def append_optimized_off(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if isinstance(table.append_optimized, Unknown):
        yield table.append_optimized
    elif not table.append_optimized and table.kind == "table":
        advice = f"turn the option on if {table.name} mostly gets large INSERTs: one-row INSERTs then get slower"
        sql = f"ALTER TABLE {table.sql_name} SET (append_optimized = on);"
        yield Blocker(
            f"{table.name} does not have append_optimized on",
            table.at,
            advice,
            "without the option",
            sql=sql,
            change=advice,
        )


@gate(
    "access-method",
    scope="leaf",
    text="""The table's access method does not have the patch's new callbacks, so it falls back to single inserts.

    Heap has them, under any name. For another access method the answer is unknown until a profile lists its name
    under `batching` or `falls-back`.""",
    advice="use heap, or an access method that implements the multi-insert callbacks",
    parameters={"batching": (), "falls-back": ()},
    example="""CREATE TABLE t USING columnar AS SELECT generate_series(1, 4) AS a;""",
)
def access_method(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    method = table.access_method
    if isinstance(method, Unknown):
        yield method
    elif method and method in parameters["falls-back"].split(","):
        yield Blocker(f"{table.name} uses the access method {method}, which has no multi-insert callbacks", table.at)
    elif method and method not in parameters["batching"].split(","):
        message = f"{table.name} uses the access method {method}, which may or may not have the new callbacks"
        yield Unknown("unknown-access-method", message, at=table.at)
