"""Finds the changelogs of a folder that Liquibase would be pointed at."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pgmulti.source.layouts.common import is_within
from pgmulti.source.layouts.liquibase import DOCUMENT_SUFFIXES, is_changelog
from pgmulti.source.layouts.liquibase.changelog import Changelog
from pgmulti.source.reading.files import Source


class Master(NamedTuple):
    """A changelog that no other includes, with the real paths of the files that it runs and that it leaves out."""

    path: str
    used: frozenset[str]
    never_run: frozenset[str]


def files_used(source: Source, variables: Mapping[str, str] | None = None) -> frozenset[str]:
    """The real paths of the other changelogs and the SQL files that a changelog runs."""
    return frozenset(Changelog(source, variables or {}).used)


def find_masters(files: Iterable[str]) -> list[Master]:
    """Of two that share a file, one is left out, as is a changelog that the master above it does not list."""
    documents = [path for path in files if path.lower().endswith(DOCUMENT_SUFFIXES) and is_changelog(Source(path))]
    roots: dict[str, Changelog] = {}
    named: set[str] = set()
    # The likeliest come first, so that most of the others need not be read on their own.
    for path in sorted(documents, key=_unlikeliness):
        if (real := os.path.realpath(path)) not in named:
            changelog = Changelog(Source(path), {})
            roots = {other: each for other, each in roots.items() if os.path.realpath(other) not in changelog.named}
            roots[path] = changelog
            named |= changelog.named | {real}
    chosen: dict[str, Changelog] = {}
    for path in sorted(roots, key=lambda path: (not roots[path].includes_others, _unlikeliness(path))):
        changelog = roots[path]
        is_unlisted = not (changelog.includes_others or _is_named_master(path)) and any(
            other.includes_others and is_within(path, os.path.dirname(above)) for above, other in chosen.items()
        )
        is_variant = any(changelog.used & other.used for other in chosen.values() if other.includes_others)
        if not (is_unlisted or is_variant):
            chosen[path] = changelog
    unused = frozenset(named.difference(map(os.path.realpath, chosen), *(each.used for each in chosen.values())))
    return [Master(path, frozenset(chosen[path].used), unused) for path in documents if path in chosen]


def _is_named_master(path: str) -> bool:
    return re.search(r"(?i)master|main|root", os.path.basename(path)) is not None


def _unlikeliness(path: str) -> tuple[bool, bool, int, int]:
    is_for_others = re.search(r"(?i)(?<![a-z])(?:tests?|h2|hsql|mysql|mariadb|oracle|mssql|sqlite)(?![a-z])", path)
    return bool(is_for_others), not _is_named_master(path), path.count(os.sep), len(path)
