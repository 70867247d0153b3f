"""Putting objects in doubt, after SQL that cannot be followed."""

import re
from collections.abc import Iterable, Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.replay.columns import either_column, is_doubtful
from pgmulti.semantics.names import note_vague_name
from pgmulti.semantics.settings import current_database
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import holes_in, name_pattern
from pgmulti_rules.facts import Unknown

Named = o.Relation | o.Function | o.Type | o.Server
_CHANGES_SCHEMA = r"(?i)\b(?:create|alter|drop)\b"


def may_change_schema(code: str) -> bool:
    """A word in a comment changes nothing. One in a string may be executed."""
    return bool(
        re.search(_CHANGES_SCHEMA, code) and any(re.search(_CHANGES_SCHEMA, token.text) for token in tokens(code))
    )


def _user_objects(catalog: Catalog) -> Iterator[Named]:
    database = current_database(catalog)
    yield from catalog.all(o.Server, database)
    for schema in catalog.all(o.Schema, database):
        owned: list[Named] = [
            *catalog.all(o.Relation, schema.id),
            *catalog.all(o.Function, schema.id),
            *catalog.all(o.Type, schema.id),
        ]
        yield from (subject for subject in owned if not getattr(subject, "extension", ""))


def named_objects(catalog: Catalog, names: Iterable[str]) -> list[Named]:
    wanted = set(names)
    patterns = [name_pattern(name) for name in wanted if holes_in(name)]
    return [s for s in _user_objects(catalog) if s.name in wanted or any(p.fullmatch(s.name) for p in patterns)]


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
                    doubted_column(catalog, None, c, doubt) if _has_default(catalog, c) else c for c in member.columns
                ]
                catalog.put(member._replace(columns=tuple(columns), doubt=member.doubt or doubt))
        elif not member.doubt and not (isinstance(member, o.Type) and member.kind != "domain"):
            catalog.put(member._replace(doubt=doubt))
    return bool(members)


def taint_everything(catalog: Catalog, doubt: Unknown) -> bool:
    note_vague_name(catalog)
    subjects = list(_user_objects(catalog))
    attached: list[o.Trigger | o.RewriteRule] = [*catalog.all(o.Trigger), *catalog.all(o.RewriteRule)]
    with_certain = {each.owner for each in attached if not each.doubt}
    # Most are in doubt already when this comes a second time.
    taint(catalog, [each for each in subjects if each.id in with_certain or not is_tainted(catalog, each)], doubt)
    return bool(subjects)


def is_tainted(catalog: Catalog, subject: o.Object) -> bool:
    """Whether it is in doubt, and each of its defaults is."""
    if type(subject) is not o.Relation or not subject.doubt:
        return bool(getattr(subject, "doubt", None))
    for column in subject.columns:
        if column.default:
            if not (column.generated or is_doubtful(column.default)):
                return False
        elif column.type[:1] == o.USER_MARK and _has_default(catalog, column):
            return False
    return True


def _has_default(catalog: Catalog, column: o.Column) -> bool:
    domain = catalog.get(o.Type, column.type)
    return bool(column.default or (domain and domain.default))


def doubted_column(catalog: Catalog, old: o.Column | None, new: o.Column, doubt: Unknown) -> o.Column:
    """As `either_column`, where a side without a default of its own has its domain's."""

    def with_domain_default(column: o.Column) -> o.Column:
        domain = None if column.default else catalog.type(column.type)
        return column._replace(default=domain.default) if domain and domain.default else column

    if old and old.default is new.default and old.type == new.type:
        return either_column(old, new, doubt)
    return either_column(old and with_domain_default(old), with_domain_default(new), doubt)
