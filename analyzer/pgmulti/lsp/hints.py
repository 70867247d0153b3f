"""An inlay hint after each bulk write."""

from lsprotocol import types as t

from pgmulti.engine.results import Table, Write
from pgmulti.lsp.text import Text, end_of
from pgmulti.lsp.workspace import Analysis

_OUTCOMES = {"multi": "batched", "single": "row by row", "mixed": "batched in part", "unknown": "batching unknown"}


def outcome(result: Write | Table) -> str:
    is_assumed = isinstance(result, Write) and result.verdict == "multi" and result.assumed_gates
    return _OUTCOMES[result.verdict] + (", on assumed gates" if is_assumed else "")


def hints(analysis: Analysis, text: Text, shown: t.Range) -> list[t.InlayHint]:
    labels: dict[tuple[int, int], dict[str, None]] = {}
    for write in analysis.writes:
        if not (write.operation == "insert" and write.wal and write.wal.rows == 1):
            labels.setdefault(end_of(write.location), {})[_label(write)] = None
    placed = ((text.position(point), "; ".join(words)) for point, words in labels.items())
    return [t.InlayHint(at, label, padding_left=True) for at, label in placed if shown.start <= at <= shown.end]


def _label(write: Write) -> str:
    label = f"{'rewrite: ' if write.operation == 'rewrite' else ''}{outcome(write)}"
    if write.wal and write.verdict in ("single", "multi"):
        cost = write.wal.multi_bytes_per_row if write.verdict == "multi" else write.wal.single_bytes_per_row
        return f"{label}, {cost:,.0f} B WAL/row"
    return label
