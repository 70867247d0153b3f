"""What runs before an open file, and under which options."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pgmulti.engine.analysis import profile_for
from pgmulti.engine.baseline import Baseline, missing_baseline, read_baseline
from pgmulti.engine.configuration import FILE_NAMES, Configuration, find_configuration
from pgmulti.engine.inputs import Files, list_files
from pgmulti.engine.run import Options
from pgmulti.engine.selection import configured_history, configured_schema, select
from pgmulti.lsp.disk import Disk
from pgmulti.source.errors import InputError
from pgmulti.source.files import Source
from pgmulti.source.layouts.common import ancestors, is_sql, is_within, natural_key

# Without a configuration, the folder may be anything: a home, or the root of the disk.
_MOST_ENTRIES = 20_000


class Plan(NamedTuple):
    """`earlier` begins with the schema's `schema_count` scripts. Files with one `home` share their replay."""

    home: str
    path: str
    earlier: tuple[str, ...]
    schema_count: int
    options: Options
    configuration: Configuration
    baseline: Baseline | None
    is_judged: bool


def make_plan(path: str, disk: Disk) -> Plan:
    """Everything that the answer depends on is watched. Raises InputError."""
    configuration = Configuration()
    if os.path.isabs(path):
        for folder in ancestors(path):
            for name in FILE_NAMES:
                disk.watch(os.path.join(folder, name))
        configuration = find_configuration(os.path.dirname(path))
    for each in (*configuration.paths, *configuration.schema):
        _watch_tree(each, disk)
    if configuration.profile and os.path.isabs(configuration.profile):
        disk.watch(configuration.profile)
        # A profile may extend its neighbours.
        for each in _entries(os.path.dirname(configuration.profile)):
            if each.endswith(".toml"):
                disk.watch(each)
    schema = configured_schema(configuration)
    if configuration.file:
        home, (earlier, spelled) = configuration.file, _in_project(path, configuration, schema)
    else:
        home, spelled = _layout_root(path) if os.path.isabs(path) else path, path
        earlier = _in_folder(path, home, disk) if home != path else []
    first = Source(earlier[0]) if earlier else Source(path, disk.unsaved(path))
    options = Options(
        profile_for(configuration.profile, schema, Files([first], [])),
        configuration.settings,
        configuration.variables,
        configuration.single_transaction,
        configuration.bulk_loaded,
    )
    return Plan(
        home,
        spelled or path,
        (*(source.path for source in schema.scripts), *(() if configuration.isolate else earlier)),
        len(schema.scripts),
        options,
        configuration,
        _baseline(configuration.baseline, disk),
        spelled is not None and not configuration.is_excluded(spelled),
    )


def _baseline(path: str | None, disk: Disk) -> Baseline | None:
    if path and disk.watch(path) is None:
        raise missing_baseline(path)
    return read_baseline(path) if path else None


def _in_project(path: str, configuration: Configuration, schema: Files) -> tuple[list[str], str | None]:
    """The earlier scripts, and the project's spelling of this one: None if `check` would not judge it."""
    if not os.path.isfile(path):
        is_migration = any(is_within(path, os.path.realpath(home)) for home in configuration.paths)
        return _sorted_before(path, configured_history(configuration, schema).scripts if is_migration else []), path
    selection = select(configuration, schema, [path])
    return [source.path for source in selection.files.scripts[:-1]], None if selection.idle else path


def _layout_root(path: str) -> str:
    folder, name = os.path.split(path)
    for parent in ancestors(path)[:4]:
        if os.path.isfile(os.path.join(parent, "sqitch.plan")):
            return parent
    if name in ("up.sql", "down.sql", "migration.sql") and os.path.basename(folder)[:1].isdigit():
        return os.path.dirname(folder)
    # Liquibase's changelog usually stands above the scripts that it names.
    for parent in ancestors(path)[:3]:
        names = (os.path.basename(each).lower() for each in _entries(parent))
        if any("changelog" in each and each.endswith((".xml", ".yaml", ".yml", ".json")) for each in names):
            return parent
    return folder


def _in_folder(path: str, root: str, disk: Disk) -> list[str]:
    try:
        scripts = list_files(root).scripts if _watch_tree(root, disk, _MOST_ENTRIES) else None
    except InputError:
        scripts = None
    if scripts is None:
        disk.watch(folder := os.path.dirname(path))
        scripts = [Source(each) for each in sorted(_entries(folder), key=natural_key) if is_sql(each)]
    reals = [disk.real(source.path) for source in scripts]
    earlier = [each.path for each in scripts[: reals.index(path)]] if path in reals else _sorted_before(path, scripts)
    return list(filter(os.path.isfile, earlier))


def _sorted_before(path: str, scripts: Sequence[Source]) -> list[str]:
    """For a file that the layout does not list, such as one that has not been saved yet."""
    key = natural_key(path)
    return [source.path for source in scripts if natural_key(source.path) < key]


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if not name.startswith(".")]
    except OSError:
        return []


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
        orders = (".xml", ".yaml", ".yml", ".json", ".plan", ".conf")
        found += (os.path.join(folder, name) for name in files if name.endswith(orders) or is_sql(name))
    for path in found:
        disk.watch(path)
    return True
