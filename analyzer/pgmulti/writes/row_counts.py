"""How many rows a statement inserts, where its text says so."""

import re

from pgmulti.catalog.store import Catalog
from pgmulti.replay.steps import Executed
from pgmulti.semantics.names import visible_functions
from pgmulti.source.lexer import tokens
from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.syntax import expressions as e
from pgmulti.syntax import statements as s
from pgmulti.syntax.walk import find_all

_SERIES = (("generate_series",), ("pg_catalog", "generate_series"))
_INTEGER_TYPES = ("int2", "int4", "int8", "numeric")


def copied_rows(step: Executed, node: s.Copy) -> int | None:
    """A line of inline data counts as a row."""
    lines, words = step.statement.data_rows, [token.name for token in tokens(step.statement.sql)]
    options = words[words.index("from") :] if "from" in words else []
    if lines is None or node.where or "on_error" in options:
        return None
    if "header" not in options:
        return lines
    value = "".join(options[options.index("header") + 1 :][:1]).strip("'")
    return max(lines - (parse_boolean(value) is not False), 0)


class RowCounter:
    """Counts VALUES lists, and constant generate_series calls in the outputs or cross-joined in FROM."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def query(self, query: e.Query) -> int | None:
        if query.arms or query.where or query.keywords - {"order", "limit"}:
            return None
        if query.rows:
            rows = self._outputs(query.rows[0]) if len(query.rows) == 1 else len(query.rows)
        else:
            rows = self._outputs(tuple(output.value for output in query.outputs))
        for source in query.sources:
            rows = _product(rows, self._source(source))
        if rows is None or query.limit is None:
            return rows
        limit = _integer(query.limit)
        return None if limit is None else min(rows, max(limit, 0))

    def _source(self, source: e.FromItem) -> int | None:
        match source:
            case e.SubqueryRef(query):
                return self.query(query)
            case e.FunctionRef(calls):
                return self._outputs(calls)
            case e.Join(left, right, None, (), _, False):
                return _product(self._source(left), self._source(right))
        return None

    def _outputs(self, values: tuple[e.Expression, ...]) -> int | None:
        """Set-returning calls side by side advance together."""
        calls = [call for call in find_all(e.Call, values) if not self._is_scalar(call)]
        if calls and any(find_all(e.SubLink, values)):
            return None
        lengths = [length for call in calls if (length := _series_length(call)) is not None]
        return max(lengths, default=1) if len(lengths) == len(calls) else None

    def _is_scalar(self, call: e.Call) -> bool:
        functions = visible_functions(self._catalog, call.name)
        return call.window or (bool(functions) and all(f.kind == "function" and not f.returns_set for f in functions))


def _product(left: int | None, right: int | None) -> int | None:
    return None if left is None or right is None else left * right


def _series_length(call: e.Call) -> int | None:
    bounds = [bound for argument in call.arguments if (bound := _integer(argument)) is not None]
    if call.name not in _SERIES or len(bounds) != len(call.arguments) or len(bounds) not in (2, 3):
        return None
    start, stop, step = (*bounds, 1)[:3]
    return max((stop - start) // step + 1, 0) if step else None


def _integer(value: e.Expression) -> int | None:
    match value:
        case e.Constant("number" | "string", text) if re.fullmatch(r"-?\d(?:_?\d){0,18}", text):
            return int(text)
        case e.Cast(argument, target) if target.name[-1] in _INTEGER_TYPES:
            return _integer(argument)
        case e.Operation(("+" | "-" | "*" as operator,), (first, second), _, "plain"):
            left, right = _integer(first), _integer(second)
            if left is not None and right is not None:
                return {"+": left + right, "-": left - right, "*": left * right}[operator]
    return None
