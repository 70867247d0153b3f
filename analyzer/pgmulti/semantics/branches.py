"""Folding the constructs that can drop an argument: AND, OR, CASE and COALESCE. Later arguments are folded lazily."""

from collections.abc import Callable, Iterable, Sequence

from pgmulti.catalog.bound import Bound, Value
from pgmulti.semantics.folded import Folded, combined, in_doubt


def fold_boolean(arguments: Iterable[Folded], decisive: bool) -> Folded:
    """OR for a `decisive` of True, AND for False."""
    kept = []
    for argument in arguments:
        if argument.value is decisive:
            return Folded(decisive)
        if argument.value is not (not decisive):
            kept.append(argument)
    if len(kept) == 1:
        return kept[0]
    if any(argument.is_opaque for argument in kept):
        return in_doubt(combined(kept, Value.CONSTANT if all(part.is_constant for part in kept) else Value.VARIES))
    if all(argument.is_constant for argument in kept):
        return Folded(None if kept else not decisive)
    return combined(kept)


def fold_case(arms: Sequence[Bound], fold: Callable[[Bound], Folded]) -> Folded:
    """`arms` are condition, result, ..., else."""
    kept: list[Folded] = []
    undecided = False
    last = arms[-1]
    for condition, result in zip(map(fold, arms[:-1:2]), arms[1::2], strict=True):
        if condition.value is True:
            last = result
            break
        if condition.value is not None and condition.value is not False:
            undecided |= condition.is_opaque
            kept += map(in_doubt, (condition, fold(result))) if undecided else (condition, fold(result))
    return _one_of(kept, fold(last), undecided)


def fold_coalesce(arguments: Iterable[Folded]) -> Folded:
    kept: list[Folded] = []
    undecided = False
    for argument in arguments:
        if argument.value is not None:
            kept.append(in_doubt(argument) if undecided else argument)
            undecided |= argument.value is Value.CONSTANT
            if argument.is_constant and argument.value is not Value.CONSTANT:
                break
    if len(kept) == 1 and kept[0].is_constant:
        return kept[0]
    if not kept:
        return Folded(None)
    return combined(kept, Value.CONSTANT if all(part.is_constant for part in kept) else Value.VARIES)


def _one_of(kept: list[Folded], last: Folded, undecided: bool) -> Folded:
    if not kept:
        return last
    parts = [*kept, in_doubt(last) if undecided else last]
    return combined(parts, Value.CONSTANT if all(part.is_constant for part in parts) else Value.VARIES)


def fold_test(test: str, argument: Folded) -> Folded:
    """IS NULL, IS NOT TRUE and their kin."""
    wanted = {"NULL": None, "UNKNOWN": None, "TRUE": True, "FALSE": False}[test.rpartition("_")[2]]
    if not argument.is_constant:
        return combined([argument])
    if argument.value is Value.CONSTANT or (argument.is_opaque and wanted is not None):
        return combined([argument], Value.NOT_NULL)
    return combined([argument], (argument.value is wanted) != ("_NOT_" in test))
