"""Inputs that would take any amount of time or memory. Each case writes its files and gives `check`'s arguments."""

import gzip
from collections.abc import Callable
from pathlib import Path

Case = Callable[[Path], list[str]]
_TABLE = "CREATE TABLE t (a int);\n"


def repeated(path: Path, unit: bytes, megabytes: int, start: str = "", end: str = "") -> Path:
    """A gzip file may have many members, so one megabyte is compressed once."""
    pack = gzip.compress if path.suffix == ".gz" else bytes
    block = pack(unit * (1_000_000 // len(unit)))
    with path.open("wb") as file:
        file.write(pack(start.encode()))
        file.writelines(block for _ in range(megabytes))
        file.write(pack(end.encode()))
    return path


def _script(text: str, *options: str) -> Case:
    def write(folder: Path) -> list[str]:
        (folder / "a.sql").write_text(text)
        return ["a.sql", *options]

    return write


def _includes(times: int) -> Case:
    def write(folder: Path) -> list[str]:
        for number in range(30):
            (folder / f"{number}.sql").write_text(f"\\ir {number + 1}.sql\n" * times)
        (folder / "30.sql").write_text("CREATE TABLE IF NOT EXISTS t (a int);\nINSERT INTO t VALUES (1), (2);\n")
        return ["0.sql"]

    return write


def _filled(name: str, unit: bytes, megabytes: int, start: str = _TABLE, option: str = "") -> Case:
    def write(folder: Path) -> list[str]:
        repeated(folder / name, unit, megabytes, start)
        return _script(_TABLE, option, name)(folder) if option else [name]

    return write


_ROW = b"INSERT INTO t VALUES (1, 'one');\n"
CASES: dict[str, Case] = {
    "30 files that each `\\ir` the next twice": _includes(2),
    "30 files that each `\\ir` the next 100 times": _includes(100),
    "40 lines of `\\set a :a:a`": _script("\\set a x\n" + "\\set a :a:a\n" * 40 + "SELECT :a;"),
    "40 `--var`s that each name the next twice": _script(
        "SELECT :v0;", *(f"--var=v{n}=:v{n + 1} + :v{n + 1}" for n in range(40))
    ),
    "Gzip of 2 GB of spaces": _filled("a.sql.gz", b" ", 2000),
    "Gzip of 2 GB of newlines": _filled("a.sql.gz", b"\n", 2000),
    "Gzip of 2 GB of semicolons": _filled("a.sql.gz", b";\n", 2000),
    "Gzip of 2 GB of `--` comments": _filled("a.sql.gz", b"-- x\n", 2000),
    "Gzip of 2 GB of `/* */` comments": _filled("a.sql.gz", b"/**/\n", 2000),
    "Gzip of 2 GB of `--` comments in a statement": _filled("a.sql.gz", b"--\n", 2000, "SELECT\n"),
    "Gzip of 2 GB of spaces, as a snapshot": _filled("s.json.gz", b" ", 2000, "{", "--schema"),
    "Gzip of 2 GB of spaces, as a baseline": _filled("b.json.gz", b" ", 2000, "{", "--baseline"),
    "Unclosed `'` before 500 MB of INSERTs": _filled("a.sql", _ROW, 500, "SELECT 'a;\n"),
    "Unclosed `E'` before 500 MB, not ASCII": _filled("a.sql", b"SELECT 1;\n", 500, "SELECT E'\U0001f418;\n"),
    'Unclosed `"` before 500 MB of INSERTs': _filled("a.sql", _ROW, 500, 'SELECT "a;\n'),
    "Unclosed `$$` before 500 MB of INSERTs": _filled("a.sql", _ROW, 500, "SELECT $$a;\n"),
    "Unclosed `/*` before 500 MB of INSERTs": _filled("a.sql", _ROW, 500, "/* a\n"),
    "500 MB of `/*`": _filled("a.sql.gz", b"/*\n", 500),
}
