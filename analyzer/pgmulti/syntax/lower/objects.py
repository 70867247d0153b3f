"""Converts DDL on routines, types and other objects, and session statements, to nodes."""

from collections.abc import Iterator
from typing import Any

from pgmulti.source.placeholders import quote_name
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import TypeName
from pgmulti.syntax.lower import raw
from pgmulti.syntax.lower.queries import optional, runnables
from pgmulti.syntax.lower.raw import Raw
from pgmulti.syntax.lower.tables import constraints

_KINDS: dict[str, s.ObjectKind] = {
    **dict.fromkeys(("TABLE", "VIEW", "MATVIEW", "FOREIGN_TABLE", "SEQUENCE"), "relation"),
    **dict.fromkeys(("FUNCTION", "PROCEDURE", "ROUTINE", "AGGREGATE"), "function"),
    **dict.fromkeys(("TYPE", "DOMAIN"), "type"),
    **dict.fromkeys(("COLUMN", "ATTRIBUTE"), "column"),
    "OPERATOR": "operator",
    "CAST": "cast",
    "SCHEMA": "schema",
    "EXTENSION": "extension",
    "FOREIGN_SERVER": "server",
    "FDW": "wrapper",
    "ACCESS_METHOD": "access method",
    "DATABASE": "database",
    "TRIGGER": "trigger",
    "EVENT_TRIGGER": "event trigger",
    "RULE": "rule",
    "POLICY": "policy",
    "TABCONSTRAINT": "constraint",
    "DOMCONSTRAINT": "domain constraint",
}
# Columns, defaults and functions can depend on these, and the catalog does not record it.
_UNTRACKED_DEPENDENCIES = ("COLLATION", "LANGUAGE", "TSCONFIGURATION", "TSDICTIONARY", "TSPARSER", "TSTEMPLATE")
_MODES: dict[str, Any] = {"OUT": "out", "TABLE": "out", "INOUT": "inout", "VARIADIC": "variadic"}
_TRANSACTIONS: dict[str, Any] = {
    "START": "begin",
    "ROLLBACK_TO": "rollback to",
    "COMMIT_PREPARED": "commit prepared",
    "ROLLBACK_PREPARED": "rollback prepared",
}


def _object_ref(kind: s.ObjectKind, node: Raw) -> s.ObjectRef:
    if "ObjectWithArgs" in node:
        return _routine_ref(kind, node["ObjectWithArgs"])
    if kind == "cast":
        return s.ObjectRef(kind, (), types=tuple(map(raw.type_name, raw.each(raw.items(node), "TypeName"))))
    name = raw.dotted(node)
    return s.ObjectRef(kind, name[:-1], name[-1]) if kind in ("trigger", "rule", "policy") else s.ObjectRef(kind, name)


def _routine_ref(kind: s.ObjectKind, fields: Raw) -> s.ObjectRef:
    types = tuple(map(raw.type_name, raw.each(fields.get("objargs"), "TypeName")))
    return s.ObjectRef(kind, raw.names(fields["objname"]), types=None if "args_unspecified" in fields else types)


def drop(fields: Raw) -> s.Node:
    what, cascade = fields["removeType"].removeprefix("OBJECT_"), fields["behavior"] == "DROP_CASCADE"
    if what in _KINDS:
        objects = [_object_ref(_KINDS[what], node) for node in fields["objects"]]
        return s.Drop(tuple(objects), "missing_ok" in fields, cascade and what != "EVENT_TRIGGER")
    if cascade and what in _UNTRACKED_DEPENDENCIES:
        return s.Unmodelled(f"DROP {what.replace('TS', 'TEXT SEARCH ')} ... CASCADE")
    return s.Irrelevant("DropStmt")


def rename(fields: Raw) -> s.Node:
    if fields.get("objectType") == "OBJECT_COLLATION":
        return s.DefineCollation((fields["newschema"], raw.dotted(fields["object"])[-1]))
    kind = _KINDS.get((fields.get("renameType") or fields["objectType"]).removeprefix("OBJECT_"))
    member = fields.get("subname", "")
    if kind is None:
        return s.Irrelevant("RenameStmt")
    if "relation" in fields:
        target = s.ObjectRef(kind, raw.relation_name(fields["relation"]), member)
    elif "object" in fields:
        target = _object_ref(kind, fields["object"])._replace(member=member)
    else:
        target = s.ObjectRef(kind, (member,))
    return s.Rename(target, fields.get("newname") or fields["newschema"], "newschema" in fields, "missing_ok" in fields)


def extension_member(fields: Raw) -> s.Node:
    kind = _KINDS.get(fields["objtype"].removeprefix("OBJECT_"))
    if kind is None:
        return s.Irrelevant("AlterExtensionContentsStmt")
    return s.ExtensionMember(fields["extname"], _object_ref(kind, fields["object"]), fields["action"] > 0)


def setting(fields: Raw) -> s.Set:
    name, values = fields.get("name", "").lower(), [raw.text(value) for value in _set_values(fields)]
    if fields["kind"] == "VAR_SET_CURRENT":
        return s.Set(name, s.FROM_CURRENT)
    joined = ", ".join(map(quote_name, values) if name == "search_path" else values)
    return s.Set(name, joined if fields["kind"] == "VAR_SET_VALUE" else None, "is_local" in fields)


def _set_values(fields: Raw) -> list[Raw]:
    return fields.get("args", []) if fields["kind"] == "VAR_SET_VALUE" else []


def _traits(nodes: list[Raw] | None) -> s.FunctionTraits:
    given = {name: raw.text(value) for name, value in raw.definitions(nodes).items() if name not in ("set", "as")}
    volatility: Any = given.get("volatility")
    return s.FunctionTraits(
        volatility,
        given["strict"] == "true" if "strict" in given else None,
        given["security"] == "true" if "security" in given else None,
        float(given["cost"]) if "cost" in given else None,
        tuple(setting(e["arg"]["VariableSetStmt"]) for e in raw.each(nodes, "DefElem") if e["defname"] == "set"),
    )


def body(nodes: list[Raw] | None, default_language: str) -> s.Body:
    elements = {element["defname"]: element for element in raw.each(nodes, "DefElem")}
    language = raw.text(elements["language"]["arg"]).lower() if "language" in elements else default_language
    if "as" not in elements:
        return s.Body(language, "", -1)
    return s.Body(language, raw.dotted(elements["as"]["arg"])[-1], elements["as"].get("location", 0))


def _parameters(nodes: list[Raw] | None) -> tuple[s.Parameter, ...]:
    return tuple(
        s.Parameter(
            fields.get("name", ""),
            raw.type_name(fields["argType"]),
            _MODES.get(fields["mode"].removeprefix("FUNC_PARAM_"), "in"),
            optional(fields.get("defexpr")),
        )
        for fields in raw.each(nodes, "FunctionParameter")
    )


def create_function(fields: Raw) -> s.CreateFunction:
    standard_body, result = fields.get("sql_body"), fields.get("returnType")
    is_window = "window" in raw.definitions(fields.get("options"))
    return s.CreateFunction(
        raw.names(fields["funcname"]),
        "procedure" if "is_procedure" in fields else "window" if is_window else "function",
        _parameters(fields.get("parameters")),
        raw.type_name(result) if result else None,
        bool(result and "setof" in result),
        _traits(fields.get("options")),
        body(fields.get("options"), "sql"),
        runnables(raw.items(raw.items(standard_body)[0])) if standard_body else None,
        "replace" in fields,
    )


def alter_function(fields: Raw) -> s.AlterFunction:
    return s.AlterFunction(_routine_ref("function", fields["func"]), _traits(fields["actions"]))


def _defined_type(node: Raw) -> TypeName:
    return raw.type_name(node["TypeName"]) if "TypeName" in node else TypeName(raw.dotted(node))


def _supports(given: Raw, inputs: tuple[TypeName, ...]) -> Iterator[s.ObjectRef]:
    """An aggregate's functions, each with the types that it mostly takes."""
    for key in (key for key in given if key.endswith("func") and given[key]):
        written = given.get("mstype" if key.startswith("m") else "stype")
        state = (_defined_type(written),) if written else ()
        others = () if key.endswith("finalfunc") else state if key == "combinefunc" else inputs
        yield s.ObjectRef("function", raw.dotted(given[key]), types=state + others)


def define(fields: Raw) -> s.Node:
    name, given = raw.names(fields["defnames"]), raw.definitions(fields.get("definition"))
    if fields["kind"] == "OBJECT_OPERATOR" and (function := given.get("function") or given.get("procedure")):
        operands = tuple(_defined_type(given[side]) for side in ("leftarg", "rightarg") if given.get(side))
        return s.CreateOperator(name, operands, raw.dotted(function))
    if fields["kind"] == "OBJECT_TYPE":
        return s.CreateType(
            name,
            "base",
            raw.text(given["category"]) if "category" in given else "U",
            "preferred" in given and raw.text(given["preferred"]) in ("true", "on", "1"),
            io_functions=tuple(raw.dotted(given[key]) for key in ("input", "output") if given.get(key)),
            default=raw.text(given["default"]) if "default" in given else None,
        )
    if fields["kind"] == "OBJECT_AGGREGATE":
        parameters = _parameters(raw.items(fields["args"][0]) if "args" in fields else None)
        if given.get("basetype") and raw.text(given["basetype"]).lower() != "any":
            parameters = (s.Parameter("", _defined_type(given["basetype"]), "in", None),)
        result = _defined_type(given["stype"]) if given.get("stype") and "finalfunc" not in given else None
        traits, no_body = s.FunctionTraits("immutable"), s.Body("internal", "", -1)
        supports = tuple(_supports(given, tuple(parameter.type for parameter in parameters)))
        return s.CreateFunction(
            name, "aggregate", parameters, result, False, traits, no_body, None, "replace" in fields, supports
        )
    return s.DefineCollation(name) if fields["kind"] == "OBJECT_COLLATION" else s.Irrelevant("DefineStmt")


def create_range(fields: Raw) -> s.CreateType:
    given = raw.definitions(fields.get("params"))
    subtype = _defined_type(given["subtype"]) if given.get("subtype") else None
    multirange = raw.dotted(given["multirange_type_name"]) if given.get("multirange_type_name") else ()
    difference = None
    if subtype and given.get("subtype_diff"):
        difference = s.ObjectRef("function", raw.dotted(given["subtype_diff"]), types=(subtype, subtype))
    name = raw.names(fields["typeName"])
    return s.CreateType(name, "range", "R", subtype=subtype, multirange=multirange, subtype_diff=difference)


def create_cast(fields: Raw) -> s.CreateCast:
    return s.CreateCast(
        raw.type_name(fields["sourcetype"]),
        raw.type_name(fields["targettype"]),
        _routine_ref("function", fields["func"]) if "func" in fields else None,
        "inout" in fields,
        fields["context"].removeprefix("COERCION_").lower(),
    )


def create_domain(fields: Raw) -> s.CreateDomain:
    clauses = raw.each(fields.get("constraints"), "Constraint")
    default = next((clause["raw_expr"] for clause in clauses if clause["contype"] == "CONSTR_DEFAULT"), None)
    base = raw.type_name(fields["typeName"])
    return s.CreateDomain(raw.names(fields["domainname"]), base, optional(default), constraints(clauses))


def alter_domain(fields: Raw) -> s.Node:
    name = raw.names(fields["typeName"])
    match fields["subtype"]:
        case "T":
            return s.AlterDomain(name, "default", optional(fields.get("def")))
        case "O":
            return s.AlterDomain(name, "add", constraint=s.Constraint("not null"))
        case "N":
            return s.AlterDomain(name, "drop not null")
        case "C" if added := constraints([fields["def"]["Constraint"]]):
            return s.AlterDomain(name, "add", constraint=added[0])
        case "X":
            return s.AlterDomain(name, "drop", constraint=s.Constraint("check", fields["name"]))
    return s.Irrelevant("AlterDomainStmt")


def create_extension(fields: Raw) -> s.CreateExtension:
    given = dict(raw.options(fields.get("options")))
    return s.CreateExtension(
        fields["extname"], given.get("schema") or "", "if_not_exists" in fields, "cascade" in given
    )


def create_event_trigger(fields: Raw) -> s.CreateEventTrigger:
    listed = raw.definitions(fields.get("whenclause")).get("tag")
    tags = tuple(tag.upper() for tag in raw.dotted(listed)) if listed else ()
    return s.CreateEventTrigger(fields["trigname"], raw.names(fields["funcname"]), fields["eventname"], tags)


def define_wrapper(fields: Raw) -> s.Node:
    given = raw.definitions(fields.get("func_options"))
    return s.DefineHandler("wrapper", fields["fdwname"], raw.dotted(given["handler"]) if given.get("handler") else ())


def define_server(fields: Raw) -> s.DefineServer:
    options = raw.options(fields.get("options"))
    return s.DefineServer(fields["servername"], fields.get("fdwname", ""), options, "if_not_exists" in fields)


def transaction(fields: Raw) -> s.Transaction:
    kind = fields["kind"].removeprefix("TRANS_STMT_")
    name = fields.get("savepoint_name") or fields.get("gid", "")
    return s.Transaction(_TRANSACTIONS.get(kind, kind.lower()), name, "chain" in fields)
