"""Functions that read libpg_query's JSON, which leaves out zero, false and empty values."""

from collections.abc import Iterable
from typing import Any

from pgmulti.syntax.expressions import Alias, Name, TableRef, TypeName
from pgmulti.syntax.statements import Options

Raw = dict[str, Any]


def unwrap(node: Raw) -> tuple[str, Raw]:
    [(tag, fields)] = node.items()
    return tag, fields


def each(nodes: Iterable[Raw] | None, tag: str) -> list[Raw]:
    return [node[tag] for node in nodes if tag in node] if nodes else []


def items(node: Raw) -> list[Raw]:
    return node["List"].get("items", []) if "List" in node else [node]


def names(nodes: Iterable[Raw] | None) -> Name:
    return tuple([node["String"].get("sval", "") for node in nodes or () if "String" in node])


def relation_name(fields: Raw) -> Name:
    return (fields["schemaname"], fields["relname"]) if "schemaname" in fields else (fields["relname"],)


def alias(fields: Raw) -> Alias:
    given = fields.get("alias")
    return Alias(given["aliasname"], names(given.get("colnames"))) if given else Alias()


def table_ref(fields: Raw) -> TableRef:
    return TableRef(relation_name(fields), alias(fields), fields.get("location", 0))


def type_name(fields: Raw) -> TypeName:
    return TypeName(
        names(fields["names"]),
        tuple(map(_modifier, fields["typmods"])) if "typmods" in fields else (),
        "arrayBounds" in fields,
        "pct_type" in fields,
        fields.get("location", 0),
    )


def _modifier(node: Raw) -> int | str:
    value = text(node)
    return int(value) if value.removeprefix("-").isdecimal() else value


def text(node: Raw | None) -> str:
    """The value of an option or a constant, whichever way it was written. An option without a value is on."""
    if node is None:
        return "true"
    tag, fields = unwrap(node)
    if tag == "A_Const":
        kind = next((kind for kind in ("ival", "fval", "sval", "bsval", "boolval") if kind in fields), "")
        tag, fields = {"ival": "Integer", "boolval": "Boolean"}.get(kind, ""), fields.get(kind, {})
    if tag == "TypeCast":
        return text(fields["arg"])
    if tag == "Boolean":
        return "true" if fields.get("boolval") else "false"
    if tag in ("TypeName", "List", "ColumnRef"):
        return ".".join(dotted(node))
    return str(next(iter(fields.values()), 0 if tag == "Integer" else ""))


def dotted(node: Raw) -> Name:
    """A name in any of the shapes that the grammar gives it. It lets a definition have a number in its place."""
    [(tag, fields)] = node.items()
    if tag in ("Integer", "Float", "Boolean"):
        return (text(node),)
    return names([node] if tag == "String" else fields.get("items") or fields.get("names") or fields.get("fields"))


def definitions(nodes: Iterable[Raw] | None) -> Raw:
    return {element["defname"]: element.get("arg") for element in each(nodes, "DefElem")}


def namespaced_options(nodes: Iterable[Raw] | None) -> Options:
    """The options that belong to an extension, such as `tsdb.hypertable`. Those of the TOAST table are left out."""
    return tuple(
        (f"{element['defnamespace']}.{element['defname']}", text(element.get("arg")))
        for element in each(nodes, "DefElem")
        if element.get("defnamespace", "toast") != "toast"
    )


def options(nodes: Iterable[Raw] | None, reset: bool = False) -> Options:
    return tuple(
        (element["defname"], None if reset or element["defaction"] == "DEFELEM_DROP" else text(element.get("arg")))
        for element in each(nodes, "DefElem")
        if "defnamespace" not in element
    )
