"""The order in which the starting state and the files to judge run."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from pgmulti.engine.inputs import Files, head
from pgmulti.source.layouts.other_languages import is_sql_like
from pgmulti.source.layouts.unread import Unread, unread_at
from pgmulti.source.reading.files import Piped, Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement


class Turn(NamedTuple):
    """One script's run. What a script of the schema does stays, even where each file is isolated.

    With `only`, the report is on these files that it includes, by their real paths, and not on the script itself.
    """

    source: Source
    is_reported: bool
    is_schema: bool = False
    only: frozenset[str] = frozenset()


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


def in_order_with_includes(schema: Files, files: Files, variables: Mapping[str, str]) -> tuple[Files, list[Turn]]:
    """As `in_order`. A file that the schema or a silent script includes also runs once, where it is included."""
    start, turns = in_order(schema, files)
    named = {os.path.realpath(turn.source.path) for turn in turns if _may_be_included(turn)}
    if not named:
        return start, turns
    turns = [*(Turn(source, False, True) for source in start.scripts), *turns]
    included: set[str] = set()
    for index, turn in enumerate(turns):
        if not turn.is_reported and (only := included_by(turn.source, variables) & named):
            turns[index] = turn._replace(is_reported=True, only=only)
            included |= only
    turns = [turn for turn in turns if not (_may_be_included(turn) and os.path.realpath(turn.source.path) in included)]
    first = next(index for index, turn in enumerate(turns) if turn.is_reported or not turn.is_schema)
    return Files([turn.source for turn in turns[:first]]), turns[first:]


def _may_be_included(turn: Turn) -> bool:
    return turn.is_reported and not turn.only and type(turn.source) is Source and turn.source.text is None


def included_by(script: Source, variables: Mapping[str, str]) -> frozenset[str]:
    """The real paths of the files whose statements it runs through `\\i` or `\\ir`."""
    if isinstance(script, Piped) or not re.search(r"\\(?:ir?|include|include_relative)\s", head(script)):
        return frozenset()
    paths = {event.path for event in read_script(script, variables) if isinstance(event, Statement)}
    return frozenset(map(os.path.realpath, paths - {script.path}))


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
