"""A comparison as Markdown, padded so that it also reads as plain text in a mail."""

import re
from collections.abc import Iterator, Sequence

from pgmulti.engine.compare.results import Comparison, Row
from pgmulti.report.compare import tables
from pgmulti.report.grid import Grid, padded
from pgmulti.report.terminal import display_width, printable


def _code(text: str) -> str:
    """Nothing in a code span is markup, a link or a mention."""
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * (len(fence) > 1 or text != text.strip())
    return f"{fence}{pad}{text}{pad}{fence}"


def _name(profile: str) -> str:
    return profile if re.fullmatch(r"[A-Za-z0-9-]+", profile) else _code(profile)


def _escaped(cell: str) -> str:
    """A bar ends a cell even in a code span. Renderers disagree on `\\\\|`, so a space keeps the two apart."""
    return cell.replace("\\|", "\\ |").replace("|", "\\|")


def _table(title: str, grid: Grid) -> Iterator[str]:
    if not grid.rows:
        return
    header, *rows = ([_escaped(cell) for cell in row] for row in (grid.header, *grid.rows))
    # One long cell should not pad all the others.
    widths = [min(40, max(3, *map(display_width, column))) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + (":" if i in grid.numeric else "-") for i, width in enumerate(widths)]
    yield from ("", f"### {title}", "")
    for cells in (header, rule, *rows):
        yield f"| {' | '.join(padded(cells, widths, grid.numeric))} |"


def _statement(profiles: Sequence[str], row: Row) -> list[str]:
    return [
        _code(f"{row.location.path}:{row.location.line}"),
        f"{row.operation} {_code(row.target)}",
        *map(tables.marked, row.cells),
        _code(tables.short_sql(row)),
        "; ".join(tables.explanations(profiles, row, _name)),
    ]


def render(comparison: Comparison, listed: Sequence[Row]) -> Iterator[str]:
    yield tables.headline(comparison)
    yield from _table("Totals per operation", tables.totals(comparison, _name))
    yield from _table("The blockers that cost the most statements", tables.blockers(comparison, _name))
    header = ["place", "write", *map(_name, comparison.profiles), "SQL", "why"]
    yield from _table("Statements", Grid(header, [_statement(comparison.profiles, row) for row in listed]))
    if listed:
        yield from ("", tables.LEGEND)
    title, errors = tables.input_errors(comparison)
    if errors:
        yield from ("", f"### {title}", "", *(f"- {_code(error)}" for error in errors))
