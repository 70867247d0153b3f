"""Works out which changes and columns of a table the publications send, and under which name."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.settings import current_database
from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.source.statement import locate
from pgmulti_rules.facts import Location, Unknown

_ACTIONS = "insert, update, delete, truncate"


class Named(NamedTuple):
    """A publisher's table. Without a `relation`, the input only names it."""

    schema: str
    name: str
    relation: o.Relation | None = None

    @property
    def qualified(self) -> str:
        return f"{self.schema}.{self.name}"


class Sent(NamedTuple):
    """How a table is published. Its changes go out under the name of `table`, which may be an ancestor.

    `columns` is None for all columns of an undefined table. With `filtered`, a row filter holds some rows back.
    """

    table: Named
    columns: tuple[str, ...] | None
    actions: frozenset[str]
    filtered: bool
    at: Location | None
    doubt: Unknown | None = None


class _Listing(NamedTuple):
    """How one publication includes a table. `height` is the number of levels up to the table that it is sent as."""

    height: int
    publication: o.Publication | None
    member: o.PublicationMember | None

    @property
    def options(self) -> dict[str, str]:
        return dict(self.publication.options if self.publication else ())


def named(catalog: Catalog, table: o.Relation) -> Named:
    schema = catalog.get(o.Schema, table.owner)
    return Named(schema.name if schema else "", table.name, None if table.kind == "unseen" else table)


def publications_of(catalog: Catalog) -> list[o.Publication]:
    return catalog.all(o.Publication, current_database(catalog))


def adopt_publications(publisher: Catalog, subscriber: Catalog, scripts: Collection[str]) -> None:
    """Those written beside the subscriber's schema stand for the publisher's, so their members go by name.

    One that is written in the publisher's own `scripts` comes into force when they reach it.
    """
    for publication in publications_of(subscriber):
        if publication.origin.statement.path in scripts:
            continue
        members = []
        for member in publication.members:
            if table := subscriber.get(o.Relation, member.subject):
                names = {column.id: column.name for column in table.columns}
                columns = member.columns and tuple(names.get(each, each) for each in member.columns)
                member = member._replace(schema=named(subscriber, table).schema, table=table.name, columns=columns)
            members.append(member._replace(subject=""))
        schema_id = current_database(publisher)
        publisher.put(publication._replace(id=publisher.new_id(), owner=schema_id, members=tuple(members)))


def _relations(catalog: Catalog) -> list[o.Relation]:
    schemas = catalog.all(o.Schema, current_database(catalog))
    return [table for schema in schemas for table in catalog.all(o.Relation, schema.id)]


def _covers(member: o.PublicationMember, table: Named) -> bool:
    if member.subject and table.relation:
        return member.subject in (table.relation.id, table.relation.owner)
    return member.schema == table.schema and member.table in ("", table.name)


def _listings(publication: o.Publication, ancestry: Sequence[Named]) -> Iterator[_Listing]:
    via_root = parse_boolean(dict(publication.options).get("publish_via_partition_root", "off"))
    if any(member.is_excepted and _covers(member, table) for member in publication.members for table in ancestry):
        return
    if publication.all_tables:
        yield _Listing(len(ancestry) - 1 if via_root else 0, publication, None)
    for height, table in enumerate(ancestry):
        for member in publication.members:
            if _covers(member, table):
                # A column list and a row filter count only on the table under whose name the rows go out.
                yield _Listing(height if via_root else 0, publication, member if via_root or not height else None)


def _columns(table: Named, listing: _Listing) -> tuple[str, ...] | None:
    listed = listing.member.columns if listing.member else None
    if table.relation is None:
        return listed
    if listed:
        return tuple(c.name for c in table.relation.columns if c.id in listed or c.name in listed)
    kinds = ("", listing.options.get("publish_generated_columns", "").lower())
    return tuple(column.name for column in table.relation.columns if column.generated in kinds)


def sent_as(catalog: Catalog, table: Named, publications: Sequence[o.Publication] | None) -> Sent | None:
    """What a subscriber to all the `publications` gets of a table that holds rows. With None, it gets every table."""
    relation = table.relation
    if relation and (relation.kind != "table" or relation.persistence != "permanent"):
        return None
    ancestry = [named(catalog, each) for each in catalog.partition_ancestry(relation)] if relation else [table]
    if publications is None:
        listings = [_Listing(height=0, publication=None, member=None)]
    else:
        listings = [found for publication in publications for found in _listings(publication, ancestry)]
    if not listings:
        return None
    height = max(listing.height for listing in listings)
    table, listings = ancestry[height], [listing for listing in listings if listing.height == height]
    actions = {word.strip().lower() for each in listings for word in each.options.get("publish", _ACTIONS).split(",")}
    first = listings[0].member or listings[0].publication or table.relation
    at = locate(first.origin) if first else None
    column_lists = [_columns(table, listing) for listing in listings]
    doubt = table.relation.gap("columns") if table.relation else None
    doubt = doubt or next(filter(None, (each.publication and each.publication.unread for each in listings)), None)
    if len({frozenset(columns) for columns in column_lists if columns}) > 1:
        message = f"the publications give {table.qualified} different columns, so no subscription can take them all"
        doubt = Unknown("not-analyzed", message, "pass only the publications of one subscription", at)
    filtered = all(listing.member and listing.member.filtered for listing in listings)
    return Sent(table, column_lists[0], frozenset(actions), filtered, at, doubt)


def published_tables(
    catalog: Catalog, subscriber: Catalog, publications: Sequence[o.Publication] | None
) -> Iterator[Sent]:
    """The publisher's tables, then those that only a publication names. A root comes once for each partition.

    A publisher whose scripts define no table is taken to have the subscriber's.
    """
    tables = [named(catalog, table) for table in _relations(catalog)]
    if not any(table.relation for table in tables):
        stored = (table for table in _relations(subscriber) if table.kind in ("table", "partitioned"))
        tables += (named(subscriber, table)._replace(relation=None) for table in stored if not table.is_partition)
    known = {table.qualified for table in tables}
    for publication in publications or ():
        unseen = (Named(m.schema, m.table) for m in publication.members if m.table and not m.subject)
        tables += (table for table in unseen if table.qualified not in known)
    return filter(None, (sent_as(catalog, table, publications) for table in tables))
