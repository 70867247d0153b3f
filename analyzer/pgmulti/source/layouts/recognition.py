"""Tells which tool a folder of migrations belongs to."""

import os
import re
from collections.abc import Iterable

from pgmulti.source.layouts.common import is_sql, name_within, text_or_nothing
from pgmulti.source.layouts.tools import PSQL, TOOLS, Tool

# From each end of a history, since a project may have changed its habits.
_SAMPLED_FILES = 12
_SAMPLED_LENGTH = 1 << 16
# A tool's file above a folder says nothing of the folder's neighbours, such as `queries`.
_MIGRATIONS_FOLDER = ("migrat", "script", "drizzle")


def home_of(path: str) -> str:
    """The folder of a file's history. Some tools give each migration a folder, and graphile-migrate has two."""
    folder, name = os.path.split(path)
    above, folder_name = os.path.split(folder)
    if folder_name == "committed" or (folder_name == "current" and os.path.isdir(os.path.join(above, "committed"))):
        return above
    is_half = name.startswith(("up.", "down.", "migration.", "data-migration.", "data_migration."))
    is_prisma = name == "migration.sql" and os.path.isfile(os.path.join(above, "migration_lock.toml"))
    return above if is_half and (folder_name[:1].isdigit() or is_prisma) else folder


def runs(tool: Tool, home: str, path: str) -> bool:
    """Whether the file has a name that the tool takes for a migration."""
    return re.fullmatch(tool.names, name_within(home, path).removesuffix(".gz")) is not None


def recognise(home: str, scripts: list[str], texts: Iterable[str] = ()) -> Tool:
    """The tool of a folder, given its SQL files in order, and the `texts` of any that are not saved."""
    sample = scripts if len(scripts) <= 2 * _SAMPLED_FILES else scripts[:_SAMPLED_FILES] + scripts[-_SAMPLED_FILES:]
    starts = [*texts, *(text_or_nothing(script, _SAMPLED_LENGTH) for script in sample)]
    searched = [(text, text.lower()) for text in starts]
    for tool in TOOLS.values():
        is_known = _has_own_files(tool, home, sample) or _is_signed(tool, searched)
        if is_known and any(runs(tool, home, script) for script in scripts):
            return tool
    names = [name_within(home, script) for script in sample]
    if names := [name for name in names if "__" in name or name.endswith(("up.sql", "/migration.sql"))]:
        numbered = [script for script in scripts if name_within(home, script)[:1].isdigit()]
        for tool in TOOLS.values():
            is_named_so = tool.own_names and any(re.fullmatch(tool.own_names, name) for name in names)
            # A few such names among plain numbered files show no tool.
            if is_named_so and 2 * sum(not runs(tool, home, each) for each in numbered) < max(len(numbered), 1):
                return tool
    return PSQL


def _has_own_files(tool: Tool, home: str, scripts: list[str]) -> bool:
    if tool.home and home.replace(os.sep, "/").endswith(f"/{tool.home}"):
        return True
    near = "/".join(home.lower().split(os.sep)[-2:])
    for file in tool.files:
        name, _, word = file.partition(":")
        if name.startswith("..") and not any(each in near for each in _MIGRATIONS_FOLDER):
            continue
        if name.startswith("*") and scripts:
            name = name.replace("*", os.path.basename(os.path.dirname(scripts[0])))
        path = os.path.normpath(os.path.join(home, name))
        if os.path.exists(path) and (not word or word in text_or_nothing(path, _SAMPLED_LENGTH)):
            return True
    return False


def _is_signed(tool: Tool, texts: list[tuple[str, str]]) -> bool:
    return any(re.search(tool.signature, text) for text, lowered in texts if any(map(lowered.__contains__, tool.signs)))


def tool_of_file(path: str, text: str | None = None) -> Tool:
    """The tool of a file that is named by itself. Its neighbours count only if it is named like a migration."""
    path = os.path.abspath(path)
    home = home_of(path)
    neighbours = []
    if os.path.isfile(path) and name_within(home, path)[:1].isdigit() and os.access(home, os.R_OK):
        neighbours = [os.path.join(home, name) for name in sorted(os.listdir(home)) if name[0].isdigit()]
    tool = recognise(home, [path, *filter(is_sql, neighbours)], [text[:_SAMPLED_LENGTH]] if text else ())
    return tool if tool is PSQL or runs(tool, home, path) else PSQL
