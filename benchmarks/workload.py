"""Measure `pgmulti workload` on a server that has run many statements. docs/workload.md has the figures.

PYTHONPATH=tests python benchmarks/workload.py 18
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psycopg

from snapshot import build, cost_of, tables
from support.postgres import find_installations, running

_SETTINGS = {
    "shared_buffers": "128MB",
    "max_locks_per_transaction": "1024",
    "shared_preload_libraries": "pg_stat_statements",
}
_ROWS = 20


def run_loads(dsn: str, count: int) -> None:
    """One statement for each table: in turn a COPY that batches, one that a default blocks, and two kinds of INSERT."""
    with psycopg.connect(dsn, autocommit=True) as connection:
        for number in range(1, count, 4):
            connection.execute(f"ALTER TABLE t{number} ALTER created SET DEFAULT clock_timestamp()")
        connection.execute("CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()")
        for number in range(count):
            if number % 4 < 2:
                with connection.cursor().copy(f"COPY t{number} (customer) FROM STDIN") as copy:
                    copy.write("1\n" * _ROWS)
            elif number % 4 == 2:
                connection.execute(f"INSERT INTO t{number} (customer) VALUES {', '.join(['(1)'] * _ROWS)}")
            else:
                connection.execute(f"INSERT INTO t{number} (customer) SELECT generate_series(1, {_ROWS})")


def measure(title: str, *arguments: str | Path) -> None:
    started = time.perf_counter()
    cost = cost_of(*arguments)
    print(f"| {title} | {time.perf_counter() - started:.1f} s | {cost} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("major", type=int, choices=range(13, 19))
    parser.add_argument("--tables", type=int, default=10_000)
    parser.add_argument("--statements", type=int, default=5000, help="at most one for each table")
    parser.add_argument("--keep", type=Path, help="a file for the snapshot")
    arguments = parser.parse_args()
    if not (installation := find_installations().get(arguments.major)):
        parser.error(f"PostgreSQL {arguments.major} is not installed; tests/run installs it")
    count = min(arguments.statements, arguments.tables)
    settings = _SETTINGS | {"pg_stat_statements.max": str(2 * count + 100)}
    with running(installation, settings) as server, tempfile.TemporaryDirectory() as spare:
        dsn, file = server.dsn(), arguments.keep or Path(spare, "snapshot.json")
        build(dsn, tables(arguments.tables))
        run_loads(dsn, count)
        print("| Command | Elapsed | pgmulti's CPU and memory |\n|---|---|---|")
        measure("`workload DSN`", "workload", dsn)
        measure("`snapshot --workload DSN`", "snapshot", "--workload", dsn, "-o", file)
        measure("`workload FILE --format html`", "workload", file, "--format", "html")
        report = subprocess.check_output([sys.executable, "-m", "pgmulti", "workload", file, "--format", "json"])
        print(f"\n{len(json.loads(report)['loads']):,} loads over {arguments.tables:,} tables")


if __name__ == "__main__":
    main()
