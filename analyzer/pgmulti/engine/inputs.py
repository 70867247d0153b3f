"""What one run reads, and the profile and starting state that follow from it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from pgmulti.replay.session import Cluster
from pgmulti.source.errors import InputError
from pgmulti.source.events import Event
from pgmulti.source.files import STDIN, Source, open_text
from pgmulti.source.folders import list_scripts
from pgmulti.source.script import read_script
from pgmulti_rules.profile import SERVER_VERSIONS, Profile, ProfileError, load_profile

Input = str | os.PathLike[str] | Source
Inputs = Input | Iterable[Input]


class Files(NamedTuple):
    """`unread` are migrations in another language than SQL."""

    scripts: list[Source]
    unread: list[str]


def list_files(inputs: Inputs) -> Files:
    files = Files([], [])
    for given in [inputs] if isinstance(inputs, str | os.PathLike | Source) else inputs:
        if isinstance(given, Source):
            files.scripts.append(given)
        else:
            listing = list_scripts(os.fspath(given))
            files.scripts.extend(map(Source, listing.scripts))
            files.unread.extend(listing.others)
    return files


def _head(source: Source) -> str:
    """The start of a file that can be read twice."""
    if source.text is None and (source.path == STDIN or not os.path.isfile(source.path)):
        return ""
    with open_text(source) as stream:
        try:
            return stream.read(4096)
        except Exception:  # The reader reports a damaged file, with its place.
            return ""


def choose_profile(name: str | None, sources: Iterable[Source]) -> Profile:
    """Without a name, that of the first version that a snapshot or a dump names, or else the newest."""
    if name is None:
        versions = (re.search(r"(?m)^-- Dumped from database version (\d{1,4})", _head(source)) for source in sources)
        named = next((int(found[1]) for found in versions if found), SERVER_VERSIONS[-1])
        name = f"pg{min(max(named, SERVER_VERSIONS[0]), SERVER_VERSIONS[-1])}"
    try:
        return load_profile(name)
    except ProfileError as error:
        raise InputError(str(error)) from None


def events_of(source: Source, variables: Mapping[str, str]) -> Iterator[Event]:
    return read_script(source, variables)


def starting_state(
    schema: Files, profile: Profile, settings: Mapping[str, str], variables: Mapping[str, str]
) -> Cluster:
    cluster = Cluster(profile, settings)
    for source in schema.scripts:
        cluster.run(events_of(source, variables), lambda step: None)
    return cluster
