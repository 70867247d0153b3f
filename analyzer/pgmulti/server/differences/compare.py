"""Compares the transcripts of two servers, and reports each difference at the statement that causes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pgmulti.engine.differences import Answer, Difference, Kind
from pgmulti.server.differences.consequences import Dependencies, Text, table_name
from pgmulti.server.differences.noise import unstable_columns, wording_differences
from pgmulti.server.differences.rows import Rows, are_equal, leave_out
from pgmulti.server.differences.transcript import Entry, Key, Transcript

_ROWS_SHOWN = 5
# Unique, exclusion and foreign key violations, which depend on the rows that are there already.
_CONFLICTS = frozenset({"23505", "23P01", "23503"})
# An undefined function, object, table, column or schema, which may belong to an extension that one server lacks.
_UNDEFINED = frozenset({"42883", "42704", "42P01", "42703", "3F000"})


class Comparer:
    """Compares one or more runs on each server. `runs_once` is set if the scripts cannot be run again."""

    def __init__(self, ours: Sequence[Transcript], theirs: Sequence[Transcript], runs_once: bool) -> None:
        self._runs = (ours, theirs)
        self._runs_once = runs_once
        self._dependencies = Dependencies()
        # Each table that differs, with the number of rows that the first server has more.
        self._diverged: dict[str, int] = {}
        self._defined_on_one: set[str] = set()
        self._sequences_may_differ = False
        self._transactions_differ = False

    def differences(self) -> Iterator[tuple[Key, Difference]]:
        for key in self._runs[0][0]:
            if key in self._runs[1][0]:
                ours, theirs = ([run[key] for run in runs if key in run] for runs in self._runs)
                if difference := self._compare(key, ours, theirs):
                    yield key, difference
        for side in (0, 1):
            for key, entry in self._runs[side][0].items():
                if entry.crashed and key not in self._runs[1 - side][0]:
                    answers = (_answer(entry), Answer())
                    yield key, _difference("crash", key, entry, answers[side], answers[1 - side])

    def _compare(self, key: Key, ours: list[Entry], theirs: list[Entry]) -> Difference | None:
        one, other = ours[0], theirs[0]
        if one.crashed or other.crashed:
            return _difference("crash", key, one, _answer(one), _answer(other))
        text, before = Text(one.sql), self._diverged
        is_explained = not one.sql or one.sql != other.sql or self._depends_on_difference(text)
        defined = self._dependencies.learn(text)
        self._diverged, unstable = self._differing_tables(ours, theirs)
        self._transactions_differ = one.in_failed_transaction != other.in_failed_transaction
        states = [{_state(entry) for entry in entries} for entries in (ours, theirs)]
        if states[0] != states[1] or len(states[0]) > 1:
            self._sequences_may_differ = True
            is_missing = bool(self._defined_on_one) and not _UNDEFINED.isdisjoint(states[0] | states[1])
            if defined and not (one.error and other.error) and not text.operation:
                self._defined_on_one.add(defined)
            is_conflict = bool(before) and not _CONFLICTS.isdisjoint(states[0] | states[1])
            if is_explained or is_conflict or is_missing or len(states[0]) > 1 or len(states[1]) > 1:
                return None
            return _difference("error", key, one, _answer(one), _answer(other))
        if is_explained:
            return None
        found = None
        if not self._dependencies.shows_server_state(text):
            found = self._in_tables(key, one, other, before, unstable)
            if not (found or text.is_explain or one.error or (text.target and self._diverged)):
                found = self._in_result(key, ours, theirs)
        self._sequences_may_differ |= found is not None
        if not found and one.error and not (before and _state(one) in _CONFLICTS):
            errors = [[entry.error for entry in entries if entry.error] for entries in (ours, theirs)]
            if wording_differences(*errors):
                return _difference("error-context", key, one, _answer(one), _answer(other))
        return found

    def _depends_on_difference(self, text: Text) -> bool:
        if self._transactions_differ or (self._sequences_may_differ and self._dependencies.calls_sequence(text)):
            return True
        names = self._defined_on_one | set(map(table_name, self._diverged))
        return bool(names) and (
            text.target in self._defined_on_one or not names.isdisjoint(self._dependencies.read_by(text))
        )

    def _differing_tables(
        self, ours: list[Entry], theirs: list[Entry]
    ) -> tuple[dict[str, int], dict[str, frozenset[int] | None]]:
        """The tables that differ in any column, and their unstable columns."""
        surplus: dict[str, int] = {}
        unstable: dict[str, frozenset[int] | None] = {}
        for name in sorted({*ours[0].tables, *theirs[0].tables}):
            one, other = ours[0].tables.get(name), theirs[0].tables.get(name)
            if are_equal(one, other):
                continue
            runs = ([entry.tables.get(name) for entry in entries] for entries in (ours, theirs))
            ignored = unstable_columns(*runs, runs_once=self._runs_once)
            if ignored is not None and not are_equal(one, other, ignored):
                surplus[name] = (one.count if one else 0) - (other.count if other else 0)
                unstable[name] = ignored
            if ignored is not None and (one is None or other is None):
                self._defined_on_one.add(table_name(name))
        return surplus, unstable

    def _in_tables(
        self, key: Key, one: Entry, other: Entry, before: dict[str, int], unstable: dict[str, frozenset[int] | None]
    ) -> Difference | None:
        for name, surplus in self._diverged.items():
            ours, theirs, ignored = one.tables.get(name), other.tables.get(name), unstable[name] or frozenset()
            if name in before:
                # It counts again only if this statement added a different number of rows.
                is_new = surplus != before[name] and Text(one.sql).target is not None
            elif self._sequences_may_differ and ours:
                is_new = not are_equal(ours, theirs, ignored | ours.from_sequences)
            else:
                is_new = True
            if is_new:
                answers = _with_rows(one, ours, theirs, ignored), _with_rows(other, theirs, ours, ignored)
                return replace(_difference("rows", key, one, *answers), table=name)
        return None

    def _in_result(self, key: Key, ours: list[Entry], theirs: list[Entry]) -> Difference | None:
        one, other = ours[0], theirs[0]
        runs = ([entry.result for entry in entries] for entries in (ours, theirs))
        ignored = unstable_columns(*runs, runs_once=self._runs_once)
        counts = [{entry.tag.rpartition(" ")[2] for entry in entries} for entries in (ours, theirs)]
        if ignored is None or any(len(each) > 1 for each in counts):
            return None
        miscounts = counts[0] != counts[1] and all(count.isdigit() for count in counts[0] | counts[1])
        if not miscounts and are_equal(one.result, other.result, ignored):
            return None
        ours_gave = _with_rows(one, one.result, other.result, ignored)
        return _difference("rows", key, one, ours_gave, _with_rows(other, other.result, one.result, ignored))


def _state(entry: Entry) -> str:
    return (entry.error.sqlstate or "lost") if entry.error else ""


def _answer(entry: Entry) -> Answer:
    return Answer(tag=entry.tag, error=entry.error, crashed=entry.crashed)


def _with_rows(entry: Entry, own: Rows | None, other: Rows | None, ignored: frozenset[int]) -> Answer:
    if own is None:
        return _answer(entry)
    is_known = other is None or other.values is not None
    extra = own.without(ignored) - (other or replace(own, values=())).without(ignored)
    shown = tuple(extra.elements())[:_ROWS_SHOWN] if is_known else ()
    return replace(_answer(entry), row_count=own.count, columns=leave_out(own.columns, ignored), rows=shown)


def _difference(kind: Kind, key: Key, entry: Entry, server: Answer, against: Answer) -> Difference:
    operation = Text(entry.sql).operation
    return Difference(kind=kind, location=key[0], operation=operation, sql=entry.shown, server=server, against=against)
