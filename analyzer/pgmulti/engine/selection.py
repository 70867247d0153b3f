"""Which files a configured project runs, and which of them were asked about."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from pgmulti.engine.configuration import Configuration
from pgmulti.engine.inputs import Files, list_files
from pgmulti.source.errors import InputError
from pgmulti.source.files import Source
from pgmulti.source.layouts.common import is_within
from pgmulti_rules.tuples import NamedTuple

Spelling = Callable[[str], str]


class Selection(NamedTuple):
    """`silent` are the paths in `files` that only set the scene. `idle` were named, but are not judged."""

    files: Files
    silent: frozenset[str] = frozenset()
    idle: tuple[str, ...] = ()
    is_partial: bool = False


def configured_schema(configuration: Configuration, spell: Spelling = str) -> Files:
    """`spell` turns an absolute path into the one to report."""
    return _listed(configuration, "schema", configuration.schema, spell)


def configured_history(configuration: Configuration, schema: Files, spell: Spelling = str) -> Files:
    """The scripts of `paths` in the order in which they run, less those that the schema has run already."""
    files = _listed(configuration, "paths", configuration.paths, spell)
    done = _identities(schema)
    return files._replace(scripts=[each for each in files.scripts if os.path.realpath(each.path) not in done])


def select(configuration: Configuration, schema: Files, named: Sequence[str], spell: Spelling = str) -> Selection:
    """A named file that belongs to the history runs in its place there. Any other runs where it was named."""
    history = configured_history(configuration, schema, spell)
    if not named:
        return Selection(history)
    members, of_schema = _identities(history), _identities(schema)
    homes = [os.path.realpath(path) for path in (*configuration.paths, *configuration.schema)]
    spellings: dict[str, str] = {}
    before: list[Source] = []
    after: list[Source] = []
    unread: list[str] = []
    idle: list[str] = []
    for path in named:
        listed = list_files(path)
        unread += listed.unread
        for source in listed.scripts:
            real = os.path.realpath(source.path)
            if real in members:
                spellings[real] = source.path
            elif real in of_schema or (os.path.isfile(real) and any(is_within(real, home) for home in homes)):
                idle.append(source.path)
            else:
                (after if spellings else before).append(source)
    reals = [os.path.realpath(source.path) for source in history.scripts]
    end = max((index + 1 for index, real in enumerate(reals) if real in spellings), default=0)
    run = list(zip(history.scripts[:end], reals, strict=False))
    return Selection(
        Files([*before, *(Source(spellings.get(real, source.path)) for source, real in run), *after], unread),
        frozenset(source.path for source, real in run if real not in spellings),
        tuple(idle),
        is_partial=bool(spellings or idle) and len(spellings) < len(members),
    )


def _identities(files: Files) -> set[str]:
    return {os.path.realpath(source.path) for source in files.scripts}


def _listed(configuration: Configuration, key: str, paths: Sequence[str], spell: Spelling) -> Files:
    try:
        return list_files(map(spell, paths))
    except InputError as error:
        raise InputError(f"{configuration.file}: {key}: {error}") from None
