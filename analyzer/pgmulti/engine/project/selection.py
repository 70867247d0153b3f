"""Which files a configured project runs, and which of them were asked about."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pgmulti.engine.inputs import Files, list_files, read_where_named
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.order import as_member, included_by
from pgmulti.engine.starting_state import list_schema
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import is_within
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import Source

Spelling = Callable[[str], str]


class Selection(NamedTuple):
    """`idle` were named, but are not judged."""

    files: Files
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


def select(
    history: Files, schema: Files, named: Sequence[str], configuration: Configuration, follows_includes: bool = False
) -> Selection:
    """A named file that belongs to the history runs in its place there. Any other runs where it was named.

    With `follows_includes`, the history also runs as far as the last script that includes a named file.
    """
    if not named:
        return Selection(history)
    members, of_schema = _identities(history), _identities(schema)
    schema_homes = [os.path.realpath(path) for path in configuration.schema]
    homes = [*map(os.path.realpath, configuration.paths), *schema_homes]
    chosen: dict[str, Source] = {}
    before: list[Source] = []
    after: list[Source] = []
    idle: list[str] = []
    is_partial, includers_end = False, 0

    @functools.cache
    def includers() -> dict[str, int]:
        """For each included file, the length of the history up to its includer."""
        scripts = enumerate(history.scripts if follows_includes else (), 1)
        return {real: end for end, script in scripts for real in included_by(script, configuration.variables)}

    for path in named:
        # A folder that merely holds the schema does not ask for it to be judged.
        names_schema = any(is_within(os.path.realpath(path), home) for home in schema_homes) or os.path.isfile(path)
        for source in without_harmless(list_files(path), configuration).scripts:
            real = os.path.realpath(source.path)
            if real in members:
                chosen[real] = source
            elif real in of_schema and names_schema:
                before.append(source)
                is_partial = True
            elif real not in of_schema and real in includers():
                after.append(source)
                is_partial, includers_end = True, max(includers_end, includers()[real])
            elif real in of_schema or (os.path.isfile(real) and any(is_within(real, home) for home in homes)):
                idle.append(source.path)
            else:
                (after if chosen else before).append(source)
    reals = [os.path.realpath(source.path) for source in history.scripts]
    end = max((index + 1 for index, real in enumerate(reals) if real in chosen), default=0)
    end = max(end, includers_end)
    run = list(zip(history.scripts[:end], reals, strict=False))
    return Selection(
        Files(
            [
                *read_where_named(before),
                *(as_member(chosen[real], each) if real in chosen else each for each, real in run),
                *after,
            ],
            frozenset(source.path for source, real in run if real not in chosen),
        ),
        tuple(idle),
        is_partial=bool(chosen or idle or is_partial) and len(chosen) < len(members),
    )


def without_harmless(files: Files, configuration: Configuration) -> Files:
    """Less the unread migrations that the configuration declares harmless."""
    kept = [each for each in files.scripts if not (isinstance(each, Unread) and configuration.is_harmless(each.path))]
    return files._replace(scripts=kept)


def _identities(files: Files) -> set[str]:
    return {os.path.realpath(source.path) for source in files.scripts}


def _listed(configuration: Configuration, key: str, paths: Sequence[str], spell: Spelling) -> Files:
    try:
        listed = (list_schema if key == "schema" else list_files)(map(spell, paths))
    except InputError as error:
        raise InputError(f"{configuration.file}: {key}: {error}") from None
    return without_harmless(listed, configuration)
