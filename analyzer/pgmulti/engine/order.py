"""The order in which the starting state and the files to judge run."""

from __future__ import annotations

import os

from pgmulti.engine.inputs import Files
from pgmulti.source.files import Piped, Source
from pgmulti.source.layouts.other_languages import is_sql_like
from pgmulti.source.unread import Unread, unread_at
from pgmulti_rules.tuples import NamedTuple


class Turn(NamedTuple):
    """One script's run. What a script of the schema does stays, even where each file is isolated."""

    source: Source
    is_reported: bool
    is_schema: bool = False


def in_order(schema: Files, files: Files) -> tuple[Files, list[Turn]]:
    """The part of the schema that comes before all of `files`, and what runs after it.

    A file that is also part of the schema runs once, in its place there.
    """
    places = [_identity(source) for source in schema.scripts]
    known = set(places)
    placed: dict[object, Source] = {}
    others = []
    for source in files.scripts:
        matches = known.intersection((_identity(source), _on_disk(source))) if known else ()
        if matches:
            placed |= dict.fromkeys(matches, source)
        else:
            others.append(Turn(source, source.path not in files.silent))
    first = next((index for index, place in enumerate(places) if place in placed), len(places))
    turns = [
        Turn(as_member(placed[place], source), True, True) if place in placed else Turn(source, False, True)
        for place, source in zip(places[first:], schema.scripts[first:], strict=True)
    ]
    return Files(schema.scripts[:first]), turns + others


def as_member(named: Source, member: Source) -> Source:
    """A named file in its place in a history. Only its layout knows that a changelog is not SQL."""
    is_changelog = isinstance(member, Unread) and named.text is None and not is_sql_like(named.path)
    return unread_at(named.path) if is_changelog else named


def _identity(source: Source) -> object:
    """Equal for two spellings of one file, and for two texts in memory with the same name."""
    if isinstance(source, Piped):
        return object()
    return _on_disk(source) if source.text is None or isinstance(source, Unread) else source


def _on_disk(source: Source) -> object:
    try:
        status = os.stat(source.path)
    except (OSError, ValueError):
        return object()
    return status.st_dev, status.st_ino
