"""Annotations for GitHub Actions: one workflow command for each finding."""

from collections import Counter
from collections.abc import Iterator

from pgmulti.engine.results import Diagnostic, Report
from pgmulti.report.ci.findings import Paths, advice_lines, cause_lines, paths_from, place
from pgmulti.report.ci.log_commands import without_commands, without_inline_commands
from pgmulti.report.terminal import plural, printable
from pgmulti.report.text import subject_of

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
# Of each severity, for one step.
_MOST_SHOWN = 10
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def _annotation(diagnostic: Diagnostic, paths: Paths) -> str:
    at = diagnostic.location
    properties: dict[str, object] = {"file": printable(paths(at.path)), "line": at.line, "endLine": at.end_line}
    # GitHub takes columns only within one line.
    if at.end_line == at.line:
        properties |= {"col": at.column, "endColumn": max(at.column, at.end_column - 1)}
    properties["title"] = f"pgmulti {diagnostic.rule}"
    listed = ",".join(f"{name}={str(value).translate(_PROPERTY)}" for name, value in properties.items())
    # The job's log shows the message alone, so it repeats the place.
    lines = [f"{place(at, paths)}: {printable(diagnostic.message)}", *cause_lines(diagnostic, paths)]
    message = without_commands("\n".join([*lines, *advice_lines(diagnostic)])).translate(_DATA)
    return f"::{_COMMANDS[diagnostic.severity]} {without_inline_commands(listed)}::{message}"


def render(report: Report, root: str) -> Iterator[str]:
    paths = paths_from(root)
    totals, seen = Counter(diagnostic.severity for diagnostic in report.diagnostics), Counter[str]()
    for diagnostic in report.diagnostics:
        severity = diagnostic.severity
        # The last annotation that is shown counts the rest, which are only in the log.
        if seen[severity] == _MOST_SHOWN - 1 and totals[severity] > _MOST_SHOWN:
            rest = plural(totals[severity] - seen[severity], f"more {severity}")
            message = f"{rest}: GitHub shows {_MOST_SHOWN}, and this step's log has all"
            yield f"::{_COMMANDS[severity]} title=pgmulti::{message}"
        seen[severity] += 1
        yield _annotation(diagnostic, paths)
    yield without_commands(f"{subject_of(report)}: {plural(len(report.diagnostics), 'finding')}")
