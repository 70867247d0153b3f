"""Folds the constructs that can drop an argument: AND, OR, CASE and COALESCE. Later arguments are folded lazily."""

import re
from collections.abc import Callable, Iterable, Sequence

from pgmulti.catalog.bound import Bound, Value
from pgmulti.semantics.folding.summary import UNKNOWN_CONSTANT, Folded, Logic, Shape, combined, in_doubt, perhaps_folded
from pgmulti_rules.facts import Unknown

_MOST_TERMS = 1000
_COLUMN_ID = r"#\d+\.#\d+"
NOT = "not"


def fold_boolean(arguments: Iterable[Folded], decisive: bool) -> Folded:
    """Fold an OR if `decisive` is True, and an AND if it is False."""
    kept: list[Folded] = []
    for argument in arguments:
        if argument.value is decisive:
            return Folded(decisive)
        if argument.logic and argument.logic.decisive is decisive:
            kept += argument.logic.terms
        elif argument.value is not (not decisive):
            kept.append(argument)
    if len(kept) == 1:
        return kept[0]
    if any(argument.is_opaque for argument in kept):
        return undecided(list(map(in_doubt, kept)), kept)
    if all(argument.is_constant for argument in kept):
        return Folded(None if kept else not decisive)
    size = sum(term.logic.size if term.logic else 1 for term in kept)
    return combined(kept)._replace(logic=Logic(decisive, tuple(kept), size) if size <= _MOST_TERMS else None)


def fold_not(argument: Folded) -> Folded:
    """Fold a NOT. The planner pushes it down through AND and OR, and two cancel out."""
    if argument.is_constant:
        return argument._replace(value=not argument.value) if isinstance(argument.value, bool) else argument
    if argument.logic:
        return fold_boolean(map(fold_not, argument.logic.terms), not argument.logic.decisive)
    through, shape = argument.passthrough, argument.shape
    return argument._replace(
        passthrough=through and through._replace(negated=not through.negated),
        shape=shape and (shape[1:] if shape[0] == NOT else (NOT, *shape)),
    )


def fold_case(arms: Sequence[Bound], fold: Callable[[Bound], Folded], tested: Folded | None = None) -> Folded:
    """Fold a CASE whose `arms` are condition, result, ..., else. `tested` is the value of a simple CASE."""
    conditions: list[Folded] = []
    results: list[Folded] = []
    last = arms[-1]
    for condition, result in zip(map(fold, arms[:-1:2]), arms[1::2], strict=True):
        if condition.value is True:
            last = result
            break
        if condition.value is not None and condition.value is not False:
            conditions.append(condition)
            results.append(fold(result))
    results.append(fold(last))
    if not conditions:
        return results[0]
    # An arm that comes before every unknown constant is certain to stay.
    certain = next((i for i, condition in enumerate(conditions) if condition.is_opaque), len(results))
    parts = [part if i < certain else in_doubt(part) for each in (conditions, results) for i, part in enumerate(each)]
    parts += [tested if certain else in_doubt(tested)] if tested else []
    return combined(parts) if certain else undecided(parts, results)


def fold_coalesce(arguments: Iterable[Folded]) -> Folded:
    kept: list[Folded] = []
    is_undecided = False
    for argument in arguments:
        if argument.value is not None:
            kept.append(in_doubt(argument) if is_undecided else argument)
            is_undecided |= argument.is_opaque
            if argument.is_constant and argument.value is not Value.CONSTANT:
                break
    if not kept:
        return Folded(None)
    if len(kept) == 1 and kept[0].is_constant:
        return kept[0]
    if not kept[0].may_be_constant:
        return combined(kept)
    # It is NULL only if the last one is.
    value = Value.CONSTANT if kept[-1].may_be_null else Value.NOT_NULL
    return combined(kept, value) if all(part.is_constant for part in kept) else combined(kept)._replace(perhaps=value)


def undecided(parts: list[Folded], outcomes: list[Folded]) -> Folded:
    """The result where an unknown constant decides which of the `outcomes` the planner keeps."""
    may_be_null = any(outcome.may_be_null for outcome in outcomes)
    value = Value.CONSTANT if may_be_null else Value.NOT_NULL
    if all(part.is_constant for part in parts):
        return combined(parts, value)
    through = next((outcome.passthrough for outcome in outcomes if outcome.passthrough), None)
    doubt = Unknown("unknown-value", f"whether the values change depends on {UNKNOWN_CONSTANT}")
    return combined(parts)._replace(
        perhaps=value if any(outcome.may_be_constant for outcome in outcomes) else Value.VARIES,
        passthrough=through and through._replace(column="", doubt=doubt),
    )


def fold_test(test: str, argument: Folded) -> Folded:
    """Fold IS NULL, IS NOT TRUE or a similar test."""
    wanted = {"NULL": None, "UNKNOWN": None, "TRUE": True, "FALSE": False}[test.rpartition("_")[2]]
    if not argument.is_constant:
        return perhaps_folded(combined([argument]), [argument], Value.NOT_NULL)
    if argument.value is Value.CONSTANT or (argument.is_opaque and wanted is not None):
        return combined([argument], Value.NOT_NULL)
    return combined([argument], (argument.value is wanted) != ("_NOT_" in test))


def fold_row_test(test: str, row: Folded, is_run: bool) -> Folded:
    """The planner tests each field of a ROW, but leaves the test of a constant row to the executor."""
    if row.fields is not None and (is_run or not row.is_constant):
        return fold_boolean((fold_test(test, field) for field in row.fields), decisive=False)
    return fold_test(test, row) if is_run and row.value is None else combined([row])


def as_condition(folded: Folded) -> Folded:
    """Simplify a condition as canonicalize_qual does: NULL counts as false, and `a OR (a AND b)` is `a`."""
    if folded.logic is None:
        return Folded(False) if folded.value is None else folded
    result = fold_boolean(map(as_condition, folded.logic.terms), folded.logic.decisive)
    if result.logic is None or not result.logic.decisive:
        return result
    arms = result.logic.terms
    shapes = [{term.shape for term in (arm.logic.terms if arm.logic else (arm,))} for arm in arms]
    for arm, shape in zip(arms, shapes, strict=True):
        if () not in shape and all(shape <= other for other in shapes):
            # Two constants that are not known look alike.
            is_sure = not any(isinstance(field, Value) for term in shape for field in term)
            return arm if is_sure else combined([arm, *(in_doubt(other) for other in arms if other is not arm)])
    for arm, shape in zip(arms, shapes, strict=True):
        if all(any(_may_be_alike(term, each) for each in other) for term in shape for other in shapes):
            return combined([arm, *(in_doubt(other) for other in arms if other is not arm)])
    return result


def _may_be_alike(one: Shape, other: Shape) -> bool:
    """Whether two terms may be equal. An unknown constant may be any other, and its type may decide the operator."""
    if one == other or not any(isinstance(field, Value) for field in one + other):
        return bool(one) and one == other
    columns = [
        [field for field in each if isinstance(field, str) and re.fullmatch(_COLUMN_ID, field)] for each in (one, other)
    ]
    return columns[0] == columns[1]
