"""Ask a real server what it did with a case's judged statement, by the code of `pgmulti verify`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

import psycopg

from pgmulti.engine.project.history import Script
from pgmulti.engine.project.profile_choice import profile_named
from pgmulti.engine.project.project import Options
from pgmulti.engine.verify_results import Comparison, Verification
from pgmulti.server.connection import connected
from pgmulti.server.verify.run import server_settings
from pgmulti.server.verify.script import Verifier
from pgmulti.server.verify.wal_reader import Wal
from pgmulti.source.reading.files import Source
from support.cases import Case
from support.postgres import Server, ServerError

# Its rejection shows that the script ran to its end.
LAST_LINE = "SELECT pgmulti_case_ended;"
REMOTE_TABLES = """SELECT oid::regclass::text FROM pg_class
  WHERE relkind = 'r' AND relnamespace = to_regnamespace('remote')"""
EMPTY_SCHEMAS = """DO $$DECLARE s name; BEGIN
  FOR s IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' LOOP
    EXECUTE format('DROP SCHEMA %I CASCADE', s);
  END LOOP;
  CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC;
END$$"""
# Whatever is not in a schema. Objects from 16384 on are the user's.
LEFT_OVER = """SELECT FROM pg_depend WHERE objid >= 16384 UNION ALL SELECT FROM pg_db_role_setting
  UNION ALL SELECT FROM pg_foreign_data_wrapper UNION ALL SELECT FROM pg_publication
  UNION ALL SELECT FROM pg_default_acl UNION ALL SELECT FROM pg_authid WHERE oid >= 16384
  UNION ALL SELECT FROM pg_am WHERE oid >= 16384 UNION ALL SELECT FROM pg_cast WHERE oid >= 16384
  UNION ALL SELECT FROM pg_language WHERE oid >= 16384 UNION ALL SELECT FROM pg_largeobject_metadata"""


@dataclass(frozen=True)
class Observation:
    verdict: str | None
    """`multi`, `single`, `mixed` or `none`; None when the server rejected the script."""
    rejection: str = ""
    disagreements: tuple[Comparison, ...] = field(default=(), compare=False)
    """With the profile, in any statement of the case."""


class Recycler:
    """Keeps each cluster's scratch database while emptying it is enough: a new one costs more than most cases."""

    def __init__(self) -> None:
        self._kept: dict[Server, tuple[ExitStack, str, psycopg.Connection]] = {}

    def observe(self, server: Server, case: Case) -> Observation:
        return observe(server, case, scratch=self._scratch)

    def close(self) -> None:
        while self._kept:
            self._kept.popitem()[1][0].close()

    @contextmanager
    def _scratch(self, server: Server) -> Iterator[str]:
        if server not in self._kept:
            stack = ExitStack()
            name = stack.enter_context(server.scratch())
            self._kept[server] = stack, name, stack.enter_context(connected(server.dsn(name)))
        stack, name, connection = self._kept[server]
        is_empty = False
        try:
            yield name
            # The case's session may still be dropping its temporary tables.
            with suppress(psycopg.Error):
                connection.execute(EMPTY_SCHEMAS)
                is_empty = not connection.execute(LEFT_OVER).rowcount
        finally:
            if not is_empty:
                del self._kept[server]
                stack.close()


def observe(
    server: Server,
    case: Case,
    profile: str | None = None,
    scratch: Callable[[Server], AbstractContextManager[str]] = Server.scratch,
) -> Observation:
    chosen = profile_named(profile or f"pg{server.major}")
    result, admin = Verification(chosen.name, server.installation.version), server.execute("SELECT").connection
    # Not verify's own scratch database: the cases' foreign servers need to know its name.
    with scratch(server) as database:
        Verifier(
            dsn=server.dsn(database),
            wal=Wal(admin),
            flusher=admin,
            options=Options(chosen, server_settings(admin)),
            fence=None,
            result=result,
        ).run([Script(Source(case.name, f"{case.text}\nCOMMIT;\n{LAST_LINE}\n"))])
        faults = [each for each in result.not_run if each.location.source_line != LAST_LINE]
        if faults and faults[0].kind == "rejected":
            return Observation(None, f"line {faults[0].location.line}: {faults[0].message}")
        # A script that could not be sent, or quit early, must not pass for a rejection.
        if faults or not result.not_run:
            raise ServerError(f"{case.location}: {faults[0].message if faults else 'the script ended early'}")
        paths = _remote_paths(server.dsn(database)) if "remote" in case.text else set()
    local = [each for each in result.comparisons if not each.table.startswith("remote.")]
    paths |= {each.inserts.verdict for each in local if each.location.line >= case.judged_line and each.inserts.verdict}
    disagreements = tuple(each for each in local if each.outcome == "disagree")
    return Observation("mixed" if len(paths) > 1 else next(iter(paths), "none"), "", disagreements)


def _remote_paths(dsn: str) -> set[str]:
    """postgres_fdw sends a batch as one INSERT, so its rows share a command id in the remote table."""
    with connected(dsn) as connection:
        counts = [
            connection.execute(f"SELECT count(*), count(DISTINCT (xmin::text, cmin::text)) FROM {table}").fetchone()
            for [table] in connection.execute(REMOTE_TABLES).fetchall()
        ]
    return {"multi" if commands < rows else "single" for rows, commands in counts if rows}
