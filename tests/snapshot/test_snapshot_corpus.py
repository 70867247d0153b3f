"""For every case, its replayed DDL, a snapshot and pg_dump's output give the same verdict, for the same reasons.

Both are taken just before the judged statement. Neither can hold a session's state, so that is put in front of the
statement again: settings and prepared statements as the server lists them, and the lines that made temporary objects.
An open transaction is committed. Each case runs on the oldest and the newest version under test that accept it.
"""

import json
import re
from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

import pytest

import pgmulti
from pgmulti.server.snapshot.script import Timeouts
from pgmulti.server.snapshot.take import take_snapshot
from pgmulti.source.reading.files import Source
from support.cases import JUDGED, Case, all_cases
from support.observer import observing
from support.postgres import SETTINGS, Installation, Server, installations_under_test

# pg_dump loses what these cases are about: its output fails to restore, or restores to another verdict.
LOST_IN_A_DUMP = {
    "ddl-drop-cast-keeps-default": "unknown",
    "defaults-domain-default-copied-at-creation": "single",
    "folding-distinct-may-drop-its-operator": "unknown",
    "folding-nullif-may-drop-its-operator": "unknown",
    "overloads-operator-behind-nullif": "unknown",
    "partitions-row-trigger-replaced-by-statement-trigger": "multi",
    "planner-operator-of-a-simple-case-is-not-inlined": "unknown",
    "planner-relabelled-built-in": "single",
}
SESSION_STATE = r"""
\o
SELECT pg_catalog.json_build_object(
    'session', ARRAY(
        SELECT pg_catalog.format('SELECT pg_catalog.set_config(%L, %L, false);', name, setting)
        FROM pg_catalog.pg_settings WHERE source = 'session'),
    'role', pg_catalog.current_setting('role'),
    'prepared', ARRAY(SELECT statement FROM pg_catalog.pg_prepared_statements),
    'defaults', (
        SELECT pg_catalog.json_object_agg(name, setting) FROM pg_catalog.pg_settings WHERE source ~ 'database|user'),
    'temporary', ARRAY(
        SELECT relname FROM pg_catalog.pg_class WHERE relnamespace = pg_catalog.pg_my_temp_schema()
        UNION SELECT proname FROM pg_catalog.pg_proc WHERE pronamespace = pg_catalog.pg_my_temp_schema()),
    'database', pg_catalog.current_database());
COMMIT;
"""


class Capture(NamedTuple):
    snapshot: str
    dump: str
    session: str
    defaults: dict[str, str]


Captures = dict[Case, Future[Capture]]


def capture(server: Server, case: Case) -> Capture:
    setup = case.text.partition(f"\n{JUDGED}\n")[0]
    with server.scratch() as database:
        state = json.loads(server.psql(setup + SESSION_STATE, database).stdout.splitlines()[-1])
        snapshot = take_snapshot(server.dsn(state["database"]), Timeouts(10, 60)).decode()
        dump = server.run("pg_dump", "--schema-only", state["database"]).stdout
    session = [*state["session"], *re.findall(r"(?m)^\\set .*", setup)]
    if state["role"] != "none":
        session.append(f'SET ROLE "{state["role"]}";')
    if state["temporary"]:
        session += ["BEGIN;", *temporary_ddl(setup, state["temporary"])]
    return Capture(snapshot, dump, "\n".join([*session, *state["prepared"], ""]), state["defaults"] or {})


def temporary_ddl(setup: str, names: list[str]) -> list[str]:
    """From the first mention of anything temporary on, the lines that name a temporary object but no other schema."""
    lines = setup.splitlines()
    first = next(i for i, line in enumerate(lines) if re.search(r"(?i)^[^-].*\b(?:pg_)?temp(?:orary)?\b", line))
    named = rf"(?i)^(?:create|alter).*(?<!public\.)\b(?:{'|'.join(names)})\b"
    return [line for line in lines[first:] if re.search(named, line)]


@pytest.fixture(scope="module")
def captures(installation: Installation) -> Iterator[Captures]:
    def is_an_end(case: Case) -> bool:
        majors = [each.major for each in installations_under_test() if each.major in case.observed]
        return installation.major in majors[:1] + majors[-1:]

    with observing(installation, list(filter(is_an_end, all_cases())), capture) as pending:
        yield pending


def outcome(report: pgmulti.Report, line: int) -> tuple[list[str], list[str]]:
    writes = [write for write in report.writes if write.line == line and write.verdict != "none"]
    verdicts = {write.verdict for write in writes} or {"none"}
    return sorted(verdicts), sorted({reason.rule for write in writes for reason in write.reasons})


def disagreement(case: Case, major: int, taken: Capture) -> str | None:
    settings = {"timezone": SETTINGS["timezone"]}
    replayed = outcome(
        pgmulti.check(Source("case.sql", case.text), profile=f"pg{major}", settings=settings), case.judged_line
    )
    judged = Source("judged.sql", taken.session + case.text.partition(f"\n{JUDGED}\n")[2])
    reports = (
        pgmulti.check(judged, schema=Source("catalog.json", taken.snapshot)),
        pgmulti.check(judged, schema=Source("dump.sql", taken.dump), settings=settings | taken.defaults),
    )
    assert {report.profile for report in reports} == {f"pg{major}"}
    snapshot, dump = (outcome(report, taken.session.count("\n") + 1) for report in reports)
    # Both may settle what the DDL hides, but only as the server did.
    settled = replayed[0] == ["unknown"] and snapshot[0] == [case.observed[major]]
    loading = pgmulti.check(Source("catalog.json", taken.snapshot)).diagnostics
    dump_fits = dump[0] == [LOST_IN_A_DUMP[case.name]] if case.name in LOST_IN_A_DUMP else dump == snapshot
    if dump_fits and (snapshot == replayed or settled) and not loading:
        return None
    return f"{case.location} {case.name}: {replayed=}, {snapshot=}, {dump=}, {[each.message for each in loading]}"


def test_three_inputs_agree(installation: Installation, captures: Captures) -> None:
    found = (disagreement(case, installation.major, taken.result()) for case, taken in captures.items())
    assert not (disagreements := list(filter(None, found))), "\n".join(disagreements)
