"""A workload as Markdown, for a ticket or a mail."""

from collections.abc import Iterable, Iterator, Sequence

from pgmulti.engine.workload.results import InsertedTable, Load, Workload
from pgmulti.report.grid import Grid
from pgmulti.report.markdown import block, code, prose, table
from pgmulti.report.workload import phrases
from pgmulti.report.workload.text import LEGEND, bars


def _remarks(remarks: Iterable[phrases.Remark]) -> Iterator[str]:
    for remark in remarks:
        yield f"- **{remark.label}:** {prose(remark.text)}"
        if remark.sql:
            yield from (f"  {line}" for line in block("sql", remark.sql))


def _loads(loads: Sequence[Load], show_all: bool) -> Iterator[str]:
    shown = loads if show_all else loads[: phrases.SHOWN]
    names = [f"{phrases.operation(load)} {code(load.target)}" for load in shown]
    rows = [
        [f"{rank}", name, phrases.verdict(load.verdict), *phrases.figures(load), bar and code(bar)]
        for rank, (load, bar, name) in enumerate(zip(shown, bars(shown), names, strict=True), 1)
    ]
    yield from table("Loads", Grid(["", "load", "verdict", *phrases.FIGURES, ""], rows, (0, *range(3, 8))))
    if len(loads) > len(shown):
        yield from ("", prose(phrases.more(len(loads) - len(shown), "load")))
    yield from ("", f"Bars: {code(LEGEND)}")
    for rank, (load, name) in enumerate(zip(shown, names, strict=True), 1):
        remarks = list(phrases.remarks(load, show_all))
        if remarks or show_all:
            yield from ("", f"#### {rank}. {name}: {phrases.outcome(load)}", "")
            yield from (*block("sql", phrases.query(load, show_all)), "", *_remarks(remarks))


def _tables(tables: Sequence[InsertedTable], show_all: bool) -> Iterator[str]:
    shown = tables if show_all else tables[: phrases.SHOWN]
    rows = [[code(each.target), phrases.verdict(each.verdict), f"{each.rows:,}"] for each in shown]
    yield from table(phrases.TABLES_TITLE, Grid(["table", "verdict", "rows"], rows, (2,)))
    if len(tables) > len(shown):
        yield from ("", prose(phrases.more(len(tables) - len(shown), "table")))
    for each in shown:
        if remarks := list(phrases.table_remarks(each, show_all)):
            yield from ("", f"#### {code(each.target)}", "", *_remarks(remarks))


def render(workload: Workload, show_all: bool) -> Iterator[str]:
    yield from map(prose, phrases.headline(workload))
    if workload.loads:
        yield from _loads(workload.loads, show_all)
    yield from _tables(workload.tables, show_all)
    if notes := phrases.notes(workload, show_all):
        yield from ("", "### Notes", "", *(f"- {prose(note)}" for note in notes))
    yield from ("", prose(phrases.configuration_title(workload)), "")
    yield from block("toml", phrases.configuration_line(workload))
