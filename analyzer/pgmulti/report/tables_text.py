"""The report of `tables` as text."""

from collections import Counter
from collections.abc import Container, Iterator

from pgmulti.engine.results import Report
from pgmulti.engine.table_entries import Listed, TablesReport, entries
from pgmulti.report import excerpts, unknowns
from pgmulti.report.terminal import Paint, plural, printable
from pgmulti.report.text import diagnostic_lines, summary
from pgmulti.report.wal import wal_lines

_PARTITIONS_SHOWN = 10
_INDENT = " " * 9
_NAMES_WIDTH = 110


def _name(listed: Listed, *remarks: str) -> str:
    table = listed.table
    partitions = plural(len(table.partitions), "partition") if table.partitions else ""
    said = ", ".join(filter(None, (*remarks, partitions, plural(listed.rows, "row") if listed.rows else "")))
    return printable(table.target) + (f" ({said})" if said else "")


def _entry_lines(entry: list[Listed], paint: Paint, everything: bool, explained: Container[str]) -> Iterator[str]:
    """Advice, SQL and figures differ from table to table, so those of a shared entry are marked as its first's."""
    first = entry[0]
    verdict, bulk = paint(first.table.verdict, f"{first.table.verdict:<7}"), "bulk-loaded" * first.is_bulk_loaded
    if len(entry) == 1:
        yield f"{verdict}  {_name(first, bulk)}"
        yield from _table_lines(first, paint, everything, explained, _INDENT)
        return
    tables = plural(len(entry), f"{bulk} table".strip())
    yield f"{verdict}  {tables}, each with {printable(' and '.join(first.causes))}"
    line = ""
    for position, each in enumerate(entry, 1):
        name = _name(each) + "," * (position < len(entry))
        if line and len(line) + len(name) >= _NAMES_WIDTH:
            yield _INDENT + line
            line = ""
        line = f"{line} {name}" if line else name
    yield _INDENT + line
    yield f"{_INDENT}for {printable(first.table.target)} alone (--all gives each table's own advice):"
    yield from _table_lines(first, paint, everything, explained, _INDENT + "  ")


def _table_lines(
    listed: Listed, paint: Paint, everything: bool, explained: Container[str], indent: str
) -> Iterator[str]:
    """`explained` are the rules whose notes stand above the list, and are not repeated for each table."""
    table = listed.table
    unexplained = [reason for reason in table.reasons if reason.rule not in explained]
    reasons = unexplained if everything else unexplained[:_PARTITIONS_SHOWN]
    for reason in reasons:
        yield f"{indent}{paint('strong', reason.rule)}: {excerpts.with_basis(reason)}"
        if reason.origin:
            yield f"{indent}  {paint('frame', '-->')} {excerpts.place(reason.origin)}"
    if len(reasons) < len(unexplained):
        yield f"{indent}and {len(unexplained) - len(reasons):,} more reasons (--all lists them)"
    if table.wal and (everything or table.verdict in ("single", "mixed")):
        yield from (indent + line for line in wal_lines(table.wal, paint, table.verdict))
    yield from excerpts.help_lines(reasons, paint, indent)
    if listed.advice:
        yield f"{indent}{paint('strong', 'help')}: {printable(listed.advice)}"
    for hazard in table.hazards:
        yield f"{indent}{paint('warning', hazard.rule)}: {printable(hazard.message)}"
        if hazard.origin:
            yield f"{indent}  {paint('frame', '-->')} {excerpts.place(hazard.origin)}"
    differing = [leaf for leaf in table.partitions if everything or leaf.verdict not in ("multi", table.verdict)]
    for leaf in differing if everything else differing[:_PARTITIONS_SHOWN]:
        yield f"{indent}{paint(leaf.verdict, f'{leaf.verdict:<7}')}  partition {printable(leaf.target)}"


def render_tables(report: Report, paint: Paint, everything: bool) -> Iterator[str]:
    assert isinstance(report, TablesReport)
    above = [each for each in report.diagnostics if not each.causes or (not everything and unknowns.is_unknown(each))]
    yield from diagnostic_lines(above, paint, everything, {})
    explained = {each.rule for each in above if each.causes}
    for entry in [[each] for each in report.listed] if everything else entries(report.listed):
        yield from _entry_lines(entry, paint, everything, explained)
    if report.tables:
        yield ""
    yield summary(report, "table", Counter(table.verdict for table in report.tables), {})
