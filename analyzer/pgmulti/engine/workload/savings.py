"""Estimates what batching would save on the calls that the server counted."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pgmulti.catalog.store import Catalog
from pgmulti.engine.results import Wal
from pgmulti.engine.wal import record_sizes as records
from pgmulti.engine.wal.estimate import Costs
from pgmulti.engine.workload.statistics import Counts, total
from pgmulti_rules.facts import Write

_PAGE = 8192
_OFFSET = 2
# pg_stat_statements counts neither a record's padding nor the headers of the WAL's pages.
_MEAN_PADDING = 3.5
_WITHOUT_PAGE_HEADERS = (_PAGE - 24) / _PAGE
_INSERT_RECORD = 54  # What heap_insert's record has besides the tuple's data.
# Page splits, sequences and hint bits add a few records to those of the rows.
_OTHER_RECORDS = 0.2


class Estimate(NamedTuple):
    """A load's WAL as it was written, and what batching the rows that went in one by one would save."""

    wal: Wal
    heap_bytes: int
    index_bytes: int | None
    saving_bytes: int
    notes: tuple[str, ...]


def estimate(catalog: Catalog, write: Write, counts: Sequence[Counts], indexes: int, batched: float) -> Estimate | None:
    """`batched` is the share of the rows that batch already, and `indexes` how many log a record for each row."""
    costs, notes = Costs(catalog, None, None), []
    wal = costs.of_write(write._replace(rows=None))
    if wal is None:
        return None
    rows, counted = sum(each.rows for each in counts), total(each.wal_bytes for each in counts)
    logged = total(each.wal_records for each in counts)
    index_per_row = wal.index_bytes_per_row if write.operation in ("copy", "insert", "merge") else None
    records_per_row = logged / rows if logged is not None and rows else None
    surplus = 0.0 if records_per_row is None else records_per_row - indexes - (1 - batched)
    images = (total(each.wal_fpi for each in counts) or 0) * _PAGE
    is_plain = abs(surplus) < _OTHER_RECORDS and not wal.unmodelled and images < (counted or 0) / 10
    if wal.widths == "assumed" and counted and rows and is_plain:
        modelled = _as_written(wal, batched) + (index_per_row or 0)
        width = wal.tuple_bytes - records.align(records.TUPLE_HEADER) + counted / rows - modelled
        costs = Costs(catalog, None, round(min(max(width, 1), records.TOAST_THRESHOLD)))
        if fitted := costs.of_write(write._replace(rows=None)):
            wal = replace(fitted, widths="assumed", assumed_columns=wal.assumed_columns)
            notes.append("The table has no statistics, so the rows' width is worked out from the WAL that was counted.")
    saving = sum(_saving(costs, write, each, 1 - batched) for each in counts)
    if records_per_row is not None and rows:
        notes += _disagreement(records_per_row, surplus, batched)
    heap = rows * _as_written(wal, batched)
    return Estimate(
        wal, round(heap), None if index_per_row is None else round(rows * index_per_row), round(saving), tuple(notes)
    )


def _single(wal: Wal) -> int:
    """What the server counts for a row that goes in by itself."""
    return _INSERT_RECORD + wal.tuple_bytes - records.TUPLE_HEADER


def _multi(wal: Wal) -> float:
    """What the server counts for a row of a long load that batches."""
    padding = _MEAN_PADDING / records.Load(wal.tuple_bytes).rows_per_page
    return wal.multi_bytes_per_row * _WITHOUT_PAGE_HEADERS - padding


def _as_written(wal: Wal, batched: float) -> float:
    return batched * _multi(wal) + (1 - batched) * _single(wal)


def _saving(costs: Costs, write: Write, counts: Counts, single_share: float) -> float:
    """A batch ends with its call, so the saving follows the rows in each."""
    if counts.rows <= counts.calls or not counts.calls:
        return 0
    fewer, with_one_more = divmod(counts.rows, counts.calls)
    saving = (counts.calls - with_one_more) * _for_one_call(costs, write, fewer)
    saving = single_share * (saving + with_one_more * _for_one_call(costs, write, fewer + 1))
    alone = counts.rows * single_share
    # A row that went in by itself took a record, and no more can be saved than its share of what was counted.
    if counts.wal_records is not None and counts.wal_records < alone:
        saving *= counts.wal_records / alone if counts.wal_records > alone * _OTHER_RECORDS else 0
    wal = costs.of_write(write._replace(rows=None))
    if wal and counts.wal_bytes is not None:
        saving = min(saving, counts.wal_bytes * (1 - _multi(wal) / _single(wal)))
    return max(saving, 0)


def _for_one_call(costs: Costs, write: Write, rows: int) -> float:
    wal = costs.of_write(write._replace(rows=rows))
    if rows < 2 or wal is None or wal.multi_bytes is None:
        return 0
    # Those figures are for an empty table. A call starts on a page that is partly full, whose record lists offsets.
    load = records.Load(wal.tuple_bytes)
    per_page = load.rows_per_page
    pages = 1 + (rows - 1) / per_page
    more_records = pages - math.ceil(rows / per_page)
    on_first_page = min(rows, per_page)
    offsets = on_first_page * (1 - on_first_page / per_page / 2)
    batched = wal.multi_bytes * _WITHOUT_PAGE_HEADERS + more_records * load.record(0, 0) + offsets * _OFFSET
    return max(0, rows * _single(wal) - batched + pages * _MEAN_PADDING)


def _disagreement(records_per_row: float, surplus: float, batched: float) -> list[str]:
    """The statistics go back further than the catalog, which shows the table only as it is now."""
    if batched < 1 and records_per_row < 1 - batched - _OTHER_RECORDS:
        return [
            "The server counted fewer WAL records than rows, so some calls batched or were not logged. The table may "
            "have changed since they ran, and they are left out of the saving."
        ]
    if surplus < -0.5 or (batched == 1 and surplus > 0.3):
        return [
            f"The server counted {'more' if surplus > 0 else 'fewer'} WAL records than the table now takes for these "
            f"rows. {'Triggers or foreign keys may write the rest, or the' if surplus > 0 else 'The'} table may have "
            "changed since the calls ran: run pg_stat_statements_reset() after a change, to count afresh."
        ]
    return []
