"""What one run reads, and the profile and starting state that follow from it."""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from pgmulti.replay.session import Cluster
from pgmulti.replay.steps import Observer
from pgmulti.source.errors import InputError
from pgmulti.source.files import Source, keep_whole, open_text, refuse_archive, source_at
from pgmulti.source.folders import list_scripts
from pgmulti.source.remarks import Remarks
from pgmulti.source.script import read_script
from pgmulti_rules.profile import SERVER_VERSIONS, Profile, ProfileError, load_profile
from pgmulti_rules.tuples import NamedTuple

if TYPE_CHECKING:
    from pgmulti.replay.snapshot_file import Snapshot

# pg_dumpall names the version only after all the roles.
_HEAD_LENGTH = 1 << 18
_START_LENGTH = 1 << 12

Input = str | os.PathLike[str] | Source
Inputs = Input | Iterable[Input]


class Files(NamedTuple):
    """`unread` are migrations in another language than SQL."""

    scripts: list[Source]
    unread: list[str]


def list_files(inputs: Inputs, read_twice: bool = False) -> Files:
    files = Files([], [])
    for given in [inputs] if isinstance(inputs, str | os.PathLike | Source) else inputs:
        if isinstance(given, Source):
            files.scripts.append(source_at(given.path) if given.text is None and type(given) is Source else given)
        else:
            _refuse_archive_folder(os.fspath(given))
            listing = list_scripts(os.fspath(given))
            files.scripts.extend(map(source_at, listing.scripts))
            files.unread.extend(listing.others)
    for source in files.scripts if read_twice else ():
        keep_whole(source)
    return files


def _refuse_archive_folder(path: str) -> None:
    if os.path.isfile(contents := os.path.join(path, "toc.dat")):
        with open(contents, "rb") as file:
            refuse_archive(path, file.read(8))


def _head(source: Source, length: int = _HEAD_LENGTH) -> str:
    with open_text(source, start_only=True) as stream:
        try:
            return stream.read(length)
        except Exception:  # The reader reports a damaged file, with its place.
            return ""


def _is_json(source: Source) -> bool:
    """A template may start with a brace too, but not with one before a quote."""
    named_so = source.path.lower().endswith((".json", ".json.gz"))
    start = _head(source, _START_LENGTH).lstrip()
    return named_so or (start.startswith(("{", "[")) and re.match(r'\{\s*["}]|\[\s*[]{"\d]', start) is not None)


def _named_version(source: Source) -> int | None:
    if not _is_json(source):
        _, is_dump, version = f"\n{_head(source)}".partition("\n-- Dumped from database version ")
        found = re.match(r"\d{1,4}", version) if is_dump else None
        return int(found[0]) if found else None
    # A tool that sorts keys moves the version to the end.
    found = re.search(r'"server_version"\s*:\s*(\d{1,9})\s*,', _head(source))
    return (int(found[1]) if found else _read_snapshot(source).server_version) // 10000


def _read_snapshot(source: Source) -> Snapshot:
    from pgmulti.replay.snapshot_file import read_snapshot

    keep_whole(source)
    return read_snapshot(source)


def choose_profile(name: str | None, sources: Iterable[Source]) -> Profile:
    """Without a name, that of the first version that a snapshot or a dump names, or else the newest."""
    if name is None:
        named = next(filter(None, map(_named_version, sources)), SERVER_VERSIONS[-1])
        name = f"pg{min(max(named, SERVER_VERSIONS[0]), SERVER_VERSIONS[-1])}"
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
    remarks: Remarks | None = None,
) -> None:
    """Run a script, or load a snapshot."""
    if not _is_json(source):
        cluster.run(read_script(source, variables, remarks=remarks), observer, single_transaction)
        return
    from pgmulti.replay.snapshot import load_snapshot

    # All that is built here stays, so looking for garbage among it only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        load_snapshot(cluster.catalog, cluster.reloptions, _read_snapshot(source), observer)
    finally:
        if was_collecting:
            gc.enable()
    if not cluster.keep_history:
        cluster.catalog.forget(0)


def starting_state(
    schema: Files, profile: Profile, settings: Mapping[str, str], variables: Mapping[str, str]
) -> Cluster:
    cluster = Cluster(profile, settings)
    for source in schema.scripts:
        run_source(cluster, source, variables, lambda step: None)
    return cluster
