"""The advice for a BEFORE ROW INSERT trigger, by what the trigger does."""

from pgmulti_rules.facts import Advice, Trigger, TriggerWork, Write

_PRICE = "loading row by row is the price"
_KEPT = {
    "other rows": "it reads or writes other rows",
    "changes and validates": "it both changes and validates the row",
    "unknown": "it cannot be told that anything else would do its work",
}


def before_row_advice(write: Write, trigger: Trigger) -> Advice:
    name = f'"{trigger.name}"'
    if not trigger.enabled:
        return Advice(
            f"{name} is disabled, so the load does not need it: in one transaction, drop it, load, and create it again"
        )
    work = trigger.work()
    columns = ", ".join(f'"{column}"' for column in work.columns)
    if work.depends_on:
        return Advice(f'keep {name}: its result may depend on the order in which it and "{work.depends_on}" fire')
    match work.kind:
        case "nothing":
            return _with_sql(work, f"{name} does nothing on INSERT: {_off_insert(work)}")
        case "default" | "timestamp":
            return _default_advice(write, name, work, columns)
        case "validates":
            return _with_sql(
                work,
                f"{name} only validates the row: make it an AFTER trigger for INSERT, or write a CHECK constraint. "
                "An AFTER trigger raises the same errors, but at the end of the statement, after those of constraints, "
                "and not for rows that ON CONFLICT keeps out",
            )
        case "derives" if work.can_be_generated:
            return Advice(
                f"{name} derives {columns} from the row: use a generated column in its place. Adding one rewrites the "
                "table, the old column's indexes and views must be made again, and no write may supply it. "
                "Or compute it in the loader, and in every other writer"
            )
        case "derives" | "sets":
            what = f"derives {columns} from the row" if work.kind == "derives" else f"sets {columns}"
            return Advice(
                f"{name} {what}: keep it, unless the loader and every other writer that inserts can be trusted "
                f"to compute that. If they do, {_off_insert(work)}"
            )
        case "refuses":
            return Advice(f"keep {name}: it refuses every row, so this table is not meant to be loaded")
        case "routes":
            return Advice(
                f"{name} routes rows to child tables: keep it, or the rows stay in the parent. "
                "Load each child directly, or move to declarative partitions (PARTITION BY), "
                "into which COPY batches from PostgreSQL 12 on"
            )
    return Advice(f"keep {name}: {_KEPT[work.kind]}, and {_PRICE}")


def _off_insert(work: TriggerWork) -> str:
    events = " OR ".join(event.upper() for event in work.other_events)
    return f"make it BEFORE {events} only" if events else "the table can do without it"


def _default_advice(write: Write, name: str, work: TriggerWork, columns: str) -> Advice:
    if work.kind == "default":
        text = f"{name} only sets {columns} to what the default gives: {_off_insert(work)}"
    else:
        text = f"{name} only sets {columns} to now(): make that the default, and then {_off_insert(work)}"
    text += ". A write that supplies a value, even NULL, then keeps it"
    if not write.is_audit and (write.supplied is None or write.supplied & set(work.columns) or write.default_option):
        return Advice(f"{text}, so first leave {columns} out of this one")
    return _with_sql(work, text)


def _with_sql(work: TriggerWork, text: str) -> Advice:
    # Its COMMIT would end a transaction that the write is in.
    return Advice(text, work.sql, text if work.sql and not work.is_transaction else "")
