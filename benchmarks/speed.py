"""CPU time beside other programs. They run in turn, and a ratio is the median of the rounds'."""

import argparse
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import inputs
from measure import header, measure, row, run_pgmulti
from pgmulti.source.layouts.folders import list_scripts

_PGRUBIC_SECONDS = 300


def histories(folder: Path, options: argparse.Namespace) -> None:
    """squawk and pgrubic get the SQL files that pgmulti runs."""
    header("History", "Files", "Cold", "Unchanged", "One new migration", "squawk", "pgrubic")
    for given in options.history:
        history = Path(tempfile.mkdtemp(dir=folder), "migrations")
        shutil.copytree(given, history)
        listing = list_scripts(str(history))
        files = [Path(each) for each in listing.scripts if each not in listing.unread]
        rounds = [
            (
                run_pgmulti(folder, "check", history).seconds,
                run_pgmulti(folder, "check", history, is_warm=True).seconds,
                _when_new(folder, files[-1], "check", history),
                _squawk(folder, options, files),
            )
            for _ in range(options.rounds)
        ]
        *ours, squawk = zip(*rounds, strict=True)
        cells = (f"{_seconds(each)}, {_ratio(each, squawk)}" for each in ours)
        row(given, len(files), *cells, _seconds(squawk), _pgrubic(folder, options, files))


def scripts(folder: Path, options: argparse.Namespace) -> None:
    header("Input", "pgmulti", "Beside", "Its time", "Ratio", "pgrubic")
    file = inputs.write(folder / "input.sql", [inputs.TWO_LINES])
    pairs = [
        (run_pgmulti(folder, "check", file).seconds, measure([sys.executable, "-c", "pass"], folder).seconds)
        for _ in range(options.rounds * 6)
    ]
    _pair_row("A two-line file", "`python -c pass`", pairs, _pgrubic(folder, options, [file]))
    for name, pieces in (
        ("50,000 one-row INSERTs", inputs.insert_dump(50_000)),
        ("50,000 rows of inline COPY data", inputs.copy_dump(50_000)),
    ):
        inputs.write(file, pieces)
        pairs = [
            (run_pgmulti(folder, "check", file).seconds, _squawk(folder, options, [file]))
            for _ in range(options.rounds)
        ]
        _pair_row(name, "squawk", pairs, _pgrubic(folder, options, [file]))
    long, short = (_hook(folder, count, options.rounds) for count in (7000, 7))
    _pair_row("`--hook` on a new migration after 7,000", "The same after 7", list(zip(long, short, strict=True)), "")


def _when_new(folder: Path, migration: Path, *arguments: str | Path) -> float:
    """The time of a run whose checkpoints lack the migration's text. Its file stays, since a plan may name it."""
    content = migration.read_bytes()
    migration.write_bytes(b"")
    run_pgmulti(folder, *arguments)
    migration.write_bytes(content)
    return run_pgmulti(folder, *arguments, is_warm=True).seconds


def _hook(folder: Path, count: int, commits: int) -> Iterator[float]:
    """The time of each of several commits that add a migration. They have a cache of their own."""
    home = Path(tempfile.mkdtemp(dir=folder))
    (history := home / "migrations").mkdir()
    inputs.write_history(history, map(inputs.migration, range(count - 1)))
    for n in range(count - 1, count + commits):
        file = inputs.write(history / f"{n:05}_step.sql", [inputs.migration(n)])
        seconds = run_pgmulti(home, "check", "--hook", file.relative_to(home), is_warm=True).seconds
        if n >= count:  # The first commit only fills the cache.
            yield seconds


def _squawk(folder: Path, options: argparse.Namespace, files: list[Path]) -> float:
    if not (program := shutil.which(options.squawk)):
        sys.exit(f"{options.squawk} is not found: pip install squawk-cli, or pass --squawk")
    return measure([program, "--reporter", "gcc", *files], folder).seconds


def _pgrubic(folder: Path, options: argparse.Namespace, files: list[Path]) -> str:
    """One run. Its workers are counted, since it waits for them."""
    if not (program := shutil.which(options.pgrubic)):
        return "not installed"
    usage = measure(["timeout", str(_PGRUBIC_SECONDS), program, "lint", *files], folder)
    return f"stopped after {_PGRUBIC_SECONDS} s" if usage.status == 124 else _seconds([usage.seconds])


def _pair_row(name: str, beside: str, pairs: list[tuple[float, float]], pgrubic: str) -> None:
    ours, theirs = zip(*pairs, strict=True)
    row(name, _seconds(ours), beside, _seconds(theirs), _ratio(ours, theirs), pgrubic)


def _seconds(times: Sequence[float]) -> str:
    return f"{statistics.median(times):.3f} s"


def _ratio(ours: Sequence[float], theirs: Sequence[float]) -> str:
    ratios = [own / other for own, other in zip(ours, theirs, strict=True)]
    return f"{statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f})"
