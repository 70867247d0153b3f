"""A cache of folded function bodies, without which functions that call each other take exponential time."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from pgmulti.catalog.bound import Value
from pgmulti.semantics.folding.inlining import EXPENSIVE
from pgmulti.semantics.folding.summary import Folded

_MOST_WITH_VALUES = 250
_MOST_IN_ONE_CALL = 4000


class TooManyExpansions(RecursionError):
    """Too many bodies were inlined for one call. It is handled like running out of stack."""


class _Done(NamedTuple):
    """A cached result, with the bodies that it `reached`, those then `active`, and those `refused` as recursive."""

    result: Folded | None
    reached: set[Hashable]
    active: set[Hashable]
    refused: set[Hashable]


class Expansions:
    """The bodies that have been folded, by their arguments, and those that are being folded."""

    def __init__(self) -> None:
        self._active: set[Hashable] = set()
        self._reached: set[Hashable] = set()
        self._refused: list[Hashable] = []
        self._done: dict[Hashable, _Done] = {}
        self._total = self._in_this_call = 0

    @property
    def is_busy(self) -> bool:
        return bool(self._active)

    def mark(self) -> int:
        return len(self._refused)

    def unfinished_since(self, mark: int) -> set[Hashable]:
        """The bodies whose recursive calls were not inlined since the mark, but could be now."""
        return set(self._refused[mark:]) - self._active

    def once(
        self,
        body: Hashable,
        arguments: tuple[Folded, ...],
        fold: Callable[[tuple[Folded, ...]], Folded | None],
        variant: Hashable = None,
        recurs: bool = False,
    ) -> Folded | None:
        """Fold a body, or reuse the result. None for a recursive call; with `recurs`, only for equal arguments."""
        self._in_this_call = self._in_this_call + 1 if self._active else 0
        if self._in_this_call > _MOST_IN_ONE_CALL:
            raise TooManyExpansions
        arguments = tuple(map(self._coarse, arguments))
        # Python takes 1 and True, or 1.0 and 1.00, to be equal.
        key = (body, variant, arguments, tuple(repr(argument.value) for argument in arguments))
        entered = key if recurs else body
        self._reached.add(entered)
        if entered in self._active:
            self._refused.append(entered)
            return None
        if (known := self._done.get(key)) and known.reached & self._active == known.active:
            self._reached |= known.reached
            self._refused += known.refused
            return known.result
        self._total += 1
        outer, self._reached, mark = self._reached, set(), self.mark()
        self._active.add(entered)
        try:
            result = fold(arguments)
        finally:
            self._active.remove(entered)
            reached, self._reached = self._reached, outer
        outer |= reached
        self._done[key] = _Done(result, reached, reached & self._active, set(self._refused[mark:]))
        return result

    def _coarse(self, argument: Folded) -> Folded:
        """The argument without the details that cannot matter, or that take too long to follow."""
        if argument.cost > EXPENSIVE:
            argument = argument._replace(cost=EXPENSIVE + 1)
        if self._total <= _MOST_WITH_VALUES:
            return argument
        is_kept = argument.value is None or isinstance(argument.value, bool | Value)
        return argument if is_kept else Folded(Value.NOT_NULL, argument.calls)
