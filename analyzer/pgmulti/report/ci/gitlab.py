"""GitLab's code quality report."""

import json
from collections.abc import Iterator

from pgmulti.engine.project.fingerprints import fingerprints
from pgmulti.engine.results import Diagnostic, Report
from pgmulti.report.ci.findings import Paths, advice_lines, cause_lines, paths_from
from pgmulti.report.json_format import Json, listed
from pgmulti.report.terminal import printable

_SEVERITIES = {"error": "critical", "warning": "major", "note": "info"}


def _issue(diagnostic: Diagnostic, fingerprint: str, paths: Paths) -> Json:
    # A merge request shows no other text than the description.
    parts = [printable(diagnostic.message), *cause_lines(diagnostic, paths), *advice_lines(diagnostic)]
    return {
        "check_name": diagnostic.rule,
        "description": " | ".join(parts),
        "severity": _SEVERITIES[diagnostic.severity],
        "fingerprint": fingerprint,
        "location": {"path": paths(diagnostic.path), "lines": {"begin": diagnostic.line, "end": diagnostic.end_line}},
    }


def render(report: Report, root: str) -> Iterator[str]:
    paths, found = paths_from(root), zip(report.diagnostics, fingerprints(report.diagnostics, root), strict=True)
    yield "["
    yield from listed(json.dumps(_issue(diagnostic, fingerprint, paths)) for diagnostic, fingerprint in found)
    yield "]"
