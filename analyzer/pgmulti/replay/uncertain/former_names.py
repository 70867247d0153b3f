"""The other names that an object may have, because a rename may not have run or its schema is not known."""

from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import FormerName
from pgmulti.catalog.store import Catalog, Kind
from pgmulti.source.placeholders import placeholders_in


def note_former_name(catalog: Catalog, old: o.Object, in_any_schema: bool = False) -> None:
    if not placeholders_in(old.name):
        known = catalog.note(FormerName, old.name)
        holders = (*(known.holders if known else ()), (old.id, None if in_any_schema else old.owner))
        catalog.put_note(FormerName(old.name, tuple(dict.fromkeys(holders))))


def is_former_name(catalog: Catalog, name: str) -> bool:
    return catalog.has_note(FormerName, name)


def under_former_names(catalog: Catalog, kind: type[Kind], name: str = "") -> list[Kind]:
    """Copies of the objects, oldest first, under each former name, or only under `name`."""
    found: list[Any] = []
    for note in filter(None, [catalog.note(FormerName, name)] if name else catalog.notes(FormerName)):
        for object_id, schema in note.holders:
            # In a list of all, a current name with a placeholder already covers the former name.
            if (subject := catalog.get(kind, object_id)) and (name or not placeholders_in(subject.name)):
                owners = _other_schemas(catalog, subject) if schema is None else [schema]
                found += (subject._replace(owner=each, name=note.name) for each in owners)
    return sorted(found, key=lambda subject: subject.id)


def _other_schemas(catalog: Catalog, subject: o.Object) -> list[str]:
    return [schema.id for schema in catalog.all(o.Schema) if schema.id != subject.owner]
