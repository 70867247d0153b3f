"""Loading the entries of a snapshot that belong to no relation."""

from pgmulti.catalog import objects as o
from pgmulti.replay.ddl import extensions, functions, publications, types
from pgmulti.replay.ddl.columns import stored_default
from pgmulti.replay.ddl.options import handler
from pgmulti.replay.draft import Rejected
from pgmulti.replay.snapshot.context import Context, Misplaced
from pgmulti.replay.snapshot.defaults import bind_default
from pgmulti.replay.snapshot.format import Fields
from pgmulti.semantics.binding.scope import Scope
from pgmulti.semantics.names import resolve_type
from pgmulti.semantics.settings import current_database
from pgmulti.source.placeholders import quote_name
from pgmulti.syntax import statements as s


def extension(context: Context, fields: Fields) -> None:
    """Its members come from the snapshot too: the installed version may not be the one that we have data for."""
    catalog = context.catalog
    existing = catalog.named(o.Extension, context.database, fields["name"])
    extension_id = existing.id if existing else catalog.new_id()
    catalog.put(o.Extension(extension_id, context.database, fields["name"], context.schema()))


def requirements(context: Context, fields: Fields) -> None:
    names = (fields["name"], *fields.get("requires", ()))
    own, *required = (found for name in names for found in context.catalog.all(o.Extension, context.database, name))
    context.catalog.put(own._replace(requires=tuple(found.id for found in required)))


def wrapper_or_access_method(context: Context, fields: Fields) -> None:
    found = handler(context.draft(), fields["name"])
    context.catalog.put(found._replace(function=fields.get("handler", ""), extension=context.extension()))


def foreign_options(fields: Fields) -> o.Options:
    return tuple((name, str(fields[name])) for name in o.FOREIGN_OPTIONS if name in fields)


def server(context: Context, fields: Fields) -> None:
    if existing := context.catalog.named(o.Server, context.database, fields["name"]):
        context.catalog.put(existing._replace(wrapper=handler(context.draft(), fields["wrapper"]).id))
    options = tuple((dict.fromkeys(o.FOREIGN_OPTIONS) | dict(foreign_options(fields))).items())
    node = s.DefineServer(fields["name"], "" if existing else fields["wrapper"], options, False)
    extensions.define_server(context.draft(), node)


def type_name(context: Context, fields: Fields) -> None:
    context.catalog.put(
        o.Type(
            context.catalog.new_id(),
            context.schema(),
            fields["name"],
            fields["kind"],
            fields["category"],
            "preferred" in fields,
            length=int(fields["length"]),
            alignment=fields["alignment"],
            origin=context.origin(),
            extension=context.extension(),
        )
    )


def type_base(context: Context, fields: Fields) -> None:
    if "base" in fields or fields["kind"] == "domain":
        own, (base, modifiers) = context.named_type(), context.resolved_type(fields["base"])
        below = context.catalog.type(base)
        while below and below.id != own.id:
            below = context.catalog.type(below.base) if below.base else None
        if below:
            raise Rejected("it is its own base type")
        context.catalog.put(own._replace(base=base, modifiers=modifiers))


def domain_constraint(context: Context, fields: Fields) -> None:
    if fields["definition"] == "NOT NULL":
        constraint: s.Constraint | None = s.Constraint("not null")
    else:
        constraint = context.parse(s.AlterDomain, f"ALTER DOMAIN d ADD {fields['definition']}").constraint
    if constraint is None:
        raise Rejected("it defines something else")
    name = (fields["schema"], context.named_type().name)
    types.alter_domain(context.draft(), s.AlterDomain(name, "add", constraint=constraint._replace(name=fields["name"])))


def type_details(context: Context, fields: Fields) -> None:
    found = context.named_type()
    found = found._replace(io_functions=tuple(map(context.function, fields.get("io_functions", ()))))
    if "default" in fields:
        target = (found.base or found.id, found.modifiers)
        default = bind_default(context, lambda node: stored_default(context.draft(), node, *target, Scope()))
        found = found._replace(default=default)
    context.catalog.put(found)
    # From 17 on it is among the constraints, under its own name.
    if "not_null" in fields and all(constraint.kind != "not null" for constraint in found.constraints):
        not_null = s.AlterDomain((fields["schema"], found.name), "add", constraint=s.Constraint("not null"))
        types.alter_domain(context.draft(), not_null)


def _function_node(context: Context, fields: Fields) -> s.CreateFunction:
    if "aggregate" not in fields:
        node = context.parse(s.CreateFunction, fields["definition"])
        if node.name != (fields["schema"], fields["name"]):
            raise Misplaced(f"it defines {'.'.join(node.name)}")
        return node
    name = f"{quote_name(fields['schema'])}.{quote_name(fields['name'])}"
    text = f"CREATE AGGREGATE {name}({fields['arguments'] or '*'}) (stype = {fields['result']})"
    return context.parse(s.CreateFunction, text)


def function_signature(context: Context, fields: Fields) -> None:
    node = _function_node(context, fields)
    functions.create_function(context.draft(), node._replace(statements=None, replace=True))
    if "extension" in fields or "part_of_type" in fields:
        newest = context.catalog.all(o.Function, context.schema(), fields["name"])[-1]
        # Without a definition, a range's constructor is dropped with its type.
        definition = None if "part_of_type" in fields else newest.definition
        context.catalog.put(newest._replace(extension=context.extension(), definition=definition))


def function_expressions(context: Context, fields: Fields) -> None:
    """Parameters' defaults and standard bodies are bound again, now that all that they may call exists."""
    node = _function_node(context, fields)
    if node.statements is not None or any(parameter.default for parameter in node.parameters):
        functions.create_function(context.draft(), node._replace(replace=True))


def _native_builtin(context: Context, node: s.CreateFunction) -> o.Function | None:
    """The built-in that `node` defines, if that is still written in C."""
    if node.name[0] != o.PG_CATALOG or node.body.language not in ("internal", "c"):
        return None
    inputs = tuple(resolve_type(context.catalog, each.type)[0] for each in node.parameters if each.mode != "out")
    return next((each for each in context.catalog.builtins.functions(node.name[-1]) if each.types == inputs), None)


def builtin_signature(context: Context, fields: Fields) -> None:
    """One that is still in C takes only the labels, so that its results are known as before. It may be unchanged."""
    node = _function_node(context, fields)
    if not (original := _native_builtin(context, node)):
        function_signature(context, fields)
        return
    volatility, strict, cost = node.traits.volatility or "volatile", bool(node.traits.strict), node.traits.cost or 1
    labelled = original._replace(volatility=volatility, strict=strict, cost=cost)
    if labelled != context.catalog.function(original.id):
        context.catalog.put(labelled)


def builtin_expressions(context: Context, fields: Fields) -> None:
    if not _native_builtin(context, _function_node(context, fields)):
        function_expressions(context, fields)


def operator(context: Context, fields: Fields) -> None:
    operands = tuple(context.resolved_type(fields[side])[0] for side in ("left", "right") if side in fields)
    # Not looked up by the operands' types: the function's own may be others that those are binary coercible to.
    function = context.function(fields["function"])
    found = context.catalog.function(function)
    if not (found and operands and len(found.parameters) == len(operands)):
        raise Rejected("its function takes a different number of arguments")
    place = (context.catalog.new_id(), context.schema(), fields["name"])
    context.catalog.put(o.Operator(*place, operands, function, context.extension()))


def cast(context: Context, fields: Fields) -> None:
    catalog, sides = context.catalog, (fields["source"], fields["target"])
    name = o.cast_name(*(context.resolved_type(side)[0] for side in sides))
    if taken := catalog.named(o.Cast, context.database, name):
        catalog.remove(taken.id)
    # The cast from a range to its multirange is no object of its own in replayed DDL either.
    if "part_of_type" in fields:
        return
    source, target = map(context.type_name, sides)
    function = context.signature(fields["function"]) if "function" in fields else None
    node = s.CreateCast(source, target, function, "through_text" in fields, fields["context"])
    functions.create_cast(context.draft(), node)
    catalog.put(catalog.all(o.Cast, context.database, name)[0]._replace(extension=context.extension()))


def event_trigger(context: Context, fields: Fields) -> None:
    function = context.function(fields["function"])
    when = fields.get("event", "ddl_command_end"), tuple(fields.get("tags", ())), fields.get("enabled", "origin")
    context.catalog.put(o.EventTrigger(context.catalog.new_id(), context.database, fields["name"], function, *when))


def publication(context: Context, fields: Fields) -> None:
    schemas = tuple(s.Published((), schema) for schema in fields.get("schemas", ()))
    options = (
        ("publish", ",".join(fields["publish"])),
        ("publish_via_partition_root", "on" if "via_partition_root" in fields else "off"),
        ("publish_generated_columns", "stored" if "generated_columns" in fields else "none"),
    )
    node = s.DefinePublication(fields["name"], "create", schemas, "all_tables" in fields, options)
    publications.define_publication(context.draft(), node)


def published_table(context: Context, fields: Fields) -> None:
    columns = tuple(fields["columns"]) if "columns" in fields else None
    table = s.Published((fields["schema"], fields["relation"]), "", columns, "where" in fields, only=True)
    publications.define_publication(
        context.draft(), s.DefinePublication(fields["publication"], "add", (table,), False, ())
    )
    # The only tables that the server lists for FOR ALL TABLES are those of its EXCEPT.
    found = context.catalog.named(o.Publication, current_database(context.catalog), fields["publication"])
    if found and found.all_tables:
        context.catalog.put(found._replace(members=tuple(each._replace(is_excepted=True) for each in found.members)))
