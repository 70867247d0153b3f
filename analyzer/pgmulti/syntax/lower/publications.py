"""Converts statements about publications to nodes."""

from typing import Any

from pgmulti.syntax import statements as s
from pgmulti.syntax.lower import raw
from pgmulti.syntax.lower.raw import Raw

_ACTIONS: dict[str, Any] = {"AP_AddObjects": "add", "AP_SetObjects": "set", "AP_DropObjects": "drop"}


def _member(fields: Raw) -> s.Published:
    if "pubtable" not in fields:
        return s.Published((), schema=fields.get("name", ""))
    table = fields["pubtable"]
    columns = raw.names(table.get("columns")) or None
    relation = table["relation"]
    return s.Published(raw.relation_name(relation), "", columns, "whereClause" in table, "inh" not in relation)


def define(fields: Raw) -> s.DefinePublication:
    members = tuple(map(_member, raw.each(fields.get("pubobjects"), "PublicationObjSpec")))
    # ALTER ... SET (options) has no members, and leaves the present ones alone.
    action: Any = "create" if "action" not in fields else _ACTIONS[fields["action"]] if members else "add"
    options = raw.options(fields.get("options"))
    return s.DefinePublication(fields["pubname"], action, members, "for_all_tables" in fields, options)


def drop(fields: Raw) -> s.DropOrRenamePublications | None:
    if fields["removeType"] != "OBJECT_PUBLICATION":
        return None
    return s.DropOrRenamePublications(raw.names(fields["objects"]))


def rename(fields: Raw) -> s.DropOrRenamePublications | None:
    if fields["renameType"] != "OBJECT_PUBLICATION":
        return None
    return s.DropOrRenamePublications(raw.dotted(fields["object"]), fields["newname"])
