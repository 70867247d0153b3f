"""Makes the report of `check` or `tables`, with --hook, --since and the baseline."""

import argparse
import functools
import os

from pgmulti.cli.project import project_to_judge, require_paths, require_sql, tell_skipped
from pgmulti.engine.check import Filter
from pgmulti.engine.check_project import check_project
from pgmulti.engine.inputs import Progress
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.history import by_database
from pgmulti.engine.project.project import Project, open_project
from pgmulti.engine.results import Report
from pgmulti.engine.script_check import Sink
from pgmulti.engine.wal.estimate import check_sizes
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import is_within
from pgmulti.source.reading.files import STDIN


def tables_report(options: argparse.Namespace, configuration: Configuration, progress: Progress | None) -> Report:
    from pgmulti.engine.tables import audit_project

    if options.schema:  # It is then the whole database.
        configuration = configuration._replace(paths=())
    elif not configuration.schema:
        require_paths(options, configuration)
    project = open_project(configuration, options.paths, options.schema, rows=options.rows, row_bytes=options.row_bytes)
    require_sql(project)
    return configuration.apply_to(audit_project(project, progress))


def check_report(
    options: argparse.Namespace, configuration: Configuration, progress: Progress | None, sink: Sink | None
) -> Report:
    check_sizes(options.rows, options.row_bytes)
    if not options.hook:
        return _check(project_to_judge(options, configuration), options, progress, sink)
    if options.update_baseline:
        raise InputError("--hook sees only some files, so it does not write a baseline")
    reports = [_check(project, options, progress, None) for project in _projects_of_commit(options, configuration)]
    return Report(
        profile=", ".join(dict.fromkeys(report.profile for report in reports)),
        writes=tuple(write for report in reports for write in report.writes),
        tools=tuple(dict.fromkeys(tool for report in reports for tool in report.tools)),
        diagnostics=tuple(dict.fromkeys(each for report in reports for each in report.diagnostics)),
    )


def _projects_of_commit(options: argparse.Namespace, configuration: Configuration) -> list[Project]:
    """A commit's files come in no useful order, and may belong to several databases."""
    if options.schema or not options.paths:
        return [project_to_judge(options, configuration)]
    groups = by_database(options.paths, configuration)
    projects = [open_project(own, paths, migrations=migrations) for own, paths, migrations in groups if paths]
    for project in projects:
        tell_skipped(project)
    # If only down-migrations were named, the report still names its profile.
    return projects or [open_project(configuration, [os.devnull])]


def _check(project: Project, options: argparse.Namespace, progress: Progress | None, sink: Sink | None) -> Report:
    configuration, baseline = project.configuration, options.baseline
    project = project._replace(options=project.options._replace(rows=options.rows, row_bytes=options.row_bytes))
    is_changed = None if options.since is None else _changed_since(options.since, project)
    if is_changed and project.left_out and not any(is_changed(path, path) for path in project.left_out):
        project = project._replace(notes=tuple(note for note in project.notes if note.path not in project.left_out))

    def check(sink: Sink | None) -> Report:
        return configuration.apply_to(check_project(project, progress, is_changed, sink))

    if baseline is None and configuration.baseline:
        baseline = configuration.shown(configuration.baseline)
    if baseline is None and not options.update_baseline:
        return check(sink)
    from pgmulti.cli.baseline import check_against_baseline  # It needs hashlib.

    # A baseline accepts findings one by one, so none may be merely counted.
    return check_against_baseline(lambda: check(sink and sink._replace(repeats=None)), baseline, options, project)


def _changed_since(ref: str, project: Project) -> Filter:
    from pgmulti.engine.project.git_changes import Changes  # It needs subprocess.

    folder = project.configuration.root or os.getcwd()
    sources = (script.source for script in project.scripts if not script.is_starting_state)
    paths = [os.path.abspath(source.path) for source in sources if source.path != STDIN]
    if paths and not any(is_within(path, folder) for path in paths):
        folder = os.path.dirname(paths[0])
    is_changed = functools.cache(Changes(ref, folder).includes)
    return lambda script, path: is_changed(script) or is_changed(path)
