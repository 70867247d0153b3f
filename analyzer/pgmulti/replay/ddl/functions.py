"""Functions, procedures, operators and casts."""

from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Stored, references
from pgmulti.catalog.builtins import has_own_releases
from pgmulti.replay.ddl.options import merged
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.replay.lookup import find_objects, support_function
from pgmulti.semantics.binding.coercion import coerce
from pgmulti.semantics.binding.sql_bodies import parameter_scope
from pgmulti.semantics.names import DEFAULT_SEARCH_PATH, resolve_type
from pgmulti.semantics.settings import current_database, setting
from pgmulti.semantics.undefined import unfilled
from pgmulti.syntax import statements as s
from pgmulti_rules.facts import Unknown

_COST_OF_INTERPRETED = 100


def _parameter(draft: Draft, node: s.Parameter) -> o.Parameter:
    type_id = resolve_type(draft.catalog, node.type)[0]
    if node.default is None:
        return o.Parameter(node.name, type_id)
    default = coerce(draft.catalog, draft.binder.expression(node.default), type_id, context="assignment", at=draft.at())
    return o.Parameter(node.name, type_id, Stored.of(default))


def create_function(draft: Draft, node: s.CreateFunction) -> None:
    catalog, schema_id = draft.catalog, draft.schema_for(node.name)
    if node.kind == "procedure":
        draft.require(releases.PROCEDURES, "CREATE PROCEDURE")
    inputs = tuple(_parameter(draft, parameter) for parameter in node.parameters if parameter.mode != "out")
    outputs = tuple(_parameter(draft, parameter) for parameter in node.parameters if parameter.mode in ("out", "inout"))
    implied = (
        outputs[0].type if len(outputs) == 1 else "record" if outputs else "" if node.kind == "aggregate" else "void"
    )
    function = o.Function(
        catalog.new_id(),
        schema_id,
        node.name[-1],
        inputs,
        resolve_type(catalog, node.result)[0] if node.result else implied,
        "volatile",
        node.kind,
        returns_set=node.returns_set,
        variadic=any(parameter.mode == "variadic" for parameter in node.parameters),
        cost=1 if node.body.language in ("c", "internal") else _COST_OF_INTERPRETED,
        outputs=outputs,
        definition=node,
        uses=frozenset([support_function(draft, each) for each in node.supports]),
        origin=draft.at(),
    )
    others = catalog.all(o.Function, schema_id, function.name)
    others += catalog.builtins.functions(function.name) if schema_id == o.PG_CATALOG and node.replace else ()
    existing = next((other for other in others if other.types == function.types), None)
    if existing and (node.replace or not draft.is_certain(existing) or _may_be_of_a_later_release(draft, existing)):
        function = function._replace(id=existing.id, extension=existing.extension)
    else:
        draft.claim(existing, node.kind, "duplicate_function")
    if node.statements is not None:
        draft.require(releases.STANDARD_FUNCTION_BODIES, "a function body without quotes")
        bound = tuple(draft.binder.query(each, parameter_scope(function, function.types)) for each in node.statements)
        function = function._replace(bound=bound, uses=references(*bound) - {function.id})
    catalog.put(_with_traits(draft, function, node.traits))


def _may_be_of_a_later_release(draft: Draft, function: o.Function) -> bool:
    """Outside contrib, the installed release of an extension may lack a function, and the project supply it."""
    extension = draft.catalog.get(o.Extension, function.extension)
    return extension is not None and function.origin is None and has_own_releases(extension.name)


def _with_traits(draft: Draft, function: o.Function, traits: s.FunctionTraits) -> o.Function:
    settings = function.settings
    for name, value, _ in traits.settings:
        if value == s.FROM_CURRENT:
            current = setting(draft.catalog, name)
            value = current if isinstance(current, str) else DEFAULT_SEARCH_PATH if name == "search_path" else ""
        settings = merged(settings, ((name, value),)) if name else ()
    given: dict[str, Any] = {field: value for field, value in traits._asdict().items() if value is not None}
    for edit in draft.statement.edits if traits.cost else ():
        # Where only a number parses, the parser has put one for the placeholder.
        if edit.placeholder and edit.replacement.isdigit() and float(edit.replacement) == traits.cost:
            given["doubt"] = unfilled(edit.placeholder, draft.statement.location(), f"the cost of {function.name}()")
    return function._replace(**given)._replace(settings=settings)


def alter_function(draft: Draft, node: s.AlterFunction) -> None:
    for function in find_objects(draft, node.function):
        if isinstance(function, o.Function):
            draft.catalog.put(_with_traits(draft, function, node.traits))


def function_id(draft: Draft, reference: s.ObjectRef) -> str:
    """The function's id. An undefined one is added with a doubt, so that calls to it are unknown."""
    if found := find_objects(draft, reference):
        return found[0].id
    name = ".".join(reference.name)
    doubt = Unknown("unknown-function", f"function {name} has not been seen", at=draft.statement.location())
    parameters = tuple(o.Parameter("", resolve_type(draft.catalog, written)[0]) for written in reference.types or ())
    assumed = o.Function(
        draft.catalog.new_id(),
        draft.schema_for(reference.name),
        reference.name[-1],
        parameters,
        "",
        "volatile",
        doubt=doubt,
    )
    return draft.catalog.put(assumed).id


def create_operator(draft: Draft, node: s.CreateOperator) -> None:
    catalog, schema_id = draft.catalog, draft.schema_for(node.name)
    types = tuple(resolve_type(catalog, operand)[0] for operand in node.operands)
    draft.claim(
        next((op for op in catalog.all(o.Operator, schema_id, node.name[-1]) if op.types == types), None),
        "operator",
        "duplicate_function",
    )
    function = function_id(draft, s.ObjectRef("function", node.function, types=node.operands))
    catalog.put(o.Operator(catalog.new_id(), schema_id, node.name[-1], types, function))


def create_cast(draft: Draft, node: s.CreateCast) -> None:
    catalog, database = draft.catalog, current_database(draft.catalog)
    types = resolve_type(catalog, node.source)[0], resolve_type(catalog, node.target)[0]
    if (taken := catalog.named(o.Cast, database, o.cast_name(*types))) and draft.is_certain(taken):
        raise Rejected("the cast already exists", "duplicate_object")
    function = function_id(draft, node.function) if node.function else ""
    cast_id = taken.id if taken else catalog.new_id()
    catalog.put(o.Cast(cast_id, database, o.cast_name(*types), types, node.context, function, node.through_text))
