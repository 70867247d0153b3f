"""A workload for a terminal. Its bars are ASCII, and need no colour."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from pgmulti.engine.workload.results import InsertedTable, Load, Workload
from pgmulti.report.grid import Grid, aligned
from pgmulti.report.terminal import Paint, printable
from pgmulti.report.workload import phrases

_BAR_WIDTH = 20
_MARKS = {"saving": "#", "heap": "=", "indexes": "-", "other": "."}
LEGEND = "  ".join(f"{mark} {phrases.PARTS[part]}" for part, mark in _MARKS.items())


def bars(loads: Sequence[Load]) -> Iterator[str]:
    """All on one scale. Any saving gets a mark, however small."""
    split = [phrases.parts(load) for load in loads]
    longest = max((sum(parts.values()) for parts in split), default=0) or 1
    for parts in split:
        bar = _MARKS["saving"] * bool(parts["saving"])
        for part, end in zip(parts, itertools.accumulate(parts.values()), strict=True):
            bar = bar.ljust(round(_BAR_WIDTH * end / longest), _MARKS[part])
        yield bar


def _remarks(remarks: Iterable[phrases.Remark], paint: Paint) -> Iterator[str]:
    for remark in remarks:
        yield f"  {paint('strong', remark.label)}: {printable(remark.text)}"
        if remark.sql:
            yield f"        {printable(remark.sql)}"


def _loads(loads: Sequence[Load], paint: Paint, show_all: bool) -> Iterator[str]:
    shown = loads if show_all else loads[: phrases.SHOWN]
    names = [f"{phrases.operation(load)} {printable(load.target)}" for load in shown]
    rows = [
        [f"{rank}.", *phrases.figures(load), bar, phrases.verdict(load.verdict), name]
        for rank, (load, bar, name) in enumerate(zip(shown, bars(shown), names, strict=True), 1)
    ]
    yield from aligned(Grid(["", *phrases.FIGURES, "", "verdict", "load"], rows, range(6)), paint)
    if len(loads) > len(shown):
        yield phrases.more(len(loads) - len(shown), "load")
    yield from (f"Bars: {LEGEND}", "")
    for rank, (load, name) in enumerate(zip(shown, names, strict=True), 1):
        remarks = list(phrases.remarks(load, show_all))
        if remarks or show_all:
            yield f"{paint('strong', f'{rank}. {name}')}: {paint(load.verdict, phrases.outcome(load))}"
            yield f"  {paint('frame', '|')} {printable(phrases.query(load, show_all))}"
            yield from (*_remarks(remarks, paint), "")


def _tables(tables: Sequence[InsertedTable], paint: Paint, show_all: bool) -> Iterator[str]:
    shown = tables if show_all else tables[: phrases.SHOWN]
    yield paint("strong", f"{phrases.TABLES_TITLE}:")
    cells = [[f"{table.rows:,}", phrases.verdict(table.verdict), printable(table.target)] for table in shown]
    lines = aligned(Grid(["rows", "verdict", "table"], cells, (0,)), paint)
    yield next(lines)
    for table, line in zip(shown, lines, strict=True):
        yield line
        yield from _remarks(phrases.table_remarks(table, show_all), paint)
    if len(tables) > len(shown):
        yield phrases.more(len(tables) - len(shown), "table")
    yield ""


def render(workload: Workload, paint: Paint, show_all: bool) -> Iterator[str]:
    yield from (*map(printable, phrases.headline(workload)), "")
    if workload.loads:
        yield from _loads(workload.loads, paint, show_all)
    if workload.tables:
        yield from _tables(workload.tables, paint, show_all)
    if notes := phrases.notes(workload, show_all):
        yield from (*map(printable, notes), "")
    yield phrases.configuration_title(workload)
    yield phrases.configuration_line(workload)
