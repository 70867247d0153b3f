"""The `table-rewrite` lint: warns when a file rewrites a table that existed before it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.engine.results import Diagnostic
from pgmulti.engine.wal.estimate import relation_wal
from pgmulti.replay.draft import Rewrite
from pgmulti.replay.steps import Executed
from pgmulti.semantics.names import creation_schema, sql_name
from pgmulti.semantics.ownership import chunks, is_projects
from pgmulti.semantics.rewrites import RewriteCause
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import as_shown
from pgmulti.source.statement import Statement
from pgmulti.syntax import statements as s
from pgmulti.syntax.keywords import quote_identifier
from pgmulti_rules.facts import Location, Unknown

_STILL_LOCKS = "each ALTER still takes that lock"
# By the kind of cause.
_ADVICE = {
    "generated": "use an expression index, a view or, from 18, a VIRTUAL column for {column}; the ALTER still locks",
    "identity": "add {column} as a plain column, fill it in batches, then ADD GENERATED; " + _STILL_LOCKS,
    "domain": "add {column} with the domain's base type, and its rule as a CHECK ... NOT VALID; " + _STILL_LOCKS,
    "default": "add {column} without a default, then SET DEFAULT, then fill the old rows in batches: "
    "they are NULL until then, and " + _STILL_LOCKS,
    "time zone": "if {column} holds UTC times, SET timezone = 'UTC' first; it still locks, and rebuilds indexes",
    "type": "if the table is large, add a new column, fill it in batches and swap it for {column}; " + _STILL_LOCKS,
}
_NAMES_SHOWN = 5


class _Rewrite(NamedTuple):
    """One statement's rewrite of a table, or of several.

    `assumption` is what the finding rests on, if anything. `anchor` is the script's top-level statement.
    """

    step: Executed
    names: tuple[str, ...]
    sql_name: str
    causes: tuple[RewriteCause, ...]
    size: str
    assumption: str
    anchor: Location


class Rewrites:
    """Collects the rewrites of one file. An uncertain one counts if it follows from the SQL that was read."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._mark = catalog.mark()
        self._first_new_id = catalog.new_id()
        self._found: dict[Id, dict[Location, _Rewrite]] = {}
        # The statements that stand for several tables, or for one that is not in the catalog.
        self._of_many_tables: dict[Location, _Rewrite] = {}

    def see(self, step: Executed) -> set[Id]:
        """Returns the ids of the tables that get a warning."""
        by_table: dict[Id, list[Rewrite]] = {}
        for rewrite in step.rewrites:
            if rewrite.seen_cause or rewrite.moved_to:
                by_table.setdefault(rewrite.table, []).append(rewrite)
        at, warned = step.statement.location(), set()
        is_of_many = isinstance(step.node, s.MoveAll) or bool(step.doubt and step.doubt.is_one_of_several)
        for table_id, rewrites in by_table.items():
            table = self._catalog.get(o.Relation, table_id)
            if table and ((table.is_partition and table.parents[0] in by_table) or not self._has_old_rows(table)):
                continue
            if table and not is_projects(self._catalog, table):
                continue
            found = self._rewrite(step, table, rewrites)
            warned.add(table_id)
            if table and not is_of_many:
                self._found.setdefault(table_id, {}).setdefault(at, found)
            elif (first := self._of_many_tables.setdefault(at, found)) is not found:
                self._of_many_tables[at] = first._replace(
                    names=tuple(dict.fromkeys(first.names + found.names)), size=""
                )
        return warned

    def _has_old_rows(self, table: o.Relation) -> bool:
        if table.kind == "unseen" and not self._catalog.absence_doubt(table.id):
            return True
        old = [m for m in self._catalog.family(table) if m.id < self._first_new_id and m.kind != "partitioned"]
        return any(member.id == table.id or member.is_partition for member in old)

    def _rewrite(self, step: Executed, table: o.Relation | None, rewrites: list[Rewrite]) -> _Rewrite:
        catalog = self._catalog
        causes = [
            each.seen_cause or RewriteCause("storage", f"it moves to the tablespace {each.moved_to}")
            for each in rewrites
        ]
        if table:
            names: tuple[str, ...] = (catalog.qualified(table),)
        elif isinstance(step.node, s.AlterTable):
            names = (as_shown(".".join((creation_schema(catalog) or "public", *step.node.name)[-2:])),)
        else:
            names = ()
        return _Rewrite(
            step,
            names,
            sql_name(catalog, table) if table else "",
            tuple(dict.fromkeys(causes)),
            self._size(table) if table else "",
            _assumption(step, table, rewrites),
            (catalog.author or step.statement).location(),
        )

    def _size(self, table: o.Relation) -> str:
        members = (
            self._catalog.family(table) if table.kind == "partitioned" else chunks(self._catalog, table) or [table]
        )
        rows = round(sum(member.rows or 0 for member in members if member.kind != "partitioned"))
        wal = relation_wal(self._catalog, table, rows=rows) if rows > 0 else None
        if wal and wal.single_bytes:
            sizes = f"about {_bytes(rows * wal.tuple_bytes)}, and {_bytes(wal.single_bytes)} of WAL"
            return f" ({rows:,} rows, {sizes} without indexes)"
        return f" ({rows:,} rows)" if rows > 0 else ""

    def diagnostics(self) -> Iterator[tuple[Diagnostic, Location]]:
        authors = self._catalog.authors_since(self._mark, self._found)
        for table_id, by_place in self._found.items():
            rewrites = list(by_place.values())
            are_certain = not any(rewrite.step.doubt for rewrite in rewrites)
            for position, rewrite in enumerate(rewrites):
                # Under conditions, the two may be branches of which only one runs.
                is_repeat = position > 0 and are_certain
                again = f" again, after line {rewrites[position - 1].step.statement.line}" if is_repeat else ""
                is_last_of_many = is_repeat and position == len(rewrites) - 1
                combined = _combine(rewrites, authors[table_id]) if is_last_of_many else None
                yield _diagnostic(rewrite, again, *(combined or (_avoid(rewrite), ""))), rewrite.anchor
        for rewrite in self._of_many_tables.values():
            yield _diagnostic(rewrite, "", _avoid(rewrite), ""), rewrite.anchor


def _assumption(step: Executed, table: o.Relation | None, rewrites: list[Rewrite]) -> str:
    if step.doubt:
        what = "it runs on one of them" if step.doubt.is_one_of_several else "it runs"
        return f"{what}, since {step.doubt.message}"
    if isinstance(step.node, s.MoveAll):
        if table is None:
            return "the tablespace holds some, though none was seen there"
        return "OWNED BY fits them" if step.node.is_by_owner else ""
    if table is None or table.kind == "unseen":
        return "the table, which has not been seen, is an ordinary one that needs this change"
    doubts = [each.cause if each.cause else table.doubt for each in rewrites]
    if all(isinstance(doubt, Unknown) for doubt in doubts) and isinstance(doubts[0], Unknown):
        return f"all is as it was last seen, since {doubts[0].message}"
    return ""


def _diagnostic(rewrite: _Rewrite, again: str, advice: str, sql: str) -> Diagnostic:
    names, node = rewrite.names, rewrite.step.node
    subject = ", ".join(names[:_NAMES_SHOWN]) + (
        f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
    )
    if isinstance(node, s.MoveAll) and not names:
        subject = f"all {'materialized views' if node.materialized else 'tables'} in the tablespace {node.source}"
    assumption = f" (assuming that {rewrite.assumption})" if rewrite.assumption else ""
    causes = "; ".join(cause.text for cause in rewrite.causes)
    return Diagnostic(
        location=rewrite.step.statement.location(),
        rule="table-rewrite",
        severity="warning",
        title=f"this rewrites {subject}{rewrite.size}{again}: {causes}{assumption}",
        label="holds ACCESS EXCLUSIVE until every row is copied",
        advice=advice,
        sql=sql,
        tables=names,
    )


def _bytes(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 1024:
            return f"{size:,.0f} {unit}" if size >= 10 or unit == "bytes" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:,.1f} TB"


def _changed_columns(rewrite: _Rewrite) -> list[str]:
    return [
        change.column.name if isinstance(change, s.AddColumn) else change.name
        for change in getattr(rewrite.step.node, "changes", ())
        if isinstance(change, s.AddColumn | s.AlterColumn)
    ]


def _avoid(rewrite: _Rewrite) -> str:
    """Advice for the first subcommand, as written, that causes the rewrite."""
    for column in _changed_columns(rewrite):
        for cause in rewrite.causes:
            if cause.column == column and cause.kind in _ADVICE:
                return _ADVICE[cause.kind].format(column=quote_identifier(column))
    return "run it when the table can be offline, or build a copy and swap the two"


def _combine(rewrites: list[_Rewrite], authors: list[Statement]) -> tuple[str, str] | None:
    """Advice to merge the ALTERs, with the SQL if that is safe. `authors` are all statements that changed the table."""
    statements = [rewrite.step.statement for rewrite in rewrites]
    lines = ", ".join(str(statement.line) for statement in statements)
    advice = f"lines {lines} each rewrite this table: one ALTER TABLE would rewrite it once"
    changes = [change for rewrite in rewrites for change in getattr(rewrite.step.node, "changes", ())]
    aspects = [change.aspect for change in changes if isinstance(change, s.SetStorage)]
    if len(set(aspects)) < len(aspects):
        return None  # One ALTER cannot set these twice.
    history = list(dict.fromkeys(authors))
    # Not so where one was rolled back or runs in a routine, or where the table changes in between.
    are_adjacent = any(history[start : start + len(statements)] == statements for start in range(len(history)))
    columns = [column for rewrite in rewrites for column in _changed_columns(rewrite)]
    texts = [_subcommands(statement.sql) for statement in statements]
    # In one ALTER, every expression reads the row as it was before.
    mentioned = [{token.name for token in tokens(text)} & set(columns) for text in texts]
    if not are_adjacent or not all(texts) or sum(map(len, mentioned)) > len(set(columns)):
        return f"{advice}, if none needs what comes before it: its expressions all read the old row", ""
    sql = f"ALTER TABLE {rewrites[-1].sql_name} {', '.join(texts)};"
    return f"{advice}; the statements between them then see all of the changes or none", sql


def _subcommands(sql: str) -> str:
    """What follows the table's name, on one line and without comments."""
    words = [token for token in tokens(sql) if token.text != ";"]
    head = re.match(
        r"alter table (?:if exists )?(?:only )?\S+ (?:\. \S+ )*",
        " ".join(w.name.replace(" ", "_") for w in words) + " ",
    )
    rest = words[len(head[0].split()) :] if head else []
    return "".join(" " * (i > 0 and word.start > rest[i - 1].end) + word.text for i, word in enumerate(rest))
