"""Finds the heap insert records in raw WAL. The layout is that of access/xlogrecord.h and access/heapam_xlog.h."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pgmulti.engine.verify_results import Inserts

_RECORD_HEADER = 24
_SHORT_PAGE_HEADER, _LONG_PAGE_HEADER = 20, 36
# Resource manager and operation.
_SWITCH, _INSERT, _DELETE, _MULTI_INSERT = (0, 0x40), (10, 0x00), (10, 0x10), (9, 0x50)
# The offset of xl_heap_delete.flags, and its bit XLH_DELETE_IS_PARTITION_MOVE.
_DELETE_FLAGS, _IS_PARTITION_MOVE = 7, 0x10
_HEAP_MANAGERS = (9, 10)
_DATA_SHORT, _DATA_LONG, _ORIGIN, _TOP_LEVEL_XID = 255, 254, 253, 252
_HAS_IMAGE, _SAME_RELATION, _HAS_PLACEHOLDER = 0x10, 0x80, 0x01
_CHUNK = 1 << 20


class WalError(Exception):
    """The WAL is gone, or is not what was expected."""


class Layout(NamedTuple):
    """The server's version and build constants, which decide how its WAL is laid out."""

    major: int
    page_size: int
    segment_size: int
    alignment: int

    def aligned(self, size: int) -> int:
        return size + -size % self.alignment


class Storage(NamedTuple):
    """A relation's file, as a WAL record names it."""

    database: int
    filenode: int


class HeapWal(NamedTuple):
    """The bytes of a table's insert records, without full-page images, and whether some rows share a record."""

    size: int
    is_batched: bool


Fetch = Callable[[int, int], bytes]


class _Stream:
    """The WAL without its page headers."""

    def __init__(self, fetch: Fetch, layout: Layout, start: int, end: int) -> None:
        self.position = start
        self._fetch, self._layout, self._end = fetch, layout, end
        self._chunk, self._chunk_start = b"", 0

    def enter_page(self) -> None:
        layout = self._layout
        if self.position % layout.page_size == 0:
            is_first = self.position % layout.segment_size == 0
            self.position += layout.aligned(_LONG_PAGE_HEADER if is_first else _SHORT_PAGE_HEADER)

    def take(self, size: int) -> bytes:
        parts, page_size = [], self._layout.page_size
        while size:
            self.enter_page()
            if self.position >= self._chunk_start + len(self._chunk):
                self._load()
            offset, length = self.position - self._chunk_start, min(size, page_size - self.position % page_size)
            parts.append(self._chunk[offset : offset + length])
            self.position += length
            size -= length
        return b"".join(parts)

    def _load(self) -> None:
        _, page_size, segment_size, _ = self._layout
        start = self.position - self.position % page_size
        size = min(_CHUNK, segment_size - start % segment_size, self._end + -self._end % page_size - start)
        if size <= 0:
            raise WalError("a WAL record runs past the end of the WAL")
        self._chunk, self._chunk_start = self._fetch(start, size), start
        if len(self._chunk) < size:
            raise WalError("a checkpoint removed the WAL before it was read")
        # A recycled segment holds old pages, which name their old address.
        if struct.unpack_from("<Q", self._chunk, 8)[0] != start:
            raise WalError("a WAL page does not have the expected header")


def _heap_records(fetch: Fetch, layout: Layout, start: int, end: int) -> Iterator[tuple[tuple[int, int], int, bytes]]:
    """The kind, transaction id and body of each of the heap's records."""
    stream = _Stream(fetch, layout, start, end)
    while stream.position < end:
        length, xid, info, manager = struct.unpack("<II8xBB6x", stream.take(_RECORD_HEADER))
        if length < _RECORD_HEADER:
            raise WalError("a WAL record does not have the expected header")
        body = stream.take(length - _RECORD_HEADER)
        # The heap's top bit only says that the record starts a page.
        kind = (manager, info & (0x70 if manager else 0xF0))
        if manager in _HEAP_MANAGERS:
            yield kind, xid, body
        stream.position += -stream.position % (layout.segment_size if kind == _SWITCH else layout.alignment)
        stream.enter_page()


def _tuples(kind: tuple[int, int], data: bytes) -> int:
    return int.from_bytes(data[2:4], "little") if kind == _MULTI_INSERT else 1


def count_inserts(fetch: Fetch, layout: Layout, start: int, end: int) -> dict[Storage, Inserts]:
    """`start` and `end` lie between records. `fetch(position, size)` reads within one segment."""
    counts: dict[Storage, Inserts] = defaultdict(Inserts)
    for kind, _, body in _heap_records(fetch, layout, start, end):
        if kind in (_INSERT, _MULTI_INSERT):
            storage, data, _ = _decode(body, layout.major)
            inserts, tuples = counts[storage], _tuples(kind, data)
            if kind == _INSERT:
                inserts.single_records += 1
            else:
                inserts.multi_records += 1
                inserts.multi_tuples += tuples
            inserts.most_per_record = max(inserts.most_per_record, tuples)
    return dict(counts)


def count_moves(fetch: Fetch, layout: Layout, start: int, end: int, database: int) -> int:
    """The rows that an UPDATE deleted in order to insert them into another partition."""
    records = _heap_records(fetch, layout, start, end)
    deletes = (_decode(body, layout.major) for kind, _, body in records if kind == _DELETE)
    return sum(bool(data[_DELETE_FLAGS] & _IS_PARTITION_MOVE) for at, data, _ in deletes if at.database == database)


def weigh_inserts(fetch: Fetch, layout: Layout, start: int, end: int, xid: int) -> dict[Storage, HeapWal]:
    """The WAL that one transaction's insert records take."""
    sizes: dict[Storage, int] = defaultdict(int)
    batched = set()
    for kind, writer, body in _heap_records(fetch, layout, start, end):
        if writer == xid and kind in (_INSERT, _MULTI_INSERT):
            storage, data, image_size = _decode(body, layout.major)
            sizes[storage] += layout.aligned(_RECORD_HEADER + len(body) - image_size)
            if _tuples(kind, data) > 1:
                batched.add(storage)
    return {storage: HeapWal(size, storage in batched) for storage, size in sizes.items()}


def _decode(body: bytes, major: int) -> tuple[Storage, bytes, int]:
    """The relation of the first block, the main data, which ends the record, and the size of the page images."""
    compressed = 0x1C if major >= 15 else 0x02  # The bits of bimg_info that say so.
    storages, at, image_size = [], 0, 0
    try:
        while (tag := body[at]) not in (_DATA_SHORT, _DATA_LONG):
            if tag in (_ORIGIN, _TOP_LEVEL_XID):
                at += 3 if tag == _ORIGIN else 5
                continue
            flags = body[at + 1]
            at += 4  # XLogRecordBlockHeader
            if flags & _HAS_IMAGE:
                image_size += int.from_bytes(body[at : at + 2], "little")
                image_info = body[at + 4]
                at += 5  # XLogRecordBlockImageHeader
                if image_info & _HAS_PLACEHOLDER and image_info & compressed:
                    at += 2  # XLogRecordBlockCompressHeader
            if not flags & _SAME_RELATION:
                storages.append(Storage(*struct.unpack_from("<4xII", body, at)))
                at += 12  # RelFileLocator
            at += 4  # BlockNumber
        [size] = struct.unpack_from("<B" if tag == _DATA_SHORT else "<I", body, at + 1)
        return storages[0], body[-size:], image_size
    except (IndexError, struct.error):
        raise WalError("a heap record does not have the expected layout") from None
