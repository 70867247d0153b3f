"""Loading a snapshot's relations, and what belongs to them."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import references
from pgmulti.replay import attachments, columns
from pgmulti.replay.options import access_method, merged_reloptions
from pgmulti.replay.snapshot_context import Context
from pgmulti.replay.snapshot_defaults import bind_default
from pgmulti.replay.snapshot_objects import Fields, batch_size, one_of
from pgmulti.syntax import statements as s


def name(context: Context, fields: Fields) -> None:
    kind = one_of(fields["kind"], o.RelationKind)
    relation = o.Relation(context.catalog.new_id(), context.schema(), fields["name"], kind, context.origin())
    context.relations[fields["schema"], fields["name"]] = context.catalog.put(relation).id


def column(context: Context, fields: Fields, table: o.Relation) -> o.Relation:
    type_id, modifiers = context.resolved_type(fields["type"])
    loaded = o.Column(
        f"{table.id}.{context.catalog.new_id()}",
        fields["name"],
        type_id,
        modifiers,
        generated=str(fields.get("generated", "")),
        identity="identity" in fields,
        is_local="inherited" not in fields,
        not_null="not_null" in fields,
        origin=context.origin(),
        average_width=int(fields["average_width"]) if "average_width" in fields else None,
    )
    return table._replace(columns=(*table.columns, loaded))


def traits(context: Context, fields: Fields) -> None:
    draft = context.draft()
    options = tuple((option.partition("=")[0], option.partition("=")[2]) for option in fields.get("options", ()))
    parents = tuple(context.relation(*parent).id for parent in fields.get("parents", ()))
    relation = context.relation()._replace(
        parents=parents,
        is_partition=bool(parents) and "partition_bound" in fields,
        persistence="unlogged" if "unlogged" in fields else "permanent",
        options=merged_reloptions(draft, (), options),
        access_method=access_method(draft, fields.get("access_method", "heap")),
        foreign_options=batch_size(fields),
        of_type=context.resolved_type(fields["of_type"])[0] if "of_type" in fields else "",
        row_security="row_security" in fields,
        rows=float(fields["rows"]) if "rows" in fields else None,
        extension=context.extension(),
    )
    if parents and any(member.id in parents for member in context.catalog.family(relation)):
        raise ValueError("it inherits from itself")
    if relation.kind == "foreign":
        [server] = context.catalog.all(o.Server, context.database, fields["server"])
        relation = relation._replace(server=server.id)
    if "owned_by" in fields:
        *table, column_name = fields["owned_by"]
        owner = context.relation(*table).column(column_name)
        relation = relation._replace(owned_by=owner.id if owner else "")
    context.catalog.put(relation)


def default(context: Context, fields: Fields, table: o.Relation) -> o.Relation:
    found = table.column(fields["name"])
    assert found
    bound = bind_default(context, lambda node: columns.with_default(context.draft(), table, found, node).default)
    return table.with_column(found._replace(default=bound))


def constraint(context: Context, fields: Fields, table: o.Relation) -> o.Relation:
    [node] = context.parse(s.AlterTable, f"ALTER TABLE t ADD {fields['definition']}").changes
    assert isinstance(node, s.Constraint)
    return columns.with_constraint(context.draft(), table, node._replace(name=fields["name"]))


def query(context: Context, fields: Fields) -> None:
    """The columns stay as the server gave them, so views can be bound in any order."""
    if fields["kind"] in ("view", "matview"):
        node, view = context.parse(s.CreateView, f"CREATE VIEW v AS {fields['query']}"), context.relation()
        bound = context.draft().binder.query(node.query)
        context.catalog.put(view._replace(query=bound, query_uses=references(bound) - {view.id}))


def trigger(context: Context, fields: Fields) -> None:
    node = context.parse(s.CreateTrigger, fields["definition"])
    attachments.create_trigger(context.draft(), node)
    [created] = context.catalog.all(o.Trigger, context.relation().id, node.name)
    context.catalog.put(created._replace(enabled=fields["enabled"]))


def rule(context: Context, fields: Fields) -> None:
    node = context.parse(s.CreateRule, fields["definition"])
    attachments.create_rule(context.draft(), node)
    [created] = context.catalog.all(o.RewriteRule, context.relation().id, node.name)
    context.catalog.put(created._replace(enabled=fields["enabled"]))


def policy(context: Context, fields: Fields) -> None:
    using, check = (context.expression(fields[key]) if key in fields else None for key in ("using", "check"))
    node = s.DefinePolicy(fields["name"], (fields["schema"], fields["relation"]), fields["command"], using, check)
    attachments.define_policy(context.draft(), node)
