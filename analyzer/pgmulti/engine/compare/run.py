"""The same input under several profiles, lined up by statement."""

import bisect
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pgmulti.engine.api import check
from pgmulti.engine.compare.results import Cell, Comparison, Row
from pgmulti.engine.compare.statement_text import sql_at
from pgmulti.engine.inputs import Input, choose_profile, list_files
from pgmulti.engine.results import Diagnostic, Write
from pgmulti.source.layouts.unread import Unread
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import profile_names


class _Key(NamedTuple):
    """One statement may write to several tables."""

    location: Location
    operation: str
    target: str


def compare(
    paths: Sequence[str],
    profiles: Sequence[str],
    *,
    schema: Sequence[str],
    variables: Mapping[str, str],
    **options: Any,
) -> Comparison:
    """Without `profiles`, all the built-in ones. `options` are the rest of `check`'s."""
    labels = _labels(profiles or profile_names())
    start, inputs = list(_rereadable(schema)), list(_rereadable(paths))
    scripts = list_files([*start, *inputs]).scripts
    unread = {source.location for source in scripts if isinstance(source, Unread)}
    writes: dict[_Key, dict[str, list[Write]]] = {}
    errors: dict[str, tuple[Diagnostic, ...]] = {}
    for profile, label in labels.items():
        report = check(inputs, schema=start, profile=profile, variables=variables, **options)
        faults = (
            found
            for found in report.diagnostics
            if found.severity == "error" or found.rule == "unreadable-input" or found.location in unread
        )
        errors[label] = tuple(sorted(faults, key=_start))
        for write in report.writes:
            by_profile = writes.setdefault(_Key(write.location, write.operation, write.target), {})
            by_profile.setdefault(label, []).append(write)
    sql = sql_at({key.location for key in writes}, scripts, variables)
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
    names = {given: choose_profile(given, ()).name for given in profiles}
    return {given: name if list(names.values()).count(name) == 1 else given for given, name in names.items()}


def _rereadable(paths: Iterable[str]) -> Iterator[Input]:
    """Every profile reads the input anew, so stdin and other pipes are held in memory."""
    for path in paths:
        if os.path.isdir(path):
            yield path
        else:
            yield from list_files(path, read_twice=True).scripts


def _start(error: Diagnostic) -> tuple[str, int, int]:
    return error.path, error.line, error.column


def _within(errors: Sequence[Diagnostic], at: Location) -> tuple[Diagnostic, ...]:
    first = bisect.bisect_left(errors, (at.path, at.line, at.column), key=_start)
    return tuple(errors[first : bisect.bisect_left(errors, (at.path, at.end_line, at.end_column), key=_start)])
