"""A write's WAL figures as one line."""

from pgmulti.engine.results import Wal
from pgmulti.report.terminal import Paint, plural

_WIDTHS = {
    "types": "",
    "statistics": "column widths from statistics; ",
    "assumed": "column widths guessed; ",
    "given": "",
}


def size(count: float) -> str:
    """In the server's units, where a kB is 1,024 bytes."""
    if count < 10 * 1024:
        return f"{count:,.0f} B"
    for unit in ("kB", "MB", "GB"):
        count /= 1024
        if count < 1024:
            return f"{count:,.1f} {unit}"
    return f"{count / 1024:,.1f} TB"


def saving_line(wal: Wal) -> str:
    """What batching is worth, as a share of all that a row is known to log."""
    saved = wal.single_bytes_per_row - wal.multi_bytes_per_row
    whole = wal.single_bytes_per_row + (wal.index_bytes_per_row or 0)
    return f"batching would save {max(saved, 0):,.0f} of {whole:,.0f} bytes a row ({wal.saving_share:.0%})"


def wal_line(wal: Wal, paint: Paint) -> str:
    figures = f"{wal.single_bytes_per_row:,.1f} bytes a row one by one, {wal.multi_bytes_per_row:,.1f} batched"
    if wal.rows and wal.single_bytes and wal.multi_bytes:
        figures += f"; for {plural(wal.rows, 'row')}, {size(wal.single_bytes)} and {size(wal.multi_bytes)}"
    left_out = f"without {'TOAST, ' if wal.may_be_toasted else ''}indexes and full-page images"
    return f"{paint('strong', 'wal')}: {figures} ({_WIDTHS[wal.widths]}{left_out})"
