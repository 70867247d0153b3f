"""Gates on a table's triggers."""

from collections.abc import Callable, Iterator

from pgmulti_rules.facts import HARMLESS, Advice, Blocker, Evidence, Table, Trigger, Unknown, Write
from pgmulti_rules.gates.trigger_advice import before_row_advice
from pgmulti_rules.registry import Parameters, gate

_TRIGGER_FUNCTION = "CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';"


def blocking_triggers(
    table: Table,
    blocks: Callable[[Trigger], bool],
    what: str,
    advise: Callable[[Trigger], Advice] = lambda trigger: Advice(""),
) -> Iterator[Evidence]:
    """Evidence for each trigger that `blocks`. In `what`, `{timing}` stands for the trigger's."""
    for trigger in table.triggers:
        if isinstance(trigger, Unknown):
            yield trigger
        elif blocks(trigger):
            kind = what.format(timing=trigger.timing)
            disabled = "" if trigger.enabled else " (it is disabled, but PostgreSQL only asks whether it exists)"
            message = f'{trigger.table} has the {kind} "{trigger.name}"{disabled}'
            sees_the_buffer = trigger.enabled and trigger.on_insert and trigger.timing != "AFTER"
            code = trigger.code if sees_the_buffer else HARMLESS
            if trigger.doubt:
                yield trigger.doubt
            elif table.kind == "view":
                yield Blocker(message, trigger.at, label=kind)
            else:
                advice = advise(trigger)
                yield Blocker(message, trigger.at, advice.text, kind, code=code, sql=advice.sql, change=advice.change)


@gate(
    "before-row-trigger",
    scope="leaf",
    text="""The table has a BEFORE INSERT trigger FOR EACH ROW.

    The trigger might read this table, so earlier rows cannot wait in a buffer. The server only asks whether one
    exists: disabling it, `WHEN (false)` and `session_replication_role` change nothing. A partition has the row
    triggers of its ancestors too. AFTER triggers, statement triggers, foreign keys and indexes do not block.""",
    advice="move its work to a default, a generated column, a constraint or an AFTER trigger; keep a trigger that "
    "reads or writes other rows",
    example=f"""CREATE TABLE t (a int);
{_TRIGGER_FUNCTION}
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE stamp();
COPY t FROM stdin;""",
)
def before_row_trigger(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    return blocking_triggers(
        table,
        lambda t: t.on_insert and t.per_row and t.timing == "BEFORE",
        "BEFORE ROW trigger",
        lambda trigger: before_row_advice(write, trigger) if write.wants_advice else Advice(""),
    )


@gate(
    "instead-of-trigger",
    scope="leaf",
    text="""The target is a view with an INSTEAD OF INSERT trigger.

    The trigger is called once for each row and does the writing itself, so there is nothing to batch.""",
    advice="load the view's underlying table directly",
    example=f"""CREATE VIEW v AS SELECT 1 AS a;
{_TRIGGER_FUNCTION}
CREATE TRIGGER g INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE PROCEDURE stamp();
COPY v FROM stdin;""",
)
def instead_of_trigger(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if table.kind == "view":
        yield from blocking_triggers(table, lambda t: t.on_insert and t.timing == "INSTEAD OF", "INSTEAD OF trigger")


@gate(
    "partition-transition-table",
    scope="target",
    text="""The partitioned target has an INSERT trigger with REFERENCING NEW TABLE.

    Rows are buffered per partition, while the transition table belongs to the table that the statement names.
    The same trigger on a table that is not partitioned does not block, unless that is a TimescaleDB hypertable.""",
    advice="keep the trigger: loading row by row is its price. A COPY straight into a partition batches, but does not "
    "fire it",
    example=f"""CREATE TABLE t (a int) PARTITION BY LIST (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
{_TRIGGER_FUNCTION}
CREATE TRIGGER g AFTER INSERT ON t REFERENCING NEW TABLE AS n FOR EACH STATEMENT EXECUTE PROCEDURE stamp();
COPY t FROM stdin;""",
)
def partition_transition_table(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if table.kind == "partitioned" or table.managed_by:
        yield from blocking_triggers(table, lambda t: t.on_insert and t.has_new_table, "transition-table trigger")


@gate(
    "row-trigger",
    scope="leaf",
    text="""The table has a row trigger of any kind.

    This gate is wider than COPY's: AFTER triggers count, and so do triggers on UPDATE and DELETE. With
    `triggers = "internal"` it looks at the row triggers that enforce foreign keys, at both ends, and deferrable
    unique constraints.""",
    parameters={"triggers": ("user", "internal")},
    advice="keep the trigger, and load with COPY, which only minds BEFORE INSERT row triggers",
    example=f"""CREATE TABLE t (a int) WITH (append_optimized = on);
{_TRIGGER_FUNCTION}
CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE PROCEDURE stamp();
INSERT INTO t SELECT generate_series(1, 4);""",
)
def row_trigger(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    if parameters["triggers"] == "user":
        yield from blocking_triggers(table, lambda t: t.per_row, "{timing} ROW trigger")
        return
    for trigger in table.internal_triggers():
        if isinstance(trigger, Unknown):
            yield trigger
        else:
            yield trigger.doubt or Blocker(
                f'{table.name} has internal row triggers for the constraint "{trigger.constraint}"',
                trigger.at,
                advice="load with COPY, or add the constraint after the load",
                label="enforced by row triggers",
            )
