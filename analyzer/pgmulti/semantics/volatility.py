"""Finds the volatile calls in an expression, a condition or a query, for the rules to read."""

import functools
from collections.abc import Iterable, Iterator

from pgmulti.catalog.bound import Apply, Bound, BoundQuery, Construct, Either, Subquery, Value, parts, walk
from pgmulti.catalog.objects import Relation, is_user_object
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.folding.branches import NOT
from pgmulti.semantics.folding.calls import declared_calls
from pgmulti.semantics.folding.folder import Folder
from pgmulti.semantics.folding.summary import NEXTVAL, Call, Folded, Shape
from pgmulti.source.statement import locate
from pgmulti_rules.facts import Unknown, VolatileCall

_NEGATORS = {"<=": ">", ">=": "<", "<>": "=", "!~": "~", "!~~": "~~"}


def _as_facts(calls: Iterable[Call]) -> tuple[VolatileCall, ...]:
    return tuple(
        VolatileCall(c.name, c.function == NEXTVAL, locate(c.at), c.inlined_from, c.doubt, c.function) for c in calls
    )


def planned_calls(catalog: Catalog, expression: Bound) -> tuple[VolatileCall, ...]:
    """The volatile calls that are left after inlining and constant folding."""
    return _as_facts(Folder(catalog).fold(expression).calls)


def stored_calls(catalog: Catalog, expression: Bound) -> tuple[VolatileCall, ...]:
    """The volatile calls in the expression as it was written."""
    applied = (node for node in walk(expression) if isinstance(node, Apply))
    doubt = next((node.doubt for node in walk(expression) if isinstance(node, Either)), None)
    calls = (call for node in applied for call in declared_calls(catalog, node))
    return _as_facts(call._replace(doubt=call.doubt or doubt) for call in calls)


def query_calls(catalog: Catalog, query: BoundQuery) -> tuple[VolatileCall, ...]:
    return _as_facts(Folder(catalog).query(query).calls)


def output_calls(catalog: Catalog, query: BoundQuery) -> tuple[VolatileCall, ...]:
    """The volatile calls in the target list of the plan's top node. One that may go elsewhere is in doubt."""
    if query.keywords & {"row count", "lock"} or ("distinct" in query.keywords and "distinct on" not in query.keywords):
        return ()  # Limit, LockRows, Unique and their like only pass on what the node below has computed.
    folder = Folder(catalog)
    outputs = [value for _, value in query.outputs or ()]
    nested = {
        call
        for value in outputs
        for part in walk(value)
        if isinstance(part, Subquery)
        for call in folder.fold(part).calls
    }
    # Where an expression uses a set-returning call, a ProjectSet below the top node makes the calls of that kind.
    sets = [
        part for value in outputs for part in walk(value) if isinstance(part, Apply) and _returns_set(catalog, part)
    ]
    if not all(any(part is value for value in outputs) for part in sets):
        nested.update(call for part in sets for call in folder.fold(part).calls)
    own = [call for value in outputs for call in folder.fold(value).calls]
    # The outputs of a scan of partitions are computed below the Append, which goes if only one partition is left.
    projects = query.keywords <= {"from", "with", "set"} and not _reads_partitions(catalog, query, set())
    on_top = [call for call in own if call not in nested] if projects else []
    below = (
        call for part in _projections(catalog, query, set()) for call in folder.fold(part).calls if call not in on_top
    )

    def doubted(call: Call) -> Call:
        message = f"whether the last step of the query plan calls {call.name}() is up to the planner"
        return call._replace(doubt=call.doubt or Unknown("unknown-plan", message, at=locate(call.at)))

    unseen = (call for call in folder.query(BoundQuery((), unseen=query.unseen)).calls)
    return _as_facts(dict.fromkeys((*on_top, *map(doubted, below), *unseen)))


def _returns_set(catalog: Catalog, node: Apply) -> bool:
    return any(each and each.returns_set for each in map(catalog.function, node.functions))


def _reads_partitions(catalog: Catalog, query: BoundQuery, seen: set[str]) -> bool:
    """Whether the query, or a subquery or view in its FROM, names a partitioned table."""
    relations = list(filter(None, (catalog.get(Relation, each) for each in query.relations if each not in seen)))
    seen.update(query.relations)
    below = (*query.inner, *(view.query for view in relations if view.kind == "view" and view.query))
    is_partitioned = any(relation.kind == "partitioned" for relation in relations)
    return is_partitioned or any(_reads_partitions(catalog, inner, seen) for inner in below)


def _projections(catalog: Catalog, query: BoundQuery, seen: set[str]) -> Iterator[Bound]:
    """The outputs of the query, and of the subqueries and views that the planner may put in its place."""
    yield from (value for _, value in query.outputs or ())
    yield from query.others if query.outputs is None or query.keywords & {"values", "order"} else ()
    views = [catalog.get(Relation, each) for each in query.relations if each not in seen]
    seen.update(query.relations)
    for inner in (*query.inner, *(view.query for view in views if view and view.kind == "view" and view.query)):
        yield from _projections(catalog, inner, seen)


def condition_calls(catalog: Catalog, condition: Bound) -> tuple[VolatileCall, ...]:
    return _as_facts(fold_condition(catalog, condition).calls)


def fold_condition(catalog: Catalog, condition: Bound) -> Folded:
    """Fold a WHERE clause. Its terms need to be compared with each other only under an OR."""
    has_or = any(isinstance(node, Construct) and node.kind in ("or", "not") for node in walk(condition))
    shape_of = functools.partial(_shape, Folder(catalog)) if has_or else None
    return Folder(catalog, shape_of).fold(condition, is_condition=True)


def _shape(folder: Folder, node: "Bound | BoundQuery | None") -> Shape:
    """A key that is equal for expressions that differ only in position, or in how a constant or a NOT is written."""
    if node is None or isinstance(node, BoundQuery):
        return (id(node),)
    if (folded := folder.fold(node)).is_constant:
        return (node.type, *(folded.value if isinstance(folded.value, tuple) else (folded.value,)), None)
    inner = [field for part in parts(node) for field in _shape(folder, part)]
    if isinstance(node, Apply) and node.form == "call" and node.operator and not is_user_object(node.operator):
        opposite = _NEGATORS.get(node.name)
        return (NOT, opposite, *inner, None) if opposite else (node.name, *inner, None)
    if isinstance(node, Apply) and len(node.functions) != 1:
        return (node.name, Value.VARIES, *inner, None)  # It is not known which function, nor what its negator is.
    own = (field for field in node if not isinstance(field, tuple | bool))
    return (*own, getattr(node, "functions", ()), getattr(node, "modifiers", ()), *inner, None)
