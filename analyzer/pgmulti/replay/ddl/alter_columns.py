"""The subcommands of ALTER TABLE that add, change and drop columns, and the rewrites that they cause."""

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Stored, Variable
from pgmulti.replay.cascade import drop_objects
from pgmulti.replay.ddl import columns
from pgmulti.replay.draft import Draft, Rejected, Rewrite
from pgmulti.replay.uncertain.columns import either_column
from pgmulti.replay.uncertain.inheritance import perhaps_below
from pgmulti.replay.uncertain.taint import taint
from pgmulti.semantics.binding.coercion import coerce, without_implicit_casts
from pgmulti.semantics.names import resolve_type
from pgmulti.semantics.rewrites import Cause, RewriteCause, added_column_cause, type_change_cause
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.placeholders import may_be_same, placeholders_in
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import ColumnRef
from pgmulti.syntax.walk import find_all
from pgmulti_rules.facts import Unknown


def affected_relations(draft: Draft, table: o.Relation, only: bool) -> list[o.Relation]:
    """The relations that a change to a column applies to: children, partitions and a type's typed tables too."""
    catalog = draft.catalog
    users = catalog.users(table.id) if table.kind == "composite" else []
    typed = [user for user in users if isinstance(user, o.Relation) and user.of_type == table.id]
    return [table] if only else [member for root in (table, *typed) for member in catalog.family(root)]


def record_rewrite(draft: Draft, table: o.Relation, cause: Cause, as_seen: Cause = None) -> None:
    """`as_seen` is the cause if the table, and what it uses, is as the SQL that was read left it."""
    if cause and table.kind in ("table", "partitioned", "matview", "unseen"):
        assumed = as_seen if isinstance(cause, Unknown) and isinstance(as_seen, RewriteCause) else None
        draft.rewrites.append(Rewrite(table.id, cause, assumed))


def add_column(draft: Draft, table: o.Relation, node: s.AddColumn, only: bool) -> None:
    catalog, definition = draft.catalog, node.column
    existing = table.column(definition.name)
    doubt = table.gap("columns") or (existing and catalog.absence_doubt(existing.id))
    if node.if_not_exists and not existing:
        same_named = (each.name + definition.name for each in table.columns if may_be_same(each.name, definition.name))
        doubt = doubt or next(
            (unfilled(placeholders_in(both)[0], draft.statement.location()) for both in same_named), None
        )
    if existing and not doubt:
        if node.if_not_exists:
            return
        raise Rejected(f'column "{definition.name}" of {table.name} already exists', "duplicate_column")
    draft.assumes |= bool(doubt) and not node.if_not_exists
    table = table._replace(columns=tuple(column for column in table.columns if column.name != definition.name))
    column = columns.new_column(draft, table, definition)
    if definition.default:
        column = columns.with_default(draft, table, column, definition.default)
    cause = as_seen = added_column_cause(catalog, column)
    if isinstance(cause, Unknown):
        with catalog.as_seen():
            as_seen = added_column_cause(catalog, column)
    if node.if_not_exists and doubt:
        cause, as_seen = cause and doubt, None if existing else as_seen
        column = either_column(existing, column, doubt)
    table = catalog.put(table.with_column(column))
    record_rewrite(draft, table, cause, as_seen)
    was_absent = bool(existing) and not node.if_not_exists
    _pass_down(draft, affected_relations(draft, table, only), column, cause, as_seen, was_absent)


def _pass_down(
    draft: Draft, family: list[o.Relation], column: o.Column, cause: Cause, as_seen: Cause, was_absent: bool
) -> None:
    """Add the column to partitions and children. A child that already has it keeps its own.

    `was_absent` says that the parent's column of this name, which was in doubt, turned out not to exist.
    """
    catalog, (table, *children) = draft.catalog, family
    has_it_already: set[str] = set()
    for member in children:
        own = member.column(column.name)
        doubt = catalog.absence_doubt(own.id) if own else None
        if (own and not doubt) or not has_it_already.isdisjoint(member.parents):
            has_it_already.add(member.id)
            continue
        default = columns.copied_default(column.default, table, member)
        copy = column._replace(id=columns.new_column_id(draft, member), default=default, is_local=False, identity=False)
        was_absent = was_absent and not (own and (own.is_local or len(member.parents) > 1))
        if own and doubt and not was_absent:
            copy = either_column(own, copy._replace(is_local=own.is_local), doubt)
        kept = tuple(each for each in member.columns if each.name != column.name)
        member = catalog.put(member._replace(columns=(*kept, copy)))
        record_rewrite(draft, member, cause and doubt if doubt and not was_absent else cause, as_seen)


def _existing_column(draft: Draft, table: o.Relation, name: str) -> o.Column:
    """The column of this name. If the table's columns are not all known, one of unknown type is assumed."""
    column, doubt = table.column(name), table.gap("columns")
    draft.assumes |= bool(doubt or (column and draft.catalog.absence_doubt(column.id)))
    if column:
        return column
    if doubt:
        return o.Column(columns.new_column_id(draft, table), name, "", origin=draft.at(), doubt=doubt)
    raise Rejected(f'column "{name}" of {table.name} does not exist', "undefined_column")


def alter_column(draft: Draft, table: o.Relation, node: s.AlterColumn, only: bool) -> None:
    for member in affected_relations(draft, table, only or "identity" in node.action):
        if not member.column(node.name) and member.id in perhaps_below(draft.catalog, table):
            continue
        column = _existing_column(draft, member, node.name)
        match node.action:
            case "type":
                column = _change_type(draft, member, column, node)
            case "default":
                column = columns.with_default(draft, member, column, node.value)
            case "expression":
                draft.require(releases.SET_EXPRESSION, "SET EXPRESSION")
                column = columns.with_default(draft, member, column, node.value)
                text = f'column "{column.name}" gets a new expression'
                cause = RewriteCause("expression", text, column.name) if column.generated == "stored" else None
                record_rewrite(draft, member, column.doubt or cause, cause)
            case "drop expression" if column.generated:
                column = column._replace(default=None, generated="")
            case "drop not null":
                column = column._replace(not_null=False)
            case "add identity":
                column = column._replace(identity=True)
                columns.own_sequence(draft, member, column, node.sequence)
            case "drop identity" if column.identity:
                column = column._replace(identity=False)
                owned = (
                    user.id for user in draft.catalog.users(column.id) if getattr(user, "owned_by", "") == column.id
                )
                drop_objects(draft, list(owned), cascade=True)
        draft.catalog.put(draft.catalog.relation(member.id).with_column(column))


def _change_type(draft: Draft, table: o.Relation, old: o.Column, node: s.AlterColumn) -> o.Column:
    assert node.type
    catalog, at = draft.catalog, draft.at(node.type.at)
    type_id, modifiers = resolve_type(catalog, node.type)
    new = old._replace(
        type=type_id, modifiers=modifiers, doubt=None, average_width=old.average_width if type_id == old.type else None
    )
    if old.generated != "virtual":
        doubt = old.doubt or table.gap("columns")
        # A column in doubt may have any type, so only a USING that is no mere conversion settles the matter.
        cause = _conversion_cause(draft, table, old._replace(type="", modifiers=()) if doubt else old, new, node)
        if doubt and not (node.value and isinstance(cause, RewriteCause)):
            cause = doubt
        as_seen = None
        # A length that only the planner knows has not been seen either.
        if isinstance(cause, Unknown) and old.type and not (old.doubt and old.doubt.rule == "unknown-value"):
            with catalog.as_seen():
                as_seen = _conversion_cause(draft, table, old, new, node)
        record_rewrite(draft, table, cause, as_seen)
    if old.default and not old.generated:
        expression = without_implicit_casts(old.default.expression)
        new = new._replace(default=Stored.of(coerce(catalog, expression, type_id, modifiers, "assignment", at)))
    return new


def _conversion_cause(draft: Draft, table: o.Relation, old: o.Column, new: o.Column, node: s.AlterColumn) -> Cause:
    assert node.type
    catalog, at = draft.catalog, draft.at(node.type.at)
    scope = columns.row_scope(table.with_column(old))
    source = draft.binder.expression(node.value, scope) if node.value else Variable(old.type, old.modifiers, old.id)
    cause = type_change_cause(catalog, old, new, coerce(catalog, source, new.type, new.modifiers, "assignment", at), at)
    # A placeholder in USING may stand for the column itself.
    names = (name for each in find_all(ColumnRef, (node.value,)) for name in each.name)
    if isinstance(cause, RewriteCause) and (
        placeholders := placeholders_in("".join(name for name in names if not table.column(name)))
    ):
        return unfilled(placeholders[0], draft.statement.location())
    return cause


def drop_column(draft: Draft, table: o.Relation, node: s.DropMember, only: bool) -> None:
    if table.column(node.name) is None and (node.if_exists or table.gap("columns")):
        if node.cascade and (doubt := table.gap("columns")):
            taint(draft.catalog, [table], doubt)
        return
    catalog = draft.catalog
    doomed = {table.id: _existing_column(draft, table, node.name).id}
    for member in affected_relations(draft, table, only=False)[1:]:
        if column := member.column(node.name):
            givers = [parent for parent in member.parents if catalog.relation(parent).column(node.name)]
            if only and table.id in givers:
                catalog.put(member.with_column(column._replace(is_local=True)))
            elif not only and not column.is_local and all(giver in doomed for giver in givers):
                doomed[member.id] = column.id
    drop_objects(draft, list(doomed.values()), node.cascade)
