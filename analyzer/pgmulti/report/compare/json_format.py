"""A comparison as JSON."""

from collections.abc import Iterable

from pgmulti.engine.compare.results import COUNTS, Cell, Comparison, Row
from pgmulti.report.input_errors import error_json
from pgmulti.report.json_format import Json, dumps, hazard_json, place_json, reason_json


def cell_json(cell: Cell) -> Json:
    partitions = dict.fromkeys((leaf.target, leaf.verdict) for write in cell.writes for leaf in write.partitions)
    return {
        "verdict": cell.verdict,
        "basis": cell.writes[0].basis if cell.writes else None,
        "assumed_gates": cell.assumed_gates,
        "one_row": cell.is_one_row,
        "reasons": list(map(reason_json, cell.reasons)),
        "partitions": [{"target": target, "verdict": verdict} for target, verdict in partitions],
        "hazards": list(map(hazard_json, cell.hazards)),
        "errors": [{"rule": error.rule, "message": error.message} for error in cell.errors],
    }


def statement_json(row: Row) -> Json:
    return place_json(row.location) | {
        "end_line": row.location.end_line,
        "operation": row.operation,
        "target": row.target,
        "sql": row.sql,
        "differs": row.differs,
    }


def errors_json(comparison: Comparison) -> list[Json]:
    return [error_json(error) | {"profiles": profiles} for error, profiles in comparison.profiles_by_error().items()]


def render(comparison: Comparison, listed: Iterable[Row]) -> str:
    profiles = comparison.profiles
    return dumps(
        {
            "profiles": profiles,
            "totals": [
                {"operation": total.operation, "profile": total.profile, **dict(zip(COUNTS, total.counts, strict=True))}
                for total in comparison.totals()
            ],
            "blockers": [
                {"profile": profile, "rule": cost.rule, "statements": cost.statements, "alone": cost.alone}
                for profile in profiles
                for cost in comparison.costs(profile)
            ],
            "statements": [
                statement_json(row) | {"profiles": dict(zip(profiles, map(cell_json, row.cells), strict=True))}
                for row in listed
            ],
            "diagnostics": errors_json(comparison),
        }
    )
