"""Runs `check` or `tables` as the command line and the configuration together ask."""

import argparse
import functools
import os
from collections.abc import Callable
from dataclasses import replace

from pgmulti.cli.baseline import check_against_baseline
from pgmulti.cli.options import Parser, tell
from pgmulti.engine.api import Progress, audit_files, check_files, profile_for
from pgmulti.engine.inputs import Files, list_files
from pgmulti.engine.project.configuration import Configuration, find_configuration, load_configuration
from pgmulti.engine.project.git_changes import Changes
from pgmulti.engine.project.order import in_order
from pgmulti.engine.project.selection import Selection, configured_history, configured_schema, select, without_harmless
from pgmulti.engine.results import Report
from pgmulti.engine.run import Options
from pgmulti.engine.script_check import Sink
from pgmulti.engine.starting_state import list_schema
from pgmulti.engine.wal.estimate import check_sizes
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import is_within
from pgmulti.source.reading.files import STDIN


def add_project_options(parser: Parser, of_tables: bool) -> None:
    add = parser.add_argument
    add("--no-isolate", dest="isolate", action="store_false", help="overrule the configuration")
    add("--no-single-transaction", dest="single_transaction", action="store_false", help="overrule the configuration")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--config", metavar="FILE", help="default: the nearest pgmulti.toml, or pyproject.toml with [tool.pgmulti]")
    either("--no-config", action="store_true", help="read no configuration")
    if not of_tables:
        add("--since", metavar="GIT_REF", help="replay everything, but report only on files changed since GIT_REF")
        add("--baseline", metavar="FILE", help="report only findings that FILE lacks")
        add("--update-baseline", action="store_true", help="write the baseline, to accept today's findings")
    # None leaves the choice to the configuration.
    parser.set_defaults(isolate=None, single_transaction=None, fail_on=None)


def configure(options: argparse.Namespace) -> Configuration:
    """The configuration, with what the command line overrules. Paths and the baseline are settled later."""
    if options.config is not None:
        found = load_configuration(options.config)
    else:
        found = Configuration() if options.no_config else find_configuration(os.curdir)
    given = {name: getattr(options, name) for name in ("profile", "fail_on", "isolate", "single_transaction")}
    return found._replace(
        settings={**found.settings, **{name.lower(): value for name, value in options.set}},
        variables={**found.variables, **dict(options.var)},
        **{name: value for name, value in given.items() if value is not None},
    )


def analyze(
    options: argparse.Namespace,
    configuration: Configuration,
    progress: Progress | None = None,
    sink: Sink | None = None,
    history: Files | None = None,
) -> Report:
    """A `history` stands in for the scripts of the configuration's `paths`."""
    check_sizes(options.rows, options.row_bytes)
    start, selection = _inputs(options, configuration, history)
    files = selection.files
    profile, notes = profile_for(configuration.profile, start, files)
    settled = Options(
        profile=profile,
        settings=configuration.settings,
        variables=configuration.variables,
        single_transaction=configuration.single_transaction,
        bulk_loaded=configuration.bulk_loaded,
        rows=options.rows,
        row_bytes=options.row_bytes,
    )

    def configured(report: Report) -> Report:
        return replace(report, diagnostics=tuple(configuration.apply(report.diagnostics)))

    if options.of_tables:
        return configured(audit_files(files, start, settled, configuration.isolate, progress, notes))
    is_shown = _filter(options.since, configuration, files)

    def check(sink: Sink | None) -> Report:
        return configured(check_files(files, start, settled, configuration.isolate, progress, notes, is_shown, sink))

    for path in selection.idle:
        tell(f"{path} is not judged: under {_spelled(configuration.file)} it is part of the schema, or never runs")
    if options.baseline is None and configuration.baseline is None and not options.update_baseline:
        return check(sink)
    path = options.baseline
    if path is None and configuration.baseline:
        path = _spelled(configuration.baseline)
    # A baseline accepts findings one by one.
    keeping_all = sink and sink._replace(repeats=None)
    return check_against_baseline(lambda: check(keeping_all), path, options, selection, start)


def _inputs(
    options: argparse.Namespace, configuration: Configuration, history: Files | None
) -> tuple[Files, Selection]:
    has_schema = options.schema or configuration.schema
    if not (options.paths or configuration.paths or (options.of_tables and has_schema)):
        where = _spelled(configuration.file) if configuration.file else "pgmulti.toml"
        raise InputError(f"nothing to read: give SQL files or folders, or - for stdin, or set paths in {where}")
    if not options.schema:
        start = configured_schema(configuration, _spelled)
        history = history or configured_history(configuration, start, _spelled)
        selection = select(
            without_harmless(history, configuration), start, options.paths, configuration, follows_includes=True
        )
    else:
        # --schema says all that comes before the named files.
        start = without_harmless(list_schema(options.schema), configuration)
        if options.paths or options.of_tables:
            files = without_harmless(list_files(options.paths), configuration)
            judged = sum(turn.is_schema and turn.is_reported for turn in in_order(start, files)[1])
            selection = Selection(files, is_partial=0 < judged < len(start.scripts))
        else:
            selection = Selection(configured_history(configuration, start, _spelled))
    if not (options.paths or options.of_tables or selection.files.scripts):
        raise InputError("nothing to judge: every script of the configured paths is part of the schema; name a file")
    if selection.files.unread and not (start.scripts or selection.files.first_read() or options.hook):
        raise InputError(f"{selection.files.unread[0]}: nothing to judge: this is not SQL")
    return start, selection


def _filter(since: str | None, configuration: Configuration, files: Files) -> Callable[[str, str], bool] | None:
    if since is None and not configuration.excludes:
        return None
    is_excluded = functools.cache(configuration.is_excluded)
    if since is None:
        return lambda script, path: not (is_excluded(script) or is_excluded(path))
    folder = configuration.root or os.getcwd()
    scripts = [os.path.abspath(source.path) for source in files.scripts if source.path != STDIN]
    if scripts and not any(is_within(script, folder) for script in scripts):
        folder = os.path.dirname(scripts[0])
    is_changed = functools.cache(Changes(since, folder).includes)
    return lambda *paths: any(map(is_changed, paths)) and not any(map(is_excluded, paths))


def _spelled(path: str) -> str:
    """From the working directory, so that a terminal or a CI service can follow it."""
    try:
        relative = os.path.relpath(path)
    except ValueError:  # Another drive, on Windows.
        return path
    return os.path.join(os.curdir, relative) if relative == STDIN else relative
