"""A comparison as Markdown, padded so that it also reads as plain text in a mail."""

import re
from collections.abc import Iterator, Sequence

from pgmulti.engine.compare.results import Comparison, Row
from pgmulti.report.compare import tables
from pgmulti.report.grid import Grid
from pgmulti.report.markdown import code, table


def _name(profile: str) -> str:
    return profile if re.fullmatch(r"[A-Za-z0-9-]+", profile) else code(profile)


def _statement(profiles: Sequence[str], row: Row) -> list[str]:
    return [
        code(f"{row.location.path}:{row.location.line}"),
        f"{row.operation} {code(row.target)}",
        *map(tables.marked, row.cells),
        code(tables.short_sql(row)),
        "; ".join(tables.explanations(profiles, row, _name)),
    ]


def render(comparison: Comparison, listed: Sequence[Row]) -> Iterator[str]:
    yield tables.headline(comparison)
    yield from table("Totals per operation", tables.totals(comparison, _name))
    yield from table("The blockers that cost the most statements", tables.blockers(comparison, _name))
    header = ["place", "write", *map(_name, comparison.profiles), "SQL", "why"]
    yield from table("Statements", Grid(header, [_statement(comparison.profiles, row) for row in listed]))
    if listed:
        yield from ("", tables.LEGEND)
    title, errors = tables.input_errors(comparison)
    if errors:
        yield from ("", f"### {title}", "", *(f"- {code(error)}" for error in errors))
