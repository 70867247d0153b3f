"""What a table's indexes log for each row, and which of them cannot be modelled."""

from collections.abc import Collection
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Apply, walk
from pgmulti.catalog.store import Catalog
from pgmulti.catalog.table_indexes import all_indexes
from pgmulti.engine.wal import btree_records as btree
from pgmulti.engine.wal.heap_tuple import data_layout, is_null
from pgmulti.semantics.types import base_type

_RISING_FUNCTIONS = frozenset({"nextval", "clock_timestamp", "uuidv7", "uuid_generate_v7"})
_RANDOM_FUNCTIONS = frozenset({"gen_random_uuid", "uuidv4", "uuid_generate_v4", "random", "gen_random_bytes"})
_METHODS = {"gin": "GIN", "gist": "GiST", "spgist": "SP-GiST", "brin": "BRIN"}


class IndexCost(NamedTuple):
    """`modelled` has the bytes a row by index name, dearest first. `unmodelled` names the others with their kind.

    `always_written` are the names of the unmodelled ones that take an entry for every row. `arbiters` are
    those that can find a conflict: the unique ones and those of exclusion constraints.
    """

    modelled: list[tuple[str, float]]
    unmodelled: list[str]
    always_written: list[str]
    arbiters: set[str]

    @property
    def bytes_per_row(self) -> float | None:
        return None if self.unmodelled and not self.modelled else sum((cost for _, cost in self.modelled), 0.0)


def index_cost(catalog: Catalog, table: o.Relation, nulls: Collection[str], are_rebuilt: bool) -> IndexCost:
    found, columns = IndexCost([], [], [], set()), {column.id: column for column in table.columns}
    for index in all_indexes(catalog, table):
        if index.unique or table.constraint(index.name):
            found.arbiters.add(index.name)
        if kind := _unmodelled_kind(index):
            found.unmodelled.append(f"the {kind} index {index.name}")
            if not index.is_partial and index.method != "brin":
                found.always_written.append(index.name)
            continue
        layout = data_layout(catalog, [columns[each] for each in index.keys + index.included], nulls)
        length = min(btree.tuple_length(layout.length, layout.has_null), btree.MAX_TUPLE)
        if are_rebuilt:
            cost = btree.build_per_row(length, index.fillfactor)
        else:
            order = _key_order(catalog, index, [columns[each] for each in index.keys], nulls)
            cost = btree.insert_per_row(length, order, index.fillfactor)
        found.modelled.append((index.name, cost))
    found.modelled.sort(key=lambda each: -each[1])
    return found


def _unmodelled_kind(index: o.Index) -> str:
    if index.method != "btree":
        return _METHODS.get(index.method, index.method)
    if index.is_partial:
        return "partial"
    return "expression" if "" in index.keys + index.included else ""


def _key_order(catalog: Catalog, index: o.Index, keys: list[o.Column], nulls: Collection[str]) -> btree.KeyOrder:
    """The first key that is not always NULL decides. A loader is taken to supply values like the default's."""
    orders_duplicates = catalog.server >= releases.BTREE_ORDERS_DUPLICATES
    for column, is_descending in zip(keys, index.descending, strict=True):
        if is_null(column, nulls):
            continue
        parts = walk(column.default.expression) if column.default else ()
        calls = [part.name.rpartition(".")[2] for part in parts if type(part) is Apply and part.form != "cast"]
        type_id = base_type(catalog, column.type, column.modifiers)[0]
        found = catalog.type(type_id)
        category = found.category if found else ""
        if column.identity or (calls and _RISING_FUNCTIONS.issuperset(calls)):
            return "falling" if is_descending else "rising"
        if not _RANDOM_FUNCTIONS.isdisjoint(calls):
            return "random"
        if category == "D" and column.default and not is_descending:
            # Within a transaction, now() repeats.
            return "rising" if orders_duplicates else "unknown"
        if category in ("B", "E") and len(keys) == 1 and catalog.server >= releases.BTREE_DEDUPLICATES:
            # A few posting lists grow at their ends.
            return "unknown" if index.included else "rising"
        is_whole_key = index.unique and len(keys) == 1
        return "random" if is_whole_key and (type_id == "uuid" or category == "S") else "unknown"
    return "rising" if orders_duplicates else "random"
