"""The planner's simplification of an expression (eval_const_expressions), reduced to what decides volatility."""

from __future__ import annotations

import math
from collections.abc import Callable

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import (
    TESTED,
    Apply,
    Argument,
    Bound,
    BoundQuery,
    Const,
    Construct,
    Convert,
    Either,
    Id,
    Subquery,
    Value,
    Variable,
    parts,
    walk,
)
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import constants
from pgmulti.semantics.binding.expressions import ROW_ORDER, WHOLE_IS_NOT_NULL
from pgmulti.semantics.binding.queries import only_value
from pgmulti.semantics.folding import branches
from pgmulti.semantics.folding.calls import fold_call
from pgmulti.semantics.folding.conversions import fold_conversion
from pgmulti.semantics.folding.function_bodies import Expander
from pgmulti.semantics.folding.summary import (
    Call,
    Environment,
    Folded,
    Passthrough,
    Shape,
    combined,
    in_doubt,
    on_either_server,
    one_of,
    perhaps_folded,
    with_fields,
)
from pgmulti.semantics.names import find_cast
from pgmulti.semantics.types import anonymous_fields, base_type, category, is_known, is_row
from pgmulti.semantics.undefined import unseen_relation
from pgmulti.source.statement import locate
from pgmulti_rules.facts import Unknown

_TOP_LEVEL: Environment = {}
_PRICED = ("minmax", "session")
_FOLDED_SINCE = {
    "array": 0,
    "minmax": releases.FOLDS_GREATEST,
    **dict.fromkeys(("subscript", "slice", "row", "field"), releases.FOLDS_ARRAY_OPERATORS),
}


class Folder:
    """Folds expressions against the catalog as it is now: make a new one after a change.

    The planner executes an immutable function on constants, whatever its body calls. A folder with `runs` models that
    execution: to it everything is a constant, though often an unknown one.

    It models a version's early minor releases. Where later ones differ, a second folder models those.
    """

    def __init__(
        self,
        catalog: Catalog,
        shape_of: Callable[[Bound], Shape] | None = None,
        runs: bool = False,
        is_late_minor: bool = False,
    ) -> None:
        self.catalog = catalog
        self._shape_of = shape_of
        self.runs = runs
        self._late: Folder | None = None
        self._runner: Folder | None = None
        self.expander = Expander(catalog, is_late_minor)
        self._views: dict[Id, Folded] = {}

    @property
    def runner(self) -> Folder:
        if self._runner is None and not self.runs:
            self._runner = Folder(self.catalog, runs=True)
        return self._runner or self

    def fold(self, node: Bound, is_condition: bool = False) -> Folded:
        folded = branches.as_condition(self._whole(node)) if is_condition else self._whole(node)
        if not self.expander.minor_doubt:
            return folded
        self._late = self._late or Folder(self.catalog, self._shape_of, is_late_minor=True)
        return on_either_server(folded, self._late.fold(node, is_condition), self.expander.minor_doubt)

    def _whole(self, node: Bound) -> Folded:
        try:
            return self.part(node, _TOP_LEVEL)
        except RecursionError:
            at = next((part.at for part in walk(node) if isinstance(part, Apply)), None)
            message = "the functions that are called here call each other too deeply to follow"
            doubt = Unknown("not-analyzed", message, "simplify the functions", locate(at))
            calls = (Call("", "", at, doubt=doubt),)
            return Folded(calls=calls, passthrough=Passthrough("", (), doubt=doubt), perhaps=Value.CONSTANT)

    def query(self, query: BoundQuery) -> Folded:
        """Every call in the query and in the views that it reads."""
        found = [self.query(part) if isinstance(part, BoundQuery) else self.fold(part) for part in parts(query) if part]
        found += map(self._view, query.relations)
        unseen = (Call("", name, at, doubt=unseen_relation(name, locate(at))) for name, at in query.unseen)
        return combined([*found, Folded(calls=tuple(call for call in unseen if not _is_system(call.name)))])

    def part(self, node: Bound, environment: Environment) -> Folded:
        match node:
            case Const():
                return Folded(node.value)
            case Argument():
                return environment.get(node.position, Folded())
            case Apply():
                folded = fold_call(self, node, environment)
            case Convert():
                each = self.part(node.each, {TESTED: Folded()}) if node.each else Folded()
                argument = self.part(node.argument, environment)
                folded = fold_conversion(self.catalog, node, argument, each, self.runs)
            case Construct():
                folded = self._construct(node, environment)
            case Either() if self.catalog.overlooks(node.doubt):
                folded = self.part(node.arguments[-1], environment)
            case Either():
                folded = one_of([self.part(argument, environment) for argument in node.arguments], node.doubt)
            case Subquery():
                folded = self._subquery(node, environment)
            case Variable() if node.column == TESTED:
                return environment.get(TESTED, Folded())
            case _:
                folded = Folded(passthrough=Passthrough(node.column, node.modifiers) if node.column else None)
        if self.runs:
            return Folded(folded.value, fields=folded.fields) if folded.is_constant else Folded(Value.CONSTANT)
        is_term = node.type == "bool" and environment is _TOP_LEVEL and not (folded.logic or folded.is_constant)
        if self._shape_of and is_term and not folded.shape:
            return folded._replace(shape=self._shape_of(node))
        return folded

    def folds_since(self, release: int) -> bool:
        return self.runs or self.catalog.server >= release

    def _subquery(self, node: Subquery, environment: Environment) -> Folded:
        if self.runs:
            value = only_value(node.query)
            is_scalar = value is not None and node.tested is None and value.type == node.type != "bool"
            return self.part(value, environment) if value and is_scalar else Folded()
        tested = self.part(node.tested, environment) if node.tested else Folded()
        return combined([tested, self.query(node.query)], cost=math.inf)

    def _view(self, relation_id: Id) -> Folded:
        if relation_id not in self._views:
            self._views[relation_id] = Folded()
            view = self.catalog.get(o.Relation, relation_id)
            if view and view.doubt and view.kind in ("view", "unseen"):
                self._views[relation_id] = Folded(calls=(Call("", view.name, view.origin, doubt=view.doubt),))
            elif view and view.kind == "view" and view.query:
                self._views[relation_id] = self.query(view.query)
        return self._views[relation_id]

    def _construct(self, node: Construct, environment: Environment) -> Folded:
        arguments = (self.part(argument, environment) for argument in node.arguments)
        match node.kind:
            case "and" | "or":
                return branches.fold_boolean(arguments, decisive=node.kind == "or")
            case "not":
                return branches.fold_not(next(arguments))
            case "case":
                return branches.fold_case(node.arguments, lambda arm: self.part(arm, environment))
            case "switch":
                tested = next(arguments)
                inner = {**environment, TESTED: Folded(tested.value, perhaps=tested.perhaps)}
                return branches.fold_case(node.arguments[1:], lambda arm: self.part(arm, inner), tested)
            case "coalesce":
                return branches.fold_coalesce(arguments)
            case "test" if node.detail != WHOLE_IS_NOT_NULL and is_row(self.catalog, node.arguments[0].type):
                return branches.fold_row_test(node.detail, next(arguments), self.runs)
            case "test":
                return branches.fold_test(node.detail, next(arguments))
            case "collate":
                return next(arguments)
        folded = list(arguments)
        if node.kind == "field" and (field := self._field(node, folded[0])):
            return field
        if node.kind == "field" and folded[0].fields and not folded[0].is_constant and not is_known(node.type):
            return in_doubt(combined(folded), "a row type that is not known")
        result = combined(folded, cost=len(folded) / 2 if node.kind == ROW_ORDER else node.kind in _PRICED)
        if self.runs or self.catalog.server >= _FOLDED_SINCE.get(node.kind, math.inf):
            if all(part.is_constant for part in folded):
                result = combined(folded, constants.constructed(node, [part.value for part in folded]))
            result = perhaps_folded(result, folded)
        return with_fields(result, folded) if node.kind in ("row", "array") else result

    def _field(self, node: Construct, row: Folded) -> Folded | None:
        """The planner takes a field out of a ROW only if it has the collation and modifier that the parser expected."""
        written, fields = node.arguments[0], row.fields or ()
        relation = self.catalog.get(o.Relation, base_type(self.catalog, written.type)[0])
        names = [column.name for column in relation.columns] if relation else anonymous_fields(len(fields))
        if node.detail not in names[: len(fields)]:
            return None
        position = names.index(node.detail)
        field = fields[position]
        source = written.arguments[position] if isinstance(written, Construct) and written.kind == "row" else None
        while isinstance(source, Convert) and source.how == "relabel" and source.type == source.argument.type:
            source = source.argument  # To drop a modifier keeps the collation.
        element = base_type(self.catalog, node.type.removesuffix("[]"))[0]
        has_collation = category(self.catalog, element)[0] == "S"
        is_plain = not (has_collation or find_cast(self.catalog, element, element))
        is_folded_whole = row.is_constant and self.folds_since(releases.FOLDS_ARRAY_OPERATORS)
        if is_plain or is_folded_whole or isinstance(source, Const) or (not relation and isinstance(source, Variable)):
            return field
        if has_collation and not relation and isinstance(source, Apply | Convert):
            # The parser has not given it a collation yet, and so expects none.
            return None
        through = field.passthrough
        if through and through.modifiers == node.modifiers and not has_collation:
            return field
        cause = "whether the planner takes a field out of its row"
        doubt = Unknown("unknown-value", f"whether the value is recomputed depends on {cause}")
        through = through and through._replace(doubt=through.doubt or doubt)
        perhaps = Value.CONSTANT if field.may_be_constant else Value.VARIES
        return combined([field, in_doubt(row, cause)])._replace(perhaps=perhaps, passthrough=through)


def _is_system(name: str) -> bool:
    return name.startswith(("pg_", "information_schema."))
