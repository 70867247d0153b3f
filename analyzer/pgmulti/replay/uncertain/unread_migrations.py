"""A migration that is not read as SQL: the objects that its text names are in doubt from there on."""

import re

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import MayNotExist
from pgmulti.catalog.store import Catalog
from pgmulti.replay import session_settings
from pgmulti.replay.draft import Draft, Problem
from pgmulti.replay.uncertain.taint import Named, named_objects, taint, taint_everything
from pgmulti.replay.uncertain.unparsed_sql import assume_created, dependants
from pgmulti.semantics.names import note_ambiguous_name
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.lexer import clip_name
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Unknown

UNREAD_ADVICE = (
    "if it changes no table, trigger, default or function, put the comment `pgmulti: harmless` in it, or list it "
    "under `harmless` in the configuration; otherwise pass a snapshot of a migrated database with --schema"
)
_NAMES_SHOWN = 3
_NO_ROWS = ("sequence", "composite")
# The start of a name that is completed at run time: events_%s, events_{{ year }}, "events_" + year.
_NAME_PREFIX = r"\b(\w+_)(?=[%{$#<\"'`])"
# The tables come from the server's catalog, or from a template's variable.
_ANY_TABLE = (
    r"(?i)\bpg_tables\b|\binformation_schema\.tables\b"
    r"|\b(?:alter\s+table|trigger\s[^;]{1,200}?\son)\s+(?:if\s+exists\s+)?(?:only\s+)?(?:\w+\.)?\"?"
    r"(?:\{\{[^}]{1,200}\}\}|<%=[^%]{1,200}%>)\"?\s"
)
_CREATES_TABLE = r"(?i)\bcreate\s+(?:unlogged\s+)?table\s+(?:if\s+not\s+exists\s+)?(?:\"?\w+\"?\.)?\"?\w+\"?(?=\s*\()"


def assume_changes(catalog: Catalog, migration: Unread) -> Problem:
    """Put in doubt what the migration names, or everything if it names no table. Returns the note that says so."""
    text, at = migration.contents(), migration.location
    doubt = Unknown("not-analyzed", f"the migration {at.path} is not read as SQL, and may change it", UNREAD_ADVICE, at)
    catalog.author = None
    session_settings.start_session(
        Draft(catalog, Statement(at.path, 1, "", ""), ()), session_settings.default_database(catalog)
    )
    named = _named_in(catalog, text)
    tables = sorted(
        {catalog.qualified(each) for each in named if isinstance(each, o.Relation) and each.kind not in _NO_ROWS}
    )
    if tables and not re.search(_ANY_TABLE, text):
        taint(catalog, [*named, *(dependants(catalog, named) if re.search(r"(?i)\bcascade\b", text) else ())], doubt)
        note_ambiguous_name(catalog)
        more = f" and {len(tables) - _NAMES_SHOWN} more" if tables[_NAMES_SHOWN:] else ""
        extent = f"the tables that it names are unknown from here on: {', '.join(tables[:_NAMES_SHOWN])}{more}"
    else:
        taint_everything(catalog, doubt)
        extent = "every table that exists at this point is unknown from here on"
    # It may have dropped them, so a later script is free to create them again.
    for each in named:
        if isinstance(each, o.Type):
            catalog.put_note(MayNotExist(each.id, doubt))
    # A later CREATE TABLE IF NOT EXISTS may find the table there already.
    for created in re.findall(_CREATES_TABLE, text):
        assume_created(Draft(catalog, Statement(at.path, 1, "", created), ()), doubt)
    return Problem("not-analyzed", f"this migration is not read as SQL, so {extent}", at, UNREAD_ADVICE)


def _named_in(catalog: Catalog, text: str) -> list[Named]:
    """The language is not known, so every word counts: in code, in strings and in comments."""
    # Otherwise the "n" of an escaped line break would be taken for the start of the next word.
    text += " " + re.sub(r"\\[nrt]", " ", text)
    words = set(re.findall(r"\w+", text))
    # An ORM's model OrderLine is the table order_line.
    models = {re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", word).lower() for word in words if word[0].isupper()}
    names = {clip_name(name) for name in (*words, *map(str.lower, words), *models)}
    prefixes = tuple({prefix.lower() for prefix in re.findall(_NAME_PREFIX, text)})
    for name in catalog.by_name[o.Relation]:
        if name.lower().startswith(prefixes) or (not re.fullmatch(r"\w+", name) and name in text):
            names.add(name)
    return named_objects(catalog, names)
