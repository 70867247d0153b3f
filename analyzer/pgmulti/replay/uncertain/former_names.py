"""The other names that an object may have: a rename or a move may not have run, or its schema is not known."""

from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog, Kind
from pgmulti.source.placeholders import placeholders_in

_SCOPE = "former name"
_ANY_SCHEMA = "*"


def note_former_name(catalog: Catalog, old: o.Object) -> None:
    if not placeholders_in(old.name):
        catalog.put(o.Setting(f"{_SCOPE}:{old.id} {old.owner} {old.name}", _SCOPE, old.name, f"{old.id} {old.owner}"))


def note_any_schema(catalog: Catalog, subject: o.Object) -> None:
    note_former_name(catalog, subject._replace(owner=_ANY_SCHEMA))


def is_former_name(catalog: Catalog, name: str) -> bool:
    return bool(catalog.all(o.Setting, _SCOPE, name))


def under_former_names(catalog: Catalog, kind: type[Kind], name: str = "") -> list[Kind]:
    """Each object as it is now, but with a name and an owner that it had."""
    found: list[Any] = []
    for note in catalog.all(o.Setting, _SCOPE, name or None):
        object_id, _, owner = str(note.value).partition(" ")
        # In a list of all, a name with a placeholder in it stands for the former one already.
        if (subject := catalog.get(kind, object_id)) and (name or not placeholders_in(subject.name)):
            owners = _other_schemas(catalog, subject) if owner == _ANY_SCHEMA else [owner]
            found += (subject._replace(owner=each, name=note.name) for each in owners)
    return found


def _other_schemas(catalog: Catalog, subject: o.Object) -> list[str]:
    return [schema.id for schema in catalog.all(o.Schema) if schema.id != subject.owner]
