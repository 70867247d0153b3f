"""The one answer to "which scripts run before this file?", for the command line, a commit hook and an editor."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pgmulti.engine.findings import of_problem
from pgmulti.engine.inputs import Input, Inputs, list_files, path_of, read_where_named
from pgmulti.engine.listing import Lister, describe_left_out
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.migration_folders import (
    Migrations,
    history_folder,
    is_migration,
    is_named_like_migration,
    migrations_in,
)
from pgmulti.engine.project.schema_inputs import list_schema
from pgmulti.engine.results import Diagnostic
from pgmulti.replay.draft import Problem
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import is_within, natural_key
from pgmulti.source.layouts.includes import may_include
from pgmulti.source.layouts.liquibase import is_changelog
from pgmulti.source.layouts.other_languages import is_sql_like
from pgmulti.source.layouts.tools import PSQL, Tool
from pgmulti.source.layouts.unread import Unread, unread_at
from pgmulti.source.reading.files import Piped, Source, head
from pgmulti.source.reading.kept_files import real_path
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement, start_of


class Script(NamedTuple):
    """One script in a history, and how it is run.

    A script that is not reported on runs only for what it does to the catalog. The changes of one that is part of the
    schema stay even under --isolate. If `reported_includes` has any real paths, the report is on those files, which
    the script includes, and not on the script itself.
    """

    source: Source
    is_reported: bool = True
    is_schema: bool = False
    is_transaction: bool = False
    reported_includes: frozenset[str] = frozenset()
    tool: Tool = PSQL
    # The real paths of the changelogs whose declarative changes the configuration calls harmless.
    harmless_files: frozenset[str] = frozenset()

    @property
    def is_starting_state(self) -> bool:
        return self.is_schema and not self.is_reported


class History(NamedTuple):
    """The scripts to run, in order.

    `skipped` were named, but never run or are part of the schema. A partial history reports on only some migrations.
    """

    scripts: list[Script]
    skipped: tuple[str, ...] = ()
    is_partial: bool = False
    notes: tuple[Diagnostic, ...] = ()
    left_out: tuple[str, ...] = ()  # The files that a note lists.


def find_history(
    configuration: Configuration,
    named: Sequence[Input],
    schema: Sequence[Input] = (),
    migrations: Migrations | None = None,
    follows_includes: bool = True,
) -> History:
    """The history of the `named` files, or with none named, of the configured `paths`.

    A `schema` is all that runs before the named files. `migrations` take the place of the configured `paths`.
    With `follows_includes`, a named file that an earlier script includes runs only there.
    """
    lister = migrations.lister if migrations else Lister(configuration.tool)
    if schema:
        start = _without_harmless(list_schema(schema, lister), configuration)
    else:
        start = _listed(configuration, "schema", lister)
    if not named:
        history = History([Script(each) for each in _configured_migrations(configuration, start, lister)])
    elif schema or not (configuration.paths or configuration.schema or migrations):
        history = History([Script(each) for each in _scripts_of(named, configuration, lister)])
    else:
        listed = _with_unlisted(migrations.scripts if migrations else None, named, configuration, start, lister)
        history = _select(listed, start, named, configuration, follows_includes, lister)
    scripts = _after_schema(start, history.scripts)
    is_partial = history.is_partial or 0 < sum(each.is_schema and each.is_reported for each in scripts) < len(start)
    if follows_includes:
        scripts = _run_where_included(scripts, configuration.variables, lister)
    # Who asks about one file needs no list of what its neighbours are.
    asked = [*map(path_of, (*named, *schema))]
    asked += () if named else map(configuration.shown, (*configuration.paths, *configuration.schema))
    left_out = lister.left_out(asked, [each.source for each in scripts])
    scripts = [_as_run(each, configuration, lister) for each in scripts]
    return History(scripts, history.skipped, is_partial, _notes(lister, left_out, scripts), tuple(left_out))


def _as_run(script: Script, configuration: Configuration, lister: Lister) -> Script:
    """The script with its tool. The options that say how migrations run do not apply to the starting state."""
    is_starting_state = script.is_schema and not _is_named(script)
    tool = lister.tool_of(script.source, is_starting_state)
    if configuration.harmless and is_changelog(script.source):
        files = {real_path(script.source.path), *_included_by(script.source, configuration.variables)}
        script = script._replace(harmless_files=frozenset(filter(configuration.is_harmless, files)))
    is_transaction = None if is_starting_state else configuration.single_transaction
    return script._replace(tool=tool, is_transaction=tool.is_transaction if is_transaction is None else is_transaction)


def _notes(lister: Lister, left_out: Mapping[str, str], scripts: list[Script]) -> tuple[Diagnostic, ...]:
    problems = [Problem("ambiguous-layout", each.message, start_of(each.path), each.advice) for each in lister.doubts()]
    for path in (each.source.path for each in scripts if each.is_reported and lister.has_optional):
        if is_named_like_migration(path) and (reason := lister.runs_if_named(real_path(path))):
            message = f"this is checked because it was named, but it is not one of the migrations ({reason})"
            problems.append(Problem("left-out", message, start_of(path), "if it is meant to be one, check its name"))
    if left_out:
        problems.append(Problem("left-out", describe_left_out(left_out), start_of(next(iter(left_out)))))
    return tuple(map(of_problem, problems))


def by_database(
    named: Sequence[str], configuration: Configuration
) -> Iterator[tuple[Configuration, list[str], Migrations | None]]:
    """A commit's files in groups that share a history, each with its configuration and its `migrations`.

    A file's verdict must not depend on which others are committed with it.
    """
    roots = (*configuration.paths, *configuration.schema)
    outside = [path for path in named if not _lies_in(path, roots)]
    scripts = _listed(configuration, "paths", Lister(configuration.tool)) if outside else []
    included = {real for script in scripts for real in _included_by(script, configuration.variables)}
    configured: list[str] = []
    alone: list[str] = []
    by_folder: dict[str, list[str]] = {}
    for path in named:
        if path not in outside or real_path(path) in included:
            configured.append(path)
        elif not roots and os.path.isfile(path) and is_migration(path, configuration.tool):
            by_folder.setdefault(history_folder(path), []).append(path)
        else:
            alone.append(path)
    yield configuration, configured, None
    for folder, paths in by_folder.items():
        if migrations := migrations_in(os.path.relpath(folder), configuration.tool, paths):
            listed = _real_paths(migrations.scripts)
            reals = {path: real_path(path) for path in paths}
            if not listed.issuperset(reals.values()):
                listed.update(*(_included_by(script, configuration.variables) for script in migrations.scripts))
            judged = [path for path, real in reals.items() if real in listed or migrations.lister.runs_if_named(real)]
            yield configuration, judged, migrations
    yield configuration._replace(paths=(), isolate=True), alone, None


def _scripts_of(inputs: Inputs, configuration: Configuration, lister: Lister) -> list[Source]:
    return _without_harmless(list_files(inputs, lister, configuration.isolate), configuration)


def _listed(configuration: Configuration, key: str, lister: Lister) -> list[Source]:
    try:
        if key == "schema":
            return _without_harmless(list_schema(map(configuration.shown, configuration.schema), lister), configuration)
        return _scripts_of(map(configuration.shown, configuration.paths), configuration, lister)
    except InputError as error:
        raise InputError(f"{configuration.file}: {key}: {error}") from None


def _configured_migrations(configuration: Configuration, schema: list[Source], lister: Lister) -> list[Source]:
    """The scripts of `paths`, less those that the schema has run already."""
    done = _real_paths(schema) if configuration.paths else set()
    return [each for each in _listed(configuration, "paths", lister) if real_path(each.path) not in done]


def _with_unlisted(
    given: list[Source] | None,
    named: Sequence[Input],
    configuration: Configuration,
    schema: list[Source],
    lister: Lister,
) -> list[Source]:
    """The migrations, with an editor's file that they lack, such as one not yet saved, where its name sorts."""
    migrations = _without_harmless(given or _configured_migrations(configuration, schema, lister), configuration)
    for source in named:
        is_among_them = isinstance(source, Source) and (given or _lies_in(source.path, configuration.paths))
        if is_among_them and real_path(path := path_of(source)) not in _real_paths(migrations):
            migrations = [*(each for each in migrations if natural_key(each.path) < natural_key(path)), Source(path)]
    return migrations


def _select(
    migrations: list[Source],
    schema: list[Source],
    named: Sequence[Input],
    configuration: Configuration,
    follows_includes: bool,
    lister: Lister,
) -> History:
    """A named migration runs after those before it. Any other file runs where it was named."""
    reals = [real_path(source.path) for source in migrations]
    positions, in_schema = {real: count for count, real in enumerate(reals, 1)}, _real_paths(schema)
    chosen: dict[str, Source] = {}
    before: list[Source] = []
    after: list[Source] = []
    skipped: list[str] = []
    names_a_part, end = False, 0

    @functools.cache
    def includers() -> dict[str, int]:
        """For each included file, the position of the migration that includes it."""
        scripts = enumerate(migrations if follows_includes else (), 1)
        return {real: count for count, script in scripts for real in _included_by(script, configuration.variables)}

    for given in named:
        # Naming a folder that merely contains the schema does not ask for the schema to be checked.
        names_schema = _lies_in(path_of(given), configuration.schema) or os.path.isfile(path_of(given))
        for source in _scripts_of(given, configuration, lister):
            real = real_path(source.path)
            if real in positions:
                chosen[real], end = source, max(end, positions[real])
            elif real in in_schema and names_schema:
                before.append(source)
                names_a_part = True
            elif real not in in_schema and real in includers():
                after.append(source)
                names_a_part, end = True, max(end, includers()[real])
            elif lister.runs_if_named(real):
                after.append(source)
                names_a_part, end = True, len(migrations)
            elif real in in_schema or (
                os.path.isfile(real) and _lies_in(real, (*configuration.paths, *configuration.schema))
            ):
                skipped.append(source.path)
            else:
                (after if chosen else before).append(source)
    run = (
        Script(_as_listed(chosen[real], each)) if real in chosen else Script(each, is_reported=False)
        for each, real in zip(migrations[:end], reals, strict=False)
    )
    is_partial = bool(chosen or skipped or names_a_part) and len(chosen) < len(positions)
    return History([*map(Script, read_where_named(before)), *run, *map(Script, after)], tuple(skipped), is_partial)


def _after_schema(schema: list[Source], scripts: list[Script]) -> list[Script]:
    """The schema, then the scripts. A script that is also part of the schema runs once, in its place there."""
    identities = [_identity(source) for source in schema]
    known = set(identities)
    named: dict[object, Source] = {}
    others = []
    for script in scripts:
        if known and (matches := known.intersection((_identity(script.source), _inode(script.source)))):
            named |= dict.fromkeys(matches, script.source)
        else:
            others.append(script)
    start = (
        Script(_as_listed(named.get(identity, source), source), is_reported=identity in named, is_schema=True)
        for identity, source in zip(identities, schema, strict=True)
    )
    return [*start, *others]


def _run_where_included(scripts: list[Script], variables: Mapping[str, str], lister: Lister) -> list[Script]:
    """A named file that a script not reported on includes runs once, where it is included."""
    files = {each for each in scripts if _is_named(each) and type(each.source) is Source and each.source.text is None}
    if not files or all(each.is_reported for each in scripts):
        return scripts
    named = _real_paths([each.source for each in files])

    def marked_if_including(script: Script) -> Script:
        if script.is_reported or lister.is_self_contained(script.source):
            return script
        includes = _included_by(script.source, variables) & named
        return script._replace(is_reported=True, reported_includes=includes) if includes else script

    marked = list(map(marked_if_including, scripts))
    included = {real for each in marked for real in each.reported_includes}
    return [each for each in marked if not (each in files and real_path(each.source.path) in included)]


def _is_named(script: Script) -> bool:
    return script.is_reported and not script.reported_includes


def _included_by(script: Source, variables: Mapping[str, str]) -> frozenset[str]:
    """The real paths of the files whose statements it runs through `\\i`, `\\ir`, a template or a changelog."""
    if isinstance(script, Piped):
        return frozenset()
    if is_changelog(script):
        from pgmulti.source.layouts.liquibase.masters import files_used  # It needs an XML and a YAML parser.

        return files_used(script, variables)
    if not may_include(head(script)):
        return frozenset()
    paths = {event.path for event in read_script(script, variables) if isinstance(event, Statement)}
    return frozenset(map(real_path, paths - {script.path}))


def _as_listed(named: Source, listed: Source) -> Source:
    """A named file as its folder lists it: only the folder's layout knows that `2_b.yaml` is not SQL."""
    is_unread = isinstance(listed, Unread) and named.text is None and not is_sql_like(named.path)
    return unread_at(named.path) if is_unread else named


def _without_harmless(sources: list[Source], configuration: Configuration) -> list[Source]:
    return [each for each in sources if not (isinstance(each, Unread) and configuration.is_harmless(each.path))]


def _lies_in(path: str, roots: Sequence[str]) -> bool:
    return any(is_within(real_path(path), real_path(root)) for root in roots)


def _real_paths(sources: list[Source]) -> set[str]:
    return {real_path(source.path) for source in sources}


def _identity(source: Source) -> object:
    """Equal for two paths of one file, and for two equal texts in memory with the same name."""
    if isinstance(source, Piped):
        return object()
    return _inode(source) if source.text is None or isinstance(source, Unread) else source


def _inode(source: Source) -> object:
    try:
        status = os.stat(source.path)
    except (OSError, ValueError):
        return object()
    return status.st_dev, status.st_ino
