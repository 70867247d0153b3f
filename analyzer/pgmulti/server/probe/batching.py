"""Runs the batching cases in a scratch database, and reads from the WAL which of them shared records."""

import contextlib
import time
from collections.abc import Iterator

import psycopg
from psycopg import sql

from pgmulti.engine.probe_results import Case, Failure, Observations
from pgmulti.engine.results import Verdict
from pgmulti.engine.verify_results import Inserts
from pgmulti.server.probe.batching_cases import cases_for
from pgmulti.server.verify.connection import connected_anywhere, connected_exactly, dsn_like
from pgmulti.server.verify.scratch_database import retain_wal, scratch_database
from pgmulti.server.verify.wal_reader import Connection, Wal, one_row
from pgmulti.server.verify.wal_records import Storage, WalError
from pgmulti.source.errors import InputError
from pgmulti_rules.profile import load_profile, profile_names

_RECOVERY_SECONDS = 30
_START = """RESET ROLE; DEALLOCATE ALL; SET synchronous_commit = off; SET search_path = probe;
DROP SCHEMA IF EXISTS probe CASCADE; CREATE SCHEMA probe;"""
_STORAGE = """SELECT relname, d.oid, relfilenode FROM pg_class, pg_database d
WHERE datname = current_database() AND relnamespace = 'probe'::regnamespace AND relname = ANY (%s)"""
_LOOPBACK = """CREATE EXTENSION IF NOT EXISTS postgres_fdw SCHEMA public;
CREATE SERVER IF NOT EXISTS loopback FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host {}, port {}, dbname {});
CREATE USER MAPPING IF NOT EXISTS FOR CURRENT_USER SERVER loopback"""
_REACH = """CREATE TABLE remote (); CREATE FOREIGN TABLE t () SERVER loopback OPTIONS (table_name 'remote')"""

Outcome = dict[str, Verdict] | Failure


def observe(dsn: str) -> Observations:
    """What the server does with each case. Raises InputError."""
    outcomes: dict[Case, Outcome] = {}
    with connected_anywhere(dsn) as admin:
        Wal(admin)  # Refuses a server or a role that cannot serve, before anything is created.
        version, major = admin.info.parameter_status("server_version") or "", admin.info.server_version // 10000
        with scratch_database(admin) as name:
            dsns = dsn_like(admin), dsn_like(admin, dbname=name)
            with connected_exactly(dsns[1]) as session:
                reloptions = _accepted_reloptions(session)
                no_loopback = _open_loopback(session)
            cases = cases_for(major, reloptions)
            if no_loopback:
                outcomes |= {case: Failure(case, "skipped", no_loopback) for case in cases if case.is_foreign}
            while pending := [case for case in cases if case not in outcomes]:
                with _reconnected(*dsns) as (wal, session):
                    for case in pending:
                        outcomes[case] = _run(case, wal, session)
                        if session.closed:
                            break
    verdicts = {case: outcome for case, outcome in outcomes.items() if isinstance(outcome, dict)}
    failures = tuple(outcome for outcome in outcomes.values() if isinstance(outcome, Failure))
    return Observations(version, major, reloptions, verdicts, failures)


@contextlib.contextmanager
def _reconnected(admin_dsn: str, scratch_dsn: str) -> Iterator[tuple[Wal, Connection]]:
    """The last case may have crashed the server, which then needs time to recover."""
    deadline = time.monotonic() + _RECOVERY_SECONDS
    while True:
        try:
            with contextlib.ExitStack() as attempt:
                wal = Wal(attempt.enter_context(connected_anywhere(admin_dsn)))
                session = attempt.enter_context(connected_exactly(scratch_dsn))
                retain_wal(session)
                connections = attempt.pop_all()
            break
        except InputError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
    with connections:
        yield wal, session


def _message(error: psycopg.Error) -> str:
    return error.diag.message_primary or str(error).partition("\n")[0]


def _accepted_reloptions(session: Connection) -> tuple[str, ...]:
    accepted = []
    for option in sorted({option for name in profile_names() for option in load_profile(name).reloptions}):
        with contextlib.suppress(psycopg.errors.InvalidParameterValue):
            session.execute(f"{_START} CREATE TABLE t () WITH ({option} = on)")
            accepted.append(option)
    return tuple(accepted)


def _open_loopback(session: Connection) -> str:
    """Points postgres_fdw at the scratch database, through the server's own socket. Returns why it cannot, if so."""
    try:
        folders, port = one_row(session, "SELECT current_setting('unix_socket_directories'), current_setting('port')")
        folder = folders.split(",")[0].strip().strip('"')
        if not folder.startswith(("/", "@")):
            return "the server has no Unix socket through which postgres_fdw could reach it"
        session.execute(sql.SQL(_LOOPBACK).format(folder, port, session.info.dbname))
        session.execute(_START + _REACH)
        session.execute("SELECT FROM t")
    except psycopg.Error as error:
        return f"postgres_fdw cannot reach the scratch database: {_message(error)}"
    return ""


def _run(case: Case, wal: Wal, session: Connection) -> Outcome:
    is_set_up = False
    try:
        session.execute(_START + case.setup)
        is_set_up, start = True, wal.position()
        if case.data:
            with session.cursor().copy(case.statement) as copy:
                copy.write(case.data)
        else:
            session.execute(case.statement)
    except psycopg.Error as error:
        return Failure(case, "crash" if session.closed else "error" if is_set_up else "skipped", _message(error))
    if case.is_foreign:
        # The rows of one remote statement share a command id.
        [is_shared] = one_row(session, "SELECT count(DISTINCT cmin::text) < count(*) FROM remote")
        return {case.stores[0]: "multi" if is_shared else "single"}
    session.execute("RESET ROLE")
    try:
        counts = wal.inserts_since(start, session)
    except WalError as error:
        return Failure(case, "skipped", str(error))
    stores = session.execute(_STORAGE, [list(case.stores)]).fetchall()
    found = {table: _verdict(inserts) for table, *storage in stores if (inserts := counts.get(Storage(*storage)))}
    if found:
        return found
    if not one_row(session, f"SELECT EXISTS (SELECT FROM {case.stores[0]})")[0]:
        return Failure(case, "error", "the statement succeeded, but its rows are not in the table")
    why = "wal_level is minimal" if wal.level == "minimal" else "the server logged the rows in another way"
    return Failure(case, "skipped", f"the WAL has no insert record: {why}")


def _verdict(inserts: Inserts) -> Verdict:
    """Records of one row each are not batching, whichever path wrote them."""
    if inserts.most_per_record < 2:
        return "single"
    return "mixed" if inserts.single_records else "multi"
