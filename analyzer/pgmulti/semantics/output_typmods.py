"""Tells when a column of CREATE TABLE AS or of a view may not have the type or typmod that we inferred.

CREATE TABLE AS takes its columns from the plan, in which a dropped branch or an inlined function can uncover a typmod.
A view, or a table made WITH NO DATA, takes them from the query as written.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Apply, Bound, BoundQuery, Construct, Id, Variable, choices_of, modifiers_of, walk
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.folding.folder import Folder
from pgmulti.semantics.names import find_cast
from pgmulti.source.statement import Origin, locate
from pgmulti_rules.facts import Unknown


class _Findings(NamedTuple):
    """What an output's sources show: a doubt about a column's type, and whether planning may uncover a typmod."""

    doubt: Unknown | None
    may_uncover: bool


class OutputDoubts:
    def __init__(self, catalog: Catalog, query: BoundQuery, is_planned: bool, at: Origin) -> None:
        self._catalog = catalog
        self._query = query
        self._is_planned = is_planned
        self._at = at
        self._folder = Folder(catalog)
        self._anywhere: dict[Id, _Findings] = {}
        self._may_inherit = bool(catalog.indexed(_doubted_columns, True))

    def of(self, name: str, value: Bound) -> Unknown | None:
        element = value.type.removesuffix("[]")
        if not (self._may_inherit or (self._may_have_typmod(element) and not modifiers_of(value))):
            return None
        sources = list(_chosen_from(value))
        found = [self._examine(sources, element)]
        if any(isinstance(each, Variable) and self._is_derived(each) for each in sources):
            found.append(self._examine_all(element))
        if inherited := next(filter(None, (each.doubt for each in found)), None):
            return inherited
        if any(each.may_uncover for each in found) and not modifiers_of(value):
            message = f'the length or precision of column "{name}" depends on how the server planned its query'
            advice = "cast that output to a type with a length or precision, or pass a snapshot"
            return Unknown("unknown-value", message, advice, locate(self._at))
        return None

    def _examine(self, sources: Sequence[Bound | BoundQuery], element: Id) -> _Findings:
        columns = (self._column(each) for each in sources if isinstance(each, Variable))
        doubt = next((column.doubt for column in columns if column and column.doubt), None)
        return _Findings(doubt, self._may_have_typmod(element) and any(map(self._may_uncover, sources)))

    def _may_have_typmod(self, element: Id) -> bool:
        return self._is_planned and find_cast(self._catalog, element, element) is not None

    def _examine_all(self, element: Id) -> _Findings:
        """Examine every expression of this type in the query, since a subquery's output may be any of them."""
        if element not in self._anywhere:
            fitting = [
                each for each in self._all_parts if isinstance(each, BoundQuery) or self._may_give(each, element)
            ]
            self._anywhere[element] = self._examine(fitting, element)
        return self._anywhere[element]

    @functools.cached_property
    def _all_parts(self) -> list[Bound | BoundQuery]:
        return list(self._parts(self._query, set()))

    def _parts(self, query: BoundQuery, seen: set[Id]) -> Iterator[Bound | BoundQuery]:
        for part in walk(query):
            yield part
            for relation in map(self._catalog.find, part.relations if isinstance(part, BoundQuery) else ()):
                if isinstance(relation, o.Relation) and relation.kind == "view" and relation.id not in seen:
                    seen.add(relation.id)
                    yield from self._parts(relation.query, seen) if relation.query else ()

    def _may_give(self, node: Bound, element: Id) -> bool:
        return node.type.removesuffix("[]") == element or any(f.returns_set for f in self._sql_functions(node))

    def _owner(self, variable: Variable) -> o.Relation | None:
        return self._catalog.get(o.Relation, variable.column.partition(".")[0])

    def _is_derived(self, variable: Variable) -> bool:
        owner = self._owner(variable)
        return owner is None or owner.kind == "view"

    def _column(self, variable: Variable) -> o.Column | None:
        owner = self._owner(variable)
        return next((column for column in owner.columns if column.id == variable.column), None) if owner else None

    def _sql_functions(self, node: Bound) -> list[o.Function]:
        called = map(self._catalog.function, node.functions if isinstance(node, Apply) else ())
        return [each for each in called if each and each.definition and each.definition.body.language == "sql"]

    def _may_uncover(self, node: Bound | BoundQuery) -> bool:
        if isinstance(node, BoundQuery):
            return self._may_leave_one_arm(node)
        if isinstance(node, Construct) and any(map(modifiers_of, choices_of(node))):
            if node.kind == "coalesce":
                # Only NULLs are dropped, and what follows a constant.
                folded = [self._folder.fold(argument) for argument in node.arguments]
                return folded[-1].may_be_null or any(each.may_be_constant for each in folded[:-1])
            if node.kind in ("case", "switch"):
                tests = node.arguments[:-1:2] if node.kind == "case" else (node.arguments[0], *node.arguments[1:-1:2])
                return any(self._folder.fold(test).may_be_constant for test in tests)
        return bool(self._sql_functions(node))

    def _may_leave_one_arm(self, query: BoundQuery) -> bool:
        if "except" in query.keywords and self._catalog.server >= releases.SET_DIFFERENCE_KEEPS_MODIFIERS:
            return True
        conditions = (arm.where for arm in query.inner if arm.where and "union" in query.keywords)
        return any(self._folder.fold(each, is_condition=True).may_be_constant for each in conditions)


def _doubted_columns(subject: o.Object) -> tuple[bool, ...]:
    return (True,) if type(subject) is o.Relation and any(column.doubt for column in subject.columns) else ()


def _chosen_from(value: Bound) -> Iterator[Bound]:
    yield value
    for choice in choices_of(value):
        yield from _chosen_from(choice)
