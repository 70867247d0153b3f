"""Loading a snapshot's relations, and what belongs to them."""

import re

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Stored, references
from pgmulti.replay.ddl import columns, indexes, triggers_rules_policies
from pgmulti.replay.ddl.options import access_method, merged_reloptions
from pgmulti.replay.draft import Rejected
from pgmulti.replay.snapshot.context import Context, Misplaced
from pgmulti.replay.snapshot.defaults import can_be_copied, column_default, copied
from pgmulti.replay.snapshot.format import Fields
from pgmulti.replay.snapshot.objects import foreign_options
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Expression


def name(context: Context, fields: Fields) -> None:
    relation = o.Relation(context.catalog.new_id(), context.schema(), fields["name"], fields["kind"], context.origin())
    context.relations[fields["schema"], fields["name"]] = context.catalog.put(relation).id


def column(context: Context, fields: Fields, table: o.Relation) -> o.Column:
    type_id, modifiers = context.resolved_type(fields["type"])
    if "default" not in fields and ("default_calls" in fields or "generated" in fields):
        raise KeyError("default")
    return o.Column(
        f"{table.id}.{context.catalog.new_id()}",
        fields["name"],
        type_id,
        modifiers,
        generated=fields.get("generated", ""),
        identity="identity" in fields,
        is_local="inherited" not in fields,
        not_null="not_null" in fields,
        origin=context.origin(),
        average_width=int(fields["average_width"]) if "average_width" in fields else None,
    )


def traits(context: Context, fields: Fields) -> None:
    catalog, draft = context.catalog, context.draft()
    options = tuple((option.partition("=")[0], option.partition("=")[2]) for option in fields.get("options", ()))
    parents = tuple(context.relation(*parent).id for parent in fields.get("parents", ()))
    relation = context.relation()._replace(
        parents=parents,
        is_partition="partition_bound" in fields,
        persistence="unlogged" if "unlogged" in fields else "permanent",
        options=merged_reloptions(draft, (), options),
        access_method=access_method(draft, fields.get("access_method", "heap")),
        foreign_options=foreign_options(fields),
        of_type=context.resolved_type(fields["of_type"])[0] if "of_type" in fields else "",
        row_security="row_security" in fields,
        forces_row_security="force_row_security" in fields,
        owning_role=fields.get("owner"),
        rows=float(fields["rows"]) if fields.get("rows", -1) >= 0 else None,
        extension=context.extension(),
        tablespace=fields.get("tablespace", ""),
        managed_by=fields.get("managed_by", ""),
    )
    if parents and any(member.id in parents for member in catalog.family(relation)):
        raise Rejected("it inherits from itself")
    above = [catalog.relation(parent).kind == "partitioned" for parent in parents]
    if above != ([True] if "partition_bound" in fields else [False] * len(parents)):
        raise Rejected('its "parents" and its "partition_bound" do not agree')
    if relation.kind == "foreign":
        if not (server := catalog.named(o.Server, context.database, fields["server"])):
            raise Rejected(f"the snapshot has no server {fields['server']}")
        relation = relation._replace(server=server.id)
    if "owned_by" in fields:
        *table, column_name = fields["owned_by"]
        owner = context.relation(*table).column(column_name)
        relation = relation._replace(owned_by=owner.id if owner else "")
    catalog.put(relation)


def default(context: Context, fields: Fields, table: o.Relation) -> o.Column:
    if not (found := table.column(fields["name"])):
        raise Rejected("it has no type")

    def bind(node: Expression) -> Stored | None:
        return columns.with_default(context.draft(), table, found, node).default

    return found._replace(default=column_default(context, found, bind))


def constraint(context: Context, fields: Fields, table: o.Relation) -> o.Relation:
    """One that has been bound to columns of the same names and types is copied."""
    definition = fields["definition"]
    named = [each for each in table.columns if each.name in definition or '"' in each.name]
    key = (definition, *[(each.name, each.type, each.modifiers) for each in named])
    if key in context.constraints and not table.constraint(fields["name"]):
        first, its_columns = context.constraints[key]
        ids, at = {old: new.id for old, new in zip(its_columns, named, strict=True)}, context.origin()
        uses, check = frozenset([ids.get(used, used) for used in first.uses]), first.check
        copy = first._replace(name=fields["name"], uses=uses, check=check and copied(check, at, ids), origin=at)
        copy = copy._replace(backing_index=first.backing_index and first.backing_index.on(ids))
        return table._replace(constraints=(*table.constraints, copy))
    node, *others = context.parse(s.AlterTable, f"ALTER TABLE t ADD {definition}").changes or (None,)
    if others or not isinstance(node, s.Constraint):
        raise Rejected("it defines something else")
    table = columns.with_constraint(context.draft(), table, node._replace(name=fields["name"]))
    bound = table.constraints[-1]
    if not bound.references and (bound.check is None or can_be_copied(bound.check)):
        context.constraints[key] = bound, [each.id for each in named]
    return table


def index(context: Context, fields: Fields, table: o.Relation) -> o.Index | None:
    """None for a constraint's. Without the names before USING, most definitions repeat and are parsed once."""
    if (owner := table.constraint(fields["name"])) and owner.backing_index:
        return None
    parts = re.fullmatch(r'(?s)CREATE (UNIQUE )?INDEX (?:[^"]|"[^"]*")*? USING (.*)', fields["definition"])
    if not parts:
        raise Rejected("it defines something else")
    node = context.parse(s.CreateIndex, f"CREATE {parts[1] or ''}INDEX ON t USING {parts[2]}")
    return indexes.bound_index(table, fields["name"], node.definition)


def query(context: Context, fields: Fields) -> None:
    """The columns stay as the server gave them, so views can be bound in any order."""
    if fields["kind"] in ("view", "matview"):
        node, view = context.parse(s.CreateView, f"CREATE VIEW v AS {fields['query']}"), context.relation()
        bound = context.draft().binder.query(node.query)
        context.catalog.put(view._replace(query=bound, query_uses=references(bound) - {view.id}))


def _require_own(fields: Fields, node: s.CreateTrigger | s.CreateRule) -> None:
    # The server may leave out a schema that is on the search path, which only pg_catalog is.
    if (o.PG_CATALOG, *node.table, node.name)[-3:] != (fields["schema"], fields["relation"], fields["name"]):
        raise Misplaced(f"it defines {node.name} on {'.'.join(node.table)}")


def trigger(context: Context, fields: Fields) -> None:
    table, node = context.relation(), context.parse(s.CreateTrigger, fields["definition"])
    _require_own(fields, node)
    triggers_rules_policies.create_trigger(context.draft(), node)
    [created] = context.catalog.all(o.Trigger, table.id, node.name)
    context.catalog.put(created._replace(enabled=fields["enabled"]))


def rule(context: Context, fields: Fields) -> None:
    table, node = context.relation(), context.parse(s.CreateRule, fields["definition"])
    _require_own(fields, node)
    if node.event == "select":
        raise Rejected("it defines a view")
    triggers_rules_policies.create_rule(context.draft(), node)
    [created] = context.catalog.all(o.RewriteRule, table.id, node.name)
    context.catalog.put(created._replace(enabled=fields["enabled"]))


def policy(context: Context, fields: Fields) -> None:
    table = (fields["schema"], context.relation().name)
    using, check = (context.expression(fields[key]) if key in fields else None for key in ("using", "check"))
    node = s.DefinePolicy(fields["name"], table, fields["command"], using, check)
    triggers_rules_policies.define_policy(context.draft(), node)
