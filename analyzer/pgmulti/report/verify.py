"""The outcome of `pgmulti verify`, as text and JSON."""

from collections.abc import Iterator

from pgmulti.engine.differences import Differences
from pgmulti.engine.verify_results import Comparison, Inserts, Outcome, Verification
from pgmulti.report.differences import difference_lines, differences_json, totals_line
from pgmulti.report.excerpts import place
from pgmulti.report.json_format import Json, dumps, place_json
from pgmulti.report.terminal import Paint, plural, printable
from pgmulti_rules.facts import Location

_STYLES = {"disagree": "error", "agree": "multi", "unknown": "unknown", "not-observable": "note", "trigger": "note"}


def _records(inserts: Inserts) -> str:
    counted = f"{plural(inserts.tuples, 'tuple')} in {plural(inserts.records, 'record')}"
    if inserts.verdict == "mixed":
        counted += f", {inserts.single_records:,} of them single"
    if inserts.is_batched:
        return f"{counted}, at most {inserts.most_per_record:,} in one"
    return f"{counted}, so nothing was batched" if inserts.multi_records else counted


def _total(result: Verification, outcome: Outcome, total: str) -> str:
    one_row = sum(each.outcome == outcome and each.is_one_row for each in result.comparisons)
    return f"{total} ({one_row:,} of one row)" if one_row else total


def _lines(each: Comparison, profile: str, paint: Paint) -> Iterator[str]:
    table = each.table if each.table == each.target else f"{each.table} (through {each.target})"
    outcome = paint(_STYLES[each.outcome], each.outcome.replace("-", " "))
    yield f"{place(each.location)}: {outcome}: {each.operation or 'write'} into {printable(table)}"
    rules = ", ".join(dict.fromkeys(reason.rule for reason in each.reasons))
    if each.outcome != "trigger":
        yield f"    {printable(profile)}: {each.predicted or 'no write listed'}" + (f" ({rules})" if rules else "")
    observed = f"{each.inserts.verdict} ({_records(each.inserts)})" if each.inserts.verdict else each.note
    yield f"    server: {observed}"


def render_text(
    result: Verification, paint: Paint, lists_all: bool, against: Differences | None = None
) -> Iterator[str]:
    for comparison in result.comparisons:
        if lists_all or comparison.outcome not in ("agree", "trigger"):
            yield from _lines(comparison, result.profile, paint)
    for each in result.not_run:
        yield f"{place(each.location)}: {paint('warning', each.kind)}: {printable(each.message)}"
    for difference in against.found if against else ():
        yield from difference_lines(difference, paint)
    if result.version_note:
        yield f"{paint('note', 'note[unsupported-version]')}: {result.version_note}"
    totals = [
        _total(result, "disagree", plural(result.count("disagree"), "disagreement")),
        _total(result, "agree", f"{result.count('agree'):,} agreed"),
    ]
    rejected = sum(each.kind == "rejected" for each in result.not_run)
    others = {
        "written by triggers": result.count("trigger"),
        "unknown": result.count("unknown"),
        "not observable": result.count("not-observable"),
        "rejected": rejected,
        "skipped": len(result.not_run) - rejected,
    }
    totals += [f"{count:,} {name}" for name, count in others.items() if count]
    yield paint("strong", printable(f"profile {result.profile}, server {result.server_version}: {', '.join(totals)}"))
    if against:
        yield paint("strong", totals_line(against))


def why_nothing_was_compared(result: Verification) -> str:
    causes = []
    for kind in ("rejected", "skipped"):
        if found := [each for each in result.not_run if each.kind == kind]:
            causes.append(f"{len(found):,} {kind} ({place(found[0].location)}: {found[0].message})")
    for outcome in ("unknown", "not-observable", "trigger"):
        if writes := [each for each in result.comparisons if each.outcome == outcome]:
            first = writes[0]
            why = first.note or "; ".join(reason.message for reason in first.reasons)
            name = "written by triggers" if outcome == "trigger" else outcome.replace("-", " ")
            causes.append(f"{len(writes):,} {name} ({place(first.location)}: {why})")
    return f"no write could be compared: {', '.join(causes) or 'the scripts insert no rows'}"


def _at(location: Location) -> Json:
    return place_json(location) | {"end_line": location.end_line}


def _comparison(each: Comparison) -> Json:
    return _at(each.location) | {
        "operation": each.operation,
        "target": each.target,
        "table": each.table,
        "outcome": each.outcome,
        "predicted": each.predicted,
        "observed": each.inserts.verdict,
        "single_records": each.inserts.single_records,
        "multi_records": each.inserts.multi_records,
        "tuples": each.inserts.tuples,
        "most_per_record": each.inserts.most_per_record,
        "batched": each.inserts.is_batched,
        "one_row": each.is_one_row,
        "reasons": [{"rule": reason.rule, "message": reason.message, "basis": reason.basis} for reason in each.reasons],
        "note": each.note or None,
    }


def render_json(result: Verification, against: Differences | None = None) -> str:
    return dumps(
        {
            "profile": result.profile,
            "server_version": result.server_version,
            "version_note": result.version_note or None,
            "disagreements": result.count("disagree"),
            "comparisons": list(map(_comparison, result.comparisons)),
            "not_run": [
                _at(each.location) | {"kind": each.kind, "message": each.message, "sqlstate": each.sqlstate}
                for each in result.not_run
            ],
        }
        | (differences_json(against) if against else {})
    )
