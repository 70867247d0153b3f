"""`check --hook`: the files of one commit, which come in no useful order and may belong to several databases."""

import argparse
import os
import re
from collections.abc import Iterator

from pgmulti.cli.project import analyze
from pgmulti.engine.api import Progress
from pgmulti.engine.inputs import Files, list_files
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.order import included_by
from pgmulti.engine.project.selection import configured_history
from pgmulti.engine.results import Report
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import is_within
from pgmulti.source.layouts.numbered import IN_OWN_FOLDER, is_in_own_folder, never_runs
from pgmulti.source.layouts.unread import Unread

# A number, or one of Flyway's prefixes.
_MIGRATION_NAME = r"[VUB]?\d|R__"


def _migrations_folder(path: str) -> str | None:
    folder, name = os.path.split(os.path.abspath(path))
    if name in IN_OWN_FOLDER or is_in_own_folder(path):
        folder, name = os.path.split(folder)
    return folder if re.match(_MIGRATION_NAME, name) else None


def _parent(path: str) -> str:
    return os.path.dirname(os.path.abspath(path))


def _history_in(folder: str) -> Files:
    """The folder's own migrations. A subfolder with SQL in it is another database."""
    scripts = list_files(os.path.relpath(folder)).scripts
    others = {_parent(each.path) for each in scripts if not isinstance(each, Unread)} - {folder}
    return Files(
        [
            each
            for each in scripts
            if _migrations_folder(each.path) == folder
            or (isinstance(each, Unread) and _parent(each.path) not in others)
        ]
    )


def _runs(named: list[str], configuration: Configuration) -> Iterator[tuple[list[str], Configuration, Files | None]]:
    """A file's verdict must not depend on which others are committed with it."""
    homes = [os.path.realpath(path) for path in (*configuration.paths, *configuration.schema)]
    configured: list[str] = []
    alone: list[str] = []
    by_folder: dict[str, list[str]] = {}
    # Only the history says which files outside it are included by it.
    outside = [path for path in named if not any(is_within(os.path.realpath(path), home) for home in homes)]
    scripts = configured_history(configuration, Files([])).scripts if outside else []
    included = {real for script in scripts for real in included_by(script, configuration.variables)}
    for path in named:
        if path not in outside or os.path.realpath(path) in included:
            configured.append(path)
        elif not homes and os.path.isfile(path) and (folder := _migrations_folder(path)):
            by_folder.setdefault(folder, []).append(path)
        else:
            alone.append(path)
    yield configured, configuration, None
    for folder, members in by_folder.items():
        if all(map(never_runs, members)):
            continue  # Their folder may hold nothing that runs, and listing it would then fail.
        history = _history_in(folder)
        listed = {os.path.abspath(source.path) for source in history.scripts}
        yield [path for path in members if os.path.abspath(path) in listed], configuration, history
    yield alone, configuration._replace(paths=(), isolate=True), None


def analyze_commit(options: argparse.Namespace, configuration: Configuration, progress: Progress | None) -> Report:
    if options.update_baseline:
        raise InputError("--hook sees only some files, so it does not write a baseline")
    if options.schema or not options.paths:
        return analyze(options, configuration, progress)

    def analyze_paths(paths: list[str], settled: Configuration, history: Files | None = None) -> Report:
        return analyze(argparse.Namespace(**vars(options) | {"paths": paths}), settled, progress, history=history)

    reports = [analyze_paths(*run) for run in _runs(options.paths, configuration) if run[0]]
    if not reports:
        # Only down-migrations were named. The report still names its profile.
        return analyze_paths([os.devnull], configuration)
    return Report(
        profile=", ".join(dict.fromkeys(report.profile for report in reports)),
        writes=tuple(write for report in reports for write in report.writes),
        diagnostics=tuple(dict.fromkeys(each for report in reports for each in report.diagnostics)),
    )
