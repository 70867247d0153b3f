"""Hazards and notes: what a profile says about a write that does batch."""

from collections.abc import Iterator

from pgmulti_rules.facts import Blocker, Evidence, Table, Write
from pgmulti_rules.registry import Parameters, gate

_MEASURED_WIDTH = 32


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

    The path returns before the test, and its flush callback does not make it, so rows that the view excludes would
    go in. This was read in the patch's source and not run.""",
    advice="test the patch with a row that the view excludes; to keep the check, add RETURNING, which does not batch",
    example="""CREATE TABLE t (a int);
CREATE VIEW v AS SELECT a FROM t WHERE a < 9 WITH CHECK OPTION;
INSERT INTO v SELECT generate_series(1, 4);""",
)
def view_check_skipped(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if write.checked_view:
        yield Blocker(f"WITH CHECK OPTION of view {write.checked_view} is not tested (read from source, not run)")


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
