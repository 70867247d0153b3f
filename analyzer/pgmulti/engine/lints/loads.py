"""Lints on how a file loads rows: `wal-minimal-sync`, `disabled-trigger-blocks` and `insert-could-copy`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.engine.judge import Judgement, judge
from pgmulti.engine.results import Diagnostic, Wal
from pgmulti.engine.wal.estimate import relation_wal
from pgmulti.replay.ddl.roles import current_role, row_security
from pgmulti.replay.new_relfilenodes import transaction_of_new_storage
from pgmulti.replay.steps import Executed
from pgmulti.semantics.settings import setting
from pgmulti.syntax.expressions import Cast, Constant, Expression, Modify
from pgmulti.syntax.keywords import quote_identifier
from pgmulti.writes.statements import into
from pgmulti.writes.triggers.definition import drop_and_restore
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Location, Trigger, Write
from pgmulti_rules.profile import Profile

_MANY_ROWS = 1000
_BLOCK = 8192
_UNITS = {"": _BLOCK, "b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "tb": 1 << 40}


class _Load(NamedTuple):
    """A write, its place, and the place of the script's own statement that led to it."""

    write: Write
    at: Location
    anchor: Location


class _Inserts(NamedTuple):
    """The rows so far for one table and column list. `wal` is set once there are enough rows for a note."""

    first: _Load
    rows: int
    would_batch: bool = False
    wal: Wal | None = None


class Loads:
    """The lints on loading, for one migration."""

    def __init__(self, catalog: Catalog, profile: Profile) -> None:
        self._catalog = catalog
        self._profile = profile
        self._syncs: dict[str, list[_Load]] = {}
        self._inserts: dict[tuple[Id, tuple[str, ...]], _Inserts] = {}
        self._found: list[tuple[Diagnostic, Location]] = []

    def see(self, step: Executed, write: Write, judgement: Judgement, anchor: Location) -> None:
        if write.operation == "copy":
            load = _Load(write, step.statement.location(), anchor)
            self._found += self._disabled_triggers(load, judgement)
            table = self._catalog.get(o.Relation, write.target_id)
            if table and table.row_security:
                self._found += self._row_security(load, table)
            is_minimal = self._setting("wal_level") == "minimal"
            if table and is_minimal and (transaction := transaction_of_new_storage(self._catalog, table)):
                self._syncs.setdefault(transaction, []).append(load)
        elif isinstance(step.node, Modify) and len(step.node.query.rows) > 1 and judgement.table.verdict == "single":
            self._insert(step.node, _Load(write, step.statement.location(), anchor))

    def diagnostics(self) -> Iterator[tuple[Diagnostic, Location]]:
        yield from self._found
        for (_, columns), (first, rows, would_batch, wal) in self._inserts.items():
            if would_batch:
                target = first.write.target
                diagnostic = Diagnostic(
                    location=first.at,
                    rule="insert-could-copy",
                    severity="note",
                    title=f"{rows:,} rows go into {target.name} one by one, and would batch as a COPY",
                    wal=wal,
                    advice="use COPY, which takes data and no expressions, and needs a client that can send it",
                    sql=f"COPY {target.sql_name} ({', '.join(map(quote_identifier, columns))}) FROM stdin;",
                    tables=(target.name,),
                )
                yield diagnostic, first.anchor
        for copies in self._syncs.values():
            if len(copies) > 1:
                yield self._sync_diagnostic(copies), copies[0].anchor

    def _setting(self, name: str) -> str:
        return str(setting(self._catalog, name)).strip("' ").lower()

    def _row_security(self, load: _Load, table: o.Relation) -> Iterator[tuple[Diagnostic, Location]]:
        applies, role = row_security(self._catalog, table), current_role(self._catalog)
        if applies == "exempt":
            return
        name = load.write.target.name
        if applies == "applies":
            title = f"the server refuses COPY into {name}: it has row security, and no DDL seen exempts role {role}"
        else:
            owner = "" if table.forces_row_security else "owns the table, "
            unless = f"unless the role {owner}is a superuser or has BYPASSRLS"
            title = f"{name} has row security, so the server refuses COPY into it {unless}"
        diagnostic = Diagnostic(
            location=load.at,
            rule="row-security",
            severity="warning" if applies == "applies" else "note",
            title=title,
            advice=RULES["row-security"].advice,
            tables=(name,),
        )
        yield diagnostic, load.anchor

    def _disabled_triggers(self, load: _Load, judgement: Judgement) -> Iterator[tuple[Diagnostic, Location]]:
        is_replica = self._setting("session_replication_role") == "replica"
        tables = (load.write.target, *load.write.leaves)
        triggers = [t for table in tables for t in table.triggers if isinstance(t, Trigger)]
        not_firing = [t for t in triggers if not t.enabled or (is_replica and not t.fires_on_replica)]
        # The triggers of a snapshot, or of a loop, share one place.
        blocks = {(r.rule, r.origin) for r in judgement.table.reasons}
        causes = [t for t in not_firing if (_rule_against(t), t.at) in blocks]
        if causes:
            how = "session_replication_role = replica" if is_replica else "disabling a trigger"
            diagnostic = Diagnostic(
                location=load.at,
                rule="disabled-trigger-blocks",
                severity="note",
                title=f"{how} does not let COPY into {load.write.target.name} batch",
                advice="COPY only asks whether a trigger exists: drop it for the load and create it again, in one "
                "transaction. That locks out every other session, readers too, until the commit",
                sql=self._around_the_copy(causes),
                tables=(load.write.target.name,),
            )
            yield diagnostic, load.anchor

    def _around_the_copy(self, triggers: list[Trigger]) -> str:
        """A transaction that drops the triggers and restores them. Empty if one of them cannot be written out."""
        stored = (self._catalog.get(o.Trigger, code) for code in dict.fromkeys(each.code for each in triggers))
        pairs = [drop_and_restore(self._catalog, each) if each else None for each in stored]
        if not all(pairs):
            return ""
        drops, restores = zip(*filter(None, pairs), strict=True)
        # ALTER TABLE refuses a table whose deferred checks are still pending.
        checks = () if all(each.enabled for each in triggers) else ("SET CONSTRAINTS ALL IMMEDIATE;",)
        return " ".join(("BEGIN;", *drops, "/* the COPY */", *checks, *restores, "COMMIT;"))

    def _insert(self, node: Modify, load: _Load) -> None:
        catalog, table = self._catalog, self._catalog.get(o.Relation, load.write.target_id)
        if (
            table is None
            or table.name != node.table.name[-1]
            or table.row_security
            or catalog.all(o.RewriteRule, table.id)
        ):
            return
        if (
            node.returning
            or node.on_conflict
            or not all(_is_literal(value) for row in node.query.rows for value in row)
        ):
            return
        columns = node.columns or tuple(column.name for column in table.columns[: len(node.query.rows[0])])
        first, before, would_batch, wal = self._inserts.get((table.id, columns)) or _Inserts(load, 0)
        rows = before + len(node.query.rows)
        if before < _MANY_ROWS <= rows:
            would_batch = judge(into(catalog, "copy", table, columns), self._profile).table.verdict == "multi"
            wal = relation_wal(catalog, table) if would_batch else None
        self._inserts[table.id, columns] = _Inserts(first, rows, would_batch, wal)

    def _sync_diagnostic(self, copies: list[_Load]) -> Diagnostic:
        size = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt]?b)?", self._setting("shared_buffers"))
        buffers = int(float(size[1]) * _UNITS[size[2] or ""] // _BLOCK) if size else (128 << 20) // _BLOCK
        assumed = "" if size else ", if shared_buffers is 128MB (pass --set shared_buffers=)"
        names = tuple(dict.fromkeys(copy.write.target.name for copy in copies))
        subject = names[0] if len(names) == 1 else f"{len(names)} tables"
        repeats = len(copies) > len(names)
        one_copy = "use one COPY for each table, " if repeats else ""
        return Diagnostic(
            location=copies[0].at,
            rule="wal-minimal-sync",
            # With one COPY for each table, the WAL that is skipped may well be worth the scans.
            severity="warning" if repeats else "note",
            title=f"{len(copies):,} COPYs into {subject}, created or truncated in the same transaction, each scan "
            f"{buffers:,} buffers under wal_level = minimal: {len(copies) * buffers:,} in all{assumed}",
            label="the first of them",
            advice="commit first (the load is then WAL-logged, and not atomic with the CREATE or TRUNCATE), "
            f"{one_copy}or set wal_level = replica (after a restart, such loads are logged)",
            tables=names,
        )


def _rule_against(trigger: Trigger) -> str:
    if trigger.on_insert and trigger.per_row and trigger.timing == "BEFORE":
        return "before-row-trigger"
    return "partition-transition-table" if trigger.on_insert and trigger.has_new_table else ""


def _is_literal(value: Expression) -> bool:
    return _is_literal(value.argument) if isinstance(value, Cast) else isinstance(value, Constant)
