"""The catalog: objects by id and by name, who uses whom, and the one undo log."""

import contextlib
import itertools
from builtins import type as Class  # Inside Catalog, `type` is a method.
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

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
Diff = list[tuple[o.Object | None, o.Object | None]]
# Names are looked up by these settings, and other settings change far more often.
_PATH_SETTINGS = ("database", "search_path", "role", "session_authorization", "ambiguous", "placeholders")
_CHANGES_KEPT_FOR_EACH_OBJECT = 8
_PLACE = attrgetter("owner", "name", "parents")


class Catalog:
    """Every change is one `put` or `remove` of a frozen value, and costs the same however large the catalog is."""

    def __init__(self, server: int) -> None:
        self.server = server
        self.builtins = builtins_of(server)
        self.revision = 0
        # The script's statement that is running, by which each change is signed.
        self.author: Statement | None = None
        self._is_as_seen = self._takes_guesses = False
        self._directory = directory = Directory()
        # For others to read, without the cost of a call.
        self.by_name, self.shared_names, self._by_owner = directory.by_name, directory.shared_names, directory.by_owner
        # What others derive from the schemas, the operators and the search path. Emptied when one of these changes.
        self.path_memo: dict[object, Any] = {}
        # Likewise for the casts, the types and the results of functions.
        self.cast_memo: dict[object, Any] = {}
        self._objects: dict[Id, o.Object] = {}
        self._links = Index(link_keys)
        # The other indexes catch up with `_changed` only when they are asked.
        self._indexes: dict[KeysOf, Index] = {}
        self._changed: list[Id] = []
        self._log: list[tuple[Id, o.Object | None, Statement | None]] = []
        self._last_id = 0
        self.find: Callable[[Id], o.Object | None] = self._objects.get
        self.mark: Callable[[], int] = self._log.__len__

    def new_id(self) -> Id:
        """Ids sort in the order of creation."""
        self._last_id += 1
        return "#" + str(self._last_id).zfill(8)

    def put(self, subject: Kind) -> Kind:
        object_id = subject[0]
        old = self._objects.get(object_id)
        self._log.append((object_id, old, self.author))
        if type(old) is o.Relation and _PLACE(old) == _PLACE(subject):
            # By far the most common change, and it leaves the table where it is in the indexes.
            self._objects[object_id] = subject
            self._changed.append(object_id)
            self.revision += 1
        else:
            self._replace(object_id, subject)
        return subject

    def remove(self, object_id: Id) -> None:
        self._log.append((object_id, self._replace(object_id, None), self.author))

    def undo(self, mark: int) -> None:
        while len(self._log) > mark:
            self._replace(*self._log.pop()[:2])
        self._forget_changes()

    def forget(self, mark: int) -> None:
        """Give up the means to undo what came after `mark`."""
        del self._log[mark:]
        self._forget_changes()

    def changes_since(self, mark: int) -> list[tuple[o.Object | None, o.Object | None]]:
        """Each object that differs, as it was and as it is."""
        if mark == len(self._log):
            return []
        earliest = dict(map(itemgetter(0, 1), reversed(self._log[mark:])))
        ids = sorted(earliest)
        pairs = zip(map(earliest.get, ids), map(self.find, ids), strict=True)
        return [(old, new) for old, new in pairs if old is not new]

    def diff_since(self, mark: int) -> Diff:
        """All that `apply` needs to redo the changes after they have been undone."""
        return self.changes_since(mark)

    def apply(self, diff: Diff) -> None:
        for old, new in diff:
            if new:
                self.put(new)
            elif old:
                self.remove(old.id)

    def absence_doubt(self, object_id: Id) -> Unknown | None:
        """Why the object or column may not exist after all."""
        found = self.get(o.Setting, f"maybe:{object_id}")
        return found.value if found and isinstance(found.value, Unknown) else None

    def authors_since(self, mark: int, ids: Collection[Id]) -> dict[Id, list[Statement]]:
        """The statements that changed each of the objects."""
        authors: dict[Id, list[Statement]] = {object_id: [] for object_id in ids}
        entries = self._log[mark:] if ids else []
        for object_id, _, author in itertools.compress(entries, map(authors.__contains__, map(itemgetter(0), entries))):
            if author:
                authors[object_id].append(author)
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
        """Take functions, domains and defaults to be as the SQL that was read left them, whatever else may have run.

        `with_guesses` also takes a statement that may have meant any of several objects to have changed each.
        """
        self._is_as_seen, self._takes_guesses = True, with_guesses
        try:
            yield
        finally:
            self._is_as_seen = False

    def overlooks(self, doubt: Unknown | None) -> bool:
        """Whether `as_seen` sets this doubt aside."""
        return self._is_as_seen and doubt is not None and (self._takes_guesses or not doubt.is_one_of_several)

    def has_row_type(self, relation: o.Relation) -> bool:
        return relation.kind != "sequence" or self.server < releases.SEQUENCES_HAVE_NO_ROW_TYPE

    def all(self, kind: Class[Kind], owner: Id | None = None, name: str | None = None) -> list[Kind]:
        """The objects of a kind, oldest first: all, or those of an owner, or those of an owner with a name."""
        by_owner = self._by_owner[kind]
        if owner is None:
            return self._sorted(itertools.chain(*by_owner.values())) if by_owner else []
        if owner not in by_owner:
            return []
        if name is None:
            return self._sorted(by_owner[owner])
        owners = self.by_name[kind].get(name)
        return self._sorted(owners[owner]) if owners and owner in owners else []

    def named(self, kind: Class[Kind], owner: Id, name: str) -> Kind | None:
        owners = self.by_name[kind].get(name)
        return self._objects[owners[owner][0]] if owners and owner in owners else None  # type: ignore[return-value]

    def indexed(self, keys_of: KeysOf, key: Hashable) -> list[Any]:
        """The objects among whose keys is this one. `keys_of` looks only at the object, which is no setting."""
        index, changed = self._indexes.get(keys_of), self._changed
        if index is None:
            index = self._indexes[keys_of] = Index(keys_of, len(changed))
            index.update(self._objects.keys() - itertools.chain(*self._by_owner[o.Setting].values()), self._objects)
        elif index.position < len(changed):
            index.update(set(changed[index.position :]), self._objects)
            index.position = len(changed)
        return self._sorted(index.ids[key]) if key in index.ids else []

    def users(self, object_id: Id) -> list[o.Object]:
        return self.indexed(uses, object_id)

    def bodies_naming(self, name: str) -> list[o.Function]:
        """At least the SQL functions that have the name in a quoted body, which is bound only when it is used."""
        return self.indexed(body_words, min(words(name), default=""))

    def holders_of(self, member: str) -> list[o.Relation]:
        """The relations that have a trigger or a constraint of this name, or may, each with its partitions."""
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
        """Whether a trigger that calls the function has one of this name."""
        return ("transition table", function_id, name) in self._links.ids

    def has_transient_objects(self) -> bool:
        """Whether anything lasts only until the transaction ends."""
        return "local" in self._by_owner[o.Setting] or DROPPED_ON_COMMIT in self._links.ids

    def dropped_on_commit(self) -> list[o.Relation]:
        return self._linked(DROPPED_ON_COMMIT)

    def has_children(self, relation: o.Relation) -> bool:
        return relation.id in self._links.ids

    def children(self, relation: o.Relation) -> list[o.Relation]:
        return self._linked(relation.id)

    def family(self, relation: o.Relation) -> list[o.Relation]:
        """The relation and its partitions or children at any depth, each once."""
        if relation.id not in self._links.ids:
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
        return as_shown(f"{schema.name}.{subject.name}" if schema else subject.name)

    def _linked(self, key: Any) -> list[Any]:
        return self._sorted(self._links.ids[key]) if key in self._links.ids else []

    def _sorted(self, ids: Iterable[Id]) -> list[Any]:
        return [*map(self.find, sorted(ids))]

    def _forget_changes(self) -> None:
        """Where it would be quicker to build the indexes anew."""
        if len(self._changed) > _CHANGES_KEPT_FOR_EACH_OBJECT * len(self._objects):
            self._changed.clear()
            self._indexes.clear()

    def _replace(self, object_id: Id, new: o.Object | None) -> o.Object | None:
        objects = self._objects
        old = objects.get(object_id)
        if new:
            subject = objects[object_id] = new
        elif old:
            subject = objects.pop(object_id)
        else:
            return None
        self.revision += 1
        if not (old and new) or old[:3] != new[:3]:
            if old:
                self._directory.remove(old)
            if new:
                self._directory.add(new)
        kind = type(subject)
        if kind is not o.Setting:
            self._changed.append(object_id)
            if object_id in self._links.keys or (new and link_keys(new)):
                self._links.update((object_id,), objects)
        if kind is not o.Relation and kind is not o.Trigger:
            self._forget_what_is_derived(old, subject)
        return old

    def _forget_what_is_derived(self, old: o.Object | None, subject: o.Object) -> None:
        if type(subject) is o.Setting:
            if subject.name in _PATH_SETTINGS:
                self.path_memo.clear()
            if subject.name == "database" and old != self.find(subject.id):
                self.cast_memo.clear()
        elif type(subject) in (o.Schema, o.Operator):
            self.path_memo.clear()
        elif type(subject) is o.Cast or (old and (type(old) is o.Type or _result(old) != _result(subject))):
            self.cast_memo.clear()


def _result(subject: o.Object) -> Id:
    return subject.result if type(subject) is o.Function else ""
