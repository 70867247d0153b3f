"""The catalog: the objects and notes of a cluster, the ways to look them up, and the log that undoes changes."""

import contextlib
import itertools
from builtins import type as Class  # Inside Catalog, `type` is a method.
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from pgmulti.catalog import notes as n
from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Id
from pgmulti.catalog.builtins import builtins_of
from pgmulti.catalog.dependencies import uses
from pgmulti.catalog.directory import Directory
from pgmulti.catalog.index import (
    DROPPED_ON_COMMIT,
    MAY_HAVE_OTHER_MEMBERS,
    Index,
    KeysOf,
    body_words,
    link_keys,
    member_key,
    member_keys,
    words,
)
from pgmulti.source.placeholders import as_shown
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Unknown

Kind = TypeVar("Kind", bound=o.Object)
NoteKind = TypeVar("NoteKind", bound=n.Note)
# Where a value is stored: an object under its id, a note under its class and key.
_Slot = Id | tuple[type, n.NoteKey]
Diff = dict[_Slot, o.Object | n.Note | None]
_NAME_LOOKUP_SETTINGS = ("search_path", "role", "session_authorization")
_CHANGES_KEPT_FOR_EACH_OBJECT = 8


class _LogEntry(NamedTuple):
    slot: _Slot
    old: Any
    author: Statement | None


class Catalog:
    """A model of PostgreSQL's system catalogs: one mutable store of immutable values.

    Only `put`, `remove`, `put_note` and `remove_note` change it, and each logs the value that it replaces. `mark` gives
    a position in that log, from which one can undo or list the changes. ROLLBACK, savepoints, rejected statements and
    conditional DDL are all built on that.
    """

    def __init__(self, server: int) -> None:
        self.server = server
        self.builtins = builtins_of(server)
        # Goes up with every change, so that a cache can tell that it is stale.
        self.revision = 0
        # The script's statement that is running. The log records it with each change.
        self.author: Statement | None = None
        # A cache for name lookup, emptied when a schema, an operator or the search path changes.
        self.path_memo: dict[object, Any] = {}
        # A cache for coercion, emptied when a cast, a type or a function's result type changes.
        self.cast_memo: dict[object, Any] = {}
        # A cache for inlining, emptied by any change and around `as_seen`.
        self.body_memo: dict[object, Any] = {}
        self._objects: dict[Id, o.Object] = {}
        self._notes: dict[type, dict[n.NoteKey, Any]] = defaultdict(dict)
        self._log: list[_LogEntry] = []
        self.last_id = 0
        self._is_as_seen = self._takes_guesses = False
        self._directory = Directory()
        self.by_name = self._directory.by_name
        self.find: Callable[[Id], o.Object | None] = self._objects.get
        # `_links` is always up to date. The other indexes catch up with `_changed` when they are read.
        self._links = Index(link_keys)
        self._indexes: dict[KeysOf, Index] = {}
        self._changed: list[Id] = []

    # Changing objects

    def new_id(self) -> Id:
        """Ids sort in the order of creation."""
        self.last_id += 1
        return "#" + str(self.last_id).zfill(8)

    def put(self, subject: Kind) -> Kind:
        """Add the object, or replace the one with its id."""
        self._write(subject.id, subject)
        return subject

    def remove(self, object_id: Id) -> None:
        self._write(object_id, None)

    # Notes

    def note(self, kind: Class[NoteKind], *key: str) -> NoteKind | None:
        return self._notes[kind].get(key)

    def has_note(self, kind: Class[n.Note], *key: str) -> bool:
        return key in self._notes[kind]

    def notes(self, kind: Class[NoteKind]) -> list[NoteKind]:
        """All notes of a class, in the order of their keys."""
        found = self._notes[kind]
        return [found[key] for key in sorted(found)]

    def put_note(self, note: NoteKind) -> NoteKind:
        self._write((type(note), n.key_of(note)), note)
        return note

    def remove_note(self, note: n.Note | None) -> None:
        if note is not None:
            self._write((type(note), n.key_of(note)), None)

    def absence_doubt(self, object_id: Id) -> Unknown | None:
        """Why the object or column may not exist after all."""
        found = self.note(n.MayNotExist, object_id)
        return found.doubt if found else None

    # The undo log

    def mark(self) -> int:
        return len(self._log)

    def undo(self, mark: int) -> None:
        while len(self._log) > mark:
            slot, old, _ = self._log.pop()
            self._swap(slot, old)
        self._drop_stale_indexes()

    def forget(self, mark: int) -> None:
        """Keep the changes after `mark`, but free the memory that it takes to undo them."""
        del self._log[mark:]
        self._drop_stale_indexes()

    def changes_since(self, mark: int) -> list[tuple[o.Object | None, o.Object | None]]:
        """Each object that differs, as it was and as it is, oldest object first."""
        before = {slot: old for slot, old, _ in reversed(self._log[mark:]) if isinstance(slot, str)}
        return [(before[each], self.find(each)) for each in sorted(before) if before[each] is not self.find(each)]

    def note_changes_since(self, mark: int) -> list[tuple[n.Note | None, n.Note | None]]:
        """Each note that differs, as it was and as it is."""
        before = {slot: old for slot, old, _ in reversed(self._log[mark:]) if not isinstance(slot, str)}
        return [(old, self._read(slot)) for slot, old in before.items() if old != self._read(slot)]

    def diff_since(self, mark: int) -> Diff:
        """All that `apply` needs to redo the changes after they have been undone."""
        before = {slot: old for slot, old, _ in reversed(self._log[mark:])}
        return {slot: self._read(slot) for slot, old in before.items() if old is not self._read(slot)}

    def contents(self) -> Diff:
        """Every object and note."""
        notes: Diff = {(kind, key): note for kind, by_key in self._notes.items() for key, note in by_key.items()}
        return {**self._objects, **notes}  # type: ignore[dict-item]

    def apply(self, diff: Diff) -> None:
        for slot, new in diff.items():
            self._write(slot, new)

    def restore(self, diff: Diff) -> None:
        """As `apply`, but for good: it is not logged."""
        for slot, new in diff.items():
            self._swap(slot, new)

    def authors_since(self, mark: int, ids: Collection[Id]) -> dict[Id, list[Statement]]:
        """The statements that changed each of the objects."""
        authors: dict[Id, list[Statement]] = {object_id: [] for object_id in ids}
        for slot, _, author in self._log[mark:] if ids else ():
            if author and isinstance(slot, str) and slot in authors:
                authors[slot].append(author)
        return authors

    @contextlib.contextmanager
    def rewinding(self, mark: int) -> Iterator[Iterator[tuple[Statement | None, list[o.Object]]]]:
        """Undo one statement at a time, yielding it and the objects that it changed. On exit, all is redone."""
        undone: list[tuple[_Slot, Any]] = []

        def steps() -> Iterator[tuple[Statement | None, list[o.Object]]]:
            for author, entries in itertools.groupby(reversed(self._log[mark:]), lambda entry: entry.author):
                touched: list[o.Object] = []
                for slot, old, _ in entries:
                    newer = self._swap(slot, old)
                    undone.append((slot, newer))
                    if isinstance(slot, str):
                        touched += filter(None, (old, newer))
                yield author, touched

        try:
            yield steps()
        finally:
            for slot, newer in reversed(undone):
                self._swap(slot, newer)

    # Looking objects up by id

    def get(self, kind: type[Kind], object_id: Id) -> Kind | None:
        found = self._objects.get(object_id)
        return found if isinstance(found, kind) else None

    def relation(self, relation_id: Id) -> o.Relation:
        found = self._objects[relation_id]
        assert isinstance(found, o.Relation)
        return found

    def function(self, function_id: Id) -> o.Function | None:
        """A built-in is stored only once the input has changed it."""
        found = self._objects.get(function_id)
        if found is None and function_id[:1] != o.USER_MARK:
            return self.builtins.function(function_id)
        if not isinstance(found, o.Function):
            return None
        return found._replace(doubt=None) if self.overlooks(found.doubt) else found

    def type(self, type_id: Id) -> o.Type | None:
        if type_id[-2:] == "[]":
            element = self.type(type_id[:-2])
            if element is None:
                return None
            alignment = max(element.alignment, 4)
            return o.Type(type_id, element.owner, f"{element.name}[]", "array", "A", False, element.id, -1, alignment)
        if type_id[:1] != o.USER_MARK:
            return self.builtins.type(type_id)
        found = self._objects.get(type_id)
        if isinstance(found, o.Relation) and self.has_row_type(found):
            return o.Type(type_id, found.owner, found.name, "composite", "C", alignment=8)
        if not isinstance(found, o.Type):
            return None
        return found._replace(doubt=None) if self.overlooks(found.doubt) else found

    @contextlib.contextmanager
    def as_seen(self, with_guesses: bool = False) -> Iterator[None]:
        """Within the block, ignore the doubts on functions, domains and defaults, and go by the SQL that was read.

        With `with_guesses`, also assume that a statement that may have meant any of several objects changed each.
        """
        self._is_as_seen, self._takes_guesses = True, with_guesses
        self.body_memo.clear()
        try:
            yield
        finally:
            self._is_as_seen = False
            self.body_memo.clear()

    def overlooks(self, doubt: Unknown | None) -> bool:
        """Whether `as_seen` is in force and ignores this doubt."""
        return self._is_as_seen and doubt is not None and (self._takes_guesses or not doubt.is_one_of_several)

    def has_row_type(self, relation: o.Relation) -> bool:
        return relation.kind != "sequence" or self.server < releases.SEQUENCES_HAVE_NO_ROW_TYPE

    # Looking objects up by name and by what they use

    def all(self, kind: Class[Kind], owner: Id | None = None, name: str | None = None) -> list[Kind]:
        """The objects of a kind, oldest first: all, or those of an owner, or those of an owner with a name."""
        by_owner = self._directory.by_owner[kind]
        if owner is None:
            return self._sorted(itertools.chain(*by_owner.values()))
        if name is None:
            return self._sorted(by_owner[owner]) if owner in by_owner else []
        return self._sorted(self.by_name[kind].get(name, {}).get(owner, ()))

    def named(self, kind: Class[Kind], owner: Id, name: str) -> Kind | None:
        owners = self.by_name[kind].get(name)
        return self._objects[owners[owner][0]] if owners and owner in owners else None  # type: ignore[return-value]

    def indexed(self, keys_of: KeysOf, key: Hashable) -> list[Any]:
        """The objects for which `keys_of` gives this key. It must depend on nothing but the object."""
        ids = self._index(keys_of)
        return self._sorted(ids[key]) if key in ids else []

    def users(self, object_id: Id) -> list[o.Object]:
        """The objects that depend on this object or column, as pg_depend would list them."""
        return self.indexed(uses, object_id)

    def in_use(self, ids: Iterable[Id]) -> list[Id]:
        """Those of the objects or columns that have `users`."""
        return list(filter(self._index(uses).__contains__, ids))

    def bodies_naming(self, name: str) -> list[o.Function]:
        """The SQL functions whose quoted body may use the name. The server records no dependency for these."""
        return self.indexed(body_words, min(words(name), default=""))

    def holders_of(self, member: str) -> list[o.Relation]:
        """The relations that may have a trigger or a constraint of this name, and their partitions."""
        found = self.indexed(member_keys, member_key(member)) + self.indexed(member_keys, MAY_HAVE_OTHER_MEMBERS)
        ids = {each.owner if isinstance(each, o.Trigger) else each.id for each in found}
        holders = filter(None, (self.get(o.Relation, each) for each in sorted(ids)))
        return list({each.id: each for holder in holders for each in self.family(holder)}.values())

    def named_with_placeholders(self, kind: Class[Kind]) -> list[Kind]:
        return self._linked(("with placeholder", kind))

    def anywhere(self, kind: Class[Kind], name: str) -> list[Kind]:
        """The objects of this name, whatever their owner."""
        owners = self.by_name[kind].get(name)
        return self._sorted(itertools.chain(*owners.values())) if owners else []

    def is_transition_table(self, function_id: Id, name: str) -> bool:
        """Whether a trigger that calls the function has a transition table of this name."""
        return ("transition table", function_id, name) in self._links.ids

    def dropped_on_commit(self) -> list[o.Relation]:
        return self._linked(DROPPED_ON_COMMIT)

    def qualified(self, subject: o.Object) -> str:
        schema = self.get(o.Schema, subject.owner)
        return as_shown(f"{schema.name}.{subject.name}" if schema else subject.name)

    # Partitions and inheritance

    def children(self, relation: o.Relation) -> list[o.Relation]:
        return self._linked(relation.id)

    def family(self, relation: o.Relation) -> list[o.Relation]:
        """The relation and its partitions or children at any depth, each once."""
        found, pending = {}, [relation]
        while pending:
            current = pending.pop()
            if current.id not in found:
                found[current.id] = current
                pending += reversed(self.children(current))
        return list(found.values())

    def partition_ancestry(self, relation: o.Relation) -> Iterator[o.Relation]:
        """The relation, then each partitioned table above it."""
        yield relation
        while relation.is_partition and (parent := self.get(o.Relation, relation.parents[0])):
            yield (relation := parent)

    # Internals

    def _index(self, keys_of: KeysOf) -> dict[Hashable, set[Id]]:
        index, changed = self._indexes.get(keys_of), self._changed
        if index is None:
            index = self._indexes[keys_of] = Index(keys_of, len(changed))
            index.update(self._objects, self._objects)
        elif index.position < len(changed):
            index.update(set(changed[index.position :]), self._objects)
            index.position = len(changed)
        return index.ids

    def _linked(self, key: Any) -> list[Any]:
        return self._sorted(self._links.ids[key]) if key in self._links.ids else []

    def _sorted(self, ids: Iterable[Id]) -> list[Any]:
        return [*map(self.find, sorted(ids))]

    def _drop_stale_indexes(self) -> None:
        """After very many changes, building an index anew is quicker than catching up."""
        if len(self._changed) > _CHANGES_KEPT_FOR_EACH_OBJECT * len(self._objects):
            self._changed.clear()
            self._indexes.clear()

    def _read(self, slot: _Slot) -> Any:
        return self._objects.get(slot) if isinstance(slot, str) else self._notes[slot[0]].get(slot[1])

    def _write(self, slot: _Slot, new: o.Object | n.Note | None) -> None:
        self._log.append(_LogEntry(slot, self._swap(slot, new), self.author))

    def _swap(self, slot: _Slot, new: Any) -> Any:
        """Store a value, or with None remove it, without logging. Returns the value that was there."""
        old = self._read(slot)
        if old is not new:
            self.revision += 1
            self.body_memo.clear()
            if isinstance(slot, str):
                self._store_object(slot, old, new)
            else:
                self._store_note(*slot, new)
        return old

    def _store_object(self, object_id: Id, old: o.Object | None, new: o.Object | None) -> None:
        if new:
            subject = self._objects[object_id] = new
        else:
            subject = self._objects.pop(object_id)
        if not (old and new) or (old.owner, old.name) != (new.owner, new.name):
            if old:
                self._directory.remove(old)
            if new:
                self._directory.add(new)
        self._changed.append(object_id)
        self._links.update((object_id,), self._objects)
        if type(subject) in (o.Schema, o.Operator):
            self.path_memo.clear()
        elif type(subject) is o.Cast or (old and (type(old) is o.Type or _result(old) != _result(subject))):
            self.cast_memo.clear()

    def _store_note(self, kind: Class[Any], key: n.NoteKey, new: n.Note | None) -> None:
        old = self._notes[kind].pop(key, None)
        if new is not None:
            self._notes[kind][key] = new
        if kind is n.Connection and old != new:
            self.cast_memo.clear()
        if kind is n.Connection or (kind is n.Setting and key[1] in _NAME_LOOKUP_SETTINGS):
            self.path_memo.clear()


def _result(subject: o.Object) -> Id:
    return subject.result if type(subject) is o.Function else ""
