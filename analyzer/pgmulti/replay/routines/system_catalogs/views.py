"""The rows of the system catalogs and of information_schema, which migrations query to see what exists."""

from collections.abc import Callable, Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.index import index_names
from pgmulti.catalog.store import Catalog
from pgmulti.replay.routines.system_catalogs.columns import View
from pgmulti.replay.routines.system_catalogs.listing import TABLE_TYPES, Listing, as_listed
from pgmulti.replay.routines.system_catalogs.table_members import MemberViews, may_be_implied
from pgmulti.replay.routines.values import Oid, Placeholders, Record, Value
from pgmulti.replay.uncertain.former_names import under_former_names
from pgmulti.replay.uncertain.inheritance import inheritance_doubt
from pgmulti.semantics.names import TEMPORARY_AS_LISTED, find_relation, is_index_name, sql_name
from pgmulti.semantics.ownership import manager
from pgmulti.semantics.settings import current_database
from pgmulti.syntax.keywords import quote_identifier

_KINDS = {
    "table": "r",
    "partitioned": "p",
    "foreign": "f",
    "view": "v",
    "matview": "m",
    "sequence": "S",
    "composite": "c",
}
_TYPE_KINDS = {"base": "b", "domain": "d", "enum": "e", "range": "r", "multirange": "m", "pseudo": "p"}
_INDEX_ENDINGS = ("_pkey", "_key", "_idx", "_excl")


class SystemViews(Listing):
    """Builds those rows from our catalog. Given an object's name, it builds only the rows for that object."""

    def __init__(self, catalog: Catalog, placeholders: Placeholders) -> None:
        super().__init__(catalog, placeholders)
        self._members = MemberViews(catalog, placeholders)
        self._views: dict[str, Callable[[str], Iterator[Record]]] = {
            "pg_class": self._classes,
            "pg_tables": lambda name: self._listed(name, ("table", "partitioned")),
            "information_schema.tables": lambda name: self._listed(name, tuple(TABLE_TYPES)),
            "pg_views": lambda name: self._of_kind(name, "view"),
            "information_schema.views": lambda name: self._of_kind(name, "view"),
            "pg_matviews": lambda name: self._of_kind(name, "matview"),
            "pg_partitioned_table": lambda name: self._of_kind(name, "partitioned"),
            "timescaledb_information.hypertables": self._hypertables,
            "pg_attribute": self._members.attributes,
            "information_schema.columns": self._members.listed_columns,
            "pg_trigger": lambda name: self._members.triggers(name, per_event=False),
            "information_schema.triggers": lambda name: self._members.triggers(name, per_event=True),
            "pg_constraint": self._members.all_constraints,
            "information_schema.table_constraints": lambda name: self._members.constraints(name, is_standard=True),
            "pg_namespace": self._schemas,
            "information_schema.schemata": self._schemas,
            "pg_type": self._types,
            "pg_proc": self._functions,
            "information_schema.routines": self._functions,
            "pg_extension": self._extensions,
            "pg_policies": self._members.policies,
            "pg_inherits": self._inheritance,
            "pg_indexes": lambda _: iter([Record({"indexdef": f"CREATE INDEX {placeholders.new()}"}, False)]),
        }

    def rows(self, view: View, name: str, member: str) -> list[Record]:
        """The view's rows. Those for other objects than `name`, or other members than `member`, may be left out."""
        provider, columns = self._views[view.title], view.columns
        if member and not name and not may_be_implied(member):
            names = dict.fromkeys(holder.name for holder in self._catalog.holders_of(member))
            found = [row for each in names for row in provider(each)]
            found += self._members.domain_constraints() if view.title == "pg_constraint" else ()
        else:
            found = list(provider(name))
        return [
            Record({k: row.fields[k] for k in columns & row.fields.keys()}, row.certain, False, False) for row in found
        ]

    def oid(self, relation: o.Relation) -> Oid:
        is_visible = find_relation(self._catalog, (relation.name,)) is relation
        bare = quote_identifier(relation.name)
        return Oid(relation.id, bare if is_visible else sql_name(self._catalog, relation))

    def printed_as(self, kind: str, value: Oid) -> Oid:
        """A cast to regclass or regnamespace gives an oid its name."""
        subject = self._catalog.find(value.id)
        if kind == "regclass":
            return self.oid(subject) if isinstance(subject, o.Relation) else value
        if kind == "regnamespace" and isinstance(subject, o.Schema):
            return Oid(value.id, quote_identifier(as_listed(subject).name))
        return Oid(value.id)

    def may_be_index(self, name: str) -> bool:
        """Whether an index may have this name. Only the names of indexes are modelled."""
        if name.rstrip("0123456789").endswith(_INDEX_ENDINGS) or is_index_name(self._catalog, name):
            return True
        return bool(self._catalog.indexed(index_names, name))

    def _classes(self, name: str) -> Iterator[Record]:
        for relation, named, certain in self.relations(name):
            kind = {"relkind": _KINDS[relation.kind]} if relation.kind in _KINDS else {}
            link = {} if inheritance_doubt(self._catalog, relation.id) else {"relispartition": relation.is_partition}
            if relation.kind == "table" and not relation.gap("storage"):
                kind["relpersistence"] = relation.persistence[0]
            yield Record({**named, **kind, **link, "oid": named["attrelid"]}, certain)
        if not name or self.may_be_index(name):
            yield Record({"relkind": "i"}, False)
        elif name.startswith("pg_"):
            yield Record({}, False)

    def _listed(self, name: str, kinds: tuple[str, ...]) -> Iterator[Record]:
        for relation, named, certain in self.relations(name):
            if relation.kind in kinds:
                kind = "LOCAL TEMPORARY" if named["schemaname"] == TEMPORARY_AS_LISTED else TABLE_TYPES[relation.kind]
                is_standard_label = (
                    relation.kind != "foreign" or self._catalog.server >= releases.LISTS_FOREIGN_TABLES_AS_FOREIGN
                )
                yield Record({**named, "table_type": kind if is_standard_label else "FOREIGN TABLE"}, certain)
            elif relation.kind == "unseen":
                yield Record(named, False)

    def _of_kind(self, name: str, kind: str) -> Iterator[Record]:
        for relation, named, certain in self.relations(name):
            if relation.kind in (kind, "unseen"):
                yield Record(named, certain and relation.kind == kind)

    def _hypertables(self, name: str) -> Iterator[Record]:
        for relation, named, certain in self.relations(name):
            if relation.doubt or manager(self._catalog, relation) == "timescaledb":
                yield Record(named, certain and not relation.gaps)

    def _schemas(self, name: str) -> Iterator[Record]:
        schemas = self._catalog.all(o.Schema, current_database(self._catalog))
        for schema in map(as_listed, schemas + under_former_names(self._catalog, o.Schema)):
            yield Record(
                {"oid": Oid(schema.id), "nspname": schema.name, "schema_name": schema.name}, self.exists(schema)
            )
        for system in (o.PG_CATALOG, "information_schema"):
            yield Record({"oid": Oid(system), "nspname": system, "schema_name": system})

    def _types(self, name: str) -> Iterator[Record]:
        for schema, subject in (*self.in_schemas(o.Type, name), *self.in_schemas(o.Relation, name)):
            if isinstance(subject, o.Relation) and not self._catalog.has_row_type(subject):
                continue
            fields = {"oid": Oid(subject.id), "typname": subject.name, "typnamespace": Oid(schema.id)}
            yield Record(
                {**fields, "typtype": _TYPE_KINDS.get(getattr(subject, "kind", ""), "c")}, self.exists(subject)
            )
        if not name or name.startswith("_") or self._catalog.builtins.type(name):
            yield Record({"typnamespace": Oid(o.PG_CATALOG)}, False)

    def _functions(self, name: str) -> Iterator[Record]:
        for schema, function in self.in_schemas(o.Function, name):
            fields = {"oid": Oid(function.id), "proname": function.name, "pronamespace": Oid(schema.id)}
            if isinstance(function, o.Function) and not function.doubt:
                fields["provolatile"] = function.volatility[0]
            yield Record(
                {**fields, "routine_name": function.name, "routine_schema": schema.name}, self.exists(function)
            )
        if not name or self._catalog.builtins.functions(name):
            named = {"proname": name, "routine_name": name} if name else {}
            built_in: dict[str, Value] = {**named, "pronamespace": Oid(o.PG_CATALOG), "routine_schema": o.PG_CATALOG}
            yield from (Record(built_in, certain) for certain in {bool(name), False})

    def _extensions(self, name: str) -> Iterator[Record]:
        yield Record({"extname": "plpgsql"})
        for extension in self._catalog.all(o.Extension, current_database(self._catalog)):
            yield Record({"extname": extension.name}, self.exists(extension))

    def _inheritance(self, name: str) -> Iterator[Record]:
        for relation, named, certain in self.relations(""):
            for parent in relation.parents:
                fields = {"inhrelid": named["attrelid"], "inhparent": Oid(parent)}
                yield Record(fields, certain and not inheritance_doubt(self._catalog, relation.id))
            if relation.gap("children"):
                yield Record({"inhparent": named["attrelid"]}, False)
