"""What one run reads, and the profile that follows from it."""

import gc
import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from pgmulti.engine.findings import of_problem
from pgmulti.engine.results import Diagnostic
from pgmulti.replay.draft import Problem
from pgmulti.replay.session import Cluster
from pgmulti.replay.snapshot.load import load_snapshot
from pgmulti.replay.snapshot.read import Snapshot, read_snapshot
from pgmulti.replay.steps import Observer
from pgmulti.replay.uncertain.unread_migrations import assume_changes
from pgmulti.source.directives import Directives
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.folders import list_scripts
from pgmulti.source.layouts.other_languages import is_code, is_sql_like
from pgmulti.source.layouts.unread import Unread, unread_at
from pgmulti.source.reading.files import Source, keep_whole, open_text, refuse_archive, source_at
from pgmulti.source.script import read_script
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import SERVER_VERSIONS, Profile, ProfileError, load_profile

# pg_dumpall names the version only after all the roles.
HEAD_LENGTH = 1 << 18
_START_LENGTH = 1 << 12

Input = str | os.PathLike[str] | Source
Inputs = Input | Iterable[Input]


class Files(NamedTuple):
    """Scripts in the order in which they run, with the migrations that are not read in their places among them.

    `silent` are the paths of those that only set the scene.
    """

    scripts: list[Source]
    silent: Collection[str] = ()

    @property
    def unread(self) -> list[str]:
        return [source.path for source in self.scripts if isinstance(source, Unread)]

    def first_read(self) -> list[Source]:
        """The first script that is read, if there is one. It may be a dump or a snapshot."""
        return [source for source in self.scripts if not isinstance(source, Unread)][:1]


def each_input(inputs: Inputs) -> Iterable[Input]:
    return [inputs] if isinstance(inputs, str | os.PathLike | Source) else inputs


def list_files(inputs: Inputs, read_twice: bool = False) -> Files:
    scripts: list[Source] = []
    for given in each_input(inputs):
        if isinstance(given, Source) and (given.text is not None or type(given) is not Source):
            scripts.append(given)
        elif isinstance(given, Source):
            scripts.append(unread_at(given.path) if is_code(given.path) else source_at(given.path))
        else:
            _refuse_archive_folder(os.fspath(given))
            listing = list_scripts(os.fspath(given))
            scripts += (unread_at(path) if path in listing.unread else source_at(path) for path in listing.scripts)
    for source in scripts if read_twice else ():
        keep_whole(source)
    scripts = read_where_named(scripts)
    return Files([each for each in scripts if not (isinstance(each, Unread) and each.is_declared_harmless())])


def read_where_named(scripts: list[Source]) -> list[Source]:
    """A file that its folder skips for its suffix is read in its place there, if it is also named by itself."""
    unread = {os.path.realpath(each.path) for each in scripts if isinstance(each, Unread) and is_sql_like(each.path)}
    named = [each for each in scripts if unread and type(each) is Source and os.path.realpath(each.path) in unread]
    if not named:
        return scripts
    by_path = {os.path.realpath(each.path): each for each in named}
    return [by_path.get(os.path.realpath(each.path), each) for each in scripts if each not in named]


def _refuse_archive_folder(path: str) -> None:
    if os.path.isfile(contents := os.path.join(path, "toc.dat")):
        with open(contents, "rb") as file:
            refuse_archive(path, file.read(8))


def head(source: Source, length: int = HEAD_LENGTH) -> str:
    with open_text(source, start_only=True) as stream:
        try:
            return stream.read(length)
        except Exception:  # The reader reports a damaged file, with its place.
            return ""


def is_snapshot(source: Source) -> bool:
    """A template may start with a brace too, but not with one before a quote."""
    if isinstance(source, Unread):
        return False
    named_so = source.path.lower().endswith((".json", ".json.gz"))
    start = head(source, _START_LENGTH).lstrip()
    return named_so or (start.startswith(("{", "[")) and re.match(r'\{\s*["}]|\[\s*[]{"\d]', start) is not None)


def _named_version(source: Source) -> tuple[int, Location] | None:
    """The major version that a dump or a snapshot was taken from, and where it says so."""
    text = head(source)
    if not is_snapshot(source):
        found = re.search(r"(?m)^-- Dumped from database version (\d{1,4}).*", text)
        if not found:
            return None
        line = text.count("\n", 0, found.start()) + 1
        return int(found[1]), Location(source.path, line, 1, line, len(found[0]) + 1, found[0])
    # A tool that sorts keys moves the version to the end.
    found = re.search(r'"server_version"\s*:\s*(\d{1,9})\s*,', text)
    number = int(found[1]) if found else _read_snapshot(source).server_version
    return number // 10000, Location(source.path, 1, 1, 1, 1, "")


def _read_snapshot(source: Source) -> Snapshot:
    keep_whole(source)
    return read_snapshot(source)


def nearest_profile(major: int) -> tuple[str, str]:
    """The name of the profile for a server's version, and what to tell the user if it is another version's."""
    nearest = min(max(major, SERVER_VERSIONS[0]), SERVER_VERSIONS[-1])
    side = "newer" if major > nearest else "older"
    message = f"PostgreSQL {major} is {side} than any profile, so it is judged as pg{nearest}, which may differ"
    return f"pg{nearest}", "" if major == nearest else message


def choose_profile_with_notes(name: str | None, sources: Iterable[Source]) -> tuple[Profile, list[Diagnostic]]:
    """Without a name, that of the first version that a snapshot or a dump names, or else the newest."""
    named = next(filter(None, map(_named_version, sources)), None) if name is None else None
    if named is None:
        return _load_profile(f"pg{SERVER_VERSIONS[-1]}" if name is None else name), []
    nearest, message = nearest_profile(named[0])
    return _load_profile(nearest), [of_problem(Problem("unsupported-version", message, named[1]))] if message else []


def choose_profile(name: str | None, sources: Iterable[Source]) -> Profile:
    return choose_profile_with_notes(name, sources)[0]


def _load_profile(name: str) -> Profile:
    try:
        return load_profile(name)
    except ProfileError as error:
        raise InputError(str(error)) from None


def run_source(
    cluster: Cluster,
    source: Source,
    variables: Mapping[str, str],
    observer: Observer,
    single_transaction: bool = False,
    directives: Directives | None = None,
) -> None:
    """Run a script, load a snapshot, or allow for a migration that is not read."""
    if isinstance(source, Unread):
        observer(assume_changes(cluster.catalog, source))
        return
    if not is_snapshot(source):
        cluster.run(read_script(source, variables, directives=directives), observer, single_transaction)
        return
    # All that is built here stays, so looking for garbage among it only costs time.
    was_collecting = gc.isenabled()
    if was_collecting:
        gc.disable()
    try:
        load_snapshot(cluster.catalog, cluster.reloptions, _read_snapshot(source), observer)
    finally:
        if was_collecting:
            gc.enable()
    if not cluster.keep_history:
        cluster.catalog.forget(0)
