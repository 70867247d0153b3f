"""Estimates the WAL that a table's rows take, inserted one by one and in batches."""

from collections.abc import Collection

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.engine.results import Wal
from pgmulti.engine.wal import elsewhere
from pgmulti.engine.wal import record_sizes as records
from pgmulti.engine.wal.heap_tuple import given_layout, table_layout
from pgmulti.engine.wal.index_cost import IndexCost, index_cost
from pgmulti.source.errors import InputError
from pgmulti.writes import tables
from pgmulti_rules.facts import Write

MAX_ROW_BYTES = records.MAX_TUPLE - records.align(records.TUPLE_HEADER)
MAX_ROWS = 10**15
_MOST_KNOWN = 4096
# Building an index afterwards logs it too, so indexes are worth naming only well above the saving.
_OUTWEIGHS = 2
_REBUILD_INDEXES = ("rewrite", "refresh-matview")


def relation_wal(
    catalog: Catalog,
    table: o.Relation,
    *,
    rows: int | None = None,
    row_bytes: int | None = None,
    nulls: Collection[str] = (),
    origin: bool = False,
    rebuilds: bool = False,
    finds_conflicts: bool = False,
) -> Wal | None:
    """None where the rows do not go into a logged heap, or its columns are not known.

    `nulls` names the columns that are NULL in every row. `origin` is for logical apply, whose records name one.
    `rebuilds` is for a write to a new heap, which fires no trigger and builds the indexes at its end.
    `finds_conflicts` is for ON CONFLICT and MERGE, which cannot do without their unique indexes.
    """
    heap = _heap(catalog, table)
    if heap is None or (row_bytes is None and heap.gap("columns")):
        return None
    layout = table_layout(catalog, heap, nulls) if row_bytes is None else given_layout(row_bytes)
    if layout.length > records.MAX_TUPLE:
        return None
    load = records.Load(layout.length, _fillfactor(heap), origin)
    single, multi = records.single_per_row(load), records.multi_per_row(load)
    indexes = index_cost(catalog, heap, nulls, rebuilds)
    index_bytes, saving = indexes.bytes_per_row, max(single - multi, 0)
    fires_triggers = not (rebuilds or origin)
    keys = elsewhere.foreign_keys(catalog, heap) if fires_triggers else []
    triggers = elsewhere.after_row_triggers(catalog, heap) if fires_triggers else []
    dear_indexes = [] if rebuilds else _outweighing(indexes, saving, finds_conflicts)
    return Wal(
        single_bytes_per_row=round(single, 1),
        multi_bytes_per_row=round(multi, 1),
        tuple_bytes=layout.length,
        widths=layout.widths,
        assumed_columns=layout.assumed_columns,
        may_be_toasted=layout.has_varlena and layout.length > records.TOAST_THRESHOLD,
        rows=rows,
        single_bytes=None if rows is None else round(single * rows),
        multi_bytes=None if rows is None else round(records.multi_total(load, rows)),
        index_bytes_per_row=None if index_bytes is None else round(index_bytes, 1),
        saving_share=round(saving / (single + (index_bytes or 0)), 3),
        unmodelled=(
            *indexes.unmodelled,
            *(f"the foreign key {name}" for name in keys),
            *(f"the AFTER ROW trigger {name}" for name in triggers),
        ),
        elsewhere=elsewhere.sentence(dear_indexes, keys, triggers),
    )


def _outweighing(indexes: IndexCost, saving: float, finds_conflicts: bool) -> list[str]:
    """The indexes that could be built after the load, if together they cost more than batching saves."""
    needed = indexes.arbiters if finds_conflicts else set()
    unmodelled = [name for name in indexes.always_written if name not in needed]
    modelled = {name: cost for name, cost in indexes.modelled if name not in needed}
    return [*unmodelled, *modelled] if unmodelled or sum(modelled.values()) > _OUTWEIGHS * saving else []


def _heap(catalog: Catalog, table: o.Relation) -> o.Relation | None:
    """The largest logged partition stands for a partitioned table."""
    logged = (each for each in tables.leaves(catalog, table)[0] or [table] if _is_logged_heap(catalog, each))
    return max(logged, key=lambda each: each.rows or 0, default=None)


def _is_logged_heap(catalog: Catalog, table: o.Relation) -> bool:
    method = catalog.get(o.Handler, table.access_method)
    is_heap = method is None or method.function == "heap_tableam_handler"
    return is_heap and table.kind in ("table", "matview", "partitioned") and table.persistence == "permanent"


def _fillfactor(table: o.Relation) -> int:
    try:
        return min(100, max(10, int(dict(table.options).get("fillfactor", "100"))))
    except ValueError:
        return 100


class Costs:
    """The figures for one run. A dump repeats one INSERT many times, so they are kept until the catalog changes."""

    def __init__(self, catalog: Catalog, rows: int | None, row_bytes: int | None) -> None:
        self._catalog = catalog
        self._rows = rows
        self._row_bytes = row_bytes
        self._revision = -1
        self._known: dict[object, Wal | None] = {}

    def of_write(self, write: Write) -> Wal | None:
        if self._revision != self._catalog.revision or len(self._known) > _MOST_KNOWN:
            self._revision, self._known = self._catalog.revision, {}
        rows = write.rows if self._rows is None else self._rows
        rebuilds = write.operation in _REBUILD_INDEXES
        finds_conflicts = write.on_conflict or write.operation == "merge"
        key = (write.target_id, write.supplied, write.nulls, rows, rebuilds, finds_conflicts)
        if key not in self._known:
            table = self._catalog.get(o.Relation, write.target_id)
            self._known[key] = table and relation_wal(
                self._catalog,
                table,
                rows=rows,
                row_bytes=self._row_bytes,
                nulls=self._nulls(table, write),
                rebuilds=rebuilds,
                finds_conflicts=finds_conflicts,
            )
        return self._known[key]

    def _nulls(self, table: o.Relation, write: Write) -> frozenset[str]:
        omitted = (each for each in table.columns if write.supplied is not None and each.name not in write.supplied)
        return write.nulls | {column.name for column in omitted if not tables.has_default(self._catalog, column)}


def check_sizes(rows: int | None, row_bytes: int | None) -> None:
    for name, value, most in (("rows", rows, MAX_ROWS), ("row bytes", row_bytes, MAX_ROW_BYTES)):
        if value is not None and not (type(value) is int and 1 <= value <= most):
            raise InputError(f"the number of {name} must be a whole number from 1 to {most:,}, not {value!r}")
