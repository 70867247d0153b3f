"""Finds the folder that holds a file's history, where no configuration names it."""

import os
import re

from pgmulti.engine.inputs import list_files
from pgmulti.source.layouts.common import CHANGELOG_SUFFIXES, ancestors
from pgmulti.source.layouts.numbered import IN_OWN_FOLDER, is_in_own_folder
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import Source

# A number, or one of Flyway's prefixes.
_MIGRATION_NAME = r"[VUB]?\d|R__"


def is_migration(path: str) -> bool:
    """Whether the file is named like a migration, or lies in a folder of its own that is."""
    return re.match(_MIGRATION_NAME, _folder_and_name(path)[1]) is not None


def history_folder(path: str) -> str:
    """The nearest folder with a Sqitch plan or a Liquibase changelog, or else the one with the file's neighbours."""
    return next(filter(_has_changelog, ancestors(os.path.abspath(path))[:4]), _folder_and_name(path)[0])


def migrations_in(folder: str) -> list[Source]:
    """The folder's scripts, in order. A subfolder with SQL in it is another database, unless a changelog lists it."""
    scripts, top = list_files(folder), os.path.abspath(folder)
    if _has_changelog(folder):
        return scripts
    others = {_folder_and_name(each.path)[0] for each in scripts if not isinstance(each, Unread)} - {top}
    return [each for each in scripts if _folder_and_name(each.path)[0] not in others]


def entries(folder: str) -> list[str]:
    """The paths in a folder that are not hidden; none if it cannot be read."""
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if not name.startswith(".")]
    except OSError:
        return []


def _folder_and_name(path: str) -> tuple[str, str]:
    """For a migration in a folder of its own, as diesel and Prisma have them, those of that folder."""
    folder, name = os.path.split(os.path.abspath(path))
    is_alone = (name in IN_OWN_FOLDER or is_in_own_folder(path)) and re.match(_MIGRATION_NAME, os.path.basename(folder))
    return os.path.split(folder) if is_alone else (folder, name)


def _has_changelog(folder: str) -> bool:
    names = (os.path.basename(each).lower() for each in entries(folder))
    return any(name == "sqitch.plan" or ("changelog" in name and name.endswith(CHANGELOG_SUFFIXES)) for name in names)
