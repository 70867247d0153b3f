"""`--baseline` and `--update-baseline`."""

import argparse
import dataclasses
import os
from collections.abc import Callable

from pgmulti.cli.options import tell
from pgmulti.engine.project.baseline import Baseline, missing_baseline, read_baseline, write_baseline
from pgmulti.engine.project.fingerprints import portable_path
from pgmulti.engine.project.project import Project
from pgmulti.engine.results import Report
from pgmulti.report.terminal import plural
from pgmulti.source.errors import InputError


def check_against_baseline(
    check: Callable[[], Report], path: str | None, options: argparse.Namespace, project: Project
) -> Report:
    if not path:
        raise InputError("no baseline is named: give --baseline FILE, or set baseline in the configuration")
    baseline = read_baseline(path) if os.path.lexists(path) else None
    is_partial = options.since is not None or project.is_partial
    left_out = _left_out(baseline, project) if baseline else None
    if baseline and not options.update_baseline:
        report = check()
        new = baseline.new(report.diagnostics)
        accepted = len(report.diagnostics) - len(new)
        gone = 0 if is_partial or left_out else len(baseline.accepted) - accepted
        if accepted or gone:
            stale = f"; {gone:,} more no longer found (--update-baseline drops them)" if gone else ""
            tell(f"{path} accepts {plural(accepted, 'finding')}{stale}")
        return dataclasses.replace(report, diagnostics=tuple(new))
    # Otherwise a baseline that was never committed would pass every CI run.
    if not options.update_baseline:
        raise missing_baseline(path)
    if is_partial:
        raise InputError(f"{path}: a partial run cannot write the baseline; check every file, without --since")
    if left_out:
        raise InputError(
            f"{path}: a partial run cannot write the baseline, which also covers {left_out}; "
            "check every file, or delete the baseline first"
        )
    report = check()
    write_baseline(path, report.diagnostics)
    tell(f"wrote {path}, which accepts {plural(len(report.diagnostics), 'finding')}")
    return dataclasses.replace(report, diagnostics=())


def _left_out(baseline: Baseline, project: Project) -> str | None:
    """A file with accepted findings that is still there, and that this run does not read."""
    paths = (source.path for source in project.sources)
    others = set(baseline.accepted.values()) - {portable_path(path, baseline.root) for path in paths}
    return min((path for path in others if os.path.exists(os.path.join(baseline.root, path))), default=None)
