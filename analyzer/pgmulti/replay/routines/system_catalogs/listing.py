"""Lists the current database's objects with their schemas, as a basis for the rows of every system catalog."""

from collections.abc import Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.replay.routines.values import Oid, Placeholders, Value
from pgmulti.replay.uncertain.former_names import under_former_names
from pgmulti.semantics.names import TEMPORARY, TEMPORARY_AS_LISTED
from pgmulti.semantics.settings import current_database
from pgmulti.source.placeholders import placeholders_in

TABLE_TYPES = {"table": "BASE TABLE", "partitioned": "BASE TABLE", "view": "VIEW", "foreign": "FOREIGN"}
# What the views call the columns for a relation's name and for its schema's.
_RELATION_NAMES = (
    "relname",
    "tablename",
    "table_name",
    "event_object_table",
    "viewname",
    "matviewname",
    "hypertable_name",
)
_SCHEMA_NAMES = (
    "schemaname",
    "table_schema",
    "event_object_schema",
    "trigger_schema",
    "constraint_schema",
    "hypertable_schema",
)


def as_listed(schema: o.Schema) -> o.Schema:
    return schema._replace(name=TEMPORARY_AS_LISTED) if schema.name == TEMPORARY else schema


class Listing:
    def __init__(self, catalog: Catalog, placeholders: Placeholders) -> None:
        self._catalog = catalog
        self._placeholders = placeholders

    def exists(self, subject: o.Object) -> bool:
        return not (getattr(subject, "doubt", None) or self._catalog.absence_doubt(subject.id))

    def in_schemas(
        self, kind: type[o.Relation | o.Type | o.Function], name: str
    ) -> Iterator[tuple[o.Schema, o.Object]]:
        catalog, database = self._catalog, current_database(self._catalog)
        subjects: list[o.Object] = [*catalog.anywhere(kind, name)] if name else [*catalog.all(kind)]
        subjects += under_former_names(catalog, kind, name)
        renamed = under_former_names(catalog, o.Schema)
        for subject in sorted(subjects, key=lambda subject: subject.owner):
            if (schema := catalog.get(o.Schema, subject.owner)) and schema.owner == database:
                yield as_listed(schema), subject
                yield from ((each, subject) for each in renamed if each.id == schema.id)

    def relations(self, name: str) -> Iterator[tuple[o.Relation, dict[str, Value], bool]]:
        for schema, relation in self.in_schemas(o.Relation, name):
            assert isinstance(relation, o.Relation)
            named: dict[str, Value] = {
                **dict.fromkeys(_RELATION_NAMES, relation.name),
                **dict.fromkeys(_SCHEMA_NAMES, schema.name),
                "table_catalog": self._placeholders.database_name(),
                **dict.fromkeys(("relnamespace", "connamespace"), Oid(schema.id)),
                **dict.fromkeys(("attrelid", "tgrelid", "conrelid", "partrelid"), Oid(relation.id)),
            }
            yield relation, named, self.exists(relation) and not placeholders_in(relation.name)
