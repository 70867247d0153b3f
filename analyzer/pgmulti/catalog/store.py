"""The catalog: objects by id and by name, who uses whom, and the one undo log."""

from __future__ import annotations

import contextlib
import itertools
from builtins import type as Class  # Inside Catalog, `type` is a method.
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.builtins import builtins_of
from pgmulti.catalog.index import (
    DROPPED_ON_COMMIT,
    MAY_HAVE_OTHER_MEMBERS,
    Key,
    content_keys,
    member_key,
    name_keys,
    words,
)
from pgmulti.source.statement import Statement

Kind = TypeVar("Kind", bound=o.Object)
_LOCAL_SETTINGS = (o.Setting, "local")
# Names are looked up by these settings, and other settings change far more often.
_PATH_SETTINGS = ("database", "search_path", "role", "session_authorization")


class Catalog:
    """Every change is one `put` or `remove` of a frozen value, and costs the same however large the catalog is."""

    def __init__(self, server: int) -> None:
        self.server = server
        self.builtins = builtins_of(server)
        self.revision = 0
        self._objects: dict[Id, o.Object] = {}
        self._index: dict[Key, set[Id]] = {}
        # The script's statement that is running, by which each change is signed.
        self.author: Statement | None = None
        self._log: list[tuple[Id, o.Object | None, Statement | None]] = []
        self._last_id = 0
        # The content keys that are in the index, and the objects for which they are out of date.
        self._content_keys: dict[Id, set[Key]] = {}
        self._stale: set[Id] = set()
        # What others derive from the schemas, the operators and the search path. Emptied when one of these changes.
        self.path_memo: dict[object, Any] = {}
        # Likewise for the casts.
        self.cast_memo: dict[object, Any] = {}

    def new_id(self) -> Id:
        """Ids sort in the order of creation."""
        self._last_id += 1
        return f"#{self._last_id:08}"

    def put(self, subject: Kind) -> Kind:
        self._log.append((subject.id, self._replace(subject.id, subject), self.author))
        return subject

    def remove(self, object_id: Id) -> None:
        self._log.append((object_id, self._replace(object_id, None), self.author))

    def mark(self) -> int:
        return len(self._log)

    def undo(self, mark: int) -> None:
        while len(self._log) > mark:
            self._replace(*self._log.pop()[:2])

    def forget(self, mark: int) -> None:
        """Give up the means to undo what came after `mark`."""
        del self._log[mark:]

    def changes_since(self, mark: int) -> list[tuple[o.Object | None, o.Object | None]]:
        """Each object that differs, as it was and as it is."""
        earliest = {object_id: old for object_id, old, _ in reversed(self._log[mark:])}
        pairs = ((old, self._objects.get(object_id)) for object_id, old in sorted(earliest.items()))
        return [(old, new) for old, new in pairs if old is not new]

    def authors_since(self, mark: int) -> dict[Id, list[Statement]]:
        """The statements that changed each object."""
        authors: dict[Id, list[Statement]] = {}
        for object_id, _, author in self._log[mark:]:
            if author:
                authors.setdefault(object_id, []).append(author)
        return authors

    @contextlib.contextmanager
    def rewinding(self, mark: int) -> Iterator[Iterator[tuple[Statement | None, list[o.Object]]]]:
        """Steps back to `mark` one statement at a time, giving it and what it touched. Afterwards all is as it was."""
        undone: list[tuple[Id, o.Object | None]] = []

        def steps() -> Iterator[tuple[Statement | None, list[o.Object]]]:
            for author, entries in itertools.groupby(reversed(self._log[mark:]), lambda entry: entry[2]):
                touched: list[o.Object | None] = []
                for object_id, old, _ in entries:
                    undone.append((object_id, self._replace(object_id, old)))
                    touched += (old, undone[-1][1])
                yield author, list(filter(None, touched))

        try:
            yield steps()
        finally:
            for object_id, newer in reversed(undone):
                self._replace(object_id, newer)

    def find(self, object_id: Id) -> o.Object | None:
        return self._objects.get(object_id)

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
        if found is None and not o.is_user_object(function_id):
            return self.builtins.function(function_id)
        return found if isinstance(found, o.Function) else None

    def type(self, type_id: Id) -> o.Type | None:
        if type_id.endswith("[]"):
            element = self.type(type_id[:-2])
            if element is None:
                return None
            alignment = max(element.alignment, 4)
            return o.Type(type_id, element.owner, f"{element.name}[]", "array", "A", False, element.id, -1, alignment)
        if not o.is_user_object(type_id):
            return self.builtins.type(type_id)
        found = self._objects.get(type_id)
        if isinstance(found, o.Relation):
            return o.Type(type_id, found.owner, found.name, "composite", "C", alignment=8)
        return found if isinstance(found, o.Type) else None

    def all(self, kind: Class[Kind], *owner_and_name: str) -> list[Kind]:
        """The objects of a kind, oldest first: all, or those of an owner, or those of an owner with a name."""
        key = (kind, *owner_and_name)
        return self._indexed(key) if key in self._index else []

    def named(self, kind: Class[Kind], owner: Id, name: str) -> Kind | None:
        ids = self._index.get((kind, owner, name))
        return self._objects[min(ids)] if ids else None  # type: ignore[return-value]

    def users(self, object_id: Id) -> list[o.Object]:
        return self._by_content(("uses", object_id))

    def bodies_naming(self, name: str) -> list[o.Function]:
        """At least the SQL functions that have the name in a quoted body, which is bound only when it is used."""
        return self._by_content(("word", min(words(name), default="")))

    def holders_of(self, member: str) -> list[o.Relation]:
        """The relations that have a trigger or a constraint of this name, or may, each with its partitions."""
        found = self._by_content(member_key(member)) + self._by_content(MAY_HAVE_OTHER_MEMBERS)
        ids = {each.owner if isinstance(each, o.Trigger) else each.id for each in found}
        holders = filter(None, (self.get(o.Relation, each) for each in sorted(ids)))
        return list({each.id: each for holder in holders for each in self.family(holder)}.values())

    def named_with_holes(self, kind: Class[Kind]) -> list[Kind]:
        return self._indexed(("with hole", kind))

    def anywhere(self, kind: Class[Kind], name: str) -> list[Kind]:
        """The relations, functions or types of this name, in any schema."""
        return self._indexed((kind, None, name))

    def has_namesakes(self, name: str) -> bool:
        """Whether several schemas have a relation of this name."""
        return len(self._index.get((o.Relation, None, name), ())) > 1

    def is_transition_table(self, function_id: Id, name: str) -> bool:
        """Whether a trigger that calls the function has one of this name."""
        return ("transition table", function_id, name) in self._index

    def has_transient_objects(self) -> bool:
        """Whether anything lasts only until the transaction ends."""
        return _LOCAL_SETTINGS in self._index or DROPPED_ON_COMMIT in self._index

    def dropped_on_commit(self) -> list[o.Relation]:
        return self._indexed(DROPPED_ON_COMMIT)

    def children(self, relation: o.Relation) -> list[o.Relation]:
        return self._indexed(("child of", relation.id))

    def family(self, relation: o.Relation) -> list[o.Relation]:
        """The relation and its partitions or heirs at any depth, each once."""
        if ("child of", relation.id) not in self._index:
            return [relation]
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

    def qualified(self, subject: o.Object) -> str:
        schema = self.get(o.Schema, subject.owner)
        return f"{schema.name}.{subject.name}" if schema else subject.name

    def _by_content(self, key: Key) -> list[Any]:
        if self._stale:
            stale, self._stale = self._stale, set()
            for object_id in stale:
                subject = self._objects.get(object_id)
                before, now = self._content_keys.pop(object_id, set()), content_keys(subject) if subject else set()
                if now:
                    self._content_keys[object_id] = now
                self._reindex(object_id, before - now, now - before)
        return self._indexed(key)

    def _indexed(self, key: Key) -> list[Any]:
        ids = self._index.get(key)
        return list(map(self._objects.__getitem__, sorted(ids))) if ids else []

    def _replace(self, object_id: Id, new: o.Object | None) -> o.Object | None:
        old = self._objects.get(object_id)
        self.revision += 1
        if new is None:
            self._objects.pop(object_id, None)
        else:
            self._objects[object_id] = new
        if type(old) is o.Relation and type(new) is o.Relation:
            # By far the most common change, and it seldom moves the table in the index.
            self._stale.add(object_id)
            if old.name != new.name or old.owner != new.owner or old.parents != new.parents:
                self._reindex(object_id, name_keys(old), name_keys(new))
            return old
        if not (old and new and type(new) is o.Setting):  # A setting's id has its scope and its name.
            self._reindex(object_id, name_keys(old) if old else [], name_keys(new) if new else [])
        subject = new or old
        if new is None and object_id not in self._content_keys:
            self._stale.discard(object_id)
        elif type(subject) is not o.Setting:
            self._stale.add(object_id)
        if type(subject) in (o.Schema, o.Operator) or (type(subject) is o.Setting and subject.name in _PATH_SETTINGS):
            self.path_memo.clear()
        if type(subject) is o.Cast or (type(subject) is o.Setting and subject.name == "database" and old != new):
            self.cast_memo.clear()
        return old

    def _reindex(self, object_id: Id, stale: Iterable[Key], fresh: Iterable[Key]) -> None:
        index = self._index
        for key in stale:
            if key in index:
                index[key].discard(object_id)
                if not index[key]:
                    del index[key]
        for key in fresh:
            if key in index:
                index[key].add(object_id)
            else:
                index[key] = {object_id}
