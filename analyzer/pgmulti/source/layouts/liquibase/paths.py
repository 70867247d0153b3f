"""Finds the files that a changelog names."""

import os
import re
from collections.abc import Iterator

from pgmulti.source.layouts.common import ancestors
from pgmulti.source.layouts.liquibase import DOCUMENT_SUFFIXES, is_changelog
from pgmulti.source.reading.files import Source, looked_at

# Groovy and Kotlin changelogs need an extension of Liquibase, and are not read.
CODE_SUFFIXES = (".groovy", ".kts")


def resolve(name: str, changelog: str, master: str, is_relative: bool) -> str | None:
    """The file or folder. The search path is not known, so it is taken to be the nearest folder that has the name."""
    name = re.sub(r"^(?:classpath\*?|filesystem|file):", "", name.replace("\\", "/"))
    folders = [os.path.dirname(os.path.abspath(changelog))]
    if not is_relative:
        above = [*ancestors(os.path.abspath(master)), *ancestors(os.path.abspath(changelog))]
        folders = [*above, *(os.path.join(each, "src", "main", "resources") for each in above)]
    candidates = [os.path.join(folder, name.lstrip("/")) for folder in folders]
    for path in map(os.path.normpath, candidates):
        if os.path.exists(looked_at(path)):
            return path if os.path.isabs(master) else os.path.relpath(path)
    return None


def included_files(folder: str, least_depth: int, most_depth: int, ending: str) -> list[str]:
    """What includeAll may take, sorted by whole path as text. A file in the folder itself has depth 1."""
    return sorted(
        path
        for path, depth in _files(folder, most_depth)
        if depth >= least_depth and path.lower().endswith(ending.lower()) and _can_be_included(path)
    )


def _can_be_included(path: str) -> bool:
    name = path.lower()
    return name.endswith((".sql", *CODE_SUFFIXES)) or (name.endswith(DOCUMENT_SUFFIXES) and is_changelog(Source(path)))


def _files(top: str, most_depth: int) -> Iterator[tuple[str, int]]:
    seen = set()
    for folder, subfolders, files in os.walk(top, followlinks=True):
        looked_at(folder)
        depth = 1 if folder == top else os.path.relpath(folder, top).count(os.sep) + 2
        if depth > most_depth or os.path.realpath(folder) in seen:
            subfolders.clear()
            continue
        seen.add(os.path.realpath(folder))
        subfolders.sort()
        paths = (os.path.normpath(os.path.join(folder, name)) for name in files)
        yield from ((path, depth) for path in paths if os.path.isfile(path))
