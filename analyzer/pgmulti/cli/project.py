"""Opens the project that the command line and the configuration file together describe."""

import argparse
import os

from pgmulti.cli.options import tell
from pgmulti.engine.project.configuration import Configuration, find_configuration, load_configuration
from pgmulti.engine.project.project import Project, open_project
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.frameworks import why_not_sql
from pgmulti.source.layouts.unread import Unread

_OVERRULED_KEYS = ("profile", "fail_on", "isolate", "single_transaction", "tool")


def configure(options: argparse.Namespace) -> Configuration:
    """The configuration, with the keys that the command line overrules."""
    if options.config is not None:
        found = load_configuration(options.config)
    else:
        found = Configuration() if options.no_config else find_configuration(os.curdir)
    return found._replace(
        settings={**found.settings, **{name.lower(): value for name, value in options.set}},
        variables={**found.variables, **dict(options.var)},
        shows_relative_paths=True,
        uses_cache=getattr(options, "cache", False),
        **{name: value for name in _OVERRULED_KEYS if (value := getattr(options, name, None)) is not None},
    )


def require_paths(options: argparse.Namespace, configuration: Configuration) -> None:
    if not (options.paths or configuration.paths):
        where = configuration.shown(configuration.file) if configuration.file else "pgmulti.toml"
        raise InputError(f"nothing to read: give SQL files or folders, or - for stdin, or set paths in {where}")


def project_to_judge(
    options: argparse.Namespace, configuration: Configuration, follows_includes: bool = True
) -> Project:
    """The project of a command that judges the writes in its paths. Raises InputError if there is no SQL to judge."""
    require_paths(options, configuration)
    project = open_project(configuration, options.paths, options.schema, follows_includes=follows_includes)
    if not (options.paths or any(script.is_reported for script in project.scripts)):
        raise InputError("nothing to judge: every script of the configured paths is part of the schema; name a file")
    require_sql(project)
    tell_skipped(project)
    return project


def require_sql(project: Project) -> None:
    if project.scripts and all(isinstance(source, Unread) for source in project.sources):
        path = project.sources[0].path
        raise InputError(f"{path}: nothing to judge: {why_not_sql([path]) or 'this is not SQL'}")


def tell_skipped(project: Project) -> None:
    for path in project.skipped:
        file = project.configuration.shown(project.configuration.file)
        tell(f"{path} is not judged: under {file} it is part of the schema, or never runs")
