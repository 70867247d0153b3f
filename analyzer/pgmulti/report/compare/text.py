"""A comparison for a terminal. The totals come last, where a long listing leaves them in view."""

from collections.abc import Iterator, Sequence

from pgmulti.engine.compare.results import Comparison, Row
from pgmulti.report.compare import tables
from pgmulti.report.excerpts import place
from pgmulti.report.grid import Grid, aligned
from pgmulti.report.terminal import Paint, printable


def _statements(profiles: Sequence[str], rows: Sequence[Row], paint: Paint) -> Iterator[str]:
    cells = [
        [*map(tables.marked, row.cells), f"{place(row.location)}: {row.operation} {printable(row.target)}"]
        for row in rows
    ]
    lines = aligned(Grid([*map(printable, profiles), "statement"], cells), paint)
    yield next(lines)
    for row, line in zip(rows, lines, strict=True):
        yield paint("strong", line) if row.differs else line
        yield f"    {paint('frame', '|')} {printable(tables.short_sql(row))}"
        yield from (f"    {why}" for why in tables.explanations(profiles, row, printable))
    yield from ("", tables.LEGEND, "")


def render(comparison: Comparison, listed: Sequence[Row], paint: Paint) -> Iterator[str]:
    if listed:
        yield from _statements(comparison.profiles, listed, paint)
    for grid in (tables.totals(comparison, printable), tables.blockers(comparison, printable)):
        if grid.rows:
            yield from (*aligned(grid, paint), "")
    title, errors = tables.input_errors(comparison)
    if errors:
        yield from (paint("strong", title), *errors, "")
    yield tables.headline(comparison)
