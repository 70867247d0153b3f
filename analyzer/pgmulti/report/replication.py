"""The report of `replication`, as text and as JSON."""

from collections import Counter
from collections.abc import Iterator

from pgmulti.engine.replication import JudgedRun, Replication
from pgmulti.engine.results import Write
from pgmulti.engine.subscriber_results import Fault, Stop, SubscriberProbe
from pgmulti.engine.verify_results import Inserts
from pgmulti.report import excerpts, json_format
from pgmulti.report.terminal import Paint, plural, printable
from pgmulti_rules.gates.replication import describe_break

_RUNS_SHOWN = 20


def _run_json(judged: JudgedRun) -> json_format.Json:
    run, ended_by = judged.run, judged.run.ended_by
    return json_format.place_json(run.at) | {
        "end_line": run.end_line,
        "target": run.table,
        "statements": run.statements,
        "rows": run.rows if run.is_exact else None,
        "batched_rows": judged.batched,
        "verdict": judged.verdict,
        "rules": list(dict.fromkeys(reason.rule for reason in judged.reasons)),
        "ended_by": {
            "kind": ended_by.kind,
            "target": ended_by.table or None,
            "message": describe_break(ended_by),
            "origin": json_format.place_json(ended_by.at) if ended_by.at else None,
        },
    }


def render_json(result: Replication) -> str:
    document = json_format.report_json(result.report, of_tables=False)
    return json_format.dumps(
        document
        | {
            "runs": list(map(_run_json, result.runs)),
            "publications": list(result.publications),
            "statements_before_publication": result.early,
        }
    )


def _verdict_lines(write: Write, paint: Paint) -> Iterator[str]:
    rules = ", ".join(dict.fromkeys(reason.rule for reason in write.reasons))
    assumed = f": {', '.join(write.assumed_gates)}" if write.assumed_gates else ""
    basis = f" ({write.basis}{assumed})" if write.verdict != "unknown" else ""
    yield f"  {write.operation:<10}  {paint(write.verdict, write.verdict)}{f' [{rules}]' if rules else ''}{basis}"
    for leaf in write.partitions:
        if leaf.verdict != write.verdict:
            yield f"{'':14}{paint(leaf.verdict, leaf.verdict)} partition {printable(leaf.target)}"


def _run_line(judged: JudgedRun, paint: Paint) -> str:
    run = judged.run
    bound = "" if run.is_exact else "at most "
    rows = "rows not known" if run.rows is None else bound + plural(run.rows, "row")
    batched = f", {judged.batched:,} batched" if judged.batched else ""
    at = run.ended_by.at
    where = f" at line {at.line}" if at and at != run.at and at.path == run.at.path else ""
    what = printable(f"{run.table}, {rows}{batched}; ended by {describe_break(run.ended_by)}{where}")
    return f"  {excerpts.place(run.at)}: {paint(judged.verdict, judged.verdict)} {what}"


def render_text(result: Replication, paint: Paint, everything: bool) -> Iterator[str]:
    report = result.report
    for diagnostic in report.diagnostics:
        yield from excerpts.render(diagnostic, paint)
        yield ""
    for write in report.writes:
        if write.operation == "table-sync":
            yield paint("strong", printable(write.target))
        yield from _verdict_lines(write, paint)
    if report.writes:
        yield ""
    if result.runs:
        yield paint("strong", "Runs of consecutive inserts")
        shown = result.runs if everything else result.runs[:_RUNS_SHOWN]
        yield from (_run_line(judged, paint) for judged in shown)
        if len(shown) < len(result.runs):
            yield f"  and {len(result.runs) - len(shown):,} more (--all lists them)"
        yield ""
    if result.early:
        yield f"{plural(result.early, 'statement')} wrote before any publication; only the initial sync has those rows"
    counts = Counter(judged.verdict for judged in result.runs)
    outcomes = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(counts.items()))
    tables = plural(sum(write.operation == "table-sync" for write in report.writes), "table")
    source = f"in {', '.join(result.publications)}" if result.publications else "and no publication"
    runs = plural(len(result.runs), "run") + (f" ({outcomes})" if outcomes else "")
    yield printable(f"{report.profile}: {tables} {source}; {runs}")


def fault_lines(fault: Fault) -> Iterator[str]:
    """In Markdown, for a review mail."""
    yield f"### {fault.operation}, {fault.case}"
    yield from ("", printable(fault.message[:1].upper() + fault.message[1:]), "")
    yield from ("```sql", *fault.script.splitlines(), "```", "")


def _inserts_json(inserts: Inserts) -> json_format.Json:
    return {
        "single_records": inserts.single_records,
        "multi_records": inserts.multi_records,
        "tuples": inserts.tuples,
        "most_per_record": inserts.most_per_record,
    }


def _stop_json(stop: Stop | None) -> json_format.Json | None:
    return stop and {"error": stop.error, "crash": stop.is_crash}


def subscriber_probe_json(result: SubscriberProbe) -> json_format.Json:
    return {
        "skipped": result.skipped or None,
        "observations": [
            {"case": case, "operation": operation, "wal": _inserts_json(inserts), "stop": _stop_json(stop)}
            for case, operation, inserts, stop in result.observations
        ],
        "faults": [fault._asdict() for fault in result.faults],
        "unexpressed": result.unexpressed,
    }
