"""The catalog's secondary indexes, and the functions that give an object's keys in them."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id

KeysOf = Callable[[o.Object], Collection[Hashable]]
DROPPED_ON_COMMIT = "dropped on commit"
MAY_HAVE_OTHER_MEMBERS = ("may have other members",)


class Index:
    """Maps each key that `keys_of` gives to object ids. `position` is how much of the change list it has read."""

    def __init__(self, keys_of: KeysOf, position: int = 0) -> None:
        self.ids: dict[Hashable, set[Id]] = {}
        self.position = position
        self._keys_of = keys_of
        self._keys: dict[Id, set[Hashable]] = {}

    def update(self, changed: Iterable[Id], objects: Mapping[Id, o.Object]) -> None:
        for object_id in changed:
            keys = self._keys_of(objects[object_id]) if object_id in objects else ()
            if not keys and object_id not in self._keys:
                continue
            before, now = self._keys.pop(object_id, set()), set(keys)
            for key in before - now:
                self.ids[key].remove(object_id)
                if not self.ids[key]:
                    del self.ids[key]
            for key in now - before:
                self.ids.setdefault(key, set()).add(object_id)
            if now:
                self._keys[object_id] = now


def link_keys(subject: o.Object) -> list[Hashable]:
    """Keys for an object's parents, transition tables, ON COMMIT DROP and placeholder name."""
    keys: list[Hashable] = [("with placeholder", type(subject))] if "${" in subject.name else []
    if type(subject) is o.Relation:
        keys += subject.parents
        if subject.drop_on_commit:
            keys.append(DROPPED_ON_COMMIT)
    elif type(subject) is o.Trigger and subject.transition_tables:
        keys += [("transition table", subject.function, name) for name in subject.transition_tables]
    return keys


def member_keys(subject: o.Object) -> Collection[Hashable]:
    """The names of triggers and constraints."""
    if type(subject) is not o.Relation:
        return (member_key(subject.name),) if type(subject) is o.Trigger else ()
    keys = {member_key(constraint.name) for constraint in subject.constraints}
    return keys | {MAY_HAVE_OTHER_MEMBERS} if subject.doubt or subject.gaps or subject.is_partition else keys


def index_names(subject: o.Object) -> Collection[Hashable]:
    """A constraint's index has its name."""
    constraints = subject.constraints if type(subject) is o.Relation else ()
    return [each.name for each in constraints if each.kind in ("primary key", "unique", "exclusion")]


def member_key(name: str) -> Hashable:
    return MAY_HAVE_OTHER_MEMBERS if "${" in name else name


def body_words(subject: o.Object) -> Collection[str]:
    if type(subject) is o.Function and subject.definition and subject.definition.body.language == "sql":
        return words(subject.definition.body.text)
    return ()


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
