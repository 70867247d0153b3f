"""Time small COPYs under wal_level = minimal, with and without the trap. docs/linting.md has the figures.

PYTHONPATH=tests python benchmarks/wal_minimal_sync.py 12 13
"""

import argparse
import statistics
import time

import psycopg

from support.postgres import Server, find_installations, running


def milliseconds_per_copy(server: Server, copies: int, commits_first: bool) -> float:
    """The median over one-row COPYs in one transaction."""
    timings = []
    with psycopg.connect(server.dsn()) as connection, connection.cursor() as cursor:
        cursor.execute("CREATE TABLE loaded (a int)")
        if commits_first:
            connection.commit()
        for number in range(copies):
            start = time.perf_counter()
            with cursor.copy("COPY loaded FROM stdin") as copy:
                copy.write_row([number])
            timings.append(time.perf_counter() - start)
        cursor.execute("DROP TABLE loaded")
    return statistics.median(timings) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("majors", type=int, nargs="+")
    parser.add_argument("--shared-buffers", default="4GB")
    parser.add_argument("--copies", type=int, default=200)
    arguments = parser.parse_args()
    installations = find_installations()
    if missing := set(arguments.majors) - set(installations):
        parser.error(f"PostgreSQL {min(missing)} is not installed; tests/run installs it")
    print("| Server | `wal_level` | Created in the transaction | Committed first |\n|---|---|---|---|")
    for major in arguments.majors:
        for level in ("minimal", "replica"):
            settings = {"wal_level": level, "max_wal_senders": "0", "shared_buffers": arguments.shared_buffers}
            with running(installations[major], settings) as server:
                inside, after = (milliseconds_per_copy(server, arguments.copies, first) for first in (False, True))
            print(f"| {installations[major].version} | {level} | {inside:.2f} ms | {after:.2f} ms |")


if __name__ == "__main__":
    main()
