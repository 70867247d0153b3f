"""Chooses the profile: the one asked for, or that of the server version which a dump or a snapshot names."""

import re
from collections.abc import Iterable

from pgmulti.engine.findings import of_problem
from pgmulti.engine.inputs import is_snapshot
from pgmulti.engine.results import Diagnostic
from pgmulti.replay.draft import Problem
from pgmulti.source.errors import InputError
from pgmulti.source.reading.files import Source, head, keep_whole
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import DEFAULT_SERVER, SERVER_VERSIONS, Profile, ProfileError, load_profile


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
    number = int(found[1]) if found else _snapshot_version(source)
    return number // 10000, Location(source.path, 1, 1, 1, 1, "")


def _snapshot_version(source: Source) -> int:
    from pgmulti.replay.snapshot.read import read_snapshot

    keep_whole(source)
    return read_snapshot(source).server_version


def nearest_profile(major: int) -> tuple[str, str]:
    """The name of the profile for a server's version, and what to tell the user if it is another version's."""
    nearest = min(max(major, SERVER_VERSIONS[0]), SERVER_VERSIONS[-1])
    side = "newer" if major > nearest else "older"
    message = f"PostgreSQL {major} is {side} than any profile, so it is judged as pg{nearest}, which may differ"
    return f"pg{nearest}", "" if major == nearest else message


def choose_profile(name: str | None, sources: Iterable[Source]) -> tuple[Profile, tuple[Diagnostic, ...]]:
    """The profile, the newest release's by default, and a note if the input comes from a version that has none."""
    named = next(filter(None, map(_named_version, sources)), None) if name is None else None
    if named is None:
        return profile_named(f"pg{DEFAULT_SERVER}" if name is None else name), ()
    nearest, message = nearest_profile(named[0])
    return profile_named(nearest), (of_problem(Problem("unsupported-version", message, named[1])),) if message else ()


def profile_named(name: str) -> Profile:
    try:
        return load_profile(name)
    except ProfileError as error:
        raise InputError(str(error)) from None
