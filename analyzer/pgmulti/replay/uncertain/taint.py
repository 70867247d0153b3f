"""Tainting: putting objects wholly in doubt, after SQL that cannot be followed."""

import itertools
import re
from collections.abc import Iterable

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.replay.uncertain.columns import doubted_column, is_doubtful
from pgmulti.semantics.names import note_ambiguous_name
from pgmulti.semantics.settings import current_database
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import name_pattern, placeholders_in
from pgmulti_rules.facts import Unknown

Named = o.Relation | o.Function | o.Type | o.Server
_NAMED: tuple[type[Named], ...] = (o.Server, o.Relation, o.Function, o.Type)
_ATTACHED = (o.Trigger, o.RewriteRule)
_CHANGES_SCHEMA = r"(?i)\b(?:create|alter|drop)\b"


def may_change_schema(code: str) -> bool:
    """A word in a comment changes nothing. One in a string may be executed."""
    return bool(
        re.search(_CHANGES_SCHEMA, code) and any(re.search(_CHANGES_SCHEMA, token.text) for token in tokens(code))
    )


def _in_database(catalog: Catalog, subjects: Iterable[Named]) -> list[Named]:
    """Those of the current database that no extension owns, schema by schema."""
    database, kept = current_database(catalog), []
    for subject in subjects:
        schema = catalog.get(o.Schema, subject.owner)
        if (schema.owner if schema else subject.owner) == database and not getattr(subject, "extension", ""):
            kept.append(subject)
    return sorted(kept, key=lambda subject: (subject.owner, _NAMED.index(type(subject)), subject.id))


def named_objects(catalog: Catalog, names: Iterable[str]) -> list[Named]:
    wanted = set(names)
    for pattern in [name_pattern(name) for name in wanted if placeholders_in(name)]:
        wanted.update(name for kind in _NAMED for name in catalog.by_name[kind] if pattern.fullmatch(name))
    found = (catalog.anywhere(kind, name) for kind in _NAMED for name in wanted if name in catalog.by_name[kind])
    return _in_database(catalog, itertools.chain.from_iterable(found))


def taint(catalog: Catalog, subjects: Iterable[Named], doubt: Unknown) -> bool:
    """Nothing is certain about the subjects any more, not even a blocker. True if there were any."""
    members: dict[str, Named] = {}
    for subject in subjects:
        if subject.id not in members:
            family = catalog.family(subject) if isinstance(subject, o.Relation) else [subject]
            members.update((member.id, member) for member in family)
    for member in members.values():
        if isinstance(member, o.Relation):
            # Doubting each trigger and default leaves those that are created later certain.
            attached: list[o.Trigger | o.RewriteRule] = [
                *catalog.all(o.Trigger, member.id),
                *catalog.all(o.RewriteRule, member.id),
            ]
            for certain in (each for each in attached if not each.doubt):
                catalog.put(certain._replace(doubt=doubt))
            if not is_tainted(catalog, member):
                columns = [
                    doubted_column(catalog, None, c, doubt) if c.default or _has_domain_default(catalog, c) else c
                    for c in member.columns
                ]
                catalog.put(member._replace(columns=tuple(columns), doubt=member.doubt or doubt))
        elif not member.doubt and not (isinstance(member, o.Type) and member.kind != "domain"):
            catalog.put(member._replace(doubt=doubt))
    return bool(members)


def taint_everything(catalog: Catalog, doubt: Unknown) -> bool:
    note_ambiguous_name(catalog)
    # Most are in doubt already when this comes a second time.
    subjects = {each.id: each for each in catalog.indexed(_taintable_as, "named") if not is_tainted(catalog, each)}
    for owner in {each.owner for each in catalog.indexed(_taintable_as, "attached")} - subjects.keys():
        if table := catalog.get(o.Relation, owner):
            subjects[owner] = table
    taint(catalog, _in_database(catalog, subjects.values()), doubt)
    return any(_in_database(catalog, catalog.anywhere(kind, name)) for kind in _NAMED for name in catalog.by_name[kind])


def _taintable_as(subject: o.Object) -> tuple[str, ...]:
    """The index key of objects that can still be tainted. A column may get a default from its domain at any time."""
    if type(subject) is o.Relation and subject.doubt:
        is_certain = (_has_certain_default(c) if c.default else o.is_user_object(c.type) for c in subject.columns)
        return ("named",) if any(is_certain) else ()
    if getattr(subject, "doubt", True) or getattr(subject, "extension", ""):
        return ()
    return ("attached",) if type(subject) in _ATTACHED else ("named",) if type(subject) in _NAMED else ()


def is_tainted(catalog: Catalog, subject: o.Object) -> bool:
    """Whether the object is in doubt, and for a table, each of its defaults too."""
    if type(subject) is not o.Relation or not subject.doubt:
        return bool(getattr(subject, "doubt", None))
    return not any(_has_certain_default(c) if c.default else _has_domain_default(catalog, c) for c in subject.columns)


def _has_certain_default(column: o.Column) -> bool:
    return bool(column.default and not column.generated and not is_doubtful(column.default))


def _has_domain_default(catalog: Catalog, column: o.Column) -> bool:
    return bool(getattr(catalog.find(column.type), "default", None))
