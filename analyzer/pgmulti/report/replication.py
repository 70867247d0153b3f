"""The report of `replication`, as text and as JSON."""

from collections import Counter
from collections.abc import Iterator

from pgmulti.engine.replication import JudgedRun, Replication
from pgmulti.engine.results import Write
from pgmulti.engine.subscriber_results import Fault, Stop, SubscriberCheck, SubscriberProbe, TableCheck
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
        "one_row": run.rows == 1,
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


def render_json(result: Replication, check: SubscriberCheck | None = None) -> str:
    document = json_format.report_json(result.report, of_tables=False)
    return json_format.dumps(
        document
        | {
            "runs": list(map(_run_json, result.runs)),
            "publications": list(result.publications),
            "statements_before_publication": result.early,
        }
        | ({"subscriber": _check_json(check)} if check else {})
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
    counts = Counter("of one row" if judged.run.rows == 1 else judged.verdict for judged in result.runs)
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


def _table_json(table: TableCheck) -> json_format.Json:
    return {
        "target": table.target,
        "operation": table.operation,
        "outcome": table.outcome,
        "predicted": table.predicted,
        "observed": table.observed,
        "wal": _inserts_json(table.inserts),
        "rows": table.rows and table.rows._asdict() | {"equal": table.rows.are_equal},
        "stop": _stop_json(table.stop),
        "note": table.note or None,
    }


def _check_json(check: SubscriberCheck) -> json_format.Json:
    return {
        "server_version": check.server_version,
        "tables": list(map(_table_json, check.tables)),
        "stop": _stop_json(check.stop),
        "not_run": [
            json_format.place_json(each.location)
            | {"kind": each.kind, "message": each.message, "sqlstate": each.sqlstate}
            for each in check.not_run
        ],
    }


def _evidence(table: TableCheck) -> Iterator[str]:
    inserts, rows = table.inserts, table.rows
    if table.stop:
        yield table.stop.message
    elif inserts.tuples:
        most = f", at most {inserts.most_per_record:,} in one" if inserts.is_batched else ""
        predicted = f"predicted {table.predicted}, but " if table.outcome == "disagree" else ""
        yield (predicted if table.observed != table.predicted else "") + (
            f"{plural(inserts.tuples, 'tuple')} in {plural(inserts.records, 'record')}{most}"
        )
    if rows and rows.are_equal:
        yield plural(rows.publisher, "equal row")
    elif rows:
        yield f"{rows.missing:,} of {plural(rows.publisher, 'row')} missing, {rows.extra:,} extra"
    if table.note:
        yield table.note


def render_check(check: SubscriberCheck, paint: Paint) -> Iterator[str]:
    """What follows the verdicts, with --dsn."""
    yield ""
    yield paint("strong", "On a real subscriber")
    for table in check.tables:
        if table.operation == "table-sync":
            yield f"  {printable(table.target)}"
        outcome = paint("error", table.outcome) if table.outcome == "disagree" else table.outcome.replace("-", " ")
        evidence = printable("; ".join(_evidence(table)))
        yield f"    {table.operation:<10}  {outcome}{evidence and ': '}{evidence}"
    for each in check.not_run:
        yield f"{excerpts.place(each.location)}: {paint('warning', each.kind)}: {printable(each.message)}"
    if check.stop:
        yield f"{paint('error', 'error')}: {printable(check.stop.message)}"
    counts = Counter(table.outcome.replace("-", " ") for table in check.tables)
    totals = {"agree": 0, "disagree": 0} | counts
    yield ""
    yield printable(f"server {check.server_version}: {', '.join(f'{n:,} {name}' for name, n in totals.items())}")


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
