"""Opens the project of a file in the editor, and watches the files that it depends on."""

from __future__ import annotations

import itertools
import os
import re
from typing import NamedTuple

from pgmulti.engine.listing import Lister
from pgmulti.engine.project.baseline import Baseline, missing_baseline, read_baseline
from pgmulti.engine.project.configuration import FILE_NAMES, Configuration, find_configuration
from pgmulti.engine.project.disk import Disk
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.migration_folders import Migrations, entries, history_folder, migrations_in
from pgmulti.engine.project.project import Options, Project, open_project
from pgmulti.engine.run import Observer, Run
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import CHANGELOG_SUFFIXES, ancestors, is_sql, natural_key
from pgmulti.source.layouts.other_languages import is_code, is_sql_like
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import UNSAVED, Source
from pgmulti_rules.profile import Profile

# Without a configuration, the folder may be anything: a home, or the root of the disk.
_MOST_ENTRIES = 20_000
# Of the files that may say which scripts run, and in what order.
_LAYOUT_SUFFIXES = (*CHANGELOG_SUFFIXES, ".plan", ".conf", ".toml", ".ini", ".sum")


class Plan(NamedTuple):
    """How one open file is checked. `script` is None if `check` would not judge it.

    Files with the same `root`, a configuration file or a folder, share their checkpoints.
    """

    root: str
    path: str
    project: Project
    earlier: list[Script]
    script: Script | None
    baseline: Baseline | None

    @property
    def options(self) -> Options:
        return self.project.options

    def under(self, profile: Profile) -> Plan:
        return self._replace(project=self.project.under(profile))

    def run_file(self, run: Run, source: Source, observer: Observer | None = None) -> None:
        """Runs the open file with the text of `source`, by itself or within the changelog that lists it."""
        if self.script is None:
            return
        if not self.script.reported_includes:
            run.run_script(self.script._replace(source=source), observer)
            return
        files, unsaved = self.script.reported_includes, UNSAVED.get() or (lambda _: None)
        token = UNSAVED.set(lambda path: source.text if os.path.realpath(path) in files else unsaved(path))
        try:
            run.run_script(self.script, observer)
        finally:
            UNSAVED.reset(token)


def make_plan(path: str, disk: Disk) -> Plan:
    """Every file that the plan depends on is watched. Raises InputError."""
    configuration, root, migrations = Configuration(), path, None
    if os.path.isabs(path):  # An untitled file has its URI for a path.
        for folder in ancestors(path):
            for name in FILE_NAMES:
                disk.watch(os.path.join(folder, name))
        configuration = find_configuration(os.path.dirname(path))
        root = configuration.file or history_folder(path)
        migrations = None if configuration.file else _watched_migrations(path, root, disk)
    _watch_configured(configuration, disk)
    named = path if configuration.file and os.path.isfile(path) else Source(path, disk.unsaved(path) or "")
    project = open_project(configuration, [named], migrations=migrations, follows_includes=False)
    listed = [*project.sources, *(migrations.scripts if migrations else ())]
    if os.path.isfile(path) and (project.skipped or any(each.path.endswith(CHANGELOG_SUFFIXES) for each in listed)):
        # A changelog's SQL file has its place in the history only there.
        within = open_project(configuration, [path], migrations=migrations)
        if any(each.reported_includes and each.tool.order == "changelog" for each in within.scripts):
            project = within
    earlier = list(itertools.takewhile(lambda each: not each.is_reported, project.scripts))
    script = next((each for each in project.scripts if each.is_reported), None)
    if script and (isinstance(script.source, Unread) or configuration.is_excluded(path)):
        script = None
    return Plan(root, path, project, earlier, script, _baseline(configuration.baseline, disk))


def _watch_configured(configuration: Configuration, disk: Disk) -> None:
    for each in (*configuration.paths, *configuration.schema):
        _watch_tree(each, disk)
    if configuration.profile and os.path.isabs(configuration.profile):
        disk.watch(configuration.profile)
        # A profile may extend its neighbours.
        for each in entries(os.path.dirname(configuration.profile)):
            if each.endswith(".toml"):
                disk.watch(each)


def _baseline(path: str | None, disk: Disk) -> Baseline | None:
    if path and disk.watch(path) is None:
        raise missing_baseline(path)
    return read_baseline(path) if path else None


def _watched_migrations(path: str, root: str, disk: Disk) -> Migrations | None:
    """The scripts of the file's folder. If that is too large or cannot be listed, just the SQL files beside it."""
    try:
        found = migrations_in(root, None) if _watch_tree(root, disk, _MOST_ENTRIES) else None
    except InputError:
        found = None
    if found is None:
        disk.watch(folder := os.path.dirname(path))
        found = Migrations(
            [Source(each) for each in sorted(entries(folder), key=natural_key) if is_sql(each)], Lister()
        )
    scripts = [source for source in found.scripts if os.path.isfile(source.path)]
    return found._replace(scripts=scripts) if scripts else None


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
