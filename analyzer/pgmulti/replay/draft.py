"""What a DDL handler works with: the draft of a statement's effects, and the error that rejects the statement."""

from __future__ import annotations

from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.notes import MayNotExist
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.binding.queries import Binder
from pgmulti.semantics.names import TEMPORARY, creation_schema, find_relation, find_schema, path_doubt, search_path
from pgmulti.semantics.ownership import is_provided
from pgmulti.semantics.rewrites import Cause, RewriteCause
from pgmulti.semantics.settings import current_database
from pgmulti.semantics.undefined import unseen_relation
from pgmulti.source.statement import Origin, Statement
from pgmulti.syntax.expressions import Name
from pgmulti_rules.facts import Location, Unknown


class Rejected(Exception):
    """The server would reject the statement. `condition` is the error's name in a PL/pgSQL EXCEPTION clause."""

    def __init__(self, message: str, condition: str = "feature_not_supported") -> None:
        super().__init__(message)
        self.condition = condition


class Problem(NamedTuple):
    """Something to tell the user about the input, such as a syntax error. It becomes a diagnostic."""

    rule: str
    message: str
    at: Location
    advice: str = ""


class Rewrite(NamedTuple):
    """A table rewrite that a statement causes, or may cause. `table` is empty if the catalog lacks the table.

    `cause` is None if SET TABLESPACE only copies the files, to `moved_to`. If `cause` is Unknown, `assumed` is the
    cause that follows from the SQL that was read.
    """

    table: Id
    cause: Cause
    assumed: RewriteCause | None = None
    moved_to: str = ""

    @property
    def seen_cause(self) -> RewriteCause | None:
        return self.cause if isinstance(self.cause, RewriteCause) else self.assumed

    def in_doubt(self, doubt: Unknown) -> Rewrite:
        return self._replace(cause=self.cause and doubt, assumed=self.seen_cause)


def first_schema_doubt(catalog: Catalog, schema_id: Id | None) -> Unknown | None:
    """Why the first schema on the search path may not be this one: the path is not known, or it may not exist."""
    if doubt := path_doubt(catalog):
        return doubt
    doubt = catalog.absence_doubt(schema_id) if schema_id else None
    # A doubt without a location only says that the schema is undefined. Such a schema is assumed to exist.
    has_others = doubt and doubt.at and sum(bool(find_schema(catalog, each)) for each in search_path(catalog)) > 1
    return doubt if has_others else None


class Draft:
    """One statement being applied to the catalog.

    A handler looks objects up, raises Rejected if the server would fail, and puts changed copies into `catalog`. It
    never cleans up: the caller undoes a rejected statement. It leaves its other results in the fields below.
    """

    def __init__(self, catalog: Catalog, statement: Statement, reloptions: tuple[str, ...]) -> None:
        self.catalog = catalog
        self.statement = statement
        self.reloptions = reloptions
        # Where the expressions were written: for an EXECUTE, in the PREPARE.
        self.definition = statement
        self.rewrites: list[Rewrite] = []
        self.problems: list[Problem] = []
        self.created: o.Relation | None = None
        # Whether the statement is only assumed to succeed, because it names something undefined.
        self.assumes = False
        # If its new objects may be in another schema: the catalog's mark before they were created, and why.
        self.uncertain_schema: tuple[int, Unknown] | None = None

    @property
    def binder(self) -> Binder:
        return Binder(self.catalog, self.definition)

    def at(self, offset: int = -1) -> Origin:
        return Origin(self.statement, offset)

    def require(self, version: int, feature: str) -> None:
        if self.catalog.server < version:
            raise Rejected(f"{feature} needs PostgreSQL {version}, and the profile is for {self.catalog.server}")

    def is_certain(self, subject: o.Object) -> bool:
        """Whether it surely exists. A platform's object may not: a project or a dump may create it itself."""
        is_in_doubt = getattr(subject, "doubt", None) or self.catalog.absence_doubt(subject.id)
        return not is_in_doubt and not is_provided(self.catalog, subject.id)

    def schema(self, name: str) -> Id:
        """The schema's id. One that the input never creates is assumed to exist: migration tools create their own."""
        if found := find_schema(self.catalog, name):
            return found
        schema = self.catalog.put(o.Schema(self.catalog.new_id(), current_database(self.catalog), name))
        self.catalog.put_note(MayNotExist(schema.id, Unknown("unknown-table", f"schema {name} has not been seen")))
        return schema.id

    def schema_for(self, name: Name, temporary: bool = False) -> Id:
        """The schema that a new object goes into."""
        if temporary or len(name) > 1:
            return self.schema(TEMPORARY if temporary else name[-2])
        if (schema := creation_schema(self.catalog)) is None:
            raise Rejected("no schema has been selected to create in", "invalid_schema_name")
        schema_id = self.schema(schema)
        if doubt := first_schema_doubt(self.catalog, schema_id):
            self.uncertain_schema = self.uncertain_schema or (self.catalog.mark(), doubt)
        return schema_id

    def relation(self, name: Name) -> o.Relation:
        """The relation of this name. An undefined one is added as "unseen", to record what the input does to it."""
        if found := find_relation(self.catalog, name):
            return found
        self.assumes = True
        schema_id = self.schema(name[-2] if len(name) > 1 else creation_schema(self.catalog) or "public")
        doubt = unseen_relation(".".join(name), self.statement.location())
        assumed = o.Relation(self.catalog.new_id(), schema_id, name[-1], "unseen", self.at(), doubt=doubt)
        return self.catalog.put(assumed)

    def claim(self, taken: o.Object | None, what: str, condition: str = "duplicate_object") -> None:
        """Free a name for a new object, or reject the statement if it is certainly `taken`.

        An object that was in doubt evidently did not exist. It loses its name and owner, but stays for what uses it.
        """
        if taken is None:
            return
        if self.is_certain(taken):
            raise Rejected(f'{what} "{taken.name}" already exists', condition)
        self.assumes = True
        if isinstance(taken, o.Relation):
            taken = taken._replace(parents=(), is_partition=False)
            doubt = taken.doubt or self.catalog.absence_doubt(taken.id)
            for trigger in self.catalog.all(o.Trigger, taken.id):
                self.catalog.put(trigger._replace(doubt=trigger.doubt or doubt))
        self.catalog.put(taken._replace(name=f"{taken.name} (replaced)", owner=""))
