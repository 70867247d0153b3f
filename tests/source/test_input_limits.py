"""Input that grows without bound is refused at a stated limit, and empty input does not pass."""

import gzip
import subprocess
from pathlib import Path

import pytest

import pgmulti
from pgmulti.source.reading import files, window
from support.command_line import PROGRAM, refusal, run
from support.scripts import LOAD, check, errors, verdicts, write_files


def refused(report: pgmulti.Report) -> str:
    [found] = [each for each in report.diagnostics if each.rule == "unreadable-input"]
    assert report.writes[-1].verdict == "unknown"
    return found.message


def then_load(script: str | Path, **options: object) -> pgmulti.Report:
    given = pgmulti.Source("a.sql", script) if isinstance(script, str) else script
    return check([given, pgmulti.Source("load.sql", LOAD)], **options)


def test_includes_that_multiply(tmp_path: Path) -> None:
    scripts = {f"{n}.sql": f"\\ir {n + 1}.sql\n" * 2 for n in range(30)} | {"30.sql": "SELECT 1;"}
    assert "limit of 1,000 times" in refused(then_load(write_files(tmp_path, scripts) / "0.sql"))


def test_one_file_may_be_included_from_any_number_of_lines(tmp_path: Path) -> None:
    report = then_load(write_files(tmp_path, {"a.sql": "\\ir b.sql\n" * 1100, "b.sql": "SELECT 1;"}) / "a.sql")
    assert (verdicts(report), errors(report)) == ([(1, "crate", "multi")], [])


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("\\set a x\n" + "\\set a :a:a\n" * 40, "10 MB"),
        ("\\set a x\n" + "\\set a :a:a\n" * 20 + "".join(f"\\set b{n} :a\n" for n in range(20)), "10 MB"),
        ("\\set a x\n" + "\\set a :a:a\n" * 20 + "SELECT " + ":'a', " * 20 + "1;", "10 MB"),
        ("".join(f"\\set v{n} ':v{n + 1} + :v{n + 1}'\n" for n in range(40)) + "SELECT :v0;", "10,000 times"),
        ("".join(f"\\set v{n} ':v{n + 1}'\n" for n in range(5000)) + "SELECT :v0", "100 deep"),
    ],
    ids=["doubled", "copied", "used often", "nested", "chained"],
)
def test_variables_that_multiply(script: str, limit: str) -> None:
    assert limit in refused(then_load(script))


@pytest.fixture
def one_megabyte(monkeypatch: pytest.MonkeyPatch) -> None:
    """benchmarks/ has these cases at the real limits."""
    monkeypatch.setattr(window, "MOST_STATEMENT_CHARACTERS", 1_000_000)
    monkeypatch.setattr(window, "MOST_COMMENT_LINES", 100_000)
    monkeypatch.setattr(files, "MOST_DOCUMENT_CHARACTERS", 1_000_000)


@pytest.mark.usefixtures("one_megabyte")
@pytest.mark.parametrize("start", ["", "SELECT '", 'SELECT "', "SELECT $$", "/*"])
@pytest.mark.parametrize("filler", ["    ", "\n\n\n\n", "--x\n", ";;;\n"])
def test_text_without_a_statement(tmp_path: Path, start: str, filler: str) -> None:
    (path := tmp_path / "a.sql.gz").write_bytes(gzip.compress(f"SELECT 1;\n{start}{filler * 700_000}".encode()))
    report = then_load(path)
    assert "no statement ends within the limit of" in refused(report)
    assert not start or errors(report) == [(2, "unreadable-input")]


@pytest.mark.usefixtures("one_megabyte")
@pytest.mark.parametrize("first", ["", "1\n", "select ", "\\\\."])
def test_copy_data_has_no_limit(first: str) -> None:
    rows = f"{first}{'x' * 3_000_000}\\.\n{'y' * 3_000_000}\n"
    report = check(f"COPY slow FROM stdin;\n{rows}\\.\n{LOAD}")
    assert (verdicts(report), errors(report)) == ([(1, "slow", "single"), (rows.count("\n") + 3, "crate", "multi")], [])


@pytest.mark.usefixtures("one_megabyte")
def test_the_limit_is_for_each_statement() -> None:
    report = check(f"SELECT '{'x' * 900_000}';\n" * 4 + LOAD)
    assert (verdicts(report), errors(report)) == ([(5, "crate", "multi")], [])


@pytest.mark.usefixtures("one_megabyte")
def test_a_snapshot_past_the_limit(tmp_path: Path) -> None:
    (path := tmp_path / "s.json.gz").write_bytes(gzip.compress(b" " * 2_000_000))
    with pytest.raises(pgmulti.InputError, match=r"s\.json\.gz: the text is longer than the limit of 1 MB"):
        pgmulti.tables(schema=path)


@pytest.mark.parametrize(
    "arguments",
    [
        "check -",
        "check --profile pg16 -",
        "check --schema - corpus/example/load.sql",
        "tables -",
        "compare -",
        "coverage -",
        "replication - --schema corpus/example/migrations",
    ],
)
def test_an_empty_stdin(arguments: str) -> None:
    assert refusal(*arguments.split()).startswith("standard input is empty")


@pytest.mark.parametrize("content", [b"\n", gzip.compress(b"")], ids=["blank", "gzip"])
@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
def test_a_pipe_with_nothing_in_its_text(path: str, content: bytes) -> None:
    done = subprocess.run([PROGRAM, "tables", path], input=content, capture_output=True)
    assert done.returncode == 2 and b"is empty" in done.stderr


def test_a_comment_is_not_empty() -> None:
    assert run("check", "-", sql="-- nothing to do\n").returncode == 0
