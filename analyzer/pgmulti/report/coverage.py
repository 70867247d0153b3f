"""The report of `coverage`, as text and JSON."""

from collections import Counter
from collections.abc import Iterator

from pgmulti.engine.coverage import Coverage, GateCoverage
from pgmulti.report.compare_json import error_json
from pgmulti.report.compare_tables import Grid, aligned, error_lines
from pgmulti.report.excerpts import place
from pgmulti.report.json_format import Json, dumps, place_json
from pgmulti.report.terminal import Paint, plural, printable
from pgmulti_rules.profile import Gate


def _name(gate: Gate) -> str:
    """The rule, with what sets this gate apart from another of the same rule."""
    defaults = {name: valid[0] if valid else "" for name, valid in gate.rule.parameters.items()}
    chosen = [f"{name} = {value}" for name, value in gate.parameters.items() if value != defaults[name]]
    options = ", ".join([f"{gate.tables} tables"] * (gate.tables != "all") + chosen)
    return printable(f"{gate.rule.id} ({options})") if options else gate.rule.id


def _row(covered: GateCoverage) -> list[str]:
    first = covered.alone or covered.beside
    where = place(first[0]) if first else ""
    where += f", beside {', '.join(covered.companions)}" if covered.status == "beside" else ""
    counts = f"{len(covered.alone):,}", f"{len(covered.beside):,}"
    return [covered.operation, _name(covered.gate), covered.gate.basis, covered.status, *counts, where]


def render_text(coverage: Coverage, paint: Paint) -> Iterator[str]:
    header = ["operation", "gate", "basis", "status", "alone", "beside", "first at"]
    yield from aligned(Grid(header, list(map(_row, coverage.gates)), numeric=range(4, 6)), paint)
    for covered in coverage.gates:
        if covered.case:
            seen = "never reached" if covered.status == "never" else "only beside another"
            yield ""
            yield paint("strong", f"-- {covered.operation}, {_name(covered.gate)}: {seen}")
            yield from [f"-- {printable(covered.case.note)}"] if covered.case.note else []
            yield from map(printable, covered.case.sql.splitlines())
    if coverage.errors:
        yield from ("", paint("strong", f"{plural(len(coverage.errors), 'error')} in the input"))
        yield from error_lines(coverage.errors)
    counts = Counter(covered.status for covered in coverage.gates)
    yield ""
    yield (
        f"{printable(coverage.profile)}: {plural(coverage.writes, 'write')}, {plural(len(coverage.gates), 'gate')} "
        f"({counts['alone']} alone, {counts['beside']} only beside another, {counts['never']} never)"
    )


def _gate(covered: GateCoverage) -> Json:
    gate, case = covered.gate, covered.case
    return {
        "operation": covered.operation,
        "rule": gate.rule.id,
        "basis": gate.basis,
        "tables": gate.tables,
        "parameters": dict(gate.parameters),
        "status": covered.status,
        "alone": list(map(place_json, covered.alone)),
        "beside": list(map(place_json, covered.beside)),
        "companions": covered.companions,
        "case": case and {"sql": case.sql or None, "alone": case.alone, "note": case.note or None},
    }


def render_json(coverage: Coverage) -> str:
    return dumps(
        {
            "profile": coverage.profile,
            "write_count": coverage.writes,
            "gates": list(map(_gate, coverage.gates)),
            "diagnostics": list(map(error_json, coverage.errors)),
        }
    )
