"""The reports of `check` and `tables` as text."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from pgmulti.engine.repeats import KEPT_OF_EACH, Repeats, sameness
from pgmulti.engine.results import Diagnostic, Report, Write
from pgmulti.engine.table_entries import Listed, TablesReport, entries
from pgmulti.report import excerpts, unknowns
from pgmulti.report.terminal import Paint, plural, printable
from pgmulti.report.wal import wal_lines
from pgmulti_rules.facts import Location

_OUTCOMES = {
    "multi": "batched",
    "assumed": "assumed to batch",
    "single": "row by row",
    "mixed": "batched for some partitions",
    "unknown": "unknown",
    "one row": "of one row",
    "never": "of a kind that never batches",
}
_PARTITIONS_SHOWN = 10
_MOST_REMEMBERED = 200_000
_INDENT = " " * 9
_NAMES_WIDTH = 110


def _diagnostics(
    diagnostics: Iterable[Diagnostic], paint: Paint, everything: bool, left_out: Mapping[Any, int]
) -> Iterator[str]:
    """Without `everything`, a finding that many writes share is shown once, and so is each kind of unknown."""
    groups: dict[object, list[Diagnostic]] = {}
    notes: list[Diagnostic] = []
    for diagnostic in diagnostics:
        if not everything and unknowns.is_unknown(diagnostic):
            notes.append(diagnostic)
            continue
        shared = diagnostic.causes and not everything
        groups.setdefault(sameness(diagnostic) if shared else diagnostic, []).append(diagnostic)
    for key, (first, *others) in groups.items():
        yield from excerpts.render(first, paint)
        if others:
            count, shown = len(others) + left_out.get(key, 0), others[: KEPT_OF_EACH - 1]
            lines = ", ".join(str(other.line) for other in shown) + (", ..." if count > len(shown) else "")
            where = f"{'line' if count == 1 else 'lines'} {lines}"
            yield f"  {paint('strong', 'also')}: {plural(count, 'more write')} in this file, at {where}"
        yield ""
    for group in unknowns.folded(notes, left_out):
        yield from unknowns.render(group, paint)
        yield ""


def subject_of(report: Report) -> str:
    """The profile, and the migration tools that the input was read under."""
    return printable(", ".join((report.profile, *report.tools)))


def _summary(report: Report, noun: str, counts: Counter[str], left_out: Mapping[Any, int]) -> str:
    severities = Counter(diagnostic.severity for diagnostic in report.diagnostics)
    for key, severity in {sameness(each): each.severity for each in report.diagnostics if left_out}.items():
        severities[severity] += left_out.get(key, 0)
    parts = ", ".join(f"{counts[outcome]:,} {words}" for outcome, words in _OUTCOMES.items() if counts[outcome])
    findings = ", ".join(plural(severities[name], name) for name in ("error", "warning", "note") if severities[name])
    total = plural(counts.total(), noun) + (f" ({parts})" if parts else "")
    return f"{subject_of(report)}: {total}; {findings or 'no findings'}"


def _write_line(write: Write, paint: Paint) -> str:
    rules = ", ".join(dict.fromkeys(reason.rule for reason in write.reasons))
    cause = f": {printable(write.reasons[0].message)}" if write.operation == "rewrite" and write.reasons else ""
    if write.one_row and write.verdict == "multi":
        cause += " (one row, so nothing is saved)"
    if write.assumed_gates:
        cause += f" (unless the patch differs from our guess on {', '.join(write.assumed_gates)})"
    what = f"{paint(write.verdict, write.verdict)} {write.operation} {printable(write.target)}"
    return f"{excerpts.place(write.location)}: {what}{f' [{rules}]' if rules else ''}{cause}"


class Tally:
    """The counts of writes by outcome, for the summary. A write that a loop repeats with one verdict counts once."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.repeats = Repeats()
        self._seen: set[int] = set()

    def add(self, write: Write, at: Location) -> None:
        if (key := hash((at.path, at.line, at.column, write.operation, write.target, write.verdict))) not in self._seen:
            if len(self._seen) >= _MOST_REMEMBERED:
                self._seen.clear()
            self._seen.add(key)
            self.counts[_outcome(write)] += 1


def _outcome(write: Write) -> str:
    if write.never_batches:
        return "never"
    if write.one_row:
        return "one row"
    return "assumed" if write.verdict == "multi" and write.assumed_gates else write.verdict


def render_check(report: Report, paint: Paint, everything: bool, tally: Tally) -> Iterator[str]:
    """`tally` has the writes and the findings that were kept out of the report."""
    yield from _diagnostics(report.diagnostics, paint, everything, tally.repeats.counts)
    if everything and report.writes:
        for write in report.writes:
            yield _write_line(write, paint)
            if write.wal:
                yield from (f"  {line}" for line in wal_lines(write.wal, paint, write.verdict))
        yield ""
    for write in report.writes:
        tally.add(write, write.location)
    counts = tally.counts
    hint = " (--all lists every write)" if counts["never"] and not everything else ""
    yield _summary(report, "write", counts, tally.repeats.counts) + hint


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
    yield from _diagnostics(above, paint, everything, {})
    explained = {each.rule for each in above if each.causes}
    for entry in [[each] for each in report.listed] if everything else entries(report.listed):
        yield from _entry_lines(entry, paint, everything, explained)
    if report.tables:
        yield ""
    yield _summary(report, "table", Counter(table.verdict for table in report.tables), {})
