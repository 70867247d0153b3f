"""A routine's variables, and what an expression can see."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pgmulti.replay.routines.values import Placeholders, Record, Value
from pgmulti.source.placeholders import placeholders_in
from pgmulti.source.statement import Statement
from pgmulti.syntax import expressions as e


class Variable:
    """A variable or parameter. With `prefers_column`, a column of the same name takes precedence over it."""

    def __init__(self, value: Value, type_name: str = "", prefers_column: bool = False) -> None:
        self.value = value
        self.type_name = type_name
        self.prefers_column = prefers_column
        self.writes = 0

    def set(self, value: Value) -> None:
        self.value = value
        self.writes += 1


Variables = Mapping[str, Variable]
# The current row of each FROM item of one query, by its alias.
Rows = tuple[tuple[str, Record], ...]


class SavedVariables:
    """The variables' values at one moment, to tell later which have been assigned."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self._before = {variable: (variable.value, variable.writes) for variable in variables}

    def written(self) -> list[tuple[Variable, Value]]:
        """Each one that has been set since, with the value that it had."""
        return [(each, value) for each, (value, writes) in self._before.items() if each.writes != writes]


class Context(NamedTuple):
    """The variables and rows that an expression can refer to.

    `levels` has the current rows of each enclosing query, innermost last, and `results` the values of its aggregates.
    Unless `is_sure` is set, the server may never evaluate the expression.
    """

    statement: Statement
    variables: Variables
    levels: tuple[Rows, ...] = ()
    results: Mapping[e.Call, Value] = {}
    is_sure: bool = True

    def within(self, rows: Rows) -> Context:
        return Context(self.statement, self.variables, (*self.levels, rows), self.results, False)

    def variable(self, name: e.Name) -> Variable | None:
        """The variable of this name. None if there is none, or if the name may be a column's."""
        if len(name) > 1:
            is_column = any(alias == name[0] for rows in self.levels for alias, _ in rows)
            return None if is_column else self.variables.get(".".join(name))
        found = self.variables.get(".".join(name))
        if not (found and found.prefers_column):
            return found
        may_be_column = any(not row.fields or name[0] in row.fields for rows in self.levels for _, row in rows)
        return None if may_be_column else found

    def look_up(self, name: e.Name, placeholders: Placeholders) -> Value:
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

    def _column(self, name: str, placeholders: Placeholders) -> Value:
        """The value of an unqualified column. Unknown if an inner system view may have an unmodelled one too."""
        may_be_hidden = False
        for rows in reversed(self.levels):
            for _, row in rows:
                if name in row.fields:
                    return placeholders.new() if may_be_hidden and not row.is_complete else row.fields[name]
            if any(not (row.fields or row.is_complete) for _, row in rows):
                break
            may_be_hidden |= any(not row.is_complete for _, row in rows)
        return placeholders.new()
