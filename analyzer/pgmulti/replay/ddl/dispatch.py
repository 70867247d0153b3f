"""Which handler replays which node."""

from collections.abc import Callable
from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.replay import cascade, session_settings
from pgmulti.replay.ddl import (
    alter_table,
    create_relation,
    extensions,
    functions,
    indexes,
    publications,
    renames,
    roles,
    tablespaces,
    triggers_rules_policies,
    types,
)
from pgmulti.replay.ddl.managed_tables import restore_registry
from pgmulti.replay.ddl.validate_writes import validate_copy, validate_modify, validate_query
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.replay.uncertain import unmodelled_cascade
from pgmulti.replay.uncertain.conditional import drop_what_may_depend, mark_conditional
from pgmulti.replay.uncertain.placeholder_names import interpretations
from pgmulti.semantics.names import find_schema, search_path
from pgmulti.semantics.settings import current_database, local_settings
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.placeholders import quote_name
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Modify, Query

Handler = Callable[[Draft, Any], None]
# Up to 18, the server creates a schema's elements by kind, so that they may be written in any order.
_ELEMENT_ORDER = (s.CreateSequence, s.CreateTable, s.CreateView, s.CreateIndex, s.CreateTrigger)


def copy_from(draft: Draft, node: s.Copy) -> None:
    validate_copy(draft, node)
    if draft.statement.data:
        restore_registry(draft, node)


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
        path = ", ".join(map(quote_name, (node.name, *search_path(catalog))))
        elements = [each for each in node.elements if isinstance(each, _ELEMENT_ORDER)]
        if catalog.server < releases.SCHEMA_ELEMENTS_IN_WRITTEN_ORDER:
            elements = [each for kind in _ELEMENT_ORDER for each in elements if isinstance(each, kind)]
        with local_settings(catalog, {"search_path": path}):
            for element in elements:
                _create_element(draft, element)


def _create_element(draft: Draft, element: s.Node) -> None:
    placeholders = draft.statement.placeholders
    choices = interpretations(draft, element) if placeholders else None
    if choices is None:
        HANDLERS[type(element)](draft, element)
    for choice in choices or ():
        mark = draft.catalog.mark()
        try:
            HANDLERS[type(choice)](draft, choice)
        except Rejected:
            draft.catalog.undo(mark)
        mark_conditional(draft.catalog, mark, unfilled(placeholders[0], draft.statement.location()))


def _drop(draft: Draft, node: s.Drop) -> None:
    if node.cascade:
        drop_what_may_depend(draft, node)
    mark = draft.catalog.mark()
    cascade.drop(draft, node)
    if node.cascade and node.objects[0].kind in ("schema", "extension"):
        unmodelled_cascade.follow_cascade(draft, node, mark)


def _pass_over(draft: Draft, node: s.Irrelevant) -> None:
    draft.assumes = node.what != "CommentStmt"


HANDLERS: dict[type, Handler] = {
    s.CreateTable: create_relation.create_table,
    s.CreateAs: create_relation.create_as,
    s.CreateView: create_relation.create_view,
    s.CreateSequence: create_relation.create_sequence,
    s.CreateIndex: indexes.create_index,
    s.DropOrRenameIndexes: indexes.drop_or_rename,
    s.AlterSequence: create_relation.alter_sequence,
    s.AlterTable: alter_table.alter_table,
    s.MoveAll: tablespaces.move_all,
    s.CreateFunction: functions.create_function,
    s.AlterFunction: functions.alter_function,
    s.CreateOperator: functions.create_operator,
    s.CreateCast: functions.create_cast,
    s.CreateType: types.create_type,
    s.DefineCollation: unmodelled_cascade.place_collation,
    s.CreateDomain: types.create_domain,
    s.AlterDomain: types.alter_domain,
    s.CreateTrigger: triggers_rules_policies.create_trigger,
    s.CreateEventTrigger: triggers_rules_policies.create_event_trigger,
    s.EnableEventTrigger: triggers_rules_policies.enable_event_trigger,
    s.DefineRole: roles.define_role,
    s.GrantRole: roles.grant_role,
    s.ReassignOwned: roles.reassign_owned,
    s.AlterAccess: roles.alter_access,
    s.CreateRule: triggers_rules_policies.create_rule,
    s.DefinePolicy: triggers_rules_policies.define_policy,
    s.CreateSchema: create_schema,
    s.CreateExtension: extensions.create_extension,
    s.ExtensionMember: extensions.extension_member,
    s.DefineHandler: extensions.define_handler,
    s.DefineServer: extensions.define_server,
    s.DefinePublication: publications.define_publication,
    s.DropOrRenamePublications: publications.retire_publications,
    s.CreateDatabase: session_settings.create_database,
    s.Drop: _drop,
    s.Rename: renames.rename,
    s.Set: session_settings.set_value,
    s.SetDefault: session_settings.set_default,
    s.Discard: session_settings.discard,
    s.Copy: copy_from,
    Modify: validate_modify,
    Query: validate_query,
    s.Irrelevant: _pass_over,
}
