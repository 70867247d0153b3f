"""What a DDL handler works with. A handler looks up, validates, then replaces frozen values; the caller owns undo."""

from __future__ import annotations

from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.notes import MayNotExist
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.binding.queries import Binder
from pgmulti.semantics.names import TEMPORARY, creation_schema, find_relation, find_schema, path_doubt, search_path
from pgmulti.semantics.rewrites import Cause, RewriteCause
from pgmulti.semantics.settings import current_database
from pgmulti.semantics.undefined import unseen_relation
from pgmulti.source.statement import Origin, Statement
from pgmulti.syntax.expressions import Name
from pgmulti_rules.facts import Location, Unknown


class Rejected(Exception):
    """The server would refuse the statement. `condition` is the name by which PL/pgSQL catches that."""

    def __init__(self, message: str, condition: str = "feature_not_supported") -> None:
        super().__init__(message)
        self.condition = condition


class Problem(NamedTuple):
    rule: str
    message: str
    at: Location
    advice: str = ""


class Rewrite(NamedTuple):
    """A copy of a table's rows that a statement makes, or may make.

    `cause` is why the rows are inserted again, or why that is not known; None where the file is only moved.
    `assumed` is the cause if all is as it was last seen. `moved_to` is the new tablespace.
    `table` is empty where the catalog has no such table.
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


def home_doubt(catalog: Catalog, home: Id | None) -> Unknown | None:
    """Why the search path may lead to another schema than `home` first: it is not known, or `home` may not exist."""
    if doubt := path_doubt(catalog):
        return doubt
    doubt = catalog.absence_doubt(home) if home else None
    # A doubt without a place is over a schema that has only not been seen, and so is taken to exist.
    has_others = doubt and doubt.at and sum(bool(find_schema(catalog, each)) for each in search_path(catalog)) > 1
    return doubt if has_others else None


class Draft:
    def __init__(self, catalog: Catalog, statement: Statement, reloptions: tuple[str, ...]) -> None:
        self.catalog = catalog
        self.statement = statement
        self.reloptions = reloptions
        # Where the expressions were written: for an EXECUTE, in the PREPARE.
        self.definition = statement
        self.rewrites: list[Rewrite] = []
        self.problems: list[Problem] = []
        self.created: o.Relation | None = None
        # Set where the statement is taken to succeed although it names what the catalog does not have.
        self.assumes = False
        # Set where what it creates may go into another schema: the catalog's mark before that, and why.
        self.strays: tuple[int, Unknown] | None = None

    @property
    def binder(self) -> Binder:
        return Binder(self.catalog, self.definition)

    def at(self, offset: int = -1) -> Origin:
        return Origin(self.statement, offset)

    def require(self, version: int, feature: str) -> None:
        if self.catalog.server < version:
            raise Rejected(f"{feature} needs PostgreSQL {version}, and the profile is for {self.catalog.server}")

    def is_certain(self, subject: o.Object) -> bool:
        return not getattr(subject, "doubt", None) and not self.catalog.absence_doubt(subject.id)

    def schema(self, name: str) -> Id:
        """A schema that the input names but never creates is taken to exist: migration tools create theirs."""
        if found := find_schema(self.catalog, name):
            return found
        schema = self.catalog.put(o.Schema(self.catalog.new_id(), current_database(self.catalog), name))
        self.catalog.put_note(MayNotExist(schema.id, Unknown("unknown-table", f"schema {name} has not been seen")))
        return schema.id

    def home(self, name: Name, temporary: bool = False) -> Id:
        """The schema that a new object goes into."""
        if temporary or len(name) > 1:
            return self.schema(TEMPORARY if temporary else name[-2])
        if (schema := creation_schema(self.catalog)) is None:
            raise Rejected("no schema has been selected to create in", "invalid_schema_name")
        home = self.schema(schema)
        if doubt := home_doubt(self.catalog, home):
            self.strays = self.strays or (self.catalog.mark(), doubt)
        return home

    def relation(self, name: Name) -> o.Relation:
        """One that has not been seen gets a stand-in, so that what the input does to it is still known."""
        if found := find_relation(self.catalog, name):
            return found
        self.assumes = True
        home = self.schema(name[-2] if len(name) > 1 else creation_schema(self.catalog) or "public")
        doubt = unseen_relation(".".join(name), self.statement.location())
        stand_in = o.Relation(self.catalog.new_id(), home, name[-1], "unseen", self.at(), doubt=doubt)
        return self.catalog.put(stand_in)

    def claim(self, taken: o.Object | None, what: str, condition: str = "duplicate_object") -> None:
        """Make room for a new object. One of its name that was in doubt evidently was not there."""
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
