"""Tells which tool a folder of migrations belongs to."""

import os
import re

from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import read_text
from pgmulti.source.layouts.tools import PSQL, TOOLS, Tool

_SAMPLED_FILES = 12
_SAMPLED_LENGTH = 1 << 16


def recognise(folder: str, scripts: list[str]) -> Tool:
    """The tool of a folder, given the SQL files in it and in its migrations' own folders."""
    sample = scripts if len(scripts) <= 2 * _SAMPLED_FILES else scripts[:_SAMPLED_FILES] + scripts[-_SAMPLED_FILES:]
    names = [os.path.relpath(script, folder).replace(os.sep, "/") for script in sample]
    texts = list(map(_start_of, sample))
    for is_its in (
        lambda tool: (
            any(_has_file(folder, file) for file in tool.files)
            or (tool.signature and any(re.search(tool.signature, text) for text in texts))
        ),
        lambda tool: tool.has_own_names,
    ):
        for tool in TOOLS.values():
            if is_its(tool) and any(re.fullmatch(tool.names, name) for name in names):
                return tool
    return PSQL


def _has_file(folder: str, file: str) -> bool:
    name, _, word = file.partition(":")
    path = os.path.normpath(os.path.join(folder, name))
    return os.path.exists(path) and (not word or word in _start_of(path))


def _start_of(path: str) -> str:
    try:
        return read_text(path, _SAMPLED_LENGTH) if os.path.isfile(path) else ""
    except InputError:
        return ""
