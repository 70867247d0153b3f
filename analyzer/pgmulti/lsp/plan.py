"""What runs before an open file, and under which options."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from pgmulti.engine.api import profile_for
from pgmulti.engine.inputs import Files, list_files
from pgmulti.engine.project.baseline import Baseline, missing_baseline, read_baseline
from pgmulti.engine.project.configuration import FILE_NAMES, Configuration, find_configuration
from pgmulti.engine.project.order import in_order
from pgmulti.engine.project.selection import configured_history, configured_schema, select
from pgmulti.engine.results import Diagnostic
from pgmulti.engine.run import Options
from pgmulti.lsp.disk import Disk
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import CHANGELOG_SUFFIXES, ancestors, is_sql, is_within, natural_key
from pgmulti.source.layouts.numbered import IN_OWN_FOLDER
from pgmulti.source.layouts.other_languages import is_code, is_sql_like
from pgmulti.source.layouts.unread import Unread, unread_at
from pgmulti.source.reading.files import Source
from pgmulti_rules.profile import Profile

# Without a configuration, the folder may be anything: a home, or the root of the disk.
_MOST_ENTRIES = 20_000
# Of the files that may say which scripts run, and in what order.
_LAYOUT_SUFFIXES = (*CHANGELOG_SUFFIXES, ".plan", ".conf")


class Plan(NamedTuple):
    """`earlier` begins with the schema's `schema_count` scripts. Files with one `home` share their replay.

    `unread` are those of `earlier` that are not read as SQL. `notes` are about the choice of the profile.
    """

    home: str
    path: str
    earlier: tuple[str, ...]
    schema_count: int
    options: Options
    configuration: Configuration
    baseline: Baseline | None
    is_judged: bool
    unread: frozenset[str] = frozenset()
    notes: tuple[Diagnostic, ...] = ()

    def source(self, path: str) -> Source:
        return unread_at(path) if path in self.unread else Source(path)

    def under(self, profile: Profile) -> Plan:
        return self._replace(options=self.options._replace(profile=profile))


def make_plan(path: str, disk: Disk) -> Plan:
    """Everything that the answer depends on is watched. Raises InputError."""
    configuration = Configuration()
    if os.path.isabs(path):
        for folder in ancestors(path):
            for name in FILE_NAMES:
                disk.watch(os.path.join(folder, name))
        configuration = find_configuration(os.path.dirname(path))
    _watch_configured(configuration, disk)
    schema = configured_schema(configuration)
    start = schema.scripts
    if configuration.file:
        home = configuration.file
        start, earlier, is_checked = _in_project(path, configuration, schema)
    elif os.path.isabs(path):
        home = _layout_root(path)
        earlier, is_checked = _in_folder(path, home, disk), True
    else:  # An untitled file has its URI for a path.
        home, earlier, is_checked = path, [], True
    profile, notes = profile_for(configuration.profile, schema, Files([*earlier, Source(path, disk.unsaved(path))]))
    before = Files([*start, *(() if configuration.isolate else earlier)])
    options = Options(
        profile=profile,
        settings=configuration.settings,
        variables=configuration.variables,
        single_transaction=configuration.single_transaction,
        bulk_loaded=configuration.bulk_loaded,
    )
    return Plan(
        home=home,
        path=path,
        earlier=tuple(source.path for source in before.scripts),
        schema_count=len(start),
        options=options,
        configuration=configuration,
        baseline=_baseline(configuration.baseline, disk),
        is_judged=is_checked and not configuration.is_excluded(path),
        unread=frozenset(before.unread),
        notes=tuple(notes),
    )


def _watch_configured(configuration: Configuration, disk: Disk) -> None:
    for each in (*configuration.paths, *configuration.schema):
        _watch_tree(each, disk)
    if configuration.profile and os.path.isabs(configuration.profile):
        disk.watch(configuration.profile)
        # A profile may extend its neighbours.
        for each in _entries(os.path.dirname(configuration.profile)):
            if each.endswith(".toml"):
                disk.watch(each)


def _baseline(path: str | None, disk: Disk) -> Baseline | None:
    if path and disk.watch(path) is None:
        raise missing_baseline(path)
    return read_baseline(path) if path else None


def _in_project(path: str, configuration: Configuration, schema: Files) -> tuple[list[Source], list[Source], bool]:
    """The earlier scripts of the schema, the other earlier scripts, and whether `check` would judge this one."""
    history = configured_history(configuration, schema)
    if not os.path.isfile(path):
        is_migration = any(is_within(path, os.path.realpath(home)) for home in configuration.paths)
        return schema.scripts, _sorted_before(path, history.scripts if is_migration else []), True
    selection = select(history, schema, [path], configuration)
    start, turns = in_order(schema, selection.files)
    earlier = [turn.source for turn in turns[:-1] if not turn.is_schema]
    return start.scripts, earlier, bool(turns) and not isinstance(selection.files.scripts[-1], Unread)


def _layout_root(path: str) -> str:
    folder, name = os.path.split(path)
    for parent in ancestors(path)[:4]:
        if os.path.isfile(os.path.join(parent, "sqitch.plan")):
            return parent
    if name in IN_OWN_FOLDER and os.path.basename(folder)[:1].isdigit():
        return os.path.dirname(folder)
    # Liquibase's changelog usually stands above the scripts that it names.
    for parent in ancestors(path)[:3]:
        names = (os.path.basename(each).lower() for each in _entries(parent))
        if any("changelog" in each and each.endswith(CHANGELOG_SUFFIXES) for each in names):
            return parent
    return folder


def _in_folder(path: str, root: str, disk: Disk) -> list[Source]:
    try:
        scripts = list_files(root).scripts if _watch_tree(root, disk, _MOST_ENTRIES) else None
    except InputError:
        scripts = None
    if scripts is None:
        disk.watch(folder := os.path.dirname(path))
        scripts = [Source(each) for each in sorted(_entries(folder), key=natural_key) if is_sql(each)]
    reals = [disk.real(source.path) for source in scripts]
    earlier = scripts[: reals.index(path)] if path in reals else _sorted_before(path, scripts)
    return [source for source in earlier if os.path.isfile(source.path)]


def _sorted_before(path: str, scripts: Sequence[Source]) -> list[Source]:
    """For a file that the layout does not list, such as one that has not been saved yet."""
    key = natural_key(path)
    return [source for source in scripts if natural_key(source.path) < key]


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if not name.startswith(".")]
    except OSError:
        return []


def _may_matter(name: str) -> bool:
    """Whether the file's text may bear on the plan. An unread migration may be declared harmless in a comment."""
    is_migration = is_sql(name) or is_sql_like(name) or (is_code(name) and re.search(r"\d|^up\.|migration\.", name))
    return bool(is_migration) or name.endswith(_LAYOUT_SUFFIXES)


def _watch_tree(top: str, disk: Disk, most: int | None = None) -> bool:
    """False, with nothing watched, if there is more than `most` in it."""
    found, seen, count = [top], set(), 0
    for folder, subfolders, files in os.walk(top, followlinks=True):
        is_new = (real := os.path.realpath(folder)) not in seen
        seen.add(real)
        subfolders[:] = (name for name in subfolders if is_new and name[0] != "." and name != "node_modules")
        count += len(files) + len(subfolders)
        if most is not None and count > most:
            return False
        found.append(folder)
        found += (os.path.join(folder, name) for name in files if _may_matter(name))
    for path in found:
        disk.watch(path)
    return True
