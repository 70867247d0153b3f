"""DDL that differs only in its names, as most of a large schema's does: the grammar reads each shape once.

A word in lower case that is no keyword is one token to the grammar, whichever word it is. So such words are replaced
by markers, and the node that comes of that is a template for every statement of the shape.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, repeat
from operator import add, itemgetter
from typing import Any

from pgmulti.syntax import statements as s
from pgmulti.syntax.libpg_query import GrammarError, keywords
from pgmulti.syntax.limits import OverLimit
from pgmulti_rules.tuples import NamedTuple

# Of these kinds, neither gram.y nor our lowering asks how a name is spelt, unless the marker then fails to parse.
_KINDS = (s.AlterTable, s.AlterAccess, s.CreateTable, s.CreateIndex, s.CreateTrigger, s.Drop, s.Truncate)
_WITHOUT_EFFECT = (s.Irrelevant("AlterTableStmt"), s.Irrelevant("DropStmt"))
_CATEGORIES = ("RESERVED", "TYPE_FUNC_NAME", "COL_NAME", "UNRESERVED")
# Before a quote, these letters start another kind of string.
_PREFIXES = "benux"
_MASK = "$"
_MARKER = "zq_marker_"
# A name is cut at 63 bytes, so a longer word is left as two that touch, and those get no template.
_SPLIT = re.compile(r"([a-z_][a-z0-9_]{0,62})").split
_TOUCHING = r"[\w$]\$|\$\w"
_SIGHTS_BEFORE_A_TEMPLATE = 2
_MOST_SHAPES = 4096


class _Template(NamedTuple):
    """Builds a node in a list that holds the statement's parts, then `constants`, then the offsets.

    An offset is the start of a part and a distance. Each step appends a tuple of what is in the list already.
    """

    constants: list[object]
    starts: Callable[[list[int]], Any] | None
    distances: list[int]
    steps: list[tuple[type[tuple[Any, ...]], Callable[[list[Any]], Any]]]
    has_calls: bool


class DdlShapes:
    def __init__(self, lower: Callable[[str], tuple[list[s.Node], bool]]) -> None:
        self._lower = lower
        self._kept_words = {word: word for word in (*keywords(*_CATEGORIES), *_PREFIXES)}.get
        # A template, or None where there can be none, or how often the shape has been seen.
        self._shapes: dict[str, _Template | int | None] = {}

    def lowered(self, sql: str) -> tuple[s.Node, bool] | None:
        """None unless the statement is valid, and of a shape that has come before."""
        if sql[:1] not in "ACDTacdt" or _MASK in sql or "\\" in sql or not sql.isascii():
            return None
        values: list[Any] = _SPLIT(sql)
        masked = values.copy()
        masked[1::2] = map(self._kept_words, values[1::2], repeat(_MASK))
        template = self._shapes.get("".join(masked), 0)
        if type(template) is not _Template:
            if type(template) is int:
                self._see(masked, template)
            return None
        constants, starts, distances, steps, has_calls = template
        if starts:
            values += [*constants, *map(add, starts([0, *accumulate(map(len, values))]), distances)]
        else:
            values += constants
        new = tuple.__new__
        for kind, fields in steps:
            values.append(new(kind, fields(values)))
        return values[-1], has_calls

    def _see(self, masked: list[str], sights: int) -> None:
        if len(self._shapes) > _MOST_SHAPES:
            self._shapes.clear()
        shape = "".join(masked)
        self._shapes[shape] = sights + 1 if sights < _SIGHTS_BEFORE_A_TEMPLATE else self._template(shape, masked)

    def _template(self, shape: str, masked: list[str]) -> _Template | None:
        if re.search(_TOUCHING, shape):
            return None
        parts = [f"{_MARKER}{position}" if part == _MASK else part for position, part in enumerate(masked)]
        try:
            nodes, has_calls = self._lower("".join(parts))
            if len(nodes) == 1 and (type(nodes[0]) in _KINDS or nodes[0] in _WITHOUT_EFFECT):
                return _Recorder(parts).template(nodes[0], has_calls)
        except (GrammarError, OverLimit, RecursionError, _Altered):
            pass
        return None


class _Altered(Exception):
    """A marker is only a part of some text in the node, as of a string constant."""


class _Recorder:
    """Takes apart the node of a statement with markers. A slot is a section of the list and a position in it."""

    def __init__(self, parts: list[str]) -> None:
        self._starts = [0, *accumulate(map(len, parts))]
        self._constants: list[object] = []
        self._offsets: list[tuple[int, int]] = []
        self._steps: list[tuple[type[tuple[Any, ...]], list[tuple[int, int]]]] = []

    def template(self, node: s.Node, has_calls: bool) -> _Template:
        self._slot(node)
        bases = [0, *accumulate((len(self._starts) - 1, len(self._constants), len(self._offsets)))]
        steps = [(kind, _getter([bases[section] + at for section, at in slots])) for kind, slots in self._steps]
        starts = _getter([part for part, _ in self._offsets]) if self._offsets else None
        return _Template(self._constants, starts, [distance for _, distance in self._offsets], steps, has_calls)

    def _slot(self, value: object, field: str = "") -> tuple[int, int]:
        if isinstance(value, str) and _MARKER in value:
            if not (position := value.removeprefix(_MARKER)).isdigit():
                raise _Altered
            return 0, int(position)
        if field == "at" and isinstance(value, int) and value > 0:
            part = bisect_right(self._starts, value) - 1
            self._offsets.append((part, value - self._starts[part]))
            return 2, len(self._offsets) - 1
        if isinstance(value, tuple) and value:
            slots = list(map(self._slot, value, getattr(value, "_fields", repeat(""))))
            if any(section != 1 for section, _ in slots):
                self._steps.append((type(value), slots))
                return 3, len(self._steps) - 1
            del self._constants[-len(slots) :]
        self._constants.append(value)
        return 1, len(self._constants) - 1


def _getter(positions: list[int]) -> Callable[[list[Any]], Any]:
    return itemgetter(*positions) if len(positions) > 1 else itemgetter(slice(positions[0], positions[0] + 1))
