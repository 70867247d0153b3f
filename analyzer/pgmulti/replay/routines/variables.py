"""A routine's variables, and what an expression can see."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pgmulti.replay.routines.values import Holes, Record, Value
from pgmulti.source.placeholders import placeholders_in
from pgmulti.source.statement import Statement
from pgmulti.syntax import expressions as e


class Variable:
    """One may have several names: `n`, `$1`, `label.n`, an alias. It `yields` if a column of its name comes first."""

    def __init__(self, value: Value, type_name: str = "", yields: bool = False) -> None:
        self.value = value
        self.type_name = type_name
        self.yields = yields
        self.writes = 0

    def set(self, value: Value) -> None:
        self.value = value
        self.writes += 1


Variables = Mapping[str, Variable]
# The current row of each FROM item of one query, by its alias.
Rows = tuple[tuple[str, Record], ...]


class Memory:
    """The variables as they were at one point."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self._before = {variable: (variable.value, variable.writes) for variable in variables}

    def written(self) -> list[tuple[Variable, Value]]:
        """Each one that has been set since, with the value that it had."""
        return [(each, value) for each, (value, writes) in self._before.items() if each.writes != writes]


class Context(NamedTuple):
    """`levels` has the rows of each query around the expression, innermost last; `results` are its aggregates'.

    Unless it `is_sure`, the server may never evaluate the expression.
    """

    statement: Statement
    variables: Variables
    levels: tuple[Rows, ...] = ()
    results: Mapping[e.Call, Value] = {}
    is_sure: bool = True

    def within(self, rows: Rows) -> Context:
        return Context(self.statement, self.variables, (*self.levels, rows), self.results, False)

    def variable(self, name: e.Name) -> Variable | None:
        """None too where the name is, or may be, a column's."""
        found = self.variables.get(".".join(name))
        if not (found and self.levels):
            return found
        rows = [pair for rows in self.levels for pair in rows]
        if len(name) > 1:
            return None if any(alias == name[0] for alias, _ in rows) else found
        return None if found.yields and any(not row.fields or name[0] in row.fields for _, row in rows) else found

    def look_up(self, name: e.Name, placeholders: Holes) -> Value:
        if len(name) == 1 and placeholders_in(name[0]):
            return name[0]
        if variable := self.variable(name):
            return variable.value
        if len(name) == 1:
            return self._column(name[0], placeholders)
        for rows in reversed(self.levels):
            for alias, row in rows:
                if (alias,) == name[-2:-1]:
                    return row.fields[name[-1]] if name[-1] in row.fields else placeholders.new()
        variable = self.variable(name[:-1])
        if variable and isinstance(record := variable.value, Record):
            # A field keeps the placeholder that it first gets, so that two uses name the same thing.
            return record.fields.setdefault(name[-1], placeholders.new())
        return placeholders.new()

    def _column(self, name: str, placeholders: Holes) -> Value:
        """A system view may hide another's column, such as `oid`, with one that is not modelled."""
        may_be_hidden = False
        for rows in reversed(self.levels):
            for _, row in rows:
                if name in row.fields:
                    return placeholders.new() if may_be_hidden and not row.is_complete else row.fields[name]
            if any(not (row.fields or row.is_complete) for _, row in rows):
                break
            may_be_hidden |= any(not row.is_complete for _, row in rows)
        return placeholders.new()
