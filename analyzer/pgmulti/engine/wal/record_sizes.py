"""The bytes that heap_insert and heap_multi_insert log for tuples of one size: 8 kB pages, a 64-bit server.

The sizes are those of xlogrecord.h, heapam_xlog.h, htup_details.h, bufpage.h and copyfrom.c.
"""

import functools
import math
from typing import NamedTuple

TUPLE_HEADER = 23
MAX_TUPLE = 8160
TOAST_THRESHOLD = 2032
PAGE = 8192
PAGE_HEADER = 24
LINE_POINTER = 4
# XLogRecord, and one block reference: its header, the relation's file and the block number.
RECORD = 24 + 4 + 12 + 4
_ORIGIN = 3
_INSERT, _INSERT_TUPLE = 3, 5  # xl_heap_insert, xl_heap_header
_MULTI, _MULTI_TUPLE, _OFFSET = 4, 7, 2  # xl_heap_multi_insert, xl_multi_insert_tuple, OffsetNumber
_BUFFERED_ROWS, _BUFFERED_BYTES = 1000, 65535
# Each page of the WAL starts with a header of its own.
WAL_PAGING = PAGE / (PAGE - 24)


def align(size: int, to: int = 8) -> int:
    return -(-size // to) * to


class Load(NamedTuple):
    """Tuples of `length` bytes, header included, into an empty heap. Logical apply's records name their `origin`."""

    length: int
    fillfactor: int = 100
    origin: bool = False

    @property
    def rows_per_page(self) -> int:
        reserved = PAGE * (100 - self.fillfactor) // 100
        return max(1, (PAGE - PAGE_HEADER - reserved) // (align(self.length) + LINE_POINTER))

    @property
    def rows_per_flush(self) -> int:
        # COPY counts the bytes of its input lines, which are not known. The tuple's data stands in for them.
        return min(_BUFFERED_ROWS, math.ceil(_BUFFERED_BYTES / (self.length - TUPLE_HEADER)))

    def record(self, main: int, block: int) -> int:
        return align(RECORD + _ORIGIN * self.origin + (2 if main < 256 else 5) + main + block)


def single_per_row(load: Load) -> float:
    return load.record(_INSERT, _INSERT_TUPLE + load.length - TUPLE_HEADER) * WAL_PAGING


def multi_per_row(load: Load) -> float:
    """In a long load."""
    rows = _cycle(load)
    return _batches(load, rows) / rows * WAL_PAGING


def multi_total(load: Load, rows: int) -> float:
    cycles, rest = divmod(rows, _cycle(load))
    return (cycles * _batches(load, _cycle(load)) + _batches(load, rest)) * WAL_PAGING


def _cycle(load: Load) -> int:
    """After so many rows, a flush ends where a page does, and the records repeat."""
    return math.lcm(load.rows_per_page, load.rows_per_flush)


@functools.lru_cache(maxsize=4096)
def _batches(load: Load, rows: int) -> int:
    """Each flush writes one record for each page that it touches."""
    per_page, per_flush = load.rows_per_page, load.rows_per_flush
    total, full_page = 0, _multi_record(load, per_page, starts_page=True)
    for done in range(0, rows, per_flush):
        flushed = min(per_flush, rows - done)
        topping_up = min(flushed, -done % per_page)
        pages, rest = divmod(flushed - topping_up, per_page)
        total += _multi_record(load, topping_up, starts_page=False) + pages * full_page
        total += _multi_record(load, rest, starts_page=True)
    return total


def _multi_record(load: Load, rows: int, starts_page: bool) -> int:
    if not rows:
        return 0
    each = _MULTI_TUPLE + load.length - TUPLE_HEADER
    return load.record(_MULTI + (0 if starts_page else rows * _OFFSET), (rows - 1) * align(each, 2) + each)
