"""The report of `coverage`, as text and JSON."""

from collections import Counter
from collections.abc import Iterator

from pgmulti.engine.coverage import Case, Coverage, GateCoverage, Reach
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


def _reach_lines(what: str, reaches: tuple[Reach, ...], paint: Paint) -> Iterator[str]:
    rows = [
        [each.operation, _name(each.gate), each.status, f"{len(each.places):,}", "".join(map(place, each.places[:1]))]
        for each in reaches
    ]
    if rows:
        yield from aligned(Grid(["operation", what, "status", "writes", "first at"], rows, numeric=range(3, 4)), paint)
        yield ""


def _case_lines(title: str, case: Case | None, paint: Paint) -> Iterator[str]:
    if case:
        yield paint("strong", f"-- {title}")
        if case.note:
            yield f"-- {printable(case.note)}"
        yield from map(printable, case.sql.splitlines())
        yield ""


def _reach_total(what: str, reaches: tuple[Reach, ...]) -> str:
    never = sum(each.status == "never" for each in reaches)
    return f", {plural(len(reaches), what)} ({never} never reached)" if reaches else ""


def render_text(whole: Coverage, paint: Paint, shows_all: bool) -> Iterator[str]:
    coverage = whole if shows_all else whole.of_changes()
    if coverage.gates:
        header = ["operation", "gate", "basis", "status", "alone", "beside", "first at"]
        yield from aligned(Grid(header, list(map(_row, coverage.gates)), numeric=range(4, 6)), paint)
        yield ""
    reaches = {"hazard": coverage.hazards, "removed gate": coverage.removed}
    for what, found in reaches.items():
        yield from _reach_lines(what, found, paint)
    for what, found in reaches.items():
        for each in found:
            yield from _case_lines(f"{each.operation}, {what} {_name(each.gate)}: never reached", each.case, paint)
    for covered in coverage.gates:
        seen = "never reached" if covered.status == "never" else "only reached together with another gate"
        yield from _case_lines(f"{covered.operation}, {_name(covered.gate)}: {seen}", covered.case, paint)
    if coverage.errors:
        yield paint("strong", errors_title(coverage.errors))
        yield from error_lines(coverage.errors)
        yield ""
    if hidden := len(whole.gates) + len(whole.hazards) - len(coverage.gates) - len(coverage.hazards):
        yield f"Gates and hazards that are as in {coverage.release} are left out ({hidden}); --all lists them."
    counts = Counter(covered.status for covered in coverage.gates)
    writes = plural(coverage.writes, "write")
    writes += f" ({coverage.one_row_writes:,} of one row)" if coverage.one_row_writes else ""
    yield (
        f"{printable(coverage.profile)}: {writes}, {plural(len(coverage.gates), 'gate')} "
        f"({counts['alone']} alone, {counts['beside']} only beside another, {counts['never']} never)"
    ) + "".join(_reach_total(what, found) for what, found in reaches.items())


def _entry(covered: GateCoverage | Reach, places: Json) -> Json:
    gate, case = covered.gate, covered.case
    return {
        "operation": covered.operation,
        "rule": gate.rule.id,
        "basis": gate.basis,
        "tables": gate.tables,
        "parameters": dict(gate.parameters),
        "changed": covered.is_changed,
        "status": covered.status,
        **places,
        "case": case and {"sql": case.sql or None, "alone": case.alone, "note": case.note or None},
    }


def _gate(covered: GateCoverage) -> Json:
    alone, beside = list(map(place_json, covered.alone)), list(map(place_json, covered.beside))
    return _entry(covered, {"alone": alone, "beside": beside, "companions": covered.companions})


def _reach(reach: Reach) -> Json:
    return _entry(reach, {"places": list(map(place_json, reach.places))})


def render_json(coverage: Coverage) -> str:
    return dumps(
        {
            "profile": coverage.profile,
            "release": coverage.release,
            "write_count": coverage.writes,
            "one_row_count": coverage.one_row_writes,
            "gates": list(map(_gate, coverage.gates)),
            "hazards": list(map(_reach, coverage.hazards)),
            "removed_gates": list(map(_reach, coverage.removed)),
            "diagnostics": list(map(error_json, coverage.errors)),
        }
    )
