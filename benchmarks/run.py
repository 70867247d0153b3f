"""Speed beside other linters, the limits, and growth with size. Prints the figures of docs/internals/performance.md."""

import argparse
import itertools
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import inputs
import runaway_inputs
from measure import PGMULTI, header, measure, row, run_pgmulti
from speed import histories, scripts

_CAP = "ulimit -v 1048576; ulimit -t 15"


def limits(folder: Path, options: argparse.Namespace) -> None:
    header("Input", "Outcome", "Next statement", "s", "MB")
    for name, make in inputs.EXTREMES.items():
        pieces = itertools.chain(["CREATE TABLE t (a int, b text);\n"], make(), ["COPY t FROM stdin;\n"])
        file, output = inputs.write(folder / "input.sql", pieces), folder / "report.json"
        usage = measure([PGMULTI, "check", "--format", "json", file], folder, output=output, limits=_CAP)
        if usage.status not in (0, 1):
            row(name, f"ended with status {usage.status}", "", f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}")
            continue
        report = json.loads(output.read_text())
        refusals = [each["message"] for each in report["diagnostics"] if each["rule"] == "not-analyzed"]
        first, following = (f"`{write['verdict']}`" for write in report["writes"])
        outcome = f"refused: {refusals[0].removeprefix('the statement is ')}" if refusals else first
        row(name, outcome, following, f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}")


def refusals(folder: Path, options: argparse.Namespace) -> None:
    header("Input", "Refusal", "s", "MB")
    for name, make in runaway_inputs.CASES.items():
        (home := folder / "runaway").mkdir()
        output = folder / "report.txt"
        command = ["sh", "-c", 'exec "$@" 2>&1', "sh", PGMULTI, "check", *make(home)]
        usage = measure(command, home, output=output, limits="ulimit -v 1048576; ulimit -t 10")
        limit = re.search(r"limit of [\d,]+ \w+", output.read_text())
        outcome = f"{limit[0] if limit else '**none**'}, exit {usage.status}"
        row(name, outcome, f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}")
        shutil.rmtree(home)


def dumps(folder: Path, options: argparse.Namespace) -> None:
    header("Dump", "GB", "Command", "s", "MB")
    file = inputs.write(folder / "input.sql", inputs.copy_dump(10_000, repeats=3300))
    size = f"{file.stat().st_size / 1e9:.1f}"
    usage = run_pgmulti(folder, "check", file)
    row("COPY", size, "`check FILE`", f"{usage.seconds:.0f}", f"{usage.megabytes:.0f}")
    with subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as cat:
        usage = measure([PGMULTI, "tables", "-"], folder, stdin=cat.stdout)
    row("COPY", size, "`tables -`, from a pipe", f"{usage.seconds:.0f}", f"{usage.megabytes:.0f}")
    long_row = runaway_inputs.repeated(folder / "row.sql.gz", b"00", 1000, "COPY t FROM stdin;\n", "\n\\.\n")
    usage = run_pgmulti(folder, "check", long_row)
    row("One COPY row, gzipped", "1.0", "`check FILE`", f"{usage.seconds:.0f}", f"{usage.megabytes:.0f}")
    file = inputs.write(file, inputs.insert_dump(18_500_000))
    usage = run_pgmulti(folder, "check", file)
    row("INSERTs", f"{file.stat().st_size / 1e9:.1f}", "`check FILE`", f"{usage.seconds:.0f}", f"{usage.megabytes:.0f}")


def _one_file(make: Callable[[int], Iterable[str]]) -> Callable[[Path, int], Path]:
    return lambda folder, count: inputs.write(folder / "input.sql", make(count))


def _one_file_each(make: Callable[[int], str]) -> Callable[[Path, int], Path]:
    return lambda folder, count: inputs.write_history(Path(tempfile.mkdtemp(dir=folder)), map(make, range(count)))


def growth(folder: Path, options: argparse.Namespace) -> None:
    header("Input", "Command", "From", "To", "s", "Times", "MB", "Times")
    for name, command, count, write in (
        ("Tables", "check", 1000, _one_file(inputs.tables)),
        ("Tables", "tables", 1000, _one_file(inputs.tables)),
        ("Partitions", "check", 1000, _one_file(inputs.partitions)),
        ("Partitions", "tables", 1000, _one_file(inputs.partitions)),
        ("Migrations", "check", 1000, _one_file_each(inputs.migration)),
        ("Migrations that each add a partition", "check", 1000, _one_file_each(inputs.partition)),
        ("Statements", "check", 5000, _one_file(inputs.statements)),
        ("Partitions, each loaded through the root", "check", 100, _one_file(inputs.loads_through_root)),
        ("Partitions, each loaded through the root", "check --format json", 100, _one_file(inputs.loads_through_root)),
        ("One-row INSERTs", "check --format json", 30_000, _one_file(inputs.insert_dump)),
        ("One-row INSERTs", "check --format sarif", 30_000, _one_file(inputs.insert_dump)),
    ):
        paths, words = (write(folder, size) for size in (count, 10 * count)), command.split()
        small, large = (min(run_pgmulti(folder, *words, path) for _ in range(options.repeats)) for path in paths)
        seconds = f"{small.seconds:.1f} to {large.seconds:.1f}", f"{large.seconds / small.seconds:.1f}"
        megabytes = f"{small.megabytes:.0f} to {large.megabytes:.0f}", f"{large.megabytes / small.megabytes:.1f}"
        row(name, f"`{command}`", f"{count:,}", f"{10 * count:,}", *seconds, *megabytes)


def main() -> None:
    parts = {part.__name__: part for part in (histories, scripts, limits, refusals, growth, dumps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts, help="repeatable; default: all")
    parser.add_argument("--history", type=Path, action="append", default=[], help="a migrations folder; repeatable")
    parser.add_argument("--squawk", default="squawk", metavar="PROGRAM")
    parser.add_argument("--pgrubic", default="pgrubic", metavar="PROGRAM")
    parser.add_argument("--rounds", type=int, default=9, help="runs of pgmulti and squawk in turn; default: 9")
    parser.add_argument("--repeats", type=int, default=3, help="runs at each size, of which the quickest counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only or parts:
            parts[name](Path(folder), options)


if __name__ == "__main__":
    main()
