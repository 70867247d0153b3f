"""The bytes that a B-tree logs for each new leaf tuple of one size, page splits included.

The records are those of nbtxlog.h and nbtinsert.c, and the split points those of nbtsplitloc.c.
"""

import math
from typing import Literal

from pgmulti.engine.wal.record_sizes import LINE_POINTER, PAGE, PAGE_HEADER, RECORD, WAL_PAGING, align

# Where new keys land. "unknown" is for keys that may rise, repeat or be scattered.
KeyOrder = Literal["rising", "falling", "random", "unknown"]

MAX_TUPLE = 2704
_TUPLE_HEADER, _NULL_BITMAP = 8, 4  # IndexTupleData, IndexAttributeBitMapData
_SPECIAL = 16  # BTPageOpaqueData
_INSERT, _SPLIT = 2, 10  # xl_btree_insert, xl_btree_split
_MAIN_LENGTH = 2
_NEXT_BLOCK = 4 + 4  # A further block of the same file: its header and its number.


def tuple_length(data: int, has_null: bool) -> int:
    """As index_form_tuple lays it out."""
    return align(align(_TUPLE_HEADER + _NULL_BITMAP * has_null) + data)


def insert_per_row(length: int, order: KeyOrder, fillfactor: int) -> float:
    if order == "unknown":
        return (insert_per_row(length, "rising", fillfactor) + insert_per_row(length, "random", fillfactor)) / 2
    capacity = _capacity(length)
    if order == "rising":
        # The rightmost page keeps its fillfactor, and only the rest moves.
        rows_per_split = max(1, capacity * fillfactor / 100)
        moved = capacity + 1 - rows_per_split
    else:
        # Any other page splits in half. Random keys leave pages ln 2 full on average; falling keys never refill one.
        moved = (capacity + 1) / 2
        rows_per_split = capacity * math.log(2) if order == "random" else moved
    is_inner = order != "rising"
    insert = _record(_INSERT, 1, length)
    # The split logs the left page's high key and all of the new right page, and stands in for the insert's record.
    split = _record(_SPLIT, 2 + is_inner, round((1 + moved + is_inner) * length))
    downlink = _record(_INSERT, 2, length)
    return (insert + (split - insert + downlink) / rows_per_split) * WAL_PAGING


def build_per_row(length: int, fillfactor: int) -> float:
    """A build logs each finished page without its free space."""
    return (length + LINE_POINTER) * (1 + 100 / (_capacity(length) * fillfactor)) * WAL_PAGING


def _capacity(length: int) -> int:
    """The tuples on a full leaf, beside its high key."""
    return max(2, (PAGE - PAGE_HEADER - _SPECIAL) // (length + LINE_POINTER) - 1)


def _record(main: int, blocks: int, data: int) -> int:
    return align(RECORD + (blocks - 1) * _NEXT_BLOCK + _MAIN_LENGTH + main + data)
