"""Hazards and notes: what a profile says about a write that batches, or about its fallback."""

from collections.abc import Iterator

from pgmulti_rules.facts import Blocker, Evidence, Table, Trigger, Write
from pgmulti_rules.gates.replication import NOT_OF_THE_TABLE
from pgmulti_rules.registry import Parameters, gate

_MEASURED_WIDTH = 32
_BUFFERED_ROWS = 1000


@gate(
    "reads-buffered-rows",
    kind="hazard",
    scope="target",
    text="""The write batches although something that runs for each row reads the table.

    A volatile function sees the rows that the statement has written so far, but not those that wait in the buffer.
    The server does not look for such a function in CHECK constraints, domain constraints or policies, and some
    patches do not look in the query.
    On released servers, a CHECK that counts the table's rows lets COPY load rows that INSERT rejects. A STABLE
    function, or a subquery of the statement itself, sees the new rows on neither path and is no hazard.""",
    advice="enforce the condition in an AFTER trigger, which sees every row, or load without batching",
    example="""CREATE TABLE t (a int);
CREATE FUNCTION room() RETURNS boolean LANGUAGE sql AS 'SELECT count(*) < 3 FROM t';
ALTER TABLE t ADD CHECK (room());
COPY t FROM stdin;""",
)
def reads_buffered_rows(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    for reader in write.readers():
        message = f"{reader.what} calls {reader.function}(), which reads {table.name} and does not see buffered rows"
        yield Blocker(message, reader.at, label="reads the table")


@gate(
    "view-check-skipped",
    kind="hazard",
    scope="target",
    text="""The INSERT batches through a view WITH CHECK OPTION, which the buffered path does not test.

    The path returns before the test, and its flush callback does not make it, so rows that the view excludes are
    stored without an error.""",
    advice="to keep the check, add RETURNING, which does not batch",
    example="""CREATE TABLE t (a int);
CREATE VIEW v AS SELECT a FROM t WHERE a < 9 WITH CHECK OPTION;
INSERT INTO v SELECT generate_series(1, 4);""",
)
def view_check_skipped(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if write.checked_view:
        yield Blocker(f"WITH CHECK OPTION of view {write.checked_view} is not tested")


@gate(
    "apply-worker-stops",
    kind="hazard",
    scope="target",
    on_fallback=True,
    text="""The apply worker fails on a table that it does not batch into, where it should insert row by row.

    In `logical-apply-v1` the fallback reads the INSERT message a second time, and fails with "insufficient data left
    in message". The worker restarts and fails again, so the subscription applies nothing more, to any table. `after`
    lists the gates whose fallback fails; without it, that of every gate on the table does. Only `pgmulti
    replication` applies this rule.""",
    advice="do not subscribe to this table on a server with this patch",
    parameters={"after": ()},
    example="""CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a * 2) STORED);
INSERT INTO t (a) SELECT generate_series(1, 4);""",
)
def apply_worker_stops(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    listed = parameters["after"].split(",") if parameters["after"] else None
    failing = [rule for rule in write.blocked_by if (rule in listed if listed else rule not in NOT_OF_THE_TABLE)]
    if failing:
        message = f"the worker stops at the first insert into {table.name}, which falls back ({', '.join(failing)})"
        yield Blocker(message, table.at, label="stops the worker")


@gate(
    "apply-trigger-fails",
    kind="hazard",
    scope="target",
    text="""Logical apply batches into a table with an AFTER ROW trigger that fires on a replica, and fails in it.

    In `logical-apply-v1` the trigger runs without a snapshot. The worker stops with "cannot execute SQL without an
    outer snapshot or portal" once the function runs a query or evaluates an expression, even in `RETURN NULL`. A
    constraint trigger that is INITIALLY DEFERRED runs at the commit, and works. Only `pgmulti replication` applies this
    rule.""",
    advice="do not subscribe to this table on a server with this patch",
    example="""CREATE TABLE t (a int);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE PROCEDURE note();
ALTER TABLE t ENABLE ALWAYS TRIGGER g;""",
)
def apply_trigger_fails(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    for trigger in table.triggers:
        if not (isinstance(trigger, Trigger) and trigger.timing == "AFTER" and trigger.per_row and trigger.on_insert):
            continue
        if trigger.fires_on_replica and not trigger.is_deferred():
            message = f'"{trigger.name}" runs without a snapshot, so any query or expression in it stops the worker'
            yield Blocker(message, trigger.at, label="fires on a replica")


@gate(
    "apply-worker-crashes",
    kind="hazard",
    scope="target",
    text="""A run of inserts into an indexed table may fill the buffer and go on, which can crash the subscriber.

    In `logical-apply-v1` the first flush opens the indexes in memory that is freed before the next. A run of 2,500 rows
    ended in a segmentation fault, which restarts the whole server. The buffer holds 1,000 rows or 64 KB. Only rows are
    counted here, so a shorter run of wide rows is at risk too. Only `pgmulti replication` applies this rule.""",
    advice="do not subscribe to this table on a server with this patch",
    example="""CREATE TABLE t (a int PRIMARY KEY);
INSERT INTO t SELECT generate_series(1, 2500);""",
)
def apply_worker_crashes(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    run = next((run for run in write.runs if run.rows is None or run.rows > _BUFFERED_ROWS), None)
    if run and table.has_index():
        length = f"has {run.rows:,}" if run.is_exact else f"may have more than {_BUFFERED_ROWS:,}"
        message = f"{table.name} has an index, and a run {length} rows: its second flush uses freed memory"
        yield Blocker(message, run.at, label="can crash the subscriber")


@gate(
    "wide-row-regression",
    kind="note",
    scope="target",
    text="""The table has 32 columns or more, where a revision of this series was slower than no patch.

    Jingtang Zhang measured 35.6 s against 12.9 s unpatched at 32 columns, and 3.5 s against 8.8 s at one column.
    Widths between were not measured.""",
    advice="measure this width with and without the patch",
    example="CREATE TABLE t AS SELECT\n"
    + ",\n".join("    " + ", ".join(f"g AS c{row * 8 + i}" for i in range(8)) for row in range(4))
    + "\nFROM generate_series(1, 4) g;",
)
def wide_row_regression(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if table.column_count >= _MEASURED_WIDTH:
        measured = "at 32, a later revision of the series took 35.6 s against 12.9 s unpatched"
        yield Blocker(f"{table.name} has {table.column_count} columns; {measured}", table.at)


@gate(
    "single-row-overhead",
    kind="note",
    scope="target",
    text="""A one-row INSERT takes the batched path, which the patch's author says makes it slower.

    That is why the patch batches only into tables with `append_optimized` on.""",
    advice="insert several rows a statement, or leave append_optimized off on a table that mostly gets single rows",
    example="""CREATE TABLE t (a int) WITH (append_optimized = on);
INSERT INTO t VALUES (1);""",
)
def single_row_overhead(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if write.single_row:
        yield Blocker("the statement inserts one row, for which the buffer is only overhead")
