"""The counts in a snapshot that was taken with --workload."""

from collections.abc import Iterable
from typing import NamedTuple

from pgmulti.engine.workload.results import LeftOut
from pgmulti.replay.snapshot.format import Fields
from pgmulti.replay.snapshot.read import Snapshot, damaged

_UNREAD = {
    "other-database": "ran in other databases",
    "hidden": "ran as other roles, whose text this role may not see; pg_read_all_stats grants that",
    "lost": "have lost their text on the server",
}


class Counts(NamedTuple):
    """One row of pg_stat_statements. `level` is "top" or "nested", and empty before PostgreSQL 14."""

    text: str
    line: int
    calls: int = 0
    rows: int = 0
    wal_bytes: int | None = None
    wal_records: int | None = None
    wal_fpi: int | None = None
    level: str = ""
    cut: bool = False


class Statistics(NamedTuple):
    """What the server had counted. `inserted` has each table's rows, by schema and name."""

    has_statements: bool
    tracks_nested: bool
    statements: list[Counts]
    inserted: dict[tuple[str, str], int]
    unread: list[LeftOut]
    notes: list[str]


def total(values: Iterable[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def read_statistics(snapshot: Snapshot) -> Statistics:
    for kind in ("statistics", "statement", "inserted_rows", "unread_statements"):
        for _, line, fault in snapshot.all(kind):
            if fault:
                raise damaged(snapshot.path, line, fault)
    names = [name for name in Counts._fields if name != "line"]
    statements = [
        Counts(line=line, **{name: fields[name] for name in names if name in fields})
        for fields, line, _ in snapshot.all("statement")
    ]
    unread = [
        LeftOut(
            kind=fields["name"],
            reason=_UNREAD.get(fields["name"], "could not be read"),
            statements=fields.get("statements", 0),
            calls=fields.get("calls", 0),
            wal_bytes=fields.get("wal_bytes"),
        )
        for fields, *_ in snapshot.all("unread_statements")
    ]
    state = next((entry.fields for entry in snapshot.all("statistics")), None)
    # Without the counts of inserted rows, the planner's estimates say which tables are large.
    sizes = snapshot.all("inserted_rows" if state else "relation")
    inserted = {(fields["schema"], fields["name"]): round(fields.get("rows", 0)) for fields, *_ in sizes}
    if state is None or state.get("access") != "granted" or "preloaded" not in state:
        return Statistics(False, False, [], inserted, [], [_how_to_enable(state)])
    notes = _limits(state, statements, snapshot.server_version)
    return Statistics(True, state.get("track") == "all", statements, inserted, unread, notes)


def _how_to_enable(state: Fields | None) -> str:
    if state is None:
        return (
            "This snapshot has no statistics, so tables are ranked by their estimated rows. "
            "Take it again with `pgmulti snapshot --workload`."
        )
    steps = []
    if "preloaded" not in state:
        steps.append("add pg_stat_statements to shared_preload_libraries and restart the server")
    if state.get("access") == "denied":
        steps.append("grant this role USAGE on the extension's schema, SELECT on its view and EXECUTE on its function")
    elif state.get("access") != "granted":
        steps.append("run CREATE EXTENSION pg_stat_statements in this database")
    return (
        "pg_stat_statements cannot be read, so tables are ranked by their inserted rows. "
        f"To rank the statements, {', then '.join(steps)}."
    )


def _limits(state: Fields, statements: list[Counts], server_version: int) -> list[str]:
    notes = []
    if state.get("track") == "none":
        notes.append("pg_stat_statements.track is none, so no new statement is counted. Set it to top.")
    if state.get("track_utility") == "off":
        notes.append(
            "pg_stat_statements.track_utility is off, so COPY, CREATE TABLE AS and REFRESH are not counted. Turn it on."
        )
    if statements and all(each.wal_bytes is None for each in statements):
        notes.append(
            "Before PostgreSQL 13 the server counts no WAL for a statement, so the savings rest on the rows alone."
            if server_version < 130000
            else "This version of pg_stat_statements counts no WAL, so the savings rest on the rows alone. "
            "Run ALTER EXTENSION pg_stat_statements UPDATE."
        )
    return notes
