"""Speed beside other linters, the limits, and growth with size. Prints the figures of docs/internals/performance.md."""

import argparse
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import inputs
import runaway_inputs
from measure import PGMULTI, Usage, measure

_CAP = "ulimit -v 1048576; ulimit -t 15"


def _row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _header(*titles: str) -> None:
    print()
    _row(*titles)
    print(f"|{'---|' * len(titles)}")


def _pgmulti(folder: Path, *arguments: str | Path, is_warm: bool = False) -> Usage:
    if not is_warm:
        shutil.rmtree(folder / "cache", ignore_errors=True)
    usage = measure([PGMULTI, *arguments], folder)
    if usage.status not in (0, 1):
        sys.exit(f"pgmulti {' '.join(map(str, arguments))} ended with status {usage.status}")
    return usage


def _joined(path: Path, squawk: str) -> Iterator[str]:
    """squawk lints nothing of a file that has a syntax error, so files that it cannot parse are left out."""
    for file in sorted(path.rglob("*.sql")) if path.is_dir() else [path]:
        if b"syntax-error" not in subprocess.run([squawk, "--reporter", "gcc", file], capture_output=True).stdout:
            yield file.read_text(encoding="utf-8") + "\n"


def histories(folder: Path, options: argparse.Namespace) -> None:
    """Cold is with an empty cache, so it includes writing the checkpoints."""
    squawk = shutil.which(options.squawk)
    if options.history and not squawk:
        sys.exit(f"{options.squawk} is not found: pip install squawk-cli, or pass --squawk")
    _header("History", "Files", "Cold, s", "Warm, s", "squawk, s", "Cold ratio (range)", "Warm ratio (range)")
    for history in map(Path.resolve, options.history):
        files = [each for each in sorted(history.rglob("*.sql")) if not each.name.endswith("down.sql")]
        rounds = [
            (
                _pgmulti(folder, "check", history).seconds,
                _pgmulti(folder, "check", history, is_warm=True).seconds,
                measure([str(squawk), "--reporter", "gcc", *files], folder).seconds,
            )
            for _ in range(options.pairs)
        ]
        medians = (f"{statistics.median(side):.2f}" for side in zip(*rounds, strict=True))
        _row(history, len(files), *medians, *(_ratio([(each[n], each[2]) for each in rounds]) for n in (0, 1)))


def speed(folder: Path, options: argparse.Namespace) -> None:
    squawk, pgrubic = shutil.which(options.squawk), shutil.which(options.pgrubic)
    if not squawk:
        sys.exit(f"{options.squawk} is not found: pip install squawk-cli, or pass --squawk")
    ddl = _joined(options.ddl, squawk) if options.ddl else map(inputs.migration, range(8000))
    _header("Input", "MB", "pgmulti, s", "squawk, s", "Ratio (range)", "pgrubic, s")
    for name, pieces in (
        ("DDL", ddl),
        ("50,000 one-row INSERTs", inputs.insert_dump(50_000)),
        ("50,000 rows of inline COPY data", inputs.copy_dump(50_000)),
    ):
        file = inputs.write(folder / "input.sql", pieces)
        pairs = [
            (_pgmulti(folder, "check", file).seconds, measure([squawk, "--reporter", "gcc", file], folder).seconds)
            for _ in range(options.pairs)
        ]
        ours, theirs = (f"{statistics.median(side):.2f}" for side in zip(*pairs, strict=True))
        _row(name, f"{file.stat().st_size / 1e6:.2f}", ours, theirs, _ratio(pairs), _pgrubic(pgrubic, file))
    file = inputs.write(folder / "input.sql", [inputs.TWO_LINES])
    pairs = [
        (_pgmulti(folder, "check", file).seconds, measure([sys.executable, "-c", "pass"], folder).seconds)
        for _ in range(options.pairs * 6)
    ]
    _header("Input", "pgmulti, ms", "`python -c pass`, ms", "Ratio (range)", "pgrubic, s")
    ours, theirs = (f"{statistics.median(side) * 1000:.0f}" for side in zip(*pairs, strict=True))
    _row("Two lines", ours, theirs, _ratio(pairs), _pgrubic(pgrubic, file))


def _ratio(pairs: list[tuple[float, float]]) -> str:
    ratios = [ours / theirs for ours, theirs in pairs]
    return f"{statistics.median(ratios):#.2g} ({min(ratios):#.2g} to {max(ratios):#.2g})"


def _pgrubic(program: str | None, file: Path) -> str:
    """One run. Its workers are counted, since it waits for them."""
    if not program:
        return "not installed"
    usage = measure(["timeout", "120", program, "lint", file], file.parent)
    return "stopped at 120" if usage.status == 124 else f"{usage.seconds:.1f}"


def limits(folder: Path, options: argparse.Namespace) -> None:
    _header("Input", "Outcome", "Next statement", "s", "MB")
    for name, make in inputs.EXTREMES.items():
        pieces = itertools.chain(["CREATE TABLE t (a int, b text);\n"], make(), ["COPY t FROM stdin;\n"])
        file, output = inputs.write(folder / "input.sql", pieces), folder / "report.json"
        usage = measure([PGMULTI, "check", "--format", "json", file], folder, output=output, limits=_CAP)
        if usage.status not in (0, 1):
            _row(name, f"ended with status {usage.status}", "", f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}")
            continue
        report = json.loads(output.read_text())
        refusals = [each["message"] for each in report["diagnostics"] if each["rule"] == "not-analyzed"]
        first, following = (f"`{write['verdict']}`" for write in report["writes"])
        outcome = f"refused: {refusals[0].removeprefix('the statement is ')}" if refusals else first
        _row(name, outcome, following, f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}")


def refusals(folder: Path, options: argparse.Namespace) -> None:
    _header("Input", "Refusal", "s", "MB")
    for name, make in runaway_inputs.CASES.items():
        (home := folder / "runaway").mkdir()
        output = folder / "report.txt"
        command = ["sh", "-c", 'exec "$@" 2>&1', "sh", PGMULTI, "check", *make(home)]
        usage = measure(command, home, output=output, limits="ulimit -v 1048576; ulimit -t 10")
        limit = re.search(r"limit of [\d,]+ \w+", output.read_text())
        outcome = f"{limit[0] if limit else '**none**'}, exit {usage.status}"
        _row(name, outcome, f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}")
        shutil.rmtree(home)


def dumps(folder: Path, options: argparse.Namespace) -> None:
    _header("Dump", "GB", "Command", "s", "MB")
    file = inputs.write(folder / "input.sql", inputs.copy_dump(10_000, repeats=3300))
    size = f"{file.stat().st_size / 1e9:.1f}"
    usage = _pgmulti(folder, "check", file)
    _row("COPY", size, "`check FILE`", f"{usage.seconds:.0f}", f"{usage.megabytes:.0f}")
    with subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as cat:
        usage = measure([PGMULTI, "tables", "-"], folder, stdin=cat.stdout)
    _row("COPY", size, "`tables -`, from a pipe", f"{usage.seconds:.0f}", f"{usage.megabytes:.0f}")
    row = runaway_inputs.repeated(folder / "row.sql.gz", b"00", 1000, "COPY t FROM stdin;\n", "\n\\.\n")
    usage = _pgmulti(folder, "check", row)
    _row("One COPY row, gzipped", "1.0", "`check FILE`", f"{usage.seconds:.0f}", f"{usage.megabytes:.0f}")
    file = inputs.write(file, inputs.insert_dump(18_500_000))
    usage = _pgmulti(folder, "check", file)
    _row(
        "INSERTs", f"{file.stat().st_size / 1e9:.1f}", "`check FILE`", f"{usage.seconds:.0f}", f"{usage.megabytes:.0f}"
    )


def _one_file(make: Callable[[int], Iterable[str]]) -> Callable[[Path, int], Path]:
    return lambda folder, count: inputs.write(folder / "input.sql", make(count))


def _one_file_each(make: Callable[[int], str]) -> Callable[[Path, int], Path]:
    def write(folder: Path, count: int) -> Path:
        migrations = Path(tempfile.mkdtemp(dir=folder))
        for n in range(count):
            inputs.write(migrations / f"{n:05}_step.sql", [make(n)])
        return migrations

    return write


def growth(folder: Path, options: argparse.Namespace) -> None:
    _header("Input", "Command", "From", "To", "s", "Times", "MB", "Times")
    for name, command, count, write in (
        ("Tables", "check", 1000, _one_file(inputs.tables)),
        ("Tables", "tables", 1000, _one_file(inputs.tables)),
        ("Partitions", "check", 1000, _one_file(inputs.partitions)),
        ("Partitions", "tables", 1000, _one_file(inputs.partitions)),
        ("Migrations", "check", 1000, _one_file_each(inputs.migration)),
        ("Migrations that each add a partition", "check", 1000, _one_file_each(inputs.partition)),
        ("Statements", "check", 5000, _one_file(inputs.statements)),
    ):
        paths = (write(folder, size) for size in (count, 10 * count))
        small, large = (min(_pgmulti(folder, command, path) for _ in range(options.repeats)) for path in paths)
        seconds = f"{small.seconds:.1f} to {large.seconds:.1f}", f"{large.seconds / small.seconds:.1f}"
        megabytes = f"{small.megabytes:.0f} to {large.megabytes:.0f}", f"{large.megabytes / small.megabytes:.1f}"
        _row(name, f"`{command}`", f"{count:,}", f"{10 * count:,}", *seconds, *megabytes)


def main() -> None:
    parts = {part.__name__: part for part in (histories, speed, limits, refusals, growth, dumps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts, help="repeatable; default: all")
    parser.add_argument("--ddl", type=Path, metavar="PATH", help="real DDL: a file, or a folder to join")
    parser.add_argument("--history", type=Path, action="append", default=[], help="a migrations folder; repeatable")
    parser.add_argument("--squawk", default="squawk", metavar="PROGRAM")
    parser.add_argument("--pgrubic", default="pgrubic", metavar="PROGRAM")
    parser.add_argument("--pairs", type=int, default=7, help="runs of pgmulti and squawk in turn; default: 7")
    parser.add_argument("--repeats", type=int, default=3, help="runs at each size, of which the quickest counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PGMULTI_CACHE_DIR"] = os.path.join(folder, "cache")
        for name in options.only or parts:
            parts[name](Path(folder), options)


if __name__ == "__main__":
    main()
