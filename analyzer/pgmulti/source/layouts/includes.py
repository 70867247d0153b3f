"""Finds the files that other scripts include, since those run there and not by themselves."""

import os
import re
from collections.abc import Iterator

from pgmulti.source.layouts.common import ancestors, is_sql, text_or_nothing
from pgmulti.source.layouts.liquibase import is_formatted_sql

_SEARCHED_LENGTH = 1 << 18
# Comments come first, so that a command inside one is passed over.
_PSQL = r"(?s)--[^\n]*|/\*.*?(?:\*/|\Z)|\\(ir?|include|include_relative)[ \t]+(?:'([^'\n]+)'|([^\s;]+))"
_ANY = r"\\(?:ir?|include|include_relative)\s|\{\{-? *template |--! *include "
_TEMPLATE = r'\{\{-? *template "([^"]+)"|--! *include +(\S+)'


def may_include(text: str) -> bool:
    """A quick look, which most scripts fail. The command may yet lie in a comment, or name no file."""
    return ("\\i" in text or "{{" in text or "--!" in text) and re.search(_ANY, text) is not None


def self_contained(scripts: list[str]) -> frozenset[str]:
    """The SQL scripts whose start shows neither an include nor a Liquibase changelog."""
    starts = ((script, text_or_nothing(script, _SEARCHED_LENGTH)) for script in scripts if is_sql(script))
    return frozenset(script for script, text in starts if text and not (may_include(text) or is_formatted_sql(text)))


def included_files(scripts: list[str]) -> set[str]:
    """The real paths of all that the scripts include. Of those that include each other, the first is not counted."""
    included: set[str] = set()
    for script in (each for each in scripts if may_include(text_or_nothing(each, _SEARCHED_LENGTH))):
        pending = list(_included_by(script, os.path.dirname(script)))
        if not pending or (real := os.path.realpath(script)) in included:
            continue
        while pending:
            if (path := pending.pop()) != real and path not in included:
                included.add(path)
                pending += _included_by(path, os.path.dirname(script))
    return included


def _included_by(script: str, home: str) -> Iterator[str]:
    text, beside = text_or_nothing(script, _SEARCHED_LENGTH), os.path.dirname(script)
    for command, quoted, bare in re.findall(_PSQL, text):
        if command:
            folders = [beside] if command in ("ir", "include_relative") else ["", *ancestors(script)[:4]]
            yield from _first_found(quoted or bare, folders)
    for tern, graphile in re.findall(_TEMPLATE, text):
        fixtures = [os.path.join(folder, "fixtures") for folder in (home, os.path.dirname(home))]
        yield from _first_found(tern or graphile, [home] if tern else fixtures)


def _first_found(name: str, folders: list[str]) -> list[str]:
    paths = (os.path.join(folder, name) for folder in folders)
    return [os.path.realpath(path) for path in paths if os.path.isfile(path)][:1]
