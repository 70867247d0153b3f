"""Extensions, and the wrappers, servers and access methods that they bring."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.builtins import Package, extension_package
from pgmulti.replay.ddl.options import handler, merged
from pgmulti.replay.draft import Draft
from pgmulti.replay.lookup import find_objects
from pgmulti.semantics.names import creation_schema, visible_functions
from pgmulti.semantics.settings import current_database
from pgmulti.source.placeholders import may_be_same
from pgmulti.syntax import statements as s


def create_extension(draft: Draft, node: s.CreateExtension) -> None:
    """Only the extensions in `catalog/generated` bring their objects: those of any other are not known."""
    catalog, database = draft.catalog, current_database(draft.catalog)
    existing = catalog.named(o.Extension, database, node.name)
    if existing and (node.if_not_exists or not draft.is_certain(existing)):
        return
    draft.claim(existing, "extension")
    package = extension_package(node.name, catalog.server, database)
    fixed_schema, required = next(package.rows("control", node.name)) if package else ("", "")
    if not package and not node.schema and creation_schema(catalog) is None:
        fixed_schema = o.PG_CATALOG  # Its control file must name a schema, and it is not known which.
    schema = draft.schema(fixed_schema or node.schema) if fixed_schema or node.schema else draft.schema_for(("",))
    requires = []
    for name in filter(None, required.split(",")):
        create_extension(draft, s.CreateExtension(name, node.schema, True, True))
        requires += [found.id for found in catalog.all(o.Extension, database, name)]
    extension = catalog.put(o.Extension(catalog.new_id(), database, node.name, schema, tuple(requires)))
    if package:
        _install(draft, package, extension, database)


def _install(draft: Draft, package: Package, extension: o.Extension, database: Id) -> None:
    catalog = draft.catalog
    members: list[o.Type | o.Function | o.Operator | None] = [*map(package.type, package.names("types"))]
    members += package.all_functions()
    members += (operator for name in package.names("operators") for operator in package.operators(name))
    schemas = {o.PG_CATALOG: extension.schema}
    for member in filter(None, members):
        if member.owner not in schemas:
            schemas[member.owner] = draft.schema(member.owner)
        catalog.put(member._replace(owner=schemas[member.owner], extension=extension.id))
    for cast in filter(None, map(package.cast, package.names("casts"))):
        catalog.put(cast._replace(owner=database, extension=extension.id))
    for name in package.names("wrappers"):
        [function] = next(package.rows("wrappers", name))
        catalog.put(handler(draft, name)._replace(function=function, extension=extension.id))


def extension_member(draft: Draft, node: s.ExtensionMember) -> None:
    extension = draft.catalog.named(o.Extension, current_database(draft.catalog), node.extension)
    for member in find_objects(draft, node.member):
        if extension and isinstance(member, o.Relation | o.Function | o.Type | o.Operator | o.Cast | o.Handler):
            draft.catalog.put(member._replace(extension=extension.id if node.add else ""))


def define_handler(draft: Draft, node: s.DefineHandler) -> None:
    function = next(iter(visible_functions(draft.catalog, node.handler)), None) if node.handler else None
    symbol = function.definition.body.text if function and function.definition else ""
    draft.catalog.put(handler(draft, node.name)._replace(function=symbol or "".join(node.handler[-1:])))


def define_server(draft: Draft, node: s.DefineServer) -> None:
    catalog, database = draft.catalog, current_database(draft.catalog)
    existing = catalog.named(o.Server, database, node.name)
    # Only these are kept: the other options may hold host names and passwords.
    options = tuple(
        option for option in node.options if any(may_be_same(option[0], kept) for kept in o.FOREIGN_OPTIONS)
    )
    if not node.wrapper:
        if existing and options:
            catalog.put(existing._replace(options=merged(existing.options, options), origin=draft.at()))
    elif not (existing and node.if_not_exists):
        draft.claim(existing, "server")
        wrapper = handler(draft, node.wrapper).id
        catalog.put(o.Server(catalog.new_id(), database, node.name, wrapper, merged((), options), draft.at()))
