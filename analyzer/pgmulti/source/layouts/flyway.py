"""Flyway's order: the newest baseline, later versions in any subfolder, then repeatable migrations, with callbacks.

refinery has the same names, but runs a U file, which for Flyway undoes the version.
"""

import itertools
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.source.layouts.common import Doubt, History, LeftOut, is_sql, natural_key
from pgmulti.source.layouts.other_languages import may_be_migration
from pgmulti.source.layouts.recognition import recognise
from pgmulti.source.layouts.tools import TOOLS, Tool

_NAME = (
    r"(?:(?P<prefix>[VUB])(?P<version>\d+(?:[._]\d+)*)|(?P<repeatable>R)(?=__)"
    r"|(?P<event>(?:before|after)[A-Z][A-Za-z]+|createSchema))(?:__(?P<description>.*?))?(?:\.sql)?\.\w+(?:\.gz)?"
)
_BEFORE = ("beforeConnect", "afterConnect", "beforeValidate", "afterValidate", "beforeMigrate")
_AFTER = ("afterMigrateApplied", "afterMigrate")


class _File(NamedTuple):
    """A file with a Flyway name. `kind` is its prefix, or a callback's event."""

    version: tuple[int, ...]
    description: str
    kind: str
    path: str


def histories(folder: str, files: list[str], chosen: Tool | None = None) -> Iterator[History]:
    if not any("__" in os.path.basename(file) for file in files):
        return
    present = set(files)
    named = filter(None, map(_recognize, files))
    for each in _locations(folder, sorted(f for f in named if is_sql(f.path) or may_be_migration(f.path, present))):
        yield _history(each, chosen)


def _recognize(path: str) -> _File | None:
    found = re.fullmatch(_NAME, os.path.basename(path))
    if not found:
        return None
    version = [int(number) for number in re.findall(r"\d+", found["version"] or "")]
    while version and not version[-1]:
        version.pop()
    kind = found["prefix"] or found["repeatable"] or found["event"]
    return _File(tuple(version), (found["description"] or "").replace("_", " "), kind, path)


def _locations(folder: str, files: list[_File]) -> Iterator[list[_File]]:
    """Flyway refuses a version that occurs twice, so subfolders that share one are separate projects."""
    if not any(file.kind in ("V", "B", "R") and "__" in os.path.basename(file.path) for file in files):
        return
    versions = [file.version for file in files if file.kind == "V" and is_sql(file.path)]
    parts: dict[str, list[_File]] = {}
    for file in files:
        first, _, rest = os.path.relpath(file.path, folder).partition(os.sep)
        parts.setdefault(os.path.join(folder, first) if rest else folder, []).append(file)
    if len(set(versions)) == len(versions) or list(parts) == [folder]:
        yield files
    else:
        for part in sorted(parts, key=natural_key):
            yield from _locations(part, parts[part])


def _history(files: list[_File], chosen: Tool | None) -> History:
    root = os.path.commonpath([os.path.dirname(file.path) for file in files])
    versioned = [file for file in files if file.kind == "V"]
    versions = {file.version for file in versioned}
    undoing = [file for file in files if file.kind == "U"]
    tool, doubts = chosen or TOOLS["flyway"], []
    if (
        not chosen
        and all(file.kind in ("U", "V") for file in files)
        and versions.isdisjoint(f.version for f in undoing)
    ):
        if recognise(os.path.dirname(files[0].path), [files[0].path]).name == "refinery":
            tool = TOOLS["refinery"]
        elif undoing:
            tool = TOOLS["refinery"]
            message = "this U file has no V file to undo, so it is run, as by refinery; Flyway would not run it"
            doubts.append(Doubt(undoing[0].path, message, "give --tool refinery or --tool flyway"))
    run = [f.path for f in (sorted(versioned + undoing) if tool.name == "refinery" else _flyway_order(files))]
    left_out = {f.path: LeftOut("replaced by a baseline") for f in files if f.kind in ("V", "B")}
    left_out |= {file.path: LeftOut("") for file in undoing if file.version in versions}
    folders = tuple({os.path.dirname(file.path) for file in files if len(file.kind) == 1})
    return History(root, run, tool, frozenset(path for path in run if not is_sql(path)), left_out, folders, (*doubts,))


def _flyway_order(files: list[_File]) -> list[_File]:
    baseline = [file for file in files if file.kind == "B"][-1:]
    versioned = baseline + [f for f in files if f.kind == "V" and not (baseline and f.version <= baseline[0].version)]
    repeatable = [file for file in files if file.kind == "R"]

    def callbacks(*events: str) -> list[_File]:
        return [file for event in events for file in files if file.kind == event]

    before, after = callbacks("beforeEachMigrate"), callbacks("afterEachMigrate")

    def each(migrations: list[_File]) -> Iterator[_File]:
        return itertools.chain.from_iterable((*before, migration, *after) for migration in migrations)

    between = callbacks("afterVersioned", "beforeRepeatables")
    return [*callbacks(*_BEFORE), *each(versioned), *between, *each(repeatable), *callbacks(*_AFTER)]
