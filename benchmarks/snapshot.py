"""Measure taking and loading snapshots of growing catalogs. docs/snapshots.md has the figures.

PYTHONPATH=tests python benchmarks/snapshot.py 18
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import psycopg

from support.postgres import Server, find_installations, running

_COLUMNS = """(
    id bigserial, customer int NOT NULL, status text DEFAULT 'new', amount numeric(12, 2) CHECK (amount > {number}),
    note varchar(200), created timestamptz DEFAULT now(), due date, tags text[], extra jsonb, paid boolean,
    PRIMARY KEY (id))"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def tables(count: int) -> Iterator[str]:
    """Each has a CHECK of its own, so that not every definition has been parsed before."""
    return (f"CREATE TABLE t{number} {_COLUMNS.format(number=number)}" for number in range(count))


def partitions(count: int) -> Iterator[str]:
    yield f"CREATE TABLE t0 {_COLUMNS.format(number=0)} PARTITION BY LIST (id)"
    yield from (f"CREATE TABLE p{number} PARTITION OF t0 FOR VALUES IN ({number})" for number in range(count))


def cost_of(*arguments: str | Path) -> Cost:
    """The CPU time and the peak memory of one run of pgmulti."""
    process = subprocess.Popen([sys.executable, "-m", "pgmulti", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"pgmulti {arguments[0]} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def cost_on_server(server: Server, database: str) -> Cost:
    """The same for the server's process, which is read from Linux's /proc before the session ends."""
    script = subprocess.run([sys.executable, "-m", "pgmulti", "snapshot", "--sql"], capture_output=True, text=True)
    reading = "SELECT pg_read_file('/proc/self/schedstat'), pg_read_file('/proc/self/status');"
    output = server.psql(f"\\o /dev/null\n{script.stdout}\\o\n{reading}", database).stdout
    return Cost(int(output.split()[0]) / 1e9, int(output.partition("VmHWM:")[2].split()[0]) / 1024)


def measure(server: Server, statements: Iterator[str], folder: Path, runs: int) -> list[str]:
    snapshot, load = folder / "catalog.json", folder / "load.sql"
    load.write_text("COPY t0 FROM 'rows';")
    with server.scratch() as database:
        with psycopg.connect(server.dsn(database), autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)
            connection.execute("ANALYZE pg_class, pg_attribute, pg_attrdef, pg_constraint, pg_depend, pg_index")
        steps: list[Callable[[], Cost]] = [
            lambda: cost_on_server(server, database),
            lambda: cost_of("snapshot", server.dsn(database), "-o", snapshot),
            lambda: cost_of("check", load, "--schema", snapshot),
        ]
        costs = [min(step() for _ in range(runs)) for step in steps]
    return [f"{snapshot.stat().st_size / 1e6:.1f} MB", *map(str, costs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("major", type=int, choices=range(11, 19))
    parser.add_argument("--counts", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    parser.add_argument("--keep", type=Path, help="a folder for the snapshots")
    arguments = parser.parse_args()
    if not (installation := find_installations().get(arguments.major)):
        parser.error(f"PostgreSQL {arguments.major} is not installed; tests/run installs it")
    print("| Catalog | File | Taking: server | Taking: client | Loading |\n|---|---|---|---|---|")
    with running(installation, {"max_locks_per_transaction": "1024"}) as server, tempfile.TemporaryDirectory() as spare:
        for make in (tables, partitions):
            for count in arguments.counts:
                folder = (arguments.keep or Path(spare)) / f"{make.__name__}-{count}"
                folder.mkdir(parents=True, exist_ok=True)
                cells = measure(server, make(count), folder, arguments.runs)
                print(f"| {count:,} {make.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
