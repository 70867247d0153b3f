"""The scripts that a path stands for, in the order in which they run."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from pgmulti.source.errors import InputError, refuse_connection_string
from pgmulti.source.layouts.common import Doubt, LeftOut, natural_key
from pgmulti.source.layouts.frameworks import why_not_sql
from pgmulti.source.layouts.other_languages import is_code
from pgmulti.source.layouts.tools import Tool
from pgmulti.source.reading.files import STDIN
from pgmulti.source.reading.kept_files import real_path

_NOT_SOURCES = ("node_modules", "__pycache__", "site-packages")


class Listing(NamedTuple):
    """The scripts of a path, in order. `unread` are those that are not read as SQL.

    `tools` has the tool of each script, but is empty for a folder in which no tool was found.
    """

    scripts: list[str]
    unread: frozenset[str] = frozenset()
    tools: Mapping[str, Tool] = {}
    left_out: Mapping[str, LeftOut] = {}
    doubts: tuple[Doubt, ...] = ()
    self_contained: frozenset[str] = frozenset()  # The real paths of the scripts that show no include.


def list_scripts(path: str, tool: Tool | None = None, is_isolated: bool = False) -> Listing:
    """With a `tool`, no other is looked for."""
    if path != STDIN and not os.path.exists(path):
        refuse_connection_string(path)
        raise InputError(f"{path}: no such file or folder")
    if path == STDIN or not os.path.isdir(path):
        return Listing([path], frozenset([path] if is_code(path) else ()))
    from pgmulti.source.layouts.selection import Selection  # A single file needs none of the layouts.

    folder = os.path.realpath(path)
    files, inside, given = _files_in(folder), os.path.join(folder, ""), os.path.join(path, "")
    found = Selection(folder, files, tool, is_isolated)

    def as_given(file: str) -> str:
        return given + (file[len(inside) :] if file.startswith(inside) else os.path.relpath(file, folder))

    scripts, unread = list(map(as_given, found.scripts)), frozenset(map(as_given, found.unread))
    if unread.issuperset(scripts):
        cause = why_not_sql(found.scripts or [file for file in files if os.path.dirname(file) == folder])
        if scripts and not cause:
            cause = f"the migrations are not SQL ({scripts[0]}); pass a snapshot, or the SQL that their tool prints"
        if not cause and (reasons := [(file, why.reason) for file, why in found.left_out.items() if why.reason]):
            cause = f"the folder holds no .sql file to run: {as_given(reasons[0][0])} is left out ({reasons[0][1]})"
        raise InputError(f"{path}: {cause or 'the folder holds no .sql file to run'}")
    return Listing(
        scripts,
        unread,
        {as_given(file): each for file, each in found.tools.items()},
        {as_given(file): found.left_out[file] for file in files if file in found.left_out},
        tuple(doubt._replace(path=as_given(doubt.path)) for doubt in found.doubts),
        found.self_contained,
    )


def _files_in(top: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    found: list[str] = []
    seen = set()
    for folder, subfolders, files in os.walk(top, onerror=refuse, followlinks=True):
        if (real := real_path(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in _NOT_SOURCES)
        inside = os.path.join(folder, "")
        found += (inside + name for name in files if not name.startswith("."))
    return sorted(found, key=lambda file: (natural_key(file), file))
