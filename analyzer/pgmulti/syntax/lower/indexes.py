"""Converts the DDL of indexes to nodes."""

from collections.abc import Iterator

from pgmulti.syntax import statements as s
from pgmulti.syntax.lower import raw
from pgmulti.syntax.lower.raw import Raw


def create(fields: Raw) -> s.CreateIndex:
    keys = raw.each(fields["indexParams"], "IndexElem")
    included = tuple(each.get("name", "") for each in raw.each(fields.get("indexIncludingParams"), "IndexElem"))
    definition = _definition(keys, included, fields.get("accessMethod", "btree"), "unique" in fields, fields)
    table = fields["relation"]
    return s.CreateIndex(fields.get("idxname", ""), raw.relation_name(table), definition, "if_not_exists" in fields)


def of_constraint(fields: Raw, columns: tuple[str, ...]) -> s.IndexDefinition:
    """The index of a primary key, a unique constraint or an exclusion constraint."""
    excluded = [raw.items(pair)[0]["IndexElem"] for pair in fields.get("exclusions", ())]
    method = "gist" if "without_overlaps" in fields else fields.get("access_method", "btree")
    keys = excluded or [{"name": name} for name in columns]
    return _definition(keys, raw.names(fields.get("including")), method, not excluded, fields)


def _definition(keys: list[Raw], included: tuple[str, ...], method: str, unique: bool, of: Raw) -> s.IndexDefinition:
    predicate = of.get("whereClause") or of.get("where_clause")
    computed = [key["expr"] for key in keys if not _column(key)]
    return s.IndexDefinition(
        tuple(map(_column, keys)),
        included,
        tuple(key.get("ordering") == "SORTBY_DESC" for key in keys),
        method,
        unique,
        predicate is not None,
        tuple(_columns_read([computed, predicate])) if computed or predicate else (),
        tuple(_column(key) or _label(key["expr"]) for key in keys) + included,
        raw.options(of.get("options")),
    )


def _column(key: Raw) -> str:
    """Empty for an expression. A column in parentheses is still a column."""
    name: str = key.get("name") or (_label(key["expr"]) if "ColumnRef" in key["expr"] else "")
    return name


def _label(node: Raw) -> str:
    """What an expression adds to the name that the server makes up, as in FigureIndexColname."""
    tag, fields = raw.unwrap(node)
    if tag in ("ColumnRef", "FuncCall"):
        last: Raw = (fields.get("fields") or fields["funcname"])[-1]
        return str(last.get("String", {}).get("sval", "expr"))
    if tag in ("TypeCast", "CollateClause"):
        inner = _label(fields["arg"])
        return raw.names(fields["typeName"]["names"])[-1] if inner == "expr" and tag == "TypeCast" else inner
    return "coalesce" if tag == "CoalesceExpr" else "expr"


def _columns_read(tree: object) -> Iterator[str]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict) and "ColumnRef" in node:
            yield _label(node)
        elif isinstance(node, dict):
            pending += node.values()


def drop(fields: Raw) -> s.DropOrRenameIndexes | None:
    if fields["removeType"] != "OBJECT_INDEX":
        return None
    return s.DropOrRenameIndexes(tuple(map(raw.dotted, fields["objects"])))


def rename(fields: Raw) -> s.DropOrRenameIndexes | None:
    if fields["renameType"] != "OBJECT_INDEX":
        return None
    return s.DropOrRenameIndexes((raw.relation_name(fields["relation"]),), fields["newname"])
