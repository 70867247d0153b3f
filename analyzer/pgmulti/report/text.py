"""The report of `check` as text, with the parts that other commands share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pgmulti.engine.repeats import KEPT_OF_EACH, Repeats, sameness
from pgmulti.engine.results import Diagnostic, Report, Write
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
_MOST_REMEMBERED = 200_000


def diagnostic_lines(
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


def summary(report: Report, noun: str, counts: Counter[str], left_out: Mapping[Any, int]) -> str:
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
    yield from diagnostic_lines(report.diagnostics, paint, everything, tally.repeats.counts)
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
    yield summary(report, "write", counts, tally.repeats.counts) + hint
