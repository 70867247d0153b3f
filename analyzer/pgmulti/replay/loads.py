"""Statements that write rows change no catalog, but the server may reject them."""

from __future__ import annotations

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.semantics.names import find_relation
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Modify


def validate_modify(draft: Draft, node: Modify) -> None:
    if node.command == "merge":
        draft.require(releases.MERGE, "MERGE")


def validate_copy(draft: Draft, node: s.Copy) -> None:
    if node.where:
        draft.require(releases.COPY_WHERE, "COPY ... WHERE")
    if node.default_option:
        draft.require(releases.COPY_DEFAULT_OPTION, "the DEFAULT option of COPY")
    table = find_relation(draft.catalog, node.table.name)
    if table is None or table.doubt:
        return
    if table.kind == "foreign":
        draft.require(releases.FOREIGN_COPY, "COPY into a foreign table")
    instead = (t for t in draft.catalog.all(o.Trigger, table.id) if t.timing == "INSTEAD OF" and "insert" in t.events)
    if table.kind == "view" and not any(instead) and not table.gaps:
        raise Rejected(
            f'cannot copy to view "{table.name}", which has no INSTEAD OF INSERT trigger', "wrong_object_type"
        )
    if table.kind in ("matview", "sequence", "composite"):
        raise Rejected(f'cannot copy to "{table.name}", which is no table', "wrong_object_type")
