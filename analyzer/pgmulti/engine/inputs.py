"""Turns the files, folders and texts that a user gives into a list of scripts."""

import os
import re
from collections.abc import Callable, Iterable

from pgmulti.engine.listing import Lister
from pgmulti.source.layouts.liquibase import is_changelog
from pgmulti.source.layouts.other_languages import is_code, is_sql_like
from pgmulti.source.layouts.unread import Unread, unread_at
from pgmulti.source.reading.files import Source, head, refuse_archive, source_at
from pgmulti.source.reading.kept_files import real_path

_START_LENGTH = 1 << 12

Input = str | os.PathLike[str] | Source
Inputs = Input | Iterable[Input]
# Called before each file, with how many are done, how many there are, and its path.
Progress = Callable[[int, int, str], None]


def each_input(inputs: Inputs) -> list[Input]:
    return [inputs] if isinstance(inputs, str | os.PathLike | Source) else list(inputs)


def path_of(given: Input) -> str:
    return given.path if isinstance(given, Source) else os.fspath(given)


def list_files(inputs: Inputs, lister: Lister, is_isolated: bool = False) -> list[Source]:
    """The scripts in the order in which they run, with the migrations that are not SQL in their places."""
    scripts: list[Source] = []
    for given in each_input(inputs):
        if isinstance(given, Source) and (given.text is not None or type(given) is not Source):
            scripts.append(given)
        elif isinstance(given, Source):
            scripts.append(unread_at(given.path) if is_code(given.path) else source_at(given.path))
        else:
            _refuse_archive_folder(os.fspath(given))
            listing = lister.listing(os.fspath(given), is_isolated)
            scripts += (unread_at(path) if path in listing.unread else source_at(path) for path in listing.scripts)
    scripts = read_where_named(scripts)
    return [each for each in scripts if not (isinstance(each, Unread) and each.is_declared_harmless())]


def read_where_named(scripts: list[Source]) -> list[Source]:
    """A file that its folder skips for its suffix is read in its place there, if it is also named by itself."""
    unread = {real_path(each.path) for each in scripts if isinstance(each, Unread) and is_sql_like(each.path)}
    named = [each for each in scripts if unread and type(each) is Source and real_path(each.path) in unread]
    if not named:
        return scripts
    by_path = {real_path(each.path): each for each in named}
    return [by_path.get(real_path(each.path), each) for each in scripts if each not in named]


def _refuse_archive_folder(path: str) -> None:
    if os.path.isfile(contents := os.path.join(path, "toc.dat")):
        with open(contents, "rb") as file:
            refuse_archive(path, file.read(8))


def is_snapshot(source: Source) -> bool:
    """Whether the file is JSON. A template may start with a brace too, but no quote follows it."""
    if isinstance(source, Unread):
        return False
    start = head(source, _START_LENGTH).lstrip()
    starts_so = start.startswith(("{", "[")) and re.match(r'\{\s*["}]|\[\s*[]{"\d]', start) is not None
    return (starts_so or source.path.lower().endswith((".json", ".json.gz"))) and not is_changelog(source)
