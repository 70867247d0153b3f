"""Watch a real publisher and subscriber."""

import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.postgres import Installation, Server, ServerError

NO_PGLOGICAL = "pglogical IS NOT TESTED: install Debian's postgresql-15-pglogical"
_DEBIAN = Path("/usr/lib/postgresql/15")
_INSERT = re.compile(r"rmgr: Heap2? .* desc: (?:MULTI_INSERT\S* (?:ntuples: )?(\d+)|INSERT\b).*?rel \d+/\d+/(\d+)")


def pglogical_installation() -> Installation | None:
    """Debian's build of the extension fits only Debian's server."""
    return Installation(15, "15", _DEBIAN / "bin") if (_DEBIAN / "lib/pglogical.so").exists() else None


def wait_until(server: Server, condition: str) -> None:
    deadline = time.monotonic() + 20
    while not server.execute(f"SELECT {condition}").fetchone()[0]:
        if time.monotonic() > deadline:
            raise ServerError(f"still not {condition}:\n{(server.home / 'log').read_text()[-3000:]}")
        time.sleep(0.05)


@contextmanager
def inserted_tuples(server: Server) -> Iterator[dict[str, Counter[str]]]:
    """For each table, how many tuples went in meanwhile `alone` in a WAL record, and how many `batched`."""
    counts: dict[str, Counter[str]] = {}
    [(start,)] = server.execute("SELECT pg_current_wal_insert_lsn()::text")
    yield counts
    server.execute("SET synchronous_commit = on")
    [(end,)] = server.execute("SELECT pg_logical_emit_message(true, 'pgmulti', 'end')::text")
    names = dict(
        server.execute(
            "SELECT pg_relation_filenode(oid)::text, 'public.' || relname FROM pg_class "
            "WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"
        ).fetchall()
    )
    records = server.run("pg_waldump", "--path", server.datadir / "pg_wal", "--start", start, "--end", end).stdout
    for record in filter(None, map(_INSERT.match, records.splitlines())):
        if record[2] in names:
            tuples = int(record[1] or 1)
            counts.setdefault(names[record[2]], Counter())["batched" if tuples > 1 else "alone"] += tuples


def decoded_runs(publisher: Server, slot: str, publications: str) -> list[tuple[str, int, str]]:
    """The runs in what pgoutput sends, as (table, rows, what ends it)."""
    query = (
        f"SELECT data FROM pg_logical_slot_get_binary_changes('{slot}', NULL, NULL, "
        f"'proto_version', '1', 'publication_names', '{publications}')"
    )
    kinds = {b"C": "commit", b"I": "table", b"U": "update", b"D": "delete", b"T": "truncate"}
    names: dict[bytes, str] = {}
    runs, table, rows = [], b"", 0
    for (message,) in publisher.execute(query).fetchall():
        kind, relation = message[:1], message[1:5]
        if kind == b"R":
            names[relation] = ".".join(part.decode() for part in message[5:].split(b"\0")[:2])
        if rows and (kind, relation) != (b"I", table) and (kind in kinds or (kind, relation) == (b"R", table)):
            runs.append((names[table], rows, kinds.get(kind, "ddl")))
            rows = 0
        if kind == b"I":
            table, rows = relation, rows + 1
    return runs


def pglogical_settings(installation: Installation) -> dict[str, str]:
    """Recent minor releases only take the output plugins that are listed, and older ones reject the list."""
    known = subprocess.check_output([installation.bindir / "postgres", "--describe-config"], text=True)
    listed = {"output_plugin_libraries": "pglogical_output"} if "output_plugin_libraries" in known else {}
    return {"shared_preload_libraries": "pglogical"} | listed
