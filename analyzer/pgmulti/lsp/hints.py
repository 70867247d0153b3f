"""An inlay hint after each bulk write."""

from lsprotocol import types as t

from pgmulti.catalog.store import Catalog
from pgmulti.engine.results import Table, Write
from pgmulti.lsp.text import Text, end_of, start_of
from pgmulti.lsp.workspace import Analysis
from pgmulti.replay.session import Cluster
from pgmulti.source.statement import Statement
from pgmulti.syntax.expressions import Modify
from pgmulti.syntax.parser import Parsed, parse
from pgmulti.syntax.walk import find_all
from pgmulti.writes.row_counts import RowCounter

_OUTCOMES = {"multi": "batched", "single": "row by row", "mixed": "batched in part", "unknown": "batching unknown"}


def outcome(result: Write | Table) -> str:
    if isinstance(result, Write) and result.one_row and result.verdict == "multi":
        return "one row, on the multi-insert path"
    is_assumed = isinstance(result, Write) and result.verdict == "multi" and result.assumed_gates
    return _OUTCOMES[result.verdict] + (", on assumed gates" if is_assumed else "")


def hints(analysis: Analysis, text: Text, shown: t.Range) -> list[t.InlayHint]:
    labels: dict[tuple[int, int], dict[str, None]] = {}
    builtins_only = Cluster(analysis.plan.options.profile, {}).catalog
    for write in analysis.writes:
        end = end_of(write.location)
        if shown.start <= text.position(end) <= shown.end and not _inserts_one_row(write, text, builtins_only):
            labels.setdefault(end, {})[_label(write)] = None
    return [t.InlayHint(text.position(end), "; ".join(words), padding_left=True) for end, words in labels.items()]


def _inserts_one_row(write: Write, text: Text, catalog: Catalog) -> bool:
    """The engine gives a count only with WAL figures, and only an exact one. Otherwise the statement is read again."""
    if write.operation != "insert":
        return False
    if write.wal and write.wal.rows is not None:
        return write.wal.rows == 1
    statement = Statement(write.path, 1, "", text.between(start_of(write.location), end_of(write.location)))
    nodes = tuple(each.node for each in parse(statement, catalog.server) if isinstance(each, Parsed))
    queries = [node.query for node in find_all(Modify, nodes) if node.command == "insert"]
    counter = RowCounter(catalog)
    # One row of VALUES is not counted if it calls a function that is not built in.
    return {counter.query(query) or len(query.rows) for query in queries} == {1}


def _label(write: Write) -> str:
    label = f"{'rewrite: ' if write.operation == 'rewrite' else ''}{outcome(write)}"
    if write.wal and write.verdict in ("single", "multi"):
        cost = write.wal.multi_bytes_per_row if write.verdict == "multi" else write.wal.single_bytes_per_row
        return f"{label}, {cost:,.0f} B WAL/row"
    return label
