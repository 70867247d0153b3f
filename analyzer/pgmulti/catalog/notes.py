"""Notes: what replay has to remember besides the objects, such as settings and what is uncertain.

The catalog keeps notes in the same undo log as objects, so a ROLLBACK takes both back. A note has no id: it is found
by its class and its key (see `key_of`), and a new note replaces the one with the same key.
"""

from typing import NamedTuple

from pgmulti.catalog.bound import Id
from pgmulti.catalog.objects import Cast, Index
from pgmulti_rules.facts import Unknown


class Setting(NamedTuple):
    """The value of a configuration parameter (a GUC) in one scope. semantics/settings.py lists the scopes."""

    scope: str
    name: str
    value: str | Unknown | None


class Connection(NamedTuple):
    """The database that the session is connected to."""

    database: Id


class Platform(NamedTuple):
    """Present if the database began with a hosting platform's objects: those whose ids sort before `next_id`.

    `path` names the script that declared them.
    """

    next_id: Id
    path: str


class MayNotExist(NamedTuple):
    """An object or a column that is kept in the catalog, although it may have been dropped or never created."""

    subject: Id
    doubt: Unknown


class MayNotInherit(NamedTuple):
    """A partition or an inheritance child that is kept under its parents, although it may not be attached."""

    child: Id
    doubt: Unknown


class FormerName(NamedTuple):
    """A name that objects may still have, because their RENAME or SET SCHEMA may not have run.

    Each holder is an object and the schema in which it had the name, or None if that could be any schema.
    """

    name: str
    holders: tuple[tuple[Id, Id | None], ...]


class UnparsedFunction(NamedTuple):
    """The name of a function whose definition could not be read, so the catalog may lack one of its overloads."""

    name: str
    doubt: Unknown


class DroppedCast(NamedTuple):
    """A cast that is gone. An expression whose type is a placeholder may have used it, and still call its function."""

    types: tuple[Id, Id]
    cast: Cast


class DroppedFunction(NamedTuple):
    """The name of a function that the input has dropped. A call that finds no other fails, so it changes nothing."""

    name: str


class AmbiguousNames(NamedTuple):
    """Present once a name may mean another object than lookup finds, such as one that unreadable SQL created."""


class PlaceholderNames(NamedTuple):
    """Present once an object, a column or a constraint has a placeholder in its name, which any name may match."""


class HasCollations(NamedTuple):
    """A schema with a collation in it. Collations are not modelled, but a CASCADE reaches columns through them."""

    schema: Id


class IndexName(NamedTuple):
    """A name that CREATE INDEX has used. Migrations test whether an index exists."""

    name: str


class TableIndexes(NamedTuple):
    """A table's indexes that belong to no constraint. No verdict depends on them, so they are not part of the table."""

    table: Id
    indexes: tuple[Index, ...]


class IndexOwner(NamedTuple):
    """The table that last had an index of this name. `name` is the schema's id, a dot and the index's name."""

    name: str
    table: Id


class AppliedMigration(NamedTuple):
    """A migration that a script has recorded in its tool's history table."""

    name: str


class StorageTransaction(NamedTuple):
    """Identifies the open transaction, once it has given a table new storage. None if it may have ended."""

    transaction: Id | None


class NewRelfilenode(NamedTuple):
    """A table that the open transaction created, truncated or rewrote. `transaction` is None if it may not have."""

    table: Id
    transaction: Id | None


class SentChange(NamedTuple):
    """Stands for a change that a publisher sends. If the note is rolled back, the change is never sent."""

    change: Id


class SendingTransaction(NamedTuple):
    """Identifies the publisher's open transaction, once it has sent a change."""

    transaction: Id


_OneOfAKind = Connection | Platform | AmbiguousNames | PlaceholderNames | StorageTransaction | SendingTransaction
Note = (
    _OneOfAKind
    | Setting
    | MayNotExist
    | MayNotInherit
    | FormerName
    | UnparsedFunction
    | DroppedCast
    | DroppedFunction
    | HasCollations
    | IndexName
    | TableIndexes
    | IndexOwner
    | AppliedMigration
    | NewRelfilenode
    | SentChange
)
NoteKey = tuple[str | tuple[Id, Id], ...]
# These are removed when the transaction ends, as SET LOCAL is.
UNTIL_COMMIT = (StorageTransaction, NewRelfilenode, SendingTransaction)


def key_of(note: Note) -> NoteKey:
    """A note's first field. For a setting it is the scope and the name, and for a note of which there is one, empty."""
    if isinstance(note, Setting):
        return note.scope, note.name
    return () if isinstance(note, _OneOfAKind) else note[:1]
