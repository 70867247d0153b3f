"""Gates on how a logical replication subscriber receives its rows."""

from collections.abc import Iterable, Iterator

from pgmulti_rules.facts import Blocker, Break, Evidence, Run, Table, Write
from pgmulti_rules.registry import Parameters, gate

INTERLEAVED = "interleaved-inserts"
# The gates on the stream and on the settings, which turn no table away.
NOT_OF_THE_TABLE = (INTERLEAVED, "conflict-resolution")
_BREAKS = {
    "commit": "the commit",
    "table": "an insert into {}",
    "update": "an UPDATE of {}",
    "delete": "a DELETE from {}",
    "truncate": "a TRUNCATE of {}",
    "ddl": "a change to the definition of {}",
    "partition": "each row for another partition",
}


def describe_break(ended_by: Break) -> str:
    return _BREAKS[ended_by.kind].format(ended_by.table)


def with_rows_alone(runs: Iterable[Run], parameters: Parameters) -> Iterator[Run]:
    """Work out how many rows of each run of a whole stream go in before the subscriber starts to buffer."""
    threshold = int(parameters["alone"])
    if parameters["count"] == "per-run":
        return (run._replace(alone=threshold) for run in runs)
    return _with_carried_count(runs, threshold)


def _with_carried_count(runs: Iterable[Run], threshold: int) -> Iterator[Run]:
    """pglogical keeps one count, of the inserts into one table, and opens a buffer when that reaches the threshold."""
    counted_table, count, is_buffering = "", 0, False
    described: set[str] = set()
    for run in runs:
        if run.table != counted_table and count == threshold:
            # Only a buffer with rows in it is ever closed, and no other table is counted while one is open.
            yield run._replace(alone=None)
        else:
            if run.table != counted_table:
                counted_table = run.table
                # The insert that closes a buffer is not counted, unless its table's description comes before it.
                count = -1 if is_buffering and run.table in described else 0
            yield run._replace(alone=threshold - count)
            count += threshold + 2 if run.rows is None else run.rows
            is_buffering = count > threshold and run.ended_by.kind == "table"
            if count > threshold:
                counted_table, count = "", 0
        described.add(run.table)
        if run.ended_by.kind in ("update", "delete"):
            described.add(run.ended_by.table)


def batched_rows(run: Run) -> int | None:
    """The most rows that share a batch with others, or None where there is no limit. A batch of one saves nothing."""
    if run.alone is None:
        return 0
    if run.rows is None:
        return None
    buffered = run.rows - run.alone
    return buffered if buffered > 1 else 0


def _too_short(run: Run) -> Blocker:
    if run.alone is None:
        message = "an earlier run of inserts left pglogical's buffer open, and only an insert into its table closes it"
        return Blocker(message, run.at, "change the length of the earlier run by one row", "not batched")
    rows = f"{'' if run.is_exact else 'at most '}{run.rows:,} {'insert' if run.rows == 1 else 'inserts'}"
    message = f"{describe_break(run.ended_by)} ends the run after {rows}, and a batch needs {run.alone + 2}"
    advice = "put more rows in each transaction" if run.ended_by.kind == "commit" else ""
    return Blocker(message, run.ended_by.at or run.at, advice, "ends the run")


@gate(
    INTERLEAVED,
    scope="target",
    text="""No run of consecutive inserts into the table is long enough for the subscriber to batch it.

    The subscriber has one buffer. An insert into another table, any other change, or the commit flushes it. The
    first `alone` inserts of a run go in singly, and a batch needs two more. With `count = "carried"`, as in
    pglogical, runs that were too short count towards the next one if no other table's insert comes between.
    Only `pgmulti replication` applies this rule.""",
    advice="on the publisher, insert each table's rows together, within one transaction",
    parameters={"alone": ("1",), "count": ("per-run", "carried")},
    numbers=("alone",),
    example="""CREATE TABLE a (id int);
CREATE TABLE b (id int);
BEGIN;
INSERT INTO a VALUES (1);
INSERT INTO b VALUES (1);
INSERT INTO a VALUES (2);
COMMIT;""",
)
def interleaved_inserts(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    long_enough = [run for run in write.runs if batched_rows(run) != 0]
    if not long_enough:
        # The first run that ends in each way stands for the others.
        firsts: dict[tuple[str, str], Run] = {}
        for run in write.runs:
            firsts.setdefault((run.ended_by.kind, run.ended_by.table), run)
        yield from map(_too_short, firsts.values())
    elif all(run.doubt for run in long_enough):
        yield from (run.doubt for run in long_enough if run.doubt)


@gate(
    "conflict-resolution",
    scope="target",
    text="""pglogical's settings keep it from batching.

    It batches only with `pglogical.batch_inserts` on, which is the default, and `pglogical.conflict_resolution =
    error`, which is not: the default, `apply_remote`, looks for a conflicting row before each insert. Give the
    subscriber's values with `--set`. Only `pgmulti replication` applies this rule.""",
    advice="set pglogical.conflict_resolution = error on the subscriber, if a conflict may stop replication",
    example="""CREATE TABLE t (id int PRIMARY KEY);
INSERT INTO t SELECT generate_series(1, 100);""",
)
def conflict_resolution(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    settings = write.subscriber
    if not settings.batch_inserts:
        yield Blocker("pglogical.batch_inserts is off", advice="set it on, and restart the subscriber")
    if settings.conflict_resolution != "error":
        yield Blocker(f"pglogical.conflict_resolution is {settings.conflict_resolution}, not error")
