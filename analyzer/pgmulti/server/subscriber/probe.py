"""Sends the built-in cases through a real subscription, and works out the gates of apply and of the initial sync."""

import contextlib
from collections.abc import Iterator, Sequence

import psycopg

from pgmulti.engine.subscriber_results import Fault, Gates, Observation, Phase, Stop, SubscriberProbe
from pgmulti.engine.verify_results import Inserts
from pgmulti.server.subscriber.cases import CASES, EARLY_ROWS, Case
from pgmulti.server.subscriber.contents import compare_rows, published_tables
from pgmulti.server.subscriber.link import CRASH, Link, total, why_no_subscriber
from pgmulti.server.verify.connection import connected_anywhere, connected_exactly, dsn_like
from pgmulti.server.verify.scratch_database import retain_wal, scratch_database
from pgmulti.server.verify.wal_reader import one_row
from pgmulti.source.errors import InputError

_PUBLICATION = "CREATE PUBLICATION everything FOR ALL TABLES;"


def probe_subscriber(dsn: str) -> SubscriberProbe:
    """Raises InputError. A server that cannot subscribe gives a result with only `skipped`."""
    with connected_anywhere(dsn) as admin:
        result = SubscriberProbe(skipped=why_no_subscriber(admin))
        cases = [case for case in CASES if case.since <= admin.info.server_version // 10000]
    if result.skipped:
        return result
    # Each stop ends a subscription, and the cases that are left get new databases.
    _run(dsn, cases, result, syncs=True)
    for case in (case for case in cases if case.syncs):
        if case.name not in _observed(result, "table-sync"):
            _run(dsn, [case], result, syncs=True)
    while left := [case for case in cases if case.name not in _observed(result, "apply")]:
        _run(dsn, left, result, syncs=False)
    for phase in ("table-sync", "apply"):
        result.gates[phase] = _gates(phase, cases, result)
    return result


def _observed(result: SubscriberProbe, phase: Phase) -> dict[str, Observation]:
    return {each.case: each for each in result.observations if each.operation == phase}


@contextlib.contextmanager
def _linked(dsn: str) -> Iterator[Link]:
    with (
        connected_anywhere(dsn) as admin,
        scratch_database(admin) as publisher_name,
        scratch_database(admin) as subscriber_name,
        connected_exactly(dsn_like(admin, dbname=publisher_name)) as publisher,
        connected_exactly(dsn_like(admin, dbname=subscriber_name)) as subscriber,
    ):
        retain_wal(subscriber)
        for side in (publisher, subscriber):
            side.execute("SET search_path = public")
        yield Link(admin, publisher, subscriber)


def _run(dsn: str, cases: Sequence[Case], result: SubscriberProbe, syncs: bool) -> None:
    """Observes the cases in order, up to the first that stops a worker."""
    with _linked(dsn) as link:
        synced = [case for case in cases if syncs and case.syncs]
        early = [case.sql(EARLY_ROWS) for case in synced]
        link.publisher.execute("\n".join([*(case.sql(case.publisher) for case in cases), *early, _PUBLICATION]))
        link.subscriber.execute("\n".join(case.sql(case.subscriber) for case in cases))
        if _sync(link, synced, result):
            for case in cases:
                if case.name not in _observed(result, "apply") and not _apply(link, case, result):
                    break


def _sync(link: Link, cases: Sequence[Case], result: SubscriberProbe) -> bool:
    """Whether the subscription is fit to go on."""
    start = link.wal.position()
    try:
        link.subscribe(["everything"], copies=bool(cases))
        failed, stop = link.wait_for_sync()
    except psycopg.Error:
        if not link.is_crash():
            raise
        failed, stop = {}, CRASH
    if stop and not cases:
        raise InputError(f"a subscription fails before it gets any change: {stop.message}")
    if stop:
        # Only a case that ran alone is known to be the cause.
        if len(cases) == 1:
            _record(link, cases[0], Observation(cases[0].name, "table-sync", Inserts(), stop), result)
        return False
    inserts = link.inserts_since(start)
    for case in cases:
        table = f"public.{case.table}"
        seen = Observation(case.name, "table-sync", total(inserts.get(table, {}).values()), failed.get(table))
        _record(link, case, seen, result)
    return not failed


def _apply(link: Link, case: Case, result: SubscriberProbe) -> bool:
    """Whether the worker still runs."""
    start = link.wal.position()
    try:
        for transaction in case.changes:
            link.publisher.execute(case.sql(transaction))
        stop = link.wait_for_apply()
        inserts = total(link.inserts_since(start).get(f"public.{case.table}", {}).values())
    except psycopg.Error:
        if not link.is_crash():
            raise
        stop, inserts = CRASH, Inserts()
    _record(link, case, Observation(case.name, "apply", inserts, stop), result)
    return stop is None


def _record(link: Link, case: Case, seen: Observation, result: SubscriberProbe) -> None:
    result.observations.append(seen)
    stop, script = seen.stop, _script(case, seen.operation)
    if stop and (stop.is_crash or not case.must_stop):
        fault = Fault(case.name, seen.operation, "crash" if stop.is_crash else "worker-stops", stop.message, script)
        result.faults.append(fault)
    elif message := _wrong_rows(link, case, stop):
        result.faults.append(Fault(case.name, seen.operation, "rows", message, script))


def _wrong_rows(link: Link, case: Case, stop: Stop | None) -> str:
    if case.must_stop and not stop:
        return "the worker went on, where a release stops"
    for table in published_tables(link.publisher).values():
        if not stop and table.table in (case.table, f"{case.table}_other"):
            rows = compare_rows(link.publisher, link.subscriber, table)
            if not rows.are_equal:
                return f"{table.name} lacks {rows.missing} of {rows.publisher} rows, and has {rows.extra} others"
    if case.holds and not one_row(link.subscriber, case.sql(case.holds))[0]:
        return "the last query is not true, as it is on a release"
    return ""


def _script(case: Case, phase: Phase) -> str:
    lines = ["-- On the publisher", case.publisher, *([EARLY_ROWS] if phase == "table-sync" else []), _PUBLICATION]
    lines += ["-- On the subscriber", case.subscriber]
    lines += ["CREATE SUBSCRIPTION s CONNECTION :'publisher' PUBLICATION everything;"]
    if phase == "apply":
        lines += ["-- On the publisher, once the initial sync has ended"]
        lines += (f"BEGIN;\n{each}\nCOMMIT;" if "\n" in each else each for each in case.changes)
    lines += ["-- On the subscriber", f"{case.holds or 'SELECT count(*) FROM {t}'};"]
    return case.sql("\n".join(lines))


def _batches(seen: Observation) -> bool:
    return seen.inserts.is_batched


def _gates(phase: Phase, cases: Sequence[Case], result: SubscriberProbe) -> Gates:
    seen = _observed(result, phase)
    if not any(map(_batches, seen.values())):
        return {} if seen["plain"].stop else {"no-multi-insert-path": {}}
    gates: Gates = {"no-multi-insert-path": False}
    for gate in dict.fromkeys(case.gate for case in cases if case.gate):
        own = [seen[case.name] for case in cases if case.gate == gate]
        blocked = [each.case for each in own if not _batches(each)]
        gates[gate] = {} if blocked else False
        if 0 < len(blocked) < len(own):
            result.unexpressed.append(f"{phase}: {gate} blocks only in the case {', '.join(blocked)}")
    explained = (
        "run-of-1",
        "run-of-2",
        "alternating-tables",
    )
    for case in cases:
        found = seen.get(case.name)
        if found and not (case.gate or case.name in explained or found.stop or _batches(found)):
            result.unexpressed.append(f"{phase}: the case {case.name} does not batch, and no gate says so")
    if phase == "apply":
        gates |= _apply_rules(seen, cases, result.unexpressed)
    return gates


def _apply_rules(seen: dict[str, Observation], cases: Sequence[Case], unexpressed: list[str]) -> Gates:
    """The gate on runs, and the hazards."""
    gates: Gates = {}
    alone = seen["plain"].inserts.single_records
    if _batches(seen["alternating-tables"]):
        gates["interleaved-inserts"] = False
    elif _batches(seen["plain"]):
        is_carried = seen["run-after-a-short-run"].inserts.single_records < alone + min(alone, 1)
        gates["interleaved-inserts"] = {"alone": str(alone), "count": "carried" if is_carried else "per-run"}
        if _batches(seen["run-of-2"]) != (alone == 0):
            unexpressed.append(f"apply: a run of 2 rows does not fit alone = {alone}, which a run of 100 shows")
    gates["reads-buffered-rows"] = {} if seen["check-reads-table"].stop else False
    trigger, long_run = seen["after-row-trigger"], seen["several-buffers"]
    gates["apply-trigger-fails"] = {} if trigger.stop and _batches(trigger) else False
    gates["apply-worker-crashes"] = {} if long_run.stop == CRASH else False
    fallbacks = [case for case in cases if case.gate and not _batches(seen[case.name])]
    failing = {case.gate for case in fallbacks if seen[case.name].stop}
    only_some = failing != {case.gate for case in fallbacks}
    gates["apply-worker-stops"] = ({"after": sorted(failing)} if only_some else {}) if failing else False
    return gates
