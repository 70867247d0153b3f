"""The length of a table's heap tuple, laid out as heap_form_tuple does."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id, Modifiers
from pgmulti.catalog.store import Catalog
from pgmulti.engine.results import Widths
from pgmulti.engine.wal.record_sizes import TUPLE_HEADER, align
from pgmulti.semantics.types import base_type

# The planner guesses the same for a value that it knows nothing about.
_ASSUMED_BYTES = 32
_ASSUMED_DIGITS = 12
_SHORT_VARLENA = 127


class Layout(NamedTuple):
    """A tuple's length, and how well its columns' widths are known."""

    length: int
    widths: Widths
    assumed_columns: tuple[str, ...] = ()
    has_varlena: bool = True
    has_null: bool = False


def given_layout(row_bytes: int) -> Layout:
    return Layout(align(TUPLE_HEADER) + row_bytes, "given")


def table_layout(catalog: Catalog, table: o.Relation, nulls: Collection[str] = ()) -> Layout:
    data = data_layout(catalog, table.columns, nulls)
    header = align(TUPLE_HEADER + (math.ceil(len(table.columns) / 8) if data.has_null else 0))
    return data._replace(length=header + data.length)


def is_null(column: o.Column, nulls: Collection[str]) -> bool:
    return column.name in nulls or column.generated.startswith("v") or column.average_width == 0


def data_layout(catalog: Catalog, columns: Iterable[o.Column], nulls: Collection[str]) -> Layout:
    """The values without a header. Heap and index tuples lay them out alike."""
    size, has_null, has_varlena, has_statistics = 0, False, False, False
    assumed = []
    for column in columns:
        if is_null(column, nulls):
            has_null = True
            continue
        type_id, modifiers = base_type(catalog, column.type, column.modifiers)
        found = catalog.type(type_id)
        alignment = found.alignment if found else 4
        if found and found.length > 0:
            size = align(size, alignment) + found.length
            continue
        has_varlena = True
        if column.average_width:
            # The statistic counts the header.
            payload = column.average_width - (1 if column.average_width <= _SHORT_VARLENA else 4)
            has_statistics = True
        else:
            payload, is_exact = _payload(type_id, modifiers)
            assumed += [] if is_exact else [column.name]
        size = size + 1 + payload if payload < _SHORT_VARLENA else align(size, alignment) + 4 + payload
    widths: Widths = "assumed" if assumed else "statistics" if has_statistics else "types"
    return Layout(size, widths, tuple(assumed), has_varlena, has_null)


def _payload(type_id: Id, modifiers: Modifiers) -> tuple[int, bool]:
    """A variable-length value's bytes without its header, and whether the type settles them."""
    match type_id, modifiers:
        case "bpchar", (int(characters),) if characters > 0:
            return characters, True
        case "bit", (int(bits),) if bits > 0:
            return 4 + math.ceil(bits / 8), True
        case "varbit", (int(bits),) if bits > 0:
            return min(4 + math.ceil(bits / 8), _ASSUMED_BYTES), False
        case "varchar", (int(characters),) if characters > 0:
            return min(characters, _ASSUMED_BYTES), False
        case "numeric", (int(precision), int(scale)) if 0 <= scale <= precision:
            return _numeric(precision - scale, scale), False
        case "numeric", (int(precision), *_) if precision > 0:
            return _numeric(precision, 0), False
        case "numeric", _:
            return _numeric(_ASSUMED_DIGITS, 0), False
    return _ASSUMED_BYTES, False


def _numeric(before: int, after: int) -> int:
    """Two bytes of sign and scale, and two for every four digits on each side of the point."""
    return min(2 + 2 * (math.ceil(before / 4) + math.ceil(after / 4)), _ASSUMED_BYTES)
