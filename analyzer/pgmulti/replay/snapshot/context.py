"""What the passes over a snapshot share: parsing its SQL fragments, and looking up the objects that it names."""

from typing import TypeVar

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id, Modifiers, Stored
from pgmulti.catalog.store import Catalog
from pgmulti.replay.ddl.functions import function_id
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.replay.snapshot.read import Entry
from pgmulti.semantics.names import find_schema, resolve_type
from pgmulti.semantics.settings import current_database
from pgmulti.source.statement import Origin, Statement
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Expression, TypeName
from pgmulti.syntax.parser import Parsed, Unparsed, parse
from pgmulti_rules.facts import Location

Node = TypeVar("Node")


class Misplaced(Rejected):
    """The entry belongs to a relation or a type that the snapshot does not have."""


class Context:
    """The state of a load. `entry` is being loaded; nodes' offsets point into `text`, its last parsed SQL."""

    entry: Entry

    def __init__(self, catalog: Catalog, reloptions: tuple[str, ...], path: str) -> None:
        self.catalog = catalog
        self.database = current_database(catalog)
        self.relations: dict[tuple[str, ...], Id] = {}
        self.text = ""
        self._path = path
        self._reloptions = reloptions
        # The same few types, defaults and constraints recur in every table. The last two are kept as first bound,
        # with the sequence or the columns that they were bound to.
        self.defaults: dict[object, tuple[Stored, Id]] = {}
        self.constraints: dict[object, tuple[o.Constraint, list[Id]]] = {}
        self._parsed: dict[str, Parsed] = {}
        self._types: dict[str, tuple[Id, Modifiers]] = {}

    def location(self) -> Location:
        line = self.entry.line
        return Location(self._path, line, 1, line, 1, "")

    def origin(self) -> Origin:
        return Origin(Statement(self._path, self.entry.line, "", self.text, built_at=self.location()))

    def draft(self) -> Draft:
        return Draft(self.catalog, self.origin().statement, self._reloptions)

    def parse(self, kind: type[Node], text: str) -> Node:
        if text not in self._parsed:
            first, *more = parse(Statement("", 1, "", text, built_at=self.location()), self.catalog.server)
            if isinstance(first, Unparsed) or more:
                raise Rejected(first.message if isinstance(first, Unparsed) else "it is several statements")
            self._parsed[text] = first
        statement, node, *_ = self._parsed[text]
        if not isinstance(node, kind):
            raise Rejected("it defines something else")
        self.text = statement.sql
        return node

    def expression(self, text: str) -> Expression:
        node = self.parse(s.AlterDomain, f"ALTER DOMAIN d SET DEFAULT {text}").default
        if node is None:
            raise Rejected("it has no expression")
        return node

    def type_name(self, text: str) -> TypeName:
        node = self.parse(s.CreateDomain, f"CREATE DOMAIN d AS {text}")
        if node.default or node.constraints:
            raise Rejected("its type is not just a type name")
        return node.base

    def resolved_type(self, text: str) -> tuple[Id, Modifiers]:
        """Only for use once every type and relation has its name."""
        if text not in self._types:
            self._types[text] = resolve_type(self.catalog, self.type_name(text))
        return self._types[text]

    def signature(self, text: str) -> s.ObjectRef:
        return self.parse(s.Drop, f"DROP FUNCTION {text}").objects[0]

    def function(self, signature: str) -> Id:
        return function_id(self.draft(), self.signature(signature))

    def schema(self) -> Id:
        name = self.entry.fields["schema"]
        return find_schema(self.catalog, name) or self.draft().schema(name)

    def extension(self) -> Id:
        name = self.entry.fields.get("extension")
        found = self.catalog.named(o.Extension, self.database, name) if name else None
        return found.id if found else ""

    def relation(self, *name: str) -> o.Relation:
        """By default the entry's own, or the one that it is a part of."""
        fields = self.entry.fields
        name = name or (fields["schema"], fields["name" if fields["object"] == "relation" else "relation"])
        if name not in self.relations:
            raise Misplaced(f"the snapshot has no relation {'.'.join(name)}")
        return self.catalog.relation(self.relations[name])

    def named_type(self) -> o.Type:
        """The entry's own type, or the domain that it is a part of."""
        name = self.entry.fields["name" if self.entry.fields["object"] == "type" else "domain"]
        if found := self.catalog.named(o.Type, self.schema(), name):
            return found
        raise Misplaced(f"the snapshot has no type {name}")
