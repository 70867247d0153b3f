"""Enums, ranges, base types and domains."""

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Const, Id, Stored, Value, Variable
from pgmulti.replay.ddl.columns import stored_default
from pgmulti.replay.ddl.generated_names import choose_name
from pgmulti.replay.draft import Draft
from pgmulti.replay.lookup import support_function
from pgmulti.semantics.binding.scope import Entry, Scope
from pgmulti.semantics.folding.conversions import unseen_type
from pgmulti.semantics.names import find_type, resolve_type, visible_functions
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Name


def _place(draft: Draft, name: Name) -> tuple[Id, Id, str]:
    """The id, schema and name of a new type."""
    catalog, schema_id = draft.catalog, draft.schema_for(name)
    existing = catalog.named(o.Type, schema_id, name[-1])
    if existing and (existing.kind == "pseudo" or not draft.is_certain(existing)):
        return existing.id, schema_id, name[-1]
    relation = catalog.named(o.Relation, schema_id, name[-1])
    draft.claim(existing or (relation if relation and catalog.has_row_type(relation) else None), "type")
    return catalog.new_id(), schema_id, name[-1]


def create_type(draft: Draft, node: s.CreateType) -> None:
    catalog = draft.catalog
    is_shell = node.kind == "base" and not node.io_functions
    place = _place(draft, node.name)
    io_functions = tuple(next((f.id for f in visible_functions(catalog, name)), "") for name in node.io_functions)
    created = catalog.put(
        o.Type(
            *place,
            "pseudo" if is_shell else node.kind,
            node.category,
            node.preferred,
            resolve_type(catalog, node.subtype)[0] if node.subtype else "",
            4 if node.kind == "enum" else -1,
            default=None if node.default is None else Stored.of(Const("", Value.NOT_NULL)),
            io_functions=io_functions,
            origin=draft.at(),
            subtype_diff=support_function(draft, node.subtype_diff) if node.subtype_diff else "",
        )
    )
    if node.kind == "range":
        _constructors(draft, created, (created.base,) * 2, (created.base, created.base, "text"))
    if node.kind == "range" and catalog.server >= releases.MULTIRANGES:
        derived = (
            created.name.replace("range", "multirange", 1) if "range" in created.name else f"{created.name}_multirange"
        )
        place = _place(draft, node.multirange or (*node.name[:-1], derived))
        multirange = catalog.put(o.Type(*place, "multirange", "R", base=created.id, origin=draft.at()))
        _constructors(draft, multirange, (), (created.id,), (f"{created.id}[]",))


def _constructors(draft: Draft, result: o.Type, *signatures: tuple[Id, ...]) -> None:
    for types in signatures:
        parameters = tuple(o.Parameter("", type_id) for type_id in types)
        variadic = result.kind == "multirange" and types == (f"{result.base}[]",)
        draft.catalog.put(
            o.Function(
                draft.catalog.new_id(), result.owner, result.name, parameters, result.id, "immutable", variadic=variadic
            )
        )


def create_domain(draft: Draft, node: s.CreateDomain) -> None:
    catalog = draft.catalog
    base_id, modifiers = resolve_type(catalog, node.base)
    base = catalog.type(base_id) or o.Type(base_id, "", base_id, "base", "U")
    domain = o.Type(
        *_place(draft, node.name),
        "domain",
        base.category,
        False,
        base_id,
        base.length,
        base.alignment,
        modifiers,
        origin=draft.at(),
    )
    # The base's default is copied now: a later change to it does not reach this domain.
    default = stored_default(draft, node.default, base_id, modifiers, Scope()) if node.default else base.default
    may_be_domain = base_id.startswith("?") and not (modifiers or base_id.endswith("[]"))
    domain = domain._replace(
        default=default, doubt=unseen_type(base_id, draft.at(node.base.at)) if may_be_domain else base.doubt
    )
    for constraint in node.constraints:
        domain = _with_constraint(draft, domain, constraint)
    catalog.put(domain)


def _with_constraint(draft: Draft, domain: o.Type, node: s.Constraint) -> o.Type:
    scope = Scope((Entry("", (("value", Variable(domain.base, domain.modifiers)),)),))
    check = Stored.of(draft.binder.condition(node.check, scope)) if node.check else None
    taken = {constraint.name for constraint in domain.constraints}
    name = node.name or choose_name(domain.name, "", node.kind.replace(" ", "_"), taken.__contains__)
    constraint = o.Constraint(name, node.kind, check.uses if check else frozenset(), check, origin=draft.at(node.at))
    return domain._replace(constraints=(*domain.constraints, constraint))


def alter_domain(draft: Draft, node: s.AlterDomain) -> None:
    domain = find_type(draft.catalog, node.name)
    if domain is None or domain.kind != "domain":
        return
    if node.action == "default":
        default = node.default and stored_default(draft, node.default, domain.base, domain.modifiers, Scope())
        domain = domain._replace(default=default)
    elif node.action == "add" and node.constraint:
        domain = _with_constraint(draft, domain, node.constraint)
    else:
        name = node.constraint.name if node.constraint else None
        kept = (c for c in domain.constraints if (c.name != name if name else c.kind != "not null"))
        domain = domain._replace(constraints=tuple(kept))
    draft.catalog.put(domain)
