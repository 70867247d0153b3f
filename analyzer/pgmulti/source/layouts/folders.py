"""The scripts that a path stands for, in the order in which they run."""

import os
from typing import NamedTuple

from pgmulti.source.errors import InputError, refuse_connection_string
from pgmulti.source.layouts import flyway, liquibase, numbered, sqitch
from pgmulti.source.layouts.common import History, is_sql, natural_key
from pgmulti.source.layouts.other_languages import is_code
from pgmulti.source.reading.files import STDIN

_NOT_SOURCES = ("node_modules", "__pycache__")


class Listing(NamedTuple):
    """The scripts of a path, in order. `unread` are those that are not read as SQL."""

    scripts: list[str]
    unread: frozenset[str] = frozenset()


def list_scripts(path: str) -> Listing:
    if path != STDIN and not os.path.exists(path):
        refuse_connection_string(path)
        raise InputError(f"{path}: no such file or folder")
    if path == STDIN or not os.path.isdir(path):
        return Listing([path], frozenset([path] if is_code(path) else ()))
    folder = os.path.realpath(path)
    files = _files_in(folder)
    histories: list[History] = []
    # Each layout sees the files that those before it have not claimed.
    for layout in (sqitch.histories, liquibase.histories, flyway.histories, numbered.histories):
        found = list(layout(folder, files))
        claimed = {file for history in found for file in history.claimed}
        files = [file for file in files if file not in claimed]
        histories += found
    histories += (History(file, [file], {file}) for file in files if is_sql(file))
    histories.sort(key=lambda history: natural_key(history.root))

    def as_given(file: str) -> str:
        return os.path.join(path, os.path.relpath(file, folder))

    scripts = [as_given(file) for history in histories for file in history.scripts]
    unread = frozenset(as_given(file) for history in histories for file in history.unread)
    if scripts and unread.issuperset(scripts):
        raise InputError(
            f"{path}: the migrations are not SQL ({scripts[0]}); pass a snapshot, or the SQL that their tool prints, "
            "as `alembic upgrade head --sql` and `liquibase update-sql` do"
        )
    if not scripts:
        raise InputError(f"{path}: the folder holds no .sql file to run")
    return Listing(scripts, unread)


def _files_in(top: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    found: list[str] = []
    seen = set()
    for folder, subfolders, files in os.walk(top, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in _NOT_SOURCES)
        found += (os.path.join(folder, name) for name in files if not name.startswith("."))
    return sorted(found, key=natural_key)
