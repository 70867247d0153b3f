"""Judges and ranks the statements in a snapshot's statistics."""

import collections
from collections.abc import Iterable, Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.engine.project.profile_choice import nearest_profile, profile_named
from pgmulti.engine.project.project import Options
from pgmulti.engine.results import Reason
from pgmulti.engine.run import Run
from pgmulti.engine.tables import audit_table
from pgmulti.engine.workload.loads import Calls, Database, load_of
from pgmulti.engine.workload.results import InsertedTable, LeftOut, Load, Workload
from pgmulti.engine.workload.statement_text import Text, normalized, parse_normalized
from pgmulti.engine.workload.statistics import Counts, Statistics, read_statistics, total
from pgmulti.replay.ddl.dispatch import HANDLERS
from pgmulti.replay.draft import Draft, Problem, Rejected
from pgmulti.replay.snapshot.load import load_snapshot
from pgmulti.replay.snapshot.read import Snapshot, read_snapshot
from pgmulti.replay.steps import Executed, Step
from pgmulti.semantics.names import find_relation, search_path
from pgmulti.semantics.settings import current_database, put_setting
from pgmulti.source.reading.files import Source
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Modify, Name, Query
from pgmulti.syntax.keywords import quote_identifier
from pgmulti.syntax.parser import Parsed
from pgmulti.syntax.stack import with_deep_stack
from pgmulti.syntax.walk import find_all
from pgmulti.writes.statements import writes_of
from pgmulti.writes.tables import is_loadable
from pgmulti_rules.profile import Profile

# A table belongs in `bulk-loaded` if a statement writes so many rows in a call.
_BULK_ROWS = 100
_LEFT_OUT = {
    "temporary": "wrote into temporary tables, which take no WAL",
    "dropped": "wrote into tables that are gone: dropped, renamed or temporary",
    "changed": "named columns that the table no longer has",
    "unreadable": "could not be read",
    "counted-twice": "repeated the counts of the statement that ran them",
}


@with_deep_stack
def rank_workload(source: Source, profile: Profile | None = None) -> Workload:
    """`source` is a snapshot. The profile is the server's own unless one is given. Raises InputError."""
    snapshot = read_snapshot(source)
    statistics = read_statistics(snapshot)
    nearest, on_version = nearest_profile(snapshot.server_version // 10000)
    running = profile_named(nearest)
    run = Run(Options(profile or running))
    problems: list[Step] = []
    load_snapshot(run.catalog, run.options.profile.reloptions, snapshot, problems.append)
    run.catalog.forget(0)
    _search_everywhere(run.catalog)
    notes = [*statistics.notes, *([f"{on_version}."] if on_version else [])]
    notes += (f"{each.message[0].upper()}{each.message[1:]}." for each in problems if isinstance(each, Problem))
    inserted = {".".join(name): rows for name, rows in statistics.inserted.items()}
    ranking = _Ranking(Database(run.catalog, run.options.profile, running, inserted, _indexes(snapshot)), snapshot.path)
    loads = sorted(ranking.loads(statistics), key=_largest_first)
    tables = [] if statistics.has_statements else _by_inserted_rows(run, inserted)
    bulk = [load.target for load in loads if load.target in ranking.loadable and _is_bulk(load)]
    return Workload(
        profile=run.options.profile.name,
        database=snapshot.database,
        server_version=snapshot.server_version,
        has_statements=statistics.has_statements,
        loads=tuple(loads),
        tables=tuple(tables),
        left_out=(*ranking.left_out(), *statistics.unread),
        notes=tuple(notes),
        bulk_loaded=tuple(dict.fromkeys(bulk)),
    )


def _largest_first(load: Load) -> tuple[object, ...]:
    return -(load.saving_bytes or 0), -(load.wal_bytes or 0), -(load.rows or 0), load.target, load.query


def _is_bulk(load: Load) -> bool:
    is_copy = load.operation == "copy"
    # A trigger that routes the rows leaves none to count.
    is_large = (load.rows or 0) >= _BULK_ROWS * load.calls or (is_copy and load.rows == 0 and bool(load.wal_bytes))
    return is_large and (is_copy or bool(load.remedy))


def _search_everywhere(catalog: Catalog) -> None:
    """The statistics do not record the search path, so a name may be in any schema."""
    schemas = [schema.name for schema in catalog.all(o.Schema, current_database(catalog))]
    path = dict.fromkeys((*(name for name in search_path(catalog) if name in schemas), *schemas))
    put_setting(catalog, "local", "search_path", ", ".join(map(quote_identifier, path)))


def _indexes(snapshot: Snapshot) -> dict[str, int]:
    whole = (fields for fields, *_ in snapshot.all("index") if " WHERE " not in fields.get("definition", ""))
    return collections.Counter(f"{fields['schema']}.{fields['relation']}" for fields in whole)


def _by_inserted_rows(run: Run, inserted: dict[str, int]) -> list[InsertedTable]:
    catalog, found = run.catalog, []
    for relation in catalog.all(o.Relation):
        members = catalog.family(relation) if relation.kind == "partitioned" else [relation]
        rows = sum(max(0, inserted.get(catalog.qualified(each), 0)) for each in members if each.kind != "partitioned")
        if rows and is_loadable(catalog, relation):
            table, _ = audit_table(run, relation)
            found.append(
                InsertedTable(
                    target=table.target, rows=rows, verdict=table.verdict, reasons=table.reasons, wal=table.wal
                )
            )
    return sorted(found, key=lambda table: (-table.rows, table.target))


def _targets(node: s.Node) -> list[Name]:
    match node:
        case s.Copy():
            return [node.table.name]
        case s.Refresh():
            return [node.view.name]
        case s.CreateAs():
            return [node.table.name]
    return [each.table.name for each in find_all(Modify, node) if each.inserts]


def _took_no_wal(counts: Counts) -> bool:
    """Less than a byte a row, which a sequence or a hint bit explains."""
    return counts.wal_bytes is not None and counts.wal_bytes <= counts.rows


class _Ranking:
    """Makes loads of the statements, and keeps count of those that it leaves out."""

    def __init__(self, database: Database, path: str) -> None:
        self.loadable: set[str] = set()
        self._database = database
        self._catalog = database.catalog
        self._path = path
        self._temporary: set[str] = set()
        self._left_out: dict[str, list[tuple[Counts, str]]] = collections.defaultdict(list)

    def left_out(self) -> Iterator[LeftOut]:
        for kind, reason in _LEFT_OUT.items():
            if found := self._left_out[kind]:
                yield LeftOut(
                    kind=kind,
                    reason=reason,
                    statements=len(found),
                    calls=sum(counts.calls for counts, _ in found),
                    wal_bytes=total(counts.wal_bytes for counts, _ in found),
                    tables=tuple(sorted({table for _, table in found if table})),
                )

    def _leave_out(self, kind: str, counts: Iterable[Counts], table: Name = ()) -> None:
        self._left_out[kind] += ((each, ".".join(table)) for each in counts)

    def loads(self, statistics: Statistics) -> Iterator[Load]:
        groups: dict[str, list[tuple[Text, Counts]]] = collections.defaultdict(list)
        for each in statistics.statements:
            if each.cut:
                self._leave_out("unreadable", [each])
            else:
                text = normalized(each.text)
                groups[text.key].append((text, each))
        statements = []
        for group in groups.values():
            text, first = max(group, key=lambda pair: len(pair[0].sql))
            counts = [each for _, each in group]
            parsed = parse_normalized(text.sql, self._path, first.line, self._catalog.server)
            if parsed is None:
                self._leave_out("unreadable", counts)
                continue
            node = parsed.node.statement if isinstance(parsed.node, s.Prepare) else parsed.node
            created = node.table if isinstance(node, s.CreateAs) else node
            if isinstance(created, s.CreateTable) and created.persistence == "temporary":
                self._temporary.add(created.name[-1])
            wraps_query = isinstance(node, s.CreateAs | s.Refresh) or text.key.startswith(("explain ", "copy ( "))
            if wraps_query and _targets(node):
                counts = self._once(counts, statistics.tracks_nested)
            statements.append((text, parsed._replace(node=node), counts))
        for text, parsed, counts in statements:
            mark = self._catalog.mark()
            yield from self._loads_of(text, parsed, counts)
            self._catalog.undo(mark)

    def _once(self, counts: list[Counts], tracks_nested: bool) -> list[Counts]:
        """With track = all, a utility statement and the query inside it are both counted, under the same text."""
        kept: list[Counts] = []
        unpaired: list[Counts] = []
        for each in sorted(counts, key=lambda each: (each.level != "top", -(each.wal_bytes or 0))):
            may_repeat = each.level == "nested" or (tracks_nested and not each.level)
            outer = next((other for other in unpaired if may_repeat and other.calls == each.calls), None)
            if outer is None:
                unpaired.append(each)
            else:
                unpaired.remove(outer)
                kept.append(outer._replace(rows=max(outer.rows, each.rows)))
                self._leave_out("counted-twice", [each])
        return kept + unpaired

    def _loads_of(self, text: Text, parsed: Parsed, counts: list[Counts]) -> Iterator[Load]:
        catalog, node = self._catalog, parsed.node
        names = _targets(node)
        if not names:
            return
        name = names[0]
        if len(names) == 1 and (len(name) == 1 or name[-2].startswith("pg_temp")):
            is_certain = len(name) > 1 or (isinstance(node, s.CreateAs) and node.table.persistence == "temporary")
            if is_certain or name[-1] in self._temporary:
                is_certain = is_certain or not (isinstance(node, s.CreateAs) or find_relation(catalog, name))
                self._leave_out("temporary", (each for each in counts if is_certain or _took_no_wal(each)), name)
                counts = [each for each in counts if not (is_certain or _took_no_wal(each))]
        if not counts:
            return
        if unclear := next(filter(None, (self._if_ambiguous(text, node, each, counts) for each in names)), None):
            yield unclear
            return
        created = self._created(parsed) if isinstance(node, s.CreateAs) else None
        if isinstance(node, s.CreateAs) and created is None:
            self._leave_out("unreadable" if isinstance(node.query, s.Execute) else "dropped", counts, name)
            return
        if self._names_lost_column(node):
            self._leave_out("changed", counts, name)
            return
        writes = list(writes_of(catalog, Executed(parsed.statement, node, parsed.statement, created=created)))
        existing = [write for write in writes if write.target.kind != "unseen"]
        if writes and not existing:
            self._leave_out("dropped", counts, name)
        changes = len(list(find_all(Modify, node))) + isinstance(node, s.Copy | s.CreateAs | s.Refresh)
        # The rows are those of the outermost statement. EXPLAIN counts none, nor do these others before 14.
        is_outermost = not isinstance(node, Query) and (not isinstance(node, Modify) or node.inserts)
        may_lack_rows = text.key.startswith("explain ") or (
            isinstance(node, s.CreateAs | s.Refresh) and self._database.running.server < 14
        )
        has_rows = is_outermost and not (may_lack_rows and not any(each.rows for each in counts))
        for write in existing:
            is_last = write is writes[-1]
            if created is None and catalog.relation(write.target_id).kind != "matview":
                self.loadable.add(write.target.name)
            is_only = changes == len(writes) == 1
            calls = Calls(text.shown, node, counts, has_rows and is_last, write is existing[-1], is_only)
            yield load_of(self._database, write, calls)

    def _if_ambiguous(self, text: Text, node: s.Node, name: Name, counts: list[Counts]) -> Load | None:
        catalog = self._catalog
        found = catalog.anywhere(o.Relation, name[0]) if len(name) == 1 else []
        fits = sorted(catalog.qualified(each) for each in found if each.kind not in ("sequence", "composite"))
        if fits and name[0] in self._temporary and all(each.wal_bytes is None for each in counts):
            fits.append("a temporary table")
        if len(fits) < 2:
            return None
        listed = ", ".join(fits[:3]) + (f" and {len(fits) - 3:,} more" if len(fits) > 3 else "")
        reason = Reason(
            rule="unknown-table",
            message=f"the statistics do not record the search path, and {name[0]} fits several tables: {listed}",
            advice="name the schema in the statement",
            basis="assumed",
            origin=None,
        )
        return Load(
            query=text.shown,
            operation=_operation(node),
            target=name[0],
            verdict="unknown",
            reasons=(reason,),
            calls=sum(each.calls for each in counts),
            rows=None if isinstance(node, Query) else sum(each.rows for each in counts),
            wal_bytes=total(each.wal_bytes for each in counts),
            saving_bytes=None,
            saving_share=None,
        )

    def _created(self, parsed: Parsed) -> o.Relation | None:
        """The table that a CREATE TABLE AS made. One that is gone is made again, since such a job runs again."""
        assert isinstance(parsed.node, s.CreateAs)
        if isinstance(parsed.node.query, s.Execute):
            return None
        if existing := find_relation(self._catalog, parsed.node.table.name):
            return existing
        draft = Draft(self._catalog, parsed.statement, self._database.profile.reloptions)
        try:
            HANDLERS[s.CreateAs](draft, parsed.node)
        except Rejected:
            return None
        return draft.created

    def _names_lost_column(self, node: s.Node) -> bool:
        if not isinstance(node, s.Copy | Modify):
            return False
        table = find_relation(self._catalog, node.table.name)
        return bool(table and not table.gap("columns") and not all(map(table.column, node.columns or ())))


def _operation(node: s.Node) -> str:
    match node:
        case s.Copy():
            return "copy"
        case s.Refresh():
            return "refresh-matview"
        case s.CreateAs():
            return "create-matview" if node.materialized else "create-table-as"
    return "merge" if isinstance(node, Modify) and node.command == "merge" else "insert"
