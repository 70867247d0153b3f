"""The volatile calls in an expression, a condition or a query, as facts."""

from collections.abc import Iterable

from pgmulti.catalog.bound import Apply, Bound, BoundQuery, Construct, walk
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.branches import fold_boolean
from pgmulti.semantics.folded import NEXTVAL, Call, Folded
from pgmulti.semantics.folding import Folder, declared_calls
from pgmulti.source.statement import locate
from pgmulti_rules.facts import VolatileCall


def _as_facts(calls: Iterable[Call]) -> tuple[VolatileCall, ...]:
    return tuple(VolatileCall(c.name, c.function == NEXTVAL, locate(c.at), c.inlined_from, c.doubt) for c in calls)


def planned_calls(catalog: Catalog, expression: Bound) -> tuple[VolatileCall, ...]:
    """Those left after inlining and folding."""
    return _as_facts(Folder(catalog).fold(expression).calls)


def stored_calls(catalog: Catalog, expression: Bound) -> tuple[VolatileCall, ...]:
    """Those in the expression as it was written."""
    applied = (node for node in walk(expression) if isinstance(node, Apply))
    return _as_facts(call for node in applied for call in declared_calls(catalog, node))


def query_calls(catalog: Catalog, query: BoundQuery) -> tuple[VolatileCall, ...]:
    return _as_facts(Folder(catalog).query(query).calls)


def condition_calls(catalog: Catalog, condition: Bound) -> tuple[VolatileCall, ...]:
    return _as_facts(fold_condition(catalog, condition).calls)


def fold_condition(catalog: Catalog, condition: Bound) -> Folded:
    """As canonicalize_qual has it: NULL counts as false, and `a OR (a AND b)` is `a`."""
    folder = Folder(catalog)

    def fold(node: Bound) -> Folded:
        if not isinstance(node, Construct) or node.kind not in ("and", "or"):
            folded = folder.fold(node)
            return Folded(False) if folded.value is None else folded
        arms = _terms(node, node.kind)
        if node.kind == "or":
            live = [arm for arm in arms if fold(arm).value is not False]
            shapes = [{_shape(term) for term in _terms(arm, "and")} for arm in live]
            absorbing = [
                arm for arm, shape in zip(live, shapes, strict=True) if all(shape <= other for other in shapes)
            ]
            arms = absorbing[:1] or live
        return fold_boolean(map(fold, arms), decisive=node.kind == "or")

    return fold(condition)


def _terms(node: Bound, kind: str) -> list[Bound]:
    if isinstance(node, Construct) and node.kind == kind:
        return [term for argument in node.arguments for term in _terms(argument, kind)]
    return [node]


def _shape(node: Bound) -> tuple[object, ...]:
    """Equal for expressions that differ only in where they were written."""
    return tuple(
        tuple(field for field in part if not isinstance(field, tuple)) + getattr(part, "functions", ())
        for part in walk(node)
    )
