"""Ask a real server what it did with a case's judged statement."""

import re
from dataclasses import dataclass

from support.cases import JUDGED, Case
from support.postgres import Server, ServerError

PSQL_SCRIPT_ERROR = 3
CASE_ENDED = "pgmulti: case ended"
BEFORE_JUDGED = r"SELECT pg_catalog.pg_current_wal_insert_lsn() AS pgmulti_start \gset"
# Runs in the case's own session, which saves a process and a connection. Committing the message flushes the WAL
# for pg_waldump. File nodes are read last because a rewrite gives its table a new one.
AFTER_CASE = rf"""
COMMIT;
\o
\echo {CASE_ENDED}
\set ON_ERROR_STOP on
DISCARD ALL;
SELECT 'wal', :'pgmulti_start', pg_logical_emit_message(true, 'pgmulti', 'end');
SELECT 'filenode', pg_relation_filenode(oid) FROM pg_class WHERE relkind IN ('r', 'm')
  AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema', 'remote');
SELECT format($$SELECT 'remote', count(*), count(DISTINCT (xmin::text, cmin::text)) FROM %s$$, oid::regclass)
  FROM pg_class WHERE relkind = 'r' AND relnamespace = to_regnamespace('remote') \gexec
"""
HEAP_INSERT = re.compile(r"rmgr: Heap2? .* desc: (?P<multi>MULTI_)?INSERT\b.*?blkref #0: rel \d+/\d+/(?P<filenode>\d+)")


@dataclass(frozen=True)
class Observation:
    verdict: str | None
    """`multi`, `single`, `mixed` or `none`; None when the server rejected the script."""
    rejection: str = ""


def observe(server: Server, case: Case) -> Observation:
    script = case.text.replace(f"\n{JUDGED}\n", f"\n{BEFORE_JUDGED}\n") + AFTER_CASE
    with server.scratch() as database:
        done = server.psql(script, database, check=False)
        _, case_ended, evidence = done.stdout.partition(CASE_ENDED)
        if done.returncode == PSQL_SCRIPT_ERROR and not case_ended:
            return Observation(None, _error_line(done.stderr))
        # A crash, or a failure of our own queries, must not pass for a rejection.
        if done.returncode or not case_ended:
            raise ServerError(f"{case.location}: psql {server.major} exited with {done.returncode}: {done.stderr}")
        # Before the database is dropped: that takes a checkpoint, which may recycle the WAL.
        paths = _local_paths(server, evidence) | _remote_paths(evidence)
    return Observation("mixed" if len(paths) > 1 else next(iter(paths), "none"))


def _local_paths(server: Server, evidence: str) -> set[str]:
    """Catalogs and TOAST tables get inserts too, so only records for the case's own tables count."""
    [(start, end)] = _rows("wal", evidence)
    filenodes = {filenode for (filenode,) in _rows("filenode", evidence)}
    records = server.run("pg_waldump", "--path", server.datadir / "pg_wal", "--start", start, "--end", end).stdout
    inserts = filter(None, map(HEAP_INSERT.match, records.splitlines()))
    return {"multi" if insert["multi"] else "single" for insert in inserts if insert["filenode"] in filenodes}


def _remote_paths(evidence: str) -> set[str]:
    """postgres_fdw sends a batch as one INSERT, so its rows share a command id in the stand-in table."""
    counts = [(int(rows), int(commands)) for rows, commands in _rows("remote", evidence)]
    return {"multi" if commands < rows else "single" for rows, commands in counts if rows}


def _rows(tag: str, evidence: str) -> list[list[str]]:
    return [line.split("|")[1:] for line in evidence.splitlines() if line.startswith(f"{tag}|")]


def _error_line(stderr: str) -> str:
    return next((line for line in stderr.splitlines() if "ERROR:" in line), stderr.strip())
