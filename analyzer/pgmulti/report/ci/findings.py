"""What the formats for CI services share: a finding in plain lines, and paths from the repository's root."""

import functools
from collections.abc import Callable, Iterator

from pgmulti.engine.project.fingerprints import portable_path
from pgmulti.engine.results import Diagnostic
from pgmulti.report.excerpts import help_lines
from pgmulti.report.terminal import Paint, printable
from pgmulti.report.wal import wal_lines
from pgmulti_rules.facts import Location

Paths = Callable[[str], str]
_CAUSES_SHOWN = 3


def paths_from(root: str) -> Paths:
    return functools.cache(lambda path: portable_path(path, root))


def place(location: Location, paths: Paths) -> str:
    return printable(f"{paths(location.path)}:{location.line}:{location.column}")


def origins(diagnostic: Diagnostic) -> dict[Location, str]:
    """Each other place that matters, with what it causes."""
    found: dict[Location, str] = {}
    for cause in diagnostic.causes:
        if cause.origin and cause.origin != diagnostic.location:
            found.setdefault(cause.origin, cause.message)
    return found


def cause_lines(diagnostic: Diagnostic, paths: Paths) -> list[str]:
    return [f"cause: {place(origin, paths)}" for origin in list(origins(diagnostic))[:_CAUSES_SHOWN]]


def advice_lines(diagnostic: Diagnostic) -> Iterator[str]:
    plain = Paint(False)
    if diagnostic.wal:
        yield from wal_lines(diagnostic.wal, plain)
    yield from map(str.strip, help_lines([diagnostic, *diagnostic.causes[:_CAUSES_SHOWN]], plain, ""))
