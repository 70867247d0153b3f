"""A workload as JSON."""

from pgmulti.engine.workload.results import InsertedTable, LeftOut, Load, Workload
from pgmulti.report.json_format import Json, dumps, hazard_json, verdict_json, wal_json
from pgmulti.report.workload import phrases


def _judged(judged: Load | InsertedTable) -> Json:
    return verdict_json(judged) | {"rows": judged.rows, "wal": wal_json(judged.wal) if judged.wal else None}


def _load(load: Load) -> Json:
    return {
        "query": load.query,
        "operation": load.operation,
        **_judged(load),
        "calls": load.calls,
        "wal_bytes": load.wal_bytes,
        "saving_bytes": load.saving_bytes,
        "saving_share": load.saving_share,
        "heap_bytes": load.heap_bytes,
        "index_bytes": load.index_bytes,
        "remedy": load.remedy or None,
        "advice": load.advice or None,
        "hazards": list(map(hazard_json, load.hazards)),
        "notes": load.notes,
    }


def _left_out(group: LeftOut) -> Json:
    return {
        "kind": group.kind,
        "reason": group.reason,
        "statements": group.statements,
        "calls": group.calls,
        "wal_bytes": group.wal_bytes,
        "tables": group.tables,
    }


def render(workload: Workload) -> str:
    return dumps(
        {
            "profile": workload.profile,
            "database": workload.database,
            "server_version": workload.server_version,
            "has_statements": workload.has_statements,
            "loads": list(map(_load, workload.loads)),
            "tables": list(map(_judged, workload.tables)),
            "left_out": list(map(_left_out, workload.left_out)),
            "notes": list(workload.notes),
            "bulk_loaded": phrases.patterns(workload),
            "configuration": phrases.configuration_line(workload),
        }
    )
