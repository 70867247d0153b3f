"""Measure taking and loading snapshots of growing catalogs. docs/internals/performance.md has the figures.

PYTHONPATH=tests python benchmarks/snapshot.py 18
"""

import argparse
import contextlib
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psycopg

from pgmulti.server.snapshot.script import Timeouts, psql_script
from support.postgres import Server, find_installations, running

_COLUMNS = """(
    id bigserial, customer int NOT NULL, status text DEFAULT 'new', amount numeric(12, 2) CHECK (amount > {number}),
    note varchar(200), created timestamptz DEFAULT now(), due date, tags text[], extra jsonb, paid boolean,
    PRIMARY KEY (id))"""
# The server's default. Of the two catalogs, only the smaller would fit in the tests' 16 MB.
_SETTINGS = {"shared_buffers": "128MB", "max_locks_per_transaction": "1024"}
_BATCH = 50
_MOST_REPEATS = 4


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def tables(count: int) -> Iterator[str]:
    """Each has a CHECK of its own, so that not every definition has been parsed before."""
    return (f"CREATE TABLE t{number} {_COLUMNS.format(number=number)}" for number in range(count))


def partitions(count: int) -> Iterator[str]:
    """The server reads every sibling's bound for each new partition, so it is kept from seeing most until the end."""
    yield f"CREATE TABLE t0 {_COLUMNS.format(number=0)} PARTITION BY LIST (id)"
    yield "CREATE TABLE hidden (LIKE pg_inherits)"
    for number in range(count):
        yield f"CREATE TABLE p{number} PARTITION OF t0 FOR VALUES IN ({number})"
        if number % _BATCH == 0:
            yield "WITH gone AS (DELETE FROM pg_inherits RETURNING *) INSERT INTO hidden SELECT * FROM gone"
    yield "INSERT INTO pg_inherits SELECT * FROM hidden; DROP TABLE hidden"


def build(dsn: str, statements: Iterator[str]) -> None:
    with psycopg.connect(dsn, autocommit=True) as connection:
        while batch := list(itertools.islice(statements, _BATCH)):
            connection.execute(";".join(batch))
            connection.execute("VACUUM pg_inherits")
        for name in ("class", "attribute", "attrdef", "constraint", "depend", "index", "inherits"):
            connection.execute(f"VACUUM ANALYZE pg_{name}")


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
    script = psql_script(Timeouts(10, 300))
    reading = "SELECT pg_read_file('/proc/self/schedstat'), pg_read_file('/proc/self/status');"
    output = server.psql(f"\\o /dev/null\n{script}\\o\n{reading}", database).stdout
    return Cost(int(output.split()[0]) / 1e9, int(output.partition("VmHWM:")[2].split()[0]) / 1024)


def mean_costs(steps: dict[int, Callable[[], Cost]], rounds: int) -> list[Cost]:
    """A shared machine's speed drifts, so the sizes take turns. The fastest of several runs would favour short ones."""
    costs: dict[int, list[Cost]] = {count: [] for count in steps}
    for _ in range(rounds):
        for count, step in steps.items():
            costs[count] += (step() for _ in range(min(max(steps) // count, _MOST_REPEATS)))
    return [Cost(*map(statistics.mean, zip(*each, strict=True))) for each in costs.values()]


def measure(server: Server, make: Callable[[int], Iterator[str]], counts: list[int], folder: Path, rounds: int) -> None:
    load = folder / "load.sql"
    load.write_text("COPY t0 FROM 'rows';")
    files = {count: folder / f"{make.__name__}-{count}.json" for count in counts}
    with contextlib.ExitStack() as stack:
        names = {count: stack.enter_context(server.scratch()) for count in counts}
        for count, name in names.items():
            build(server.dsn(name), make(count))
        on_server = mean_costs({count: partial(cost_on_server, server, name) for count, name in names.items()}, rounds)
        on_client = [cost_of("snapshot", server.dsn(name), "-o", files[count]) for count, name in names.items()]
    checks = {count: partial(cost_of, "check", load, "--schema", file) for count, file in files.items()}
    loading = mean_costs({count: partial(check, "--no-cache") for count, check in checks.items()}, rounds)
    for check in checks.values():
        check()  # Fills the cache.
    warm = mean_costs(checks, rounds)
    for (count, file), *costs in zip(files.items(), on_server, on_client, loading, warm, strict=True):
        cells = " | ".join(map(str, costs))
        print(f"| {count:,} {make.__name__} | {file.stat().st_size / 1e6:.1f} MB | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("major", type=int, choices=range(11, 19))
    parser.add_argument("--counts", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--runs", type=int, default=3, help="of the largest catalog; the mean counts")
    parser.add_argument("--keep", type=Path, help="a folder for the snapshots")
    arguments = parser.parse_args()
    if not (installation := find_installations().get(arguments.major)):
        parser.error(f"PostgreSQL {arguments.major} is not installed; tests/run installs it")
    print("| Catalog | File | Taking: server | Taking: client | Loading | Warm |\n|---|---|---|---|---|---|")
    with running(installation, _SETTINGS) as server, tempfile.TemporaryDirectory() as spare:
        os.environ["PGMULTI_CACHE_DIR"] = os.path.join(spare, "cache")
        folder = arguments.keep or Path(spare)
        folder.mkdir(parents=True, exist_ok=True)
        for make in (tables, partitions):
            measure(server, make, arguments.counts, folder, arguments.runs)


if __name__ == "__main__":
    main()
