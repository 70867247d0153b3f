"""The report of `coverage`, as text and JSON."""

from collections import Counter
from collections.abc import Iterator

from pgmulti.engine.coverage import Coverage, GateCoverage
from pgmulti.report.excerpts import place
from pgmulti.report.grid import Grid, aligned
from pgmulti.report.input_errors import error_json, error_lines, errors_title
from pgmulti.report.json_format import Json, dumps, place_json
from pgmulti.report.reference import gate_options
from pgmulti.report.terminal import Paint, plural, printable
from pgmulti_rules.profile import Gate


def _name(gate: Gate) -> str:
    """The rule, with what sets this gate apart from another of the same rule."""
    options = ", ".join(gate_options(gate))
    return printable(f"{gate.rule.id} ({options})") if options else gate.rule.id


def _row(covered: GateCoverage) -> list[str]:
    first = covered.alone or covered.beside
    where = place(first[0]) if first else ""
    if covered.status == "beside":
        where += f", beside {', '.join(covered.companions)}"
    counts = f"{len(covered.alone):,}", f"{len(covered.beside):,}"
    return [covered.operation, _name(covered.gate), covered.gate.basis, covered.status, *counts, where]


def render_text(coverage: Coverage, paint: Paint) -> Iterator[str]:
    header = ["operation", "gate", "basis", "status", "alone", "beside", "first at"]
    yield from aligned(Grid(header, list(map(_row, coverage.gates)), numeric=range(4, 6)), paint)
    for covered in coverage.gates:
        if covered.case:
            seen = "never reached" if covered.status == "never" else "only reached together with another gate"
            yield ""
            yield paint("strong", f"-- {covered.operation}, {_name(covered.gate)}: {seen}")
            if covered.case.note:
                yield f"-- {printable(covered.case.note)}"
            yield from map(printable, covered.case.sql.splitlines())
    if coverage.errors:
        yield from ("", paint("strong", errors_title(coverage.errors)))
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
