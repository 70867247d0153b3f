"""The orders in which tools run the migrations of one folder. Each may leave some out."""

import graphlib
import heapq
import os
import re
from collections.abc import Callable

from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import is_sql, name_within, natural_key, read_text, text_or_nothing
from pgmulti.source.layouts.tools import Order

_HEADER_LENGTH = 1 << 14


def _by_number(home: str, files: list[str]) -> list[str]:
    return sorted(files, key=lambda file: (natural_key(_stem(home, file)), not is_sql(file), file))


def _by_text(home: str, files: list[str]) -> list[str]:
    return sorted(files, key=lambda file: (_stem(home, file), not is_sql(file), file))


def _stem(home: str, file: str) -> str:
    """A migration's name: that of its own folder, if it has one."""
    name = name_within(home, file)
    return name.partition("/")[0] if name[:1].isdigit() or name.endswith("/migration.sql") else name


def _consecutive(home: str, files: list[str]) -> list[str]:
    """Play reads 1.sql, 2.sql and so on, until one is missing."""
    by_number = {int(stem): file for file in files if (stem := os.path.basename(file).partition(".")[0]).isdecimal()}
    run: list[str] = []
    while len(run) + 1 in by_number:
        run.append(by_number[len(run) + 1])
    return run


def _diesel(home: str, files: list[str]) -> list[str]:
    """diesel compares versions as text, without the dashes of a date."""
    return sorted(_by_text(home, files), key=lambda file: _stem(home, file).partition("_")[0].replace("-", ""))


def _dialect(home: str, files: list[str]) -> list[str]:
    """pop compares versions as text, and takes a version's file for PostgreSQL in place of that for all systems."""

    def version(file: str) -> str:
        return os.path.basename(file).partition("_")[0]

    own = {file for file in files if ".postgres" in os.path.basename(file)}
    replaced = set(map(version, own))
    return sorted((file for file in files if file in own or version(file) not in replaced), key=version)


def _journal(home: str, files: list[str]) -> list[str]:
    """Drizzle runs what its journal lists. Its newer form has none, and a folder for each migration."""
    journal = os.path.join(home, "meta", "_journal.json")
    if not os.path.isfile(journal):
        return _by_text(home, files)
    import json

    try:
        run = [os.path.join(home, entry["tag"] + ".sql") for entry in json.loads(read_text(journal))["entries"]]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{journal}: not a Drizzle journal, which lists entries with a tag each: {error}") from None
    for script in run:
        if not os.path.isfile(script):
            raise InputError(f"{journal}: it lists {script}, which does not exist")
    return run


def _checkpoint(home: str, files: list[str]) -> list[str]:
    """On an empty database, Atlas starts at the last checkpoint."""
    run = _by_text(home, files)
    for index in reversed(range(len(run))):
        if re.search(r"(?m)^--\s*atlas:checkpoint\b", text_or_nothing(run[index], _HEADER_LENGTH)):
            return run[index:]
    return run


def _depends(home: str, files: list[str]) -> list[str]:
    """yoyo runs the first migration by name whose dependencies have run, and its post-apply hooks last."""
    hooks = sorted(file for file in files if os.path.basename(file).startswith("post-apply"))
    by_id = {os.path.splitext(os.path.basename(file))[0]: file for file in files if file not in hooks}
    sorter = graphlib.TopologicalSorter(
        {file: [by_id[name] for name in _dependencies(file) if name in by_id] for file in by_id.values()}
    )
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        circle = ", ".join(map(os.path.basename, error.args[1][1:]))
        raise InputError(f"{home}: these migrations depend on each other in a circle: {circle}") from None
    run: list[str] = []
    ready: list[str] = []
    while sorter.is_active():
        for file in sorter.get_ready():
            heapq.heappush(ready, file)
        run.append(heapq.heappop(ready))
        sorter.done(run[-1])
    return run + hooks


def _dependencies(file: str) -> list[str]:
    text = text_or_nothing(file, _HEADER_LENGTH)
    if not is_sql(file):
        listed = re.search(r"__depends__\s*=\s*[\[{(]([^\]})]*)", text)
        return re.findall(r"""["']([^"']+)["']""", listed[1]) if listed else []
    header = re.split(r"(?m)^[ \t]*(?!--)\S", text, maxsplit=1)[0]
    return " ".join(re.findall(r"(?m)^[ \t]*--[ \t]*depends[ \t]*:(.*)", header)).split()


# With the reason that a migration may be left out.
ORDERS: dict[Order, tuple[Callable[[str, list[str]], list[str]], str]] = {
    "number": (_by_number, ""),
    "text": (_by_text, ""),
    "diesel": (_diesel, ""),
    "depends": (_depends, ""),
    "consecutive": (_consecutive, "after a gap in the numbers"),
    "dialect": (_dialect, "replaced by the version's file for PostgreSQL"),
    "journal": (_journal, "not in the journal"),
    "checkpoint": (_checkpoint, "replaced by a checkpoint"),
}
