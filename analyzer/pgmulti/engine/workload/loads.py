"""Turns one write and its counts into a load: its verdict, what would make it batch, and what that would save."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.engine.assumed_blockers import judge_in_doubt
from pgmulti.engine.judge import Judgement, judge
from pgmulti.engine.results import Reason, Table
from pgmulti.engine.workload.results import Load, Remedy
from pgmulti.engine.workload.savings import estimate
from pgmulti.engine.workload.statistics import Counts, total
from pgmulti.semantics.settings import setting
from pgmulti.syntax.expressions import Modify, TableRef
from pgmulti.syntax.keywords import quote_identifier
from pgmulti.syntax.statements import Node, Refresh
from pgmulti.syntax.walk import find_all
from pgmulti.writes.statements import into
from pgmulti.writes.tables import leaves
from pgmulti_rules.facts import Write
from pgmulti_rules.profile import Profile


class Database(NamedTuple):
    """What all loads are judged on. `running` is the server's own profile, under which the statements ran.

    `inserted` and `indexes` are counts by a table's qualified name. Partial indexes are not among them.
    """

    catalog: Catalog
    profile: Profile
    running: Profile
    inserted: Mapping[str, int]
    indexes: Mapping[str, int]


class Calls(NamedTuple):
    """A statement and its counts. Its rows or its WAL may be those of another of its writes."""

    query: str
    node: Node
    counts: Sequence[Counts]
    counts_rows: bool
    counts_wal: bool
    is_only_write: bool


class _Way(NamedTuple):
    """How the rows could be batched, and the share of them that would then be. None if that is not known."""

    remedy: Remedy
    share: float | None
    advice: str = ""
    reasons: tuple[Reason, ...] = ()


def load_of(database: Database, write: Write, calls: Calls) -> Load:
    catalog, counts = database.catalog, calls.counts
    judgement = judge_in_doubt(catalog, write, database.profile)
    as_run = judgement if database.running is database.profile else judge(write, database.running)
    batched = _batched_share(database, as_run.table)
    way = _way(database, write, calls, judgement, batched)
    counted = total(each.wal_bytes for each in counts) if calls.counts_wal else None
    load = Load(
        query=calls.query,
        operation=write.operation,
        target=write.target.name,
        verdict=judgement.table.verdict,
        reasons=tuple(dict.fromkeys((*judgement.table.reasons, *way.reasons))),
        calls=sum(each.calls for each in counts),
        rows=sum(each.rows for each in counts) if calls.counts_rows else None,
        wal_bytes=counted,
        saving_bytes=None,
        saving_share=None,
        hazards=judgement.table.hazards,
        notes=_notes(write, calls),
    )
    if nothing := _why_nothing_is_saved(catalog, write, calls.node, counted):
        return _noted(replace(load, saving_bytes=0, saving_share=0.0), nothing)
    indexes = _indexes(database, write)
    if not calls.counts_rows:
        if not (calls.is_only_write and counted):
            return _noted(load, "The server does not count this write's rows, so there is no estimate.")
        counts = [each._replace(rows=round((each.wal_records or 0) / (1 + indexes))) for each in counts]
        load = _noted(load, "The server does not count this write's rows, so they are taken from its WAL records.")
    elif load.rows == 0 and counted and any(reason.rule == "before-row-trigger" for reason in load.reasons):
        return _noted(load, "A trigger took all the rows, so the server counted none, and there is no estimate.")
    found = estimate(catalog, write, counts, indexes, batched or 0)
    if found is None:
        return _noted(load, "The table's storage or its columns are not known, so there is no estimate.")
    load = _noted(
        replace(load, wal=found.wal, heap_bytes=found.heap_bytes, index_bytes=found.index_bytes), *found.notes
    )
    if way.share is None or batched is None:
        return _noted(load, "It is not known which of these rows batch, so there is no estimate.")
    saving = round(found.saving_bytes * (way.share - batched) / (1 - batched)) if way.share > batched else 0
    whole = counted or found.heap_bytes + (found.index_bytes or 0)
    load = replace(load, saving_bytes=saving, saving_share=round(saving / whole, 4) if whole else 0.0)
    if saving:
        return replace(load, remedy=way.remedy, advice=way.advice)
    if way.remedy and 1 < load.calls == load.rows:
        each = found.wal.single_bytes_per_row - found.wal.multi_bytes_per_row
        gathered = f"gathered into large COPYs that batch, the rows would take {each:,.0f} bytes less each"
        return replace(load, advice=f"each call writes one row, so batching saves nothing; {gathered}")
    return replace(load, advice="" if way.remedy else way.advice)


def _noted(load: Load, *notes: str) -> Load:
    return replace(load, notes=(*load.notes, *notes))


def _notes(write: Write, calls: Calls) -> tuple[str, ...]:
    notes = []
    if any(each.level == "nested" for each in calls.counts):
        notes.append("It ran inside a function or a trigger, so its WAL is also in that of the calling statement.")
    if not calls.is_only_write:
        notes.append("The statement has several writes, and the server counts their WAL together.")
    if write.operation == "merge":
        notes.append("The rows and the WAL include what MERGE updated or deleted, so any saving is an upper limit.")
    return tuple(notes)


def _why_nothing_is_saved(catalog: Catalog, write: Write, node: Node, counted: int | None) -> str:
    table = catalog.get(o.Relation, write.target_id)
    if table and table.persistence == "unlogged":
        return "The table is unlogged, so its rows take no WAL."
    if table and table.kind == "foreign":
        return "It is a foreign table, so its rows take no WAL on this server."
    if isinstance(node, Refresh) and node.concurrently:
        return "CONCURRENTLY fills a temporary table, which takes no WAL, and then writes only the differences."
    is_new = write.operation not in ("copy", "insert", "merge")
    if is_new and counted is None and setting(catalog, "wal_level") == "minimal":
        return "With wal_level = minimal, the rows of a new table take no WAL."
    return ""


def _indexes(database: Database, write: Write) -> int:
    if write.operation not in ("copy", "insert", "merge"):
        return 0  # Indexes are built after the rows are in.
    return min(database.indexes.get(leaf.name, 0) for leaf in write.leaves or (write.target,))


def _batched_share(database: Database, table: Table) -> float | None:
    """The share of the rows that batch. Partitions are taken to get them as they got all their inserted rows."""
    if table.verdict != "mixed":
        return {"multi": 1.0, "single": 0.0}.get(table.verdict)
    rows = [(each.verdict, database.inserted.get(each.target, 0)) for each in table.partitions]
    inserted = sum(count for _, count in rows)
    return sum(count for verdict, count in rows if verdict == "multi") / inserted if inserted else None


def _way(database: Database, write: Write, calls: Calls, judgement: Judgement, batched: float | None) -> _Way:
    share = _batched_share(database, judgement.table)
    if batched == 1:
        return _Way("", 1)
    if share is None or batched is None:
        return _Way("", None)
    if share > batched:
        return _Way("profile", share, f"it batches as it is under {database.profile.name}")
    if write.operation == "insert" and (judgement.never_batches or write.returning or write.on_conflict):
        return _as_copy(database, write, calls)
    return _Way("", 0) if judgement.never_batches else _Way("unblock", 1)


def _as_copy(database: Database, write: Write, calls: Calls) -> _Way:
    catalog, node = database.catalog, calls.node
    table = catalog.get(o.Relation, write.target_id)
    if table is None:
        return _Way("", None)
    obstacles = {
        "has no ON CONFLICT": write.on_conflict,
        "has no RETURNING": write.returning,
        "is refused under row security": table.row_security,
        "ignores rules": catalog.all(o.RewriteRule, table.id),
        "cannot be a part of another statement": not (isinstance(node, Modify) and calls.is_only_write),
        "cannot write through a view": isinstance(node, Modify) and node.table.name[-1] != table.name,
        "cannot take a function's rows": all(each.level == "nested" for each in calls.counts),
    }
    if obstacle := next((text for text, applies in obstacles.items() if applies), None):
        return _Way("", 0, f"COPY {obstacle}, so it cannot take this statement's place")
    columns = [
        column.name
        for column in table.columns
        if not column.generated and (write.supplied is None or column.name in write.supplied)
    ]
    if not columns:
        return _Way("", 0)
    copy = judge_in_doubt(catalog, into(catalog, "copy", table, columns), database.profile)
    if copy.table.verdict == "unknown":
        return _Way("", None, reasons=copy.table.reasons)
    if copy.never_batches or all(leaf.kind == "foreign" for leaf in leaves(catalog, table)[0] or [table]):
        return _Way("", 0)
    advice = f"send the rows with COPY {write.target.sql_name} ({', '.join(map(quote_identifier, columns))}) FROM STDIN"
    if isinstance(node, Modify) and any(find_all(TableRef, node.query)):
        advice += "; they come from a query, so the client must first read them, which may cost more than it saves"
    if copy.table.verdict != "multi":
        advice += "; that COPY batches only once its own blockers are removed"
    return _Way("copy", 1, advice, copy.table.reasons)
