"""Converts expressions and queries to nodes."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

from pgmulti.syntax.expressions import (
    Alias,
    Call,
    Cast,
    ColumnRef,
    CommonTable,
    Constant,
    Expression,
    Form,
    FormKind,
    FromItem,
    FunctionRef,
    Join,
    Modify,
    Operation,
    Output,
    Param,
    Query,
    SubLink,
    SubqueryRef,
    TypeName,
)
from pgmulti.syntax.limits import OverLimit
from pgmulti.syntax.lower import raw
from pgmulti.syntax.lower.raw import Raw
from pgmulti.syntax.walk import find_all

NULL = Constant("null", "")
_CLAUSES = {
    "distinctClause": "distinct",
    "groupClause": "group",
    "havingClause": "having",
    "windowClause": "window",
    "sortClause": "order",
    "limitOffset": "offset",
    "limitCount": "limit",
}
_MOST_REPEATED_OPERATIONS = 2000


def expression(node: Raw) -> Expression:
    [(tag, fields)] = node.items()
    lower = _EXPRESSIONS.get(tag)
    return lower(fields) if lower else Form("other", tuple(_nested(fields)), fields.get("op", tag))


def optional(node: Raw | None) -> Expression | None:
    return expression(node) if node else None


def expressions(nodes: Iterable[Raw] | None) -> tuple[Expression, ...]:
    return tuple(map(expression, nodes)) if nodes else ()


def _nested(value: Any) -> Iterator[Expression]:
    """The outermost expressions in a part of the tree whose own shape does not matter."""
    if isinstance(value, list):
        for element in value:
            yield from _nested(element)
    elif isinstance(value, dict):
        if len(value) == 1 and next(iter(value)) in _EXPRESSIONS:
            yield expression(value)
        elif "SelectStmt" in value:
            yield SubLink("array", query(value["SelectStmt"]))
        else:
            yield from _nested(list(value.values()))


def _constant(fields: Raw) -> Constant:
    at = fields.get("location", 0)
    if "sval" in fields:
        return Constant("string", fields["sval"].get("sval", ""), at)
    if "ival" in fields:
        return Constant("number", str(fields["ival"].get("ival", 0)), at)
    if "fval" in fields:
        return Constant("number", fields["fval"]["fval"], at)
    if "boolval" in fields:
        return Constant("boolean", "true" if fields["boolval"].get("boolval") else "false", at)
    return Constant("bits", fields["bsval"]["bsval"], at) if "bsval" in fields else NULL


def call(fields: Raw) -> Call:
    arguments = fields.get("args", ())
    name, values, at = raw.names(fields["funcname"]), expressions(arguments), fields.get("location", 0)
    return Call(
        name,
        values,
        at,
        tuple(argument["name"] for argument in raw.each(arguments, "NamedArgExpr")),
        "func_variadic" in fields,
        any(key.startswith("agg_") for key in fields),
        "over" in fields,
        tuple(_nested([fields.get(key) for key in ("agg_order", "agg_filter", "over")])),
    )


def _operation(fields: Raw) -> Expression:
    kind, name, at = fields["kind"].removeprefix("AEXPR_"), raw.names(fields["name"]), fields.get("location", 0)
    operands = expressions([fields["lexpr"], *raw.items(fields["rexpr"])] if "lexpr" in fields else [fields["rexpr"]])
    if kind == "OP":
        return Operation(name, operands, at)
    if kind == "IN":
        return Form("in", operands, name[0])
    if "BETWEEN" in kind:
        tested, low, high = operands
        # Each BETWEEN that is tested by another doubles the tree.
        if len(list(find_all(Operation, tested))) > _MOST_REPEATED_OPERATIONS:
            raise OverLimit
        ranges = [(low, high), (high, low)] if kind.endswith("SYM") else [(low, high)]
        tests = [
            Form("and", (Operation((">=",), (tested, a), at), Operation(("<=",), (tested, b), at))) for a, b in ranges
        ]
        between = tests[0] if len(tests) == 1 else Form("or", tuple(tests))
        return Form("not", (between,)) if kind.startswith("NOT") else between
    if kind.endswith("DISTINCT"):
        distinct = Operation(name, operands, at, "distinct")
        return Form("not", (distinct,)) if kind.startswith("NOT") else distinct
    forms: dict[str, Literal["any", "all", "nullif"]] = {"OP_ANY": "any", "OP_ALL": "all", "NULLIF": "nullif"}
    return Operation(name, operands, at, forms.get(kind, "plain"))


def _case(fields: Raw) -> Form:
    arms = [expression(arm[key]) for arm in raw.each(fields["args"], "CaseWhen") for key in ("expr", "result")]
    arms.append(optional(fields.get("defresult")) or NULL)
    return Form("switch", (expression(fields["arg"]), *arms)) if "arg" in fields else Form("case", tuple(arms))


def _indirection(fields: Raw) -> Expression:
    value = expression(fields["arg"])
    for tag, run in itertools.groupby(map(raw.unwrap, fields["indirection"]), key=lambda step: step[0]):
        steps = [detail for _, detail in run]
        if tag == "A_Indices":
            # Adjacent subscripts are those of one array, and all are slices if one is.
            value = Form(
                "slice" if any("is_slice" in each for each in steps) else "subscript", (value, *_nested(steps))
            )
        else:
            for detail in steps:
                value = Form("field", (value,), detail.get("sval", "*"))
    return value


def _sublink(fields: Raw) -> SubLink:
    kinds: dict[str, Literal["exists", "scalar", "array"]] = {
        "EXISTS_SUBLINK": "exists",
        "EXPR_SUBLINK": "scalar",
        "ARRAY_SUBLINK": "array",
    }
    select = query(fields["subselect"]["SelectStmt"])
    if fields["subLinkType"] in kinds:
        return SubLink(kinds[fields["subLinkType"]], select)
    operator = raw.names(fields.get("operName")) or ("=",)
    return SubLink("compare", select, optional(fields.get("testexpr")), operator, fields.get("location", 0))


def _session_value(fields: Raw) -> Form:
    precision = (fields.get("typmod", 0),) if fields["op"].endswith("_N") else ()
    return Form("session", (), fields["op"].removeprefix("SVFOP_").removesuffix("_N").lower(), precision)


def _form(kind: FormKind, key: str, detail: str = "") -> Callable[[Raw], Form]:
    def lower(fields: Raw) -> Form:
        arguments = fields.get(key, [])
        return Form(
            kind, expressions(arguments if isinstance(arguments, list) else [arguments]), fields.get(detail, "")
        )

    return lower


_BOOLEANS: dict[str, FormKind] = {"AND_EXPR": "and", "OR_EXPR": "or", "NOT_EXPR": "not"}
_EXPRESSIONS: dict[str, Callable[[Raw], Expression]] = {
    "A_Const": _constant,
    "ColumnRef": lambda f: ColumnRef(raw.names(f["fields"]), "A_Star" in f["fields"][-1], f.get("location", 0)),
    "ParamRef": lambda f: Param(f.get("number", 0)),
    "FuncCall": call,
    "NamedArgExpr": lambda f: expression(f["arg"]),
    "A_Expr": _operation,
    "TypeCast": lambda f: Cast(expression(f["arg"]), raw.type_name(f["typeName"]), f.get("location", 0)),
    "BoolExpr": lambda f: Form(_BOOLEANS[f["boolop"]], expressions(f["args"])),
    "CaseExpr": _case,
    "A_Indirection": _indirection,
    "SubLink": _sublink,
    "CoalesceExpr": _form("coalesce", "args"),
    "MinMaxExpr": _form("minmax", "args", "op"),
    "A_ArrayExpr": _form("array", "elements"),
    "RowExpr": _form("row", "args"),
    "NullTest": _form("test", "arg", "nulltesttype"),
    "BooleanTest": _form("test", "arg", "booltesttype"),
    "CollateClause": _form("collate", "arg"),
    "SQLValueFunction": _session_value,
    "SetToDefault": _form("default", ""),
}


def _outputs(nodes: Iterable[Raw] | None) -> tuple[Output, ...]:
    return tuple(Output(each.get("name", ""), expression(each["val"])) for each in raw.each(nodes, "ResTarget"))


def _declared(nodes: Iterable[Raw] | None) -> tuple[tuple[str, TypeName], ...]:
    return tuple((column["colname"], raw.type_name(column["typeName"])) for column in raw.each(nodes, "ColumnDef"))


def _from_item(node: Raw) -> FromItem:
    tag, fields = raw.unwrap(node)
    if tag == "RangeVar":
        return raw.table_ref(fields)
    if tag == "RangeTableSample":
        sample = tuple(_nested([fields["args"], fields.get("repeatable")]))
        return raw.table_ref(fields["relation"]["RangeVar"])._replace(sample=sample)
    if tag == "RangeSubselect":
        return SubqueryRef(query(fields["subquery"]["SelectStmt"]), raw.alias(fields))
    if tag == "JoinExpr":
        using = None if "isNatural" in fields else raw.names(fields.get("usingClause"))
        sides = _from_item(fields["larg"]), _from_item(fields["rarg"])
        return Join(*sides, optional(fields.get("quals")), using, raw.alias(fields), fields["jointype"] != "JOIN_INNER")
    if tag == "RangeFunction":
        calls, own = zip(*map(raw.items, fields["functions"]), strict=True)
        declared = tuple(_declared(raw.items(each) if each else fields.get("coldeflist")) for each in own)
        return FunctionRef(expressions(calls), raw.alias(fields), declared, "ordinality" in fields)
    return FunctionRef((Form("other", tuple(_nested(fields)), tag),), raw.alias(fields))


def _common_tables(fields: Raw) -> tuple[CommonTable, ...]:
    if "withClause" not in fields:
        return ()
    clause = fields["withClause"]
    return tuple(
        CommonTable(
            Alias(table["ctename"], raw.names(table.get("aliascolnames"))),
            runnable(table["ctequery"]),
            "recursive" in clause,
        )
        for table in raw.each(clause.get("ctes"), "CommonTableExpr")
    )


def _arms(fields: Raw, keywords: list[str]) -> tuple[Query, ...]:
    """The arms of a chain of set operations, without recursion down its left side. Adds to `keywords`."""
    arms = []
    while True:
        keywords.append("union" if fields["op"] == "SETOP_UNION" else "except")
        arms.append(query(fields["rarg"]))
        fields = fields["larg"]
        if "larg" not in fields or "withClause" in fields or not _CLAUSES.keys().isdisjoint(fields):
            return (query(fields), *reversed(arms))


def _clause(key: str, value: Any) -> Iterator[Expression]:
    for each in _nested(value):
        is_bare = type(each) is ColumnRef and len(each.name) == 1 and key in ("sortClause", "distinctClause")
        yield Form("sort key", (each,)) if is_bare else each


def query(fields: Raw) -> Query:
    present = [key for key in _CLAUSES if key in fields]
    keywords = [_CLAUSES[key] for key in present]
    if any(fields.get("distinctClause", ())):
        keywords.append("distinct on")
    arms = _arms(fields, keywords) if "larg" in fields else ()
    return Query(
        _outputs(fields.get("targetList")),
        tuple(map(_from_item, fields.get("fromClause", ()))),
        optional(fields.get("whereClause")),
        tuple(each for key in present for each in _clause(key, fields[key])),
        frozenset(keywords),
        optional(fields.get("limitCount")),
        tuple(map(expressions, map(raw.items, fields["valuesLists"]))) if "valuesLists" in fields else (),
        arms,
        _common_tables(fields),
        "lockingClause" in fields,
    )


def _column_list(nodes: list[Raw] | None) -> tuple[str, ...] | None:
    return tuple(column["name"] for column in raw.each(nodes, "ResTarget")) if nodes else None


def _modify(tag: str, fields: Raw) -> Modify:
    table = raw.table_ref(fields["relation"])
    returning = _outputs(fields.get("returningClause", {}).get("exprs"))
    common = _common_tables(fields)
    if tag == "InsertStmt":
        source = query(fields["selectStmt"]["SelectStmt"]) if "selectStmt" in fields else Query(rows=((),))
        columns = _column_list(fields.get("cols"))
        return Modify("insert", table, source, True, columns, returning, "onConflictClause" in fields, common)
    joined = fields.get("fromClause") or fields.get("usingClause") or []
    sources = (table, *map(_from_item, [fields["sourceRelation"]] if tag == "MergeStmt" else joined))
    read = _nested([fields.get(key) for key in ("targetList", "whereClause", "joinCondition", "mergeWhenClauses")])
    actions = raw.each(fields.get("mergeWhenClauses"), "MergeWhenClause")
    inserts = [action for action in actions if action["commandType"] == "CMD_INSERT"]
    command: Any = tag.removesuffix("Stmt").lower()
    columns = _column_list(inserts[0].get("targetList")) if inserts else None
    reads = Query(sources=sources, clauses=tuple(read))
    return Modify(command, table, reads, bool(inserts), columns, returning, False, common)


RUNNABLE = ("SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "ReturnStmt")


def runnable(node: Raw) -> Query | Modify:
    tag, fields = raw.unwrap(node)
    if tag == "ReturnStmt":
        return Query((Output("", expression(fields["returnval"])),))
    return query(fields) if tag == "SelectStmt" else _modify(tag, fields)


def runnables(nodes: Iterable[Raw] | None) -> tuple[Query | Modify, ...]:
    return tuple(runnable(node) for node in nodes or () if node and next(iter(node)) in RUNNABLE)
