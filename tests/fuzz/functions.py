"""Steps that create and change functions, operators and casts."""

import math

from fuzz.datatypes import COMMON, any_type
from fuzz.expressions import Expressions

_LABELS = {"": 5, "VOLATILE": 1, "STABLE": 2, "IMMUTABLE": 2}
_TRAITS = {
    "STRICT": 0.25,
    "SECURITY DEFINER": 0.06,
    "SET work_mem = '8MB'": 0.04,
    "SET search_path FROM CURRENT": 0.03,
    "PARALLEL SAFE": 0.05,
}
# The planner inlines only a bare SELECT of one expression.
_QUERIES = {
    "SELECT {}": 40,
    "SELECT {} AS v;": 4,
    "SELECT {} WHERE true": 1,
    "SELECT {} LIMIT 1": 1,
    "SELECT {} FROM (VALUES (1)) AS v": 1,
    "SELECT DISTINCT {}": 0.5,
    "SELECT {} ORDER BY 1": 0.5,
    "WITH w AS (SELECT 1) SELECT {}": 0.5,
    "SELECT 1; SELECT {}": 1,
    "VALUES ({})": 1,
    "(SELECT {})": 1,
}
_BLOCKS = {
    "BEGIN RETURN {}; END": 6,
    "DECLARE v {type} := {}; BEGIN RETURN v; END": 1,
    "BEGIN IF true THEN RETURN {}; END IF; END": 1,
}
_CHANGES = (
    *("VOLATILE", "STABLE", "IMMUTABLE", "VOLATILE", "STABLE", "STRICT", "CALLED ON NULL INPUT", "SECURITY DEFINER"),
    *("SECURITY INVOKER", "SET work_mem = '8MB'", "RESET work_mem", "RESET ALL", "COST 1", "COST 50"),
    *("SET work_mem TO DEFAULT", "STABLE STRICT"),
)
# A case's function may take a built-in's name, and wins if pg_catalog comes later in the search path.
BUILT_IN_NAMES = {"random": ((), "float8"), "now": ((), "timestamptz"), "abs": (("int4",), "int4")}
BUILT_IN_NAMES |= {"lower": (("varchar",), "text"), "nextval": (("text",), "int8"), "length": (("text",), "int4")}


def signature(state, function):
    # A bare name could reach the built-in, and a change to that would outlast the case.
    name = function.qualified if function.name in BUILT_IN_NAMES else state.name(function)
    return f"{name}({', '.join(state.name(each) for each in function.types)})"


def callable_functions(state):
    return [each for each in state.schema.functions if each.result.kind != "trigger"]


def _definition(state, name, parameters, result, *, named, defaults=0, variadic=False, replaces=None):
    """`parameters` and `result` are pairs of a kind and a type name."""
    dice, declared, variables = state.dice, [], []
    # A new body calls only older functions, or itself under a guard: endless recursion shows no verdict.
    below = replaces.oid if replaces else math.inf
    for position, (kind, type_name) in enumerate(parameters):
        text = f"p{position + 1} {type_name}" if named else type_name
        if variadic and position == len(parameters) - 1:
            text = f"VARIADIC {text}"
        if position >= len(parameters) - defaults:
            text += f" DEFAULT {Expressions(state, volatile=0.5, below=below).coercible(kind, dice.number(0, 1))}"
        declared.append(text)
        variables.append((f"p{position + 1}" if named and dice.chance(0.7) else f"${position + 1}", kind))
    # The label is chosen apart from the body, so it is often wrong, in either direction.
    label = dice.weighted(_LABELS)
    expressions = Expressions(state, variables, volatile=0.15, subqueries=True, below=below)
    kind, type_name = result
    if kind == "anyelement":
        value = dice.one("$1", "COALESCE($1, $1)", f"CASE WHEN {expressions.exact('bool', 1)} THEN $1 END")
    else:
        depth = dice.one(0, 1, 1, 2)
        value = expressions.assignable(kind, depth) if state.major >= 13 else expressions.exact(kind, depth)
        if parameters and parameters[0][0] == "int4" and not variadic and dice.chance(0.06):
            again = ", ".join(["$1 - 1", *(text for text, _ in variables[1:])])
            value = f"CASE WHEN $1 BETWEEN 1 AND 3 THEN {name}({again}) ELSE {value} END"
        if dice.chance(0.1) or (state.major < 13 and type_name not in COMMON):
            value = f"({value})::{type_name}"
    traits = [label, *(trait for trait, share in _TRAITS.items() if dice.chance(share))]
    traits.append(dice.maybe(f"COST {dice.one(1, 5, 11)}", 0.15))
    style = dice.weighted({"quoted": 6, "plpgsql": 2, "standard": 3 * (state.major >= 14 and kind != "anyelement")})
    if style == "plpgsql":
        body = f"LANGUAGE plpgsql AS $${dice.weighted(_BLOCKS).format(value, type=type_name)}$$"
    elif style == "standard":
        query = dice.weighted(_QUERIES).format(value).removesuffix(";")
        body = dice.one(f"RETURN {value}", f"LANGUAGE sql BEGIN ATOMIC {query}; END")
    else:
        body = f"LANGUAGE sql AS $${dice.weighted(_QUERIES).format(value)}$$"
    head = f"CREATE {'OR REPLACE ' * bool(replaces)}FUNCTION {name}({', '.join(declared)}) RETURNS {type_name}"
    return " ".join(filter(None, (head, *traits, body)))


def _plain_type(state):
    kind, type_name = any_type(state, own=0.12, rare=0.04)
    return kind, kind if type_name.endswith(")") and state.dice.chance(0.8) else type_name


def create_function(state):
    dice = state.dice
    result = _plain_type(state)
    parameters = [result if dice.chance(0.5) else _plain_type(state) for _ in range(dice.one(0, 0, 1, 1, 1, 2, 2, 3))]
    name, variadic = state.new_name("f", state.schema.functions), dice.chance(0.06)
    if variadic:
        parameters.append(("int4[]", "int[]"))
    elif dice.chance(0.06):
        parameters[:1] = [result := ("anyelement", "anyelement")]
    defaults = dice.number(0, len(parameters) - (result[0] == "anyelement")) if dice.chance(0.35) else 0
    yield _definition(state, name, parameters, result, named=dice.chance(0.6), defaults=defaults, variadic=variadic)


def overload_function(state):
    dice, other = state.dice, state.dice.pick(callable_functions(state))
    kinds = [dice.one("int4", "int8", "numeric", "float8", "text", "varchar") for _ in other.types or "x"]
    result = other.result.kind if other.result.kind in COMMON else "int4"
    name = f"{dice.pick(state.schema.schemas).name}.{other.name}"
    if not name.startswith(f"{other.schema}.") and dice.chance(0.7):
        kinds = [each.kind if each.kind in COMMON else "int4" for each in other.types]
    yield _definition(state, name, [(kind, kind) for kind in kinds], (result, result), named=bool(other.names))


def shadow_built_in(state):
    name = state.dice.one(*BUILT_IN_NAMES)
    kinds, result = BUILT_IN_NAMES[name]
    yield _definition(state, name, [(kind, kind) for kind in kinds], (result, result), named=False)


def replace_function(state):
    old = state.dice.pick(callable_functions(state))
    *parameters, result = ((each.kind, state.name(each)) for each in (*old.types, old.result))
    kept = {"named": bool(old.names), "defaults": old.defaults, "variadic": old.variadic}
    yield _definition(state, old.qualified, parameters, result, replaces=old, **kept)


def alter_function(state):
    function = state.dice.pick(callable_functions(state))
    word = "ROUTINE" if state.major >= 11 and state.dice.chance(0.1) else "FUNCTION"
    yield f"ALTER {word} {signature(state, function)} {state.dice.one(*_CHANGES)}"


def create_operator(state):
    dice = state.dice
    kind, result = dice.one("int4", "int4", "text"), dice.one("int4", "bool", "text")
    name = state.new_name("f", state.schema.functions)
    yield _definition(state, name, [(kind, kind)] * 2, (result, result), named=False)
    symbol = dice.one("###", "<+>", "=" if result == "bool" else "+")
    yield f"CREATE OPERATOR {symbol} (LEFTARG = {kind}, RIGHTARG = {kind}, PROCEDURE = {name})"


def create_cast(state):
    dice = state.dice
    target = state.name(dice.pick(each for each in state.schema.types if each.kind == "enum" and not each.is_domain))
    name, label = state.new_name("f", state.schema.functions), dice.weighted(_LABELS)
    condition = Expressions(state, [("$1", "int4")]).exact("bool", 1)
    body = f"SELECT CASE WHEN {condition} THEN 'low'::{target} ELSE 'high' END"
    yield f"CREATE FUNCTION {name}(int) RETURNS {target} {label} LANGUAGE sql AS $${body}$$"
    yield f"CREATE CAST (int AS {target}) WITH FUNCTION {name}(int){dice.one('', ' AS ASSIGNMENT', ' AS IMPLICIT')}"
