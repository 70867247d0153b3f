"""The JSON contract, written out by hand so that a change to a class cannot change it."""

import json
from typing import Any

from pgmulti.engine.results import Diagnostic, Hazard, Reason, Report, Table, Wal, Write
from pgmulti_rules.facts import Location

FORMAT_VERSION = 1
Json = dict[str, Any]


def place_json(location: Location) -> Json:
    return {"path": location.path, "line": location.line, "column": location.column}


def _reason(reason: Reason) -> Json:
    return {
        "rule": reason.rule,
        "message": reason.message,
        "advice": reason.advice,
        "basis": reason.basis,
        "origin": place_json(reason.origin) if reason.origin else None,
        "necessity": reason.necessity,
        "sql": reason.sql or None,
    }


def _hazard(hazard: Hazard) -> Json:
    origin = place_json(hazard.origin) if hazard.origin else None
    return {"rule": hazard.rule, "message": hazard.message, "basis": hazard.basis, "origin": origin}


def _wal(wal: Wal) -> Json:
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
    }


def _verdict(judged: Table | Write) -> Json:
    return {"target": judged.target, "verdict": judged.verdict, "reasons": list(map(_reason, judged.reasons))}


def _table(judged: Table | Write) -> Json:
    return _verdict(judged) | {
        "partitions": list(map(_verdict, judged.partitions)),
        "hazards": list(map(_hazard, judged.hazards)),
        "wal": _wal(judged.wal) if judged.wal else None,
    }


def _write(write: Write) -> Json:
    return {
        **place_json(write.location),
        "end_line": write.end_line,
        "operation": write.operation,
        **_table(write),
        "basis": write.basis,
        "assumed_gates": list(write.assumed_gates),
    }


def _diagnostic(diagnostic: Diagnostic) -> Json:
    described = {"rule": diagnostic.rule, "severity": diagnostic.severity, "message": diagnostic.message}
    return {
        **place_json(diagnostic.location),
        **described,
        "advice": diagnostic.advice or "; ".join(dict.fromkeys(cause.advice for cause in diagnostic.causes)),
        "sql": diagnostic.sql or " ".join(dict.fromkeys(cause.sql for cause in diagnostic.causes if cause.sql)) or None,
        "tables": list(diagnostic.tables),
        "causes": list(map(_reason, diagnostic.causes)),
    }


def dumps(document: Json) -> str:
    """One entry of each list a line: readable, easy to grep, and quick to write."""

    def value(content: Any) -> str:
        if isinstance(content, list) and content:
            return "[\n" + ",\n".join(f"  {json.dumps(entry)}" for entry in content) + "\n ]"
        return json.dumps(content)

    fields = {"format_version": FORMAT_VERSION} | document
    return "{\n" + ",\n".join(f' "{key}": {value(content)}' for key, content in fields.items()) + "\n}\n"


def render(report: Report, of_tables: bool) -> str:
    judged = {"tables": list(map(_table, report.tables))} if of_tables else {"writes": list(map(_write, report.writes))}
    return dumps({"profile": report.profile, **judged, "diagnostics": list(map(_diagnostic, report.diagnostics))})
