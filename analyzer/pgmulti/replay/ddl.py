"""Which handler replays which node."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.replay import connection, drops, relations, roles
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.replay.loads import validate_copy, validate_modify, validate_query
from pgmulti.replay.uncertainty import blur, drop_what_may_depend
from pgmulti.replay.wildcards import readings
from pgmulti.semantics.names import find_schema, search_path
from pgmulti.semantics.settings import current_database, put_setting
from pgmulti.semantics.unseen import unfilled
from pgmulti.source.placeholders import quote_name
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Modify, Query

Handler = Callable[[Draft, Any], None]
# The server creates a schema's elements by kind, so that they may be written in any order.
_ELEMENT_ORDER = (s.CreateSequence, s.CreateTable, s.CreateView, s.CreateTrigger)


def create_schema(draft: Draft, node: s.CreateSchema) -> None:
    catalog = draft.catalog
    existing = catalog.get(o.Schema, find_schema(catalog, node.name) or "")
    if existing is None:
        catalog.put(o.Schema(catalog.new_id(), current_database(catalog), node.name))
    elif not node.if_not_exists:
        # A dump may create public, for a database from which it has been dropped.
        if draft.is_certain(existing) and node.name != "public":
            raise Rejected(f'schema "{node.name}" already exists', "duplicate_schema")
        draft.assumes = True
    if node.elements:
        outer = catalog.get(o.Setting, "local:search_path")
        put_setting(catalog, "local", "search_path", ", ".join(map(quote_name, (node.name, *search_path(catalog)))))
        for element in (each for kind in _ELEMENT_ORDER for each in node.elements if isinstance(each, kind)):
            _create_element(draft, element)
        catalog.remove("local:search_path")
        if outer:
            catalog.put(outer)


def _create_element(draft: Draft, element: s.Node) -> None:
    holes = draft.statement.holes
    choices = readings(draft, element) if holes else None
    if choices is None:
        HANDLERS[type(element)](draft, element)
    for choice in choices or ():
        mark = draft.catalog.mark()
        try:
            HANDLERS[type(choice)](draft, choice)
        except Rejected:
            draft.catalog.undo(mark)
        blur(draft.catalog, mark, unfilled(holes[0], draft.statement.location()))


def _drop(draft: Draft, node: s.Drop) -> None:
    if node.cascade:
        drop_what_may_depend(draft, node)
    mark = draft.catalog.mark()
    drops.drop(draft, node)
    if node.cascade and node.objects[0].kind in ("schema", "extension"):
        from pgmulti.replay.untracked import follow_cascade

        follow_cascade(draft, node, mark)


def _pass_over(draft: Draft, node: s.Irrelevant) -> None:
    draft.assumes = node.what != "CommentStmt"


def _from(module: str, name: str) -> Handler:
    """A handler whose module is loaded when it is first needed: a small file needs few."""

    def load_and_run(draft: Draft, node: s.Node) -> None:
        handler = HANDLERS[type(node)] = getattr(importlib.import_module(f"pgmulti.replay.{module}"), name)
        handler(draft, node)

    return load_and_run


HANDLERS: dict[type, Handler] = {
    s.CreateTable: relations.create_table,
    s.CreateAs: relations.create_as,
    s.CreateView: relations.create_view,
    s.CreateSequence: relations.create_sequence,
    s.CreateIndex: relations.create_index,
    s.AlterSequence: relations.alter_sequence,
    s.AlterTable: _from("alter_table", "alter_table"),
    s.MoveAll: _from("tablespaces", "move_all"),
    s.CreateFunction: _from("functions", "create_function"),
    s.AlterFunction: _from("functions", "alter_function"),
    s.CreateOperator: _from("functions", "create_operator"),
    s.CreateCast: _from("functions", "create_cast"),
    s.CreateType: _from("types", "create_type"),
    s.PlaceCollation: _from("untracked", "place_collation"),
    s.CreateDomain: _from("types", "create_domain"),
    s.AlterDomain: _from("types", "alter_domain"),
    s.CreateTrigger: _from("attachments", "create_trigger"),
    s.CreateEventTrigger: _from("attachments", "create_event_trigger"),
    s.EnableEventTrigger: _from("attachments", "enable_event_trigger"),
    s.DefineRole: roles.define_role,
    s.GrantRole: roles.grant_role,
    s.ReassignOwned: roles.reassign_owned,
    s.AlterAccess: roles.alter_access,
    s.CreateRule: _from("attachments", "create_rule"),
    s.DefinePolicy: _from("attachments", "define_policy"),
    s.CreateSchema: create_schema,
    s.CreateExtension: _from("extensions", "create_extension"),
    s.ExtensionMember: _from("extensions", "extension_member"),
    s.DefineHandler: _from("extensions", "define_handler"),
    s.DefineServer: _from("extensions", "define_server"),
    s.DefinePublication: _from("publications", "define_publication"),
    s.RetirePublications: _from("publications", "retire_publications"),
    s.CreateDatabase: connection.create_database,
    s.Drop: _drop,
    s.Rename: _from("renames", "rename"),
    s.Set: connection.set_value,
    s.SetDefault: connection.set_default,
    s.Discard: connection.discard,
    s.Copy: validate_copy,
    Modify: validate_modify,
    Query: validate_query,
    s.Irrelevant: _pass_over,
}
