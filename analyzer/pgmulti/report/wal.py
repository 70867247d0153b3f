"""A write's WAL figures as text."""

from collections.abc import Iterator

from pgmulti.engine.results import Verdict, Wal
from pgmulti.engine.wal.elsewhere import some_of
from pgmulti.report.terminal import Paint, plural, printable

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


def saving_line(wal: Wal, is_batched: bool = False) -> str:
    """What batching is worth, as a share of all that a row is known to log."""
    saved = max(wal.single_bytes_per_row - wal.multi_bytes_per_row, 0)
    whole = wal.single_bytes_per_row + (wal.index_bytes_per_row or 0)
    verb = "saves" if is_batched else "would save"
    return f"batching {verb} {saved:,.0f} of {whole:,.0f} bytes a row ({wal.saving_share:.0%})"


def wal_line(wal: Wal, paint: Paint, is_batched: bool = False) -> str:
    figures = f"heap {wal.single_bytes_per_row:,.1f} one by one, {wal.multi_bytes_per_row:,.1f} batched"
    if wal.rows and wal.single_bytes and wal.multi_bytes:
        figures += f"; for {plural(wal.rows, 'row')}, {size(wal.single_bytes)} and {size(wal.multi_bytes)}"
    if wal.index_bytes_per_row:
        figures += f"; indexes {wal.index_bytes_per_row:,.1f} a row"
    left_out = some_of(["full-page images", *["TOAST"] * wal.may_be_toasted, *wal.unmodelled])
    caveats = f"{_WIDTHS[wal.widths]}without {printable(left_out)}"
    return f"{paint('strong', 'wal')}: {saving_line(wal, is_batched)}: {figures} ({caveats})"


def wal_lines(wal: Wal, paint: Paint, verdict: Verdict = "single") -> Iterator[str]:
    """The figures, and for a load that may not batch, what costs it more than that."""
    yield wal_line(wal, paint, verdict == "multi")
    if wal.elsewhere and verdict != "multi":
        yield f"{paint('strong', 'cost')}: {printable(wal.elsewhere)}"
