"""What a column name or parameter can refer to at one point of a statement."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from pgmulti.catalog.bound import Argument, Bound, Id, Variable
from pgmulti.catalog.objects import Relation
from pgmulti.syntax.expressions import Alias, Name

Columns = tuple[tuple[str, Bound], ...] | None


class Entry(NamedTuple):
    """An item of FROM. `columns` is None where they are not known. A join hides its sides' columns from `*`."""

    name: str
    columns: Columns
    row_type: Id = "record"
    hidden: bool = False


def column_variables(relation: Relation) -> tuple[tuple[str, Bound], ...]:
    return tuple([(column.name, Variable(column.type, column.modifiers, column.id)) for column in relation.columns])


def relation_entry(relation: Relation) -> Entry:
    return Entry(relation.name, None if relation.gap("columns") else column_variables(relation), relation.id)


def aliased(entry: Entry, alias: Alias) -> Entry:
    columns = entry.columns
    if columns and alias.columns:
        names = (*alias.columns, *(name for name, _ in columns[len(alias.columns) :]))
        columns = tuple(zip(names, (value for _, value in columns), strict=False))
    return entry._replace(name=alias.name or entry.name, columns=columns)


class Scope(NamedTuple):
    entries: tuple[Entry, ...] = ()
    outer: Scope | None = None
    common_tables: Mapping[str, Entry] = {}
    parameters: tuple[tuple[str, Id], ...] = ()
    routine: str = ""

    def nested(self, *entries: Entry) -> Scope:
        return self._replace(entries=entries, outer=self)

    def column(self, name: Name) -> Bound | None:
        """The column, whole row or parameter of this name. Its type is unknown if an undefined table may have it."""
        scope: Scope | None = self
        in_doubt = False
        while scope:
            for entry in scope.entries:
                if entry.name == name[-2] if len(name) > 1 else not entry.hidden:
                    in_doubt |= entry.columns is None
                    for label, value in entry.columns or ():
                        if label == name[-1]:
                            return value
            scope = scope.outer
        if len(name) == 1 and (row := self.entry(name[0])):
            return Variable(row.row_type)
        if len(name) == 1 or name[0] == self.routine:
            for position, (label, type_id) in enumerate(self.parameters):
                if label == name[-1]:
                    return Argument(type_id, position)
        return Variable("") if in_doubt else None

    def entry(self, name: str) -> Entry | None:
        found = next((entry for entry in self.entries if entry.name == name), None)
        return found or (self.outer.entry(name) if self.outer else None)

    def star(self, name: Name) -> Columns:
        entries = [self.entry(name[-1])] if name else [entry for entry in self.entries if not entry.hidden]
        if any(entry is None or entry.columns is None for entry in entries):
            return None
        return tuple(column for entry in entries if entry for column in entry.columns or ())


NO_SCOPE = Scope()
