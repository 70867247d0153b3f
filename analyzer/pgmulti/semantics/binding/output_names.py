"""The name that the server gives an output without AS, after FigureColname in parse_target.c."""

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.syntax import expressions as e

# In place of the name of the one column that a subquery's `*` stands for.
OF_A_STAR = "*"
# By the node's operation or, where it has none, its tag.
_LIKE_CALLS = {
    **{f"IS_XML{word.upper()}": f"xml{word}" for word in ("concat", "element", "forest", "parse", "pi", "root")},
    **{f"JSON_{word.upper()}_OP": f"json_{word}" for word in ("exists", "query", "value")},
    "XmlSerialize": "xmlserialize",
    "GroupingFunc": "grouping",
    "MergeSupportFunc": "merge_action",
    "JsonParseExpr": "json",
    "JsonScalarExpr": "json_scalar",
    "JsonSerializeExpr": "json_serialize",
    "JsonObjectConstructor": "json_object",
    "JsonArrayConstructor": "json_array",
    "JsonArrayQueryConstructor": "json_array",
    "JsonObjectAgg": "json_objectagg",
    "JsonArrayAgg": "json_arrayagg",
}


def implied_name(value: e.Expression, server: int) -> str:
    return _own_name(value, server) or _fallback(value, server)


def _own_name(value: e.Expression, server: int) -> str:
    """The name that an expression has of its own, which a cast or a CASE around it keeps."""
    match value:
        case e.Call((o.PG_CATALOG, "extract")) if server < releases.EXTRACT_FUNCTION:
            return "date_part"
        case e.ColumnRef((*_, name)) | e.Call((*_, name)):
            return name
        case e.Cast(inner) | e.Form("subscript" | "slice" | "collate", (inner, *_)):
            return _own_name(inner, server)
        case e.Form("case" | "switch", arguments):
            return _own_name(arguments[-1], server)
        case e.Form("field" | "session", _, detail):
            return detail
        case e.Form("minmax", _, detail):
            return detail.removeprefix("IS_").lower()
        case e.Form("other", _, detail):
            return _LIKE_CALLS.get(detail, "")
        case e.Form("coalesce" | "array" | "row" as kind) | e.SubLink("exists" | "array" as kind):
            return kind
        case e.SubLink("scalar", query):
            return _first_name(query, server)
        case e.Operation(form="nullif"):
            return "nullif"
    return ""


def _fallback(value: e.Expression, server: int) -> str:
    match value:
        case e.Cast(_, target):
            return target.name[-1]
        case e.Form("subscript" | "slice" | "collate", (inner, *_)):
            return _fallback(inner, server)
        case e.Form("case" | "switch"):
            return "case"
        case e.Constant("boolean") if server < releases.TRUE_IS_NO_CAST:
            return "bool"
    return "?column?"


def _first_name(query: e.Query, server: int) -> str:
    while query.arms:
        query = query.arms[0]
    if not query.outputs:
        return "column1"
    name, value = query.outputs[0]
    return OF_A_STAR if e.is_star(value) else name or implied_name(value, server)
