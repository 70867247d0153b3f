"""Compares the verdicts of `replication` with what a subscriber did."""

from collections.abc import Iterator, Sequence

from pgmulti.engine.replication import JudgedRun, Replication
from pgmulti.engine.results import Verdict, Write
from pgmulti.engine.subscriber_results import Outcome, TableCheck
from pgmulti.engine.verify_results import Inserts
from pgmulti.server.subscriber.follower import Seen

Finding = tuple[Outcome, str]
_WORST_FIRST: tuple[Outcome, ...] = ("disagree", "agree", "unknown", "not-observable")
_TRUNCATED: Finding = ("not-observable", "the records from before a TRUNCATE name a file that is gone")


def compare(prediction: Replication, synced: Seen, applied: Seen) -> Iterator[TableCheck]:
    runs: dict[str, list[JudgedRun]] = {}
    for judged in prediction.runs:
        runs.setdefault(judged.run.table, []).append(judged)
    writes = prediction.report.writes
    hazards = [(write.target, hazard.rule) for write in writes if write.target in runs for hazard in write.hazards]
    must_stop = {name for name, rule in hazards if rule == "apply-worker-stops"}
    stoppers = must_stop | {name for name, rule in hazards if rule == "apply-trigger-fails"}
    outcome: Outcome
    for write in writes:
        name, is_apply = write.target, write.operation == "apply"
        seen = applied if is_apply else synced
        stop = None if is_apply else synced.failed_syncs.get(name) or applied.failed_syncs.get(name)
        if stop:
            outcome, note = "disagree", ""
        elif is_apply and name in applied.failed_syncs:
            outcome, note = "not-observable", "its initial sync failed"
        elif seen.stop:
            outcome, note = _after_a_stop(name, seen, stoppers if is_apply else set())
        elif is_apply and name in must_stop and name in seen.inserts:
            outcome, note = "disagree", "the profile says that the worker stops, and it went on"
        else:
            outcome, note = _of_table(write, seen, runs.get(name, []))
        inserts = seen.inserts.get(name, Inserts())
        yield TableCheck(
            target=name,
            operation=write.operation,
            outcome=outcome,
            predicted=write.verdict,
            observed=("multi" if inserts.is_batched else "single") if inserts.tuples else None,
            inserts=inserts,
            rows=seen.rows.get(name),
            stop=stop,
            note=note,
        )


def _after_a_stop(name: str, seen: Seen, stoppers: set[str]) -> Finding:
    if seen.stop and seen.stop.is_crash:
        return "not-observable", "the server crashed"
    if name in stoppers:
        return "agree", "the profile says that the worker stops"
    if not stoppers and name in seen.rows and not seen.rows[name].are_equal:
        return "disagree", "the worker stopped before all its changes were applied"
    return "not-observable", "the worker stopped"


def _of_table(write: Write, seen: Seen, runs: Sequence[JudgedRun]) -> Finding:
    leaves = {leaf.target: leaf.verdict for leaf in write.partitions} or {write.target: write.verdict}
    rows, on_rows = seen.rows.get(write.target), ""
    if rows and not rows.are_equal:
        if not seen.fires_triggers & {write.target, *leaves}:
            return "disagree", "the rows differ"
        on_rows = "a trigger that fires on the subscriber may explain the rows"
    findings = []
    for name, verdict in leaves.items():
        inserts = seen.inserts.get(name, Inserts())
        if verdict == "multi" and not inserts.is_batched and name in seen.truncated:
            findings.append(_TRUNCATED)
        else:
            findings.append(_of_records(write.operation, verdict, inserts, runs))
    outcome, note = min(findings, key=lambda finding: _WORST_FIRST.index(finding[0]))
    return outcome, note or on_rows


def _of_records(operation: str, verdict: Verdict, inserts: Inserts, runs: Sequence[JudgedRun]) -> Finding:
    if not inserts.tuples:
        return "not-observable", "no rows arrived this way"
    if verdict not in ("single", "multi"):
        return "unknown", ""
    if operation == "table-sync":
        # COPY takes one path for all rows, however few or wide they are.
        return ("agree" if inserts.verdict == verdict else "disagree"), ""
    if verdict == "single":
        return ("disagree" if inserts.is_batched else "agree"), ""
    # The most rows that can arrive without a batch of two.
    most_unbatched = sum((judged.run.alone or 0) + 1 for judged in runs)
    if not inserts.is_batched:
        if inserts.tuples > max(most_unbatched, 1):
            return "disagree", "a row too wide to share a page looks the same" if inserts.multi_records else ""
        return "not-observable", "too few rows arrived for a batch"
    if all(judged.batched is not None and judged.run.is_exact for judged in runs):
        rows = [judged.run.rows or 0 for judged in runs]
        alone = sum(min(count, judged.run.alone or 0) for count, judged in zip(rows, runs, strict=True))
        batched = sum(judged.batched or 0 for judged in runs)
        if sum(rows) == inserts.tuples and not batched <= inserts.multi_tuples <= inserts.tuples - alone:
            return "disagree", f"the profile says that {batched:,} of them are batched"
    return "agree", ""
