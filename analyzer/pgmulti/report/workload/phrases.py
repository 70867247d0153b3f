"""The figures and sentences that a workload's text, Markdown and HTML share. None of them is escaped yet."""

import glob
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pgmulti.engine.results import Reason, Verdict, Wal
from pgmulti.engine.wal.elsewhere import some_of
from pgmulti.engine.workload.results import InsertedTable, LeftOut, Load, Workload
from pgmulti.report.excerpts import with_basis
from pgmulti.report.terminal import plural
from pgmulti.report.wal import saving_line, size
from pgmulti_rules.gates.statements import NO_PATH

SHOWN = 10
PARTS = {"saving": "saving", "heap": "rest of the heap", "indexes": "indexes", "other": "other WAL"}
OTHER_WAL = "Other WAL is what the server counted beyond the estimate: full-page images, GIN, triggers and the like."
FIGURES = ("saving", "share", "WAL", "rows", "calls")
TABLES_TITLE = "Tables by inserted rows, judged for a COPY that omits every column with a default"
_LINES_SHOWN = 3
_QUERY_WIDTH = 200
_VERDICTS = {"multi": "batched", "single": "row by row", "mixed": "partly batched", "unknown": "unknown"}
_OPERATIONS = {
    "create-table-as": "CREATE TABLE AS",
    "create-matview": "CREATE MATERIALIZED VIEW",
    "refresh-matview": "REFRESH",
}


class Remark(NamedTuple):
    """One line about a load, and the SQL that goes with it."""

    label: str
    text: str
    sql: str = ""


def headline(workload: Workload) -> list[str]:
    where = f"Database {workload.database} on PostgreSQL {workload.server_version // 10000}"
    where += f", judged as {workload.profile}"
    loads = workload.loads
    if not workload.has_statements:
        return [f"{where}: no statistics of statements."]
    if not loads:
        return [f"{where}: no load is recorded."]
    counted, saving = sum(load.wal_bytes or 0 for load in loads), sum(load.saving_bytes or 0 for load in loads)
    found = f"{where}: {plural(len(loads), 'load')}" + (f" wrote {size(counted)} of WAL." if counted else ".")
    share = f" ({min(saving / counted, 1):.0%})" if counted else ""
    worth = f"Batching would save {size(saving)}{share}." if saving else "No saving was found."
    if by_profile := sum(load.saving_bytes or 0 for load in loads if load.remedy == "profile"):
        of_all = f" ({min(by_profile / counted, 1):.0%} of all WAL)" if counted else ""
        worth += f" {workload.profile} alone saves {size(by_profile)}{of_all}, with no statement or table changed."
    if unsure := sum(load.saving_bytes is None for load in loads):
        worth += f" That leaves out {plural(unsure, 'load')} whose saving is not known."
    return [found, worth]


def verdict(judged: Verdict) -> str:
    return _VERDICTS[judged]


def operation(load: Load) -> str:
    return _OPERATIONS.get(load.operation, load.operation.upper())


def figures(load: Load) -> list[str]:
    """The cells under FIGURES."""
    return [
        "?" if load.saving_bytes is None else size(load.saving_bytes),
        "?" if load.saving_share is None else f"{load.saving_share:.0%}",
        "?" if load.wal_bytes is None else size(load.wal_bytes),
        "?" if load.rows is None else f"{load.rows:,}",
        f"{load.calls:,}",
    ]


def parts(load: Load) -> dict[str, float]:
    """A load's WAL by PARTS. They add up to the server's count, where there is one."""
    saving = load.saving_bytes or 0
    heap, indexes = max((load.heap_bytes or 0) - saving, 0), load.index_bytes or 0
    left = heap + indexes if load.wal_bytes is None else max(load.wal_bytes - saving, 0)
    scale = left / (heap + indexes) if heap + indexes > left else 1
    return {"saving": saving, "heap": heap * scale, "indexes": indexes * scale, "other": max(left - heap - indexes, 0)}


def outcome(load: Load) -> str:
    """What follows the load's name in its title."""
    if not load.saving_bytes:
        return verdict(load.verdict)
    means = {"copy": "a batched COPY", "profile": "this profile"}.get(load.remedy, "batching")
    share = "" if load.saving_share is None else f" ({load.saving_share:.0%})"
    of = f" of {size(load.wal_bytes)}" if load.wal_bytes else ""
    return f"{verdict(load.verdict)}; {means} would save {size(load.saving_bytes)}{of}{share}"


def query(load: Load, show_all: bool) -> str:
    return load.query if show_all or len(load.query) <= _QUERY_WIDTH else f"{load.query[: _QUERY_WIDTH - 3]}..."


def _cut(remarks: Sequence[Remark], show_all: bool) -> Iterator[Remark]:
    distinct = list(dict.fromkeys(remarks))
    yield from distinct if show_all else distinct[:_LINES_SHOWN]
    if not show_all and len(distinct) > _LINES_SHOWN:
        yield Remark(distinct[0].label, f"and {len(distinct) - _LINES_SHOWN:,} more; --all lists them")


def _per_row(wal: Wal) -> str:
    """Without a share, since a load has its own, of what the server counted."""
    single, multi = wal.single_bytes_per_row, wal.multi_bytes_per_row
    heap = f"the heap takes {single:,.0f} bytes a row one by one and {multi:,.0f} batched"
    return heap + (f"; indexes take {wal.index_bytes_per_row:,.0f}" if wal.index_bytes_per_row else "")


def _wal(lead: str, wal: Wal) -> Iterator[Remark]:
    limits = ["column widths guessed"] * (wal.widths == "assumed")
    if left_out := [*["TOAST"] * wal.may_be_toasted, *wal.unmodelled]:
        limits.append(f"without {some_of(left_out)}")
    yield Remark("wal", "; ".join([lead, *limits]))
    if wal.elsewhere:
        yield Remark("cost", wal.elsewhere)


def _why(reasons: Sequence[Reason], show_all: bool) -> Iterator[Remark]:
    return _cut([Remark("why", with_basis(reason)) for reason in reasons], show_all)


def _help(reasons: Sequence[Reason], show_all: bool) -> Iterator[Remark]:
    return _cut([Remark("help", reason.advice, reason.sql) for reason in reasons if reason.advice], show_all)


def remarks(load: Load, show_all: bool) -> Iterator[Remark]:
    yield from _why(load.reasons, show_all)
    if load.wal and load.saving_bytes:
        yield from _wal(_per_row(load.wal), load.wal)
    yield from (Remark("hazard", hazard.message) for hazard in load.hazards)
    yield from (Remark("note", note) for note in load.notes)
    if load.advice:
        yield Remark("help", load.advice)
    # The load's own advice says whether a COPY can take the statement's place.
    yield from _help([each for each in load.reasons if each.rule != NO_PATH], show_all)
    if load.operation == "copy" and any(each.sql and not each.change for each in load.reasons):
        yield Remark("help", "keep your COPY's own source and options, such as FORMAT csv: they are not shown here")


def table_remarks(table: InsertedTable, show_all: bool) -> Iterator[Remark]:
    yield from _why(table.reasons, show_all)
    if table.wal and table.verdict in ("single", "mixed"):
        yield from _wal(saving_line(table.wal), table.wal)
    yield from _help(table.reasons, show_all)


def more(count: int, noun: str) -> str:
    return f"and {plural(count, f'more {noun}')}; --all lists them"


def _left_out(group: LeftOut, show_all: bool) -> str:
    names = list(group.tables if show_all else group.tables[:_LINES_SHOWN])
    names += [f"and {len(group.tables) - len(names):,} more"] * (len(group.tables) > len(names))
    counts = plural(group.calls, "call") + (f", {size(group.wal_bytes)} of WAL" if group.wal_bytes else "")
    tables = f": {', '.join(names)}" if names else ""
    return f"Not ranked: {plural(group.statements, 'statement')} {group.reason} ({counts}){tables}."


def notes(workload: Workload, show_all: bool) -> list[str]:
    return [*(_left_out(group, show_all) for group in workload.left_out), *workload.notes]


def patterns(workload: Workload) -> list[str]:
    """The values for `bulk-loaded`, each of which fits just its own table."""
    return [glob.escape(name) for name in workload.bulk_loaded]


def _toml_string(text: str) -> str:
    """In ASCII, so that no terminal or encoding can change it. JSON's surrogate pairs would not be valid TOML."""

    def escaped(character: str) -> str:
        if " " <= character <= "~":
            return f"\\{character}" if character in '"\\' else character
        return f"\\u{ord(character):04X}" if character <= "\uffff" else f"\\U{ord(character):08X}"

    return f'"{"".join(map(escaped, text))}"'


def configuration_title(workload: Workload) -> str:
    if workload.bulk_loaded:
        return "For pgmulti.toml, so that CI guards the tables that are loaded in bulk:"
    if not workload.has_statements:
        return "Inserted rows do not show which tables are loaded in bulk. List those in pgmulti.toml, for CI to guard:"
    return "No table was seen to be loaded in bulk, so pgmulti.toml has none to guard:"


def configuration_line(workload: Workload) -> str:
    return f"bulk-loaded = [{', '.join(map(_toml_string, patterns(workload)))}]"
