"""`compare`: checks a project under several profiles, and lines the verdicts up by statement."""

import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pgmulti.engine.check_project import check_project
from pgmulti.engine.compare.results import Cell, Comparison, Row
from pgmulti.engine.compare.statement_text import sql_at
from pgmulti.engine.project.profile_choice import profile_named
from pgmulti.engine.project.project import Project
from pgmulti.engine.results import Diagnostic, Write
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import keep_whole
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import profile_names


class _Key(NamedTuple):
    """What a row of the comparison is about. One statement may write to several tables."""

    location: Location
    operation: str
    target: str


def compare(project: Project, profiles: Sequence[str]) -> Comparison:
    """Checks the project under each profile: by default the built-in ones, and the configured one."""
    configured = filter(None, [project.configuration.profile])
    labels, scripts = _labels(profiles or [*profile_names(), *configured]), project.sources
    for source in scripts:
        keep_whole(source)  # Every profile reads the input anew.
    # The errors here are faults in the input, and a bulk-loaded table's lost batching is none.
    project = project._replace(options=project.options._replace(bulk_loaded=()))
    unread = {source.location for source in scripts if isinstance(source, Unread)}
    writes: dict[_Key, dict[str, list[Write]]] = {}
    errors: dict[str, tuple[Diagnostic, ...]] = {}
    for profile, label in labels.items():
        report = check_project(project.under(profile_named(profile)))
        faults = (
            found
            for found in report.diagnostics
            if found.severity == "error" or found.rule == "unreadable-input" or found.location in unread
        )
        errors[label] = tuple(sorted(faults, key=_start))
        for write in report.writes:
            by_profile = writes.setdefault(_Key(write.location, write.operation, write.target), {})
            by_profile.setdefault(label, []).append(write)
    sql = sql_at({key.location for key in writes}, scripts, project.options.variables)
    paths_in_order = dict.fromkeys([*(script.path for script in scripts), *(key.location.path for key in writes)])
    rank = {path: position for position, path in enumerate(paths_in_order)}
    rows = []
    for key in sorted(writes, key=lambda key: (rank[key.location.path], key.location.line, key.location.column)):
        cells = (
            Cell(tuple(writes[key][label])) if label in writes[key] else Cell((), _within(errors[label], key.location))
            for label in labels.values()
        )
        rows.append(Row(*key, sql[key.location], tuple(cells)))
    return Comparison(tuple(labels.values()), tuple(rows), errors)


def _labels(profiles: Iterable[str]) -> dict[str, str]:
    """Two revisions of a profile may have one name in different folders; those go by their paths."""
    names = {given: profile_named(given).name for given in profiles}
    return {given: name if list(names.values()).count(name) == 1 else given for given, name in names.items()}


def _start(error: Diagnostic) -> tuple[str, int, int]:
    return error.path, error.line, error.column


def _within(errors: Sequence[Diagnostic], at: Location) -> tuple[Diagnostic, ...]:
    first = bisect.bisect_left(errors, (at.path, at.line, at.column), key=_start)
    return tuple(errors[first : bisect.bisect_left(errors, (at.path, at.end_line, at.end_column), key=_start)])
