"""The JSON output. Each field is listed here, so that a change to a class cannot change it."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pgmulti.engine.results import Diagnostic, Hazard, Reason, Report, Table, Wal, Write
from pgmulti_rules.facts import Location

if TYPE_CHECKING:
    from pgmulti.engine.workload.results import InsertedTable, Load

FORMAT_VERSION = 1
Json = dict[str, Any]
_MOST_SHARED = 100


def place_json(location: Location) -> Json:
    return {"path": location.path, "line": location.line, "column": location.column}


def reason_json(reason: Reason) -> Json:
    return {
        "rule": reason.rule,
        "message": reason.message,
        "advice": reason.advice,
        "basis": reason.basis,
        "origin": place_json(reason.origin) if reason.origin else None,
        "necessity": reason.necessity,
        "sql": reason.sql or None,
    }


def hazard_json(hazard: Hazard) -> Json:
    origin = place_json(hazard.origin) if hazard.origin else None
    return {"rule": hazard.rule, "message": hazard.message, "basis": hazard.basis, "origin": origin}


def wal_json(wal: Wal) -> Json:
    return {
        "single_bytes_per_row": wal.single_bytes_per_row,
        "multi_bytes_per_row": wal.multi_bytes_per_row,
        "tuple_bytes": wal.tuple_bytes,
        "widths": wal.widths,
        "assumed_columns": list(wal.assumed_columns),
        "may_be_toasted": wal.may_be_toasted,
        "rows": wal.rows,
        "single_bytes": wal.single_bytes,
        "multi_bytes": wal.multi_bytes,
        "index_bytes_per_row": wal.index_bytes_per_row,
        "saving_share": wal.saving_share,
        "unmodelled": list(wal.unmodelled),
        "elsewhere": wal.elsewhere or None,
    }


def verdict_json(judged: "Table | Write | Load | InsertedTable") -> Json:
    return {"target": judged.target, "verdict": judged.verdict, "reasons": list(map(reason_json, judged.reasons))}


def _table(judged: Table | Write) -> Json:
    return verdict_json(judged) | {
        "partitions": list(map(verdict_json, judged.partitions)),
        "hazards": list(map(hazard_json, judged.hazards)),
        "wal": wal_json(judged.wal) if judged.wal else None,
    }


class WriteEncoder:
    """A dump's writes share all but their places, so the rest is encoded once."""

    def __init__(self) -> None:
        # By the identities of the shared parts, which the write keeps alive.
        self._encoded: dict[object, tuple[Write, str]] = {}

    def encode(self, write: Write, at: Location) -> str:
        shared = (id(write.reasons), id(write.wal), id(write.partitions), id(write.hazards))
        key = (shared, write.operation, write.target, write.verdict, write.basis, write.assumed_gates, write.one_row)
        if key not in self._encoded:
            if len(self._encoded) >= _MOST_SHARED:
                self._encoded.clear()
            described = {"operation": write.operation, **_table(write)}
            described |= {"basis": write.basis, "assumed_gates": list(write.assumed_gates), "one_row": write.one_row}
            self._encoded[key] = write, json.dumps(described)[1:]
        place = f'"path": {json.dumps(at.path)}, "line": {at.line}, "column": {at.column}, "end_line": {at.end_line}'
        return f"{{{place}, {self._encoded[key][1]}"


def _diagnostic(diagnostic: Diagnostic) -> Json:
    described = {"rule": diagnostic.rule, "severity": diagnostic.severity, "message": diagnostic.message}
    return {
        **place_json(diagnostic.location),
        **described,
        "advice": diagnostic.advice or "; ".join(dict.fromkeys(cause.advice for cause in diagnostic.causes)),
        "sql": diagnostic.sql or " ".join(dict.fromkeys(cause.sql for cause in diagnostic.causes if cause.sql)) or None,
        "tables": list(diagnostic.tables),
        "causes": list(map(reason_json, diagnostic.causes)),
        "wal": wal_json(diagnostic.wal) if diagnostic.wal else None,
    }


def listed(entries: Iterable[str]) -> Iterator[str]:
    """A list's encoded entries, one a line, without its brackets."""
    for entry, following in itertools.pairwise(itertools.chain(entries, [""])):
        yield f"  {entry}," if following else f"  {entry}"


def _lines(fields: Mapping[str, Any]) -> Iterator[str]:
    """One entry of each list a line: readable, easy to grep, and never all in memory. An iterator's are encoded."""
    line = f'{{\n "format_version": {FORMAT_VERSION}'
    for key, content in fields.items():
        yield f"{line},"
        entries = map(json.dumps, content) if isinstance(content, list) else content
        if not isinstance(entries, Iterator):
            line = f' "{key}": {json.dumps(content)}'
        elif first := next(entries, None):
            yield f' "{key}": ['
            yield from listed(itertools.chain([first], entries))
            line = " ]"
        else:
            line = f' "{key}": []'
    yield f"{line}\n}}"


def dumps(document: Json) -> str:
    return "\n".join(_lines(document)) + "\n"


def report_json(report: Report, of_tables: bool, writes: Iterable[str] = ()) -> Json:
    """For `dumps`, once: its lists are encoded as they are read. `writes` are those that the report does not hold."""
    encode = WriteEncoder().encode
    writes = itertools.chain(writes, (encode(write, write.location) for write in report.writes))
    judged = {"tables": map(json.dumps, map(_table, report.tables))} if of_tables else {"writes": writes}
    diagnostics = map(json.dumps, map(_diagnostic, report.diagnostics))
    return {"profile": report.profile, "tools": report.tools, **judged, "diagnostics": diagnostics}


def render_lines(report: Report, of_tables: bool, writes: Iterable[str] = ()) -> Iterator[str]:
    return _lines(report_json(report, of_tables, writes))
