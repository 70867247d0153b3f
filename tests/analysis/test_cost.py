"""What the WAL figures rest on, how they are shown, and the figures in docs/patches/wal.md."""

import re
from typing import Any

import pytest

import pgmulti
from pgmulti.engine.wal import record_sizes as records
from support.command_line import ROOT, refusal, report, run

TABLE = "CREATE TABLE t (a int);"
BLOCKED = "CREATE TABLE t (a int, b float8 DEFAULT random()); COPY t (a) FROM 'f';"
PAGE = [
    [cell.strip() for cell in line.strip("|").split("|")]
    for line in (ROOT / "docs/patches/wal.md").read_text().splitlines()
    if line.startswith("| ")
]
GB = 2**30


def wal(sql: str, **options: Any) -> Any:
    return pgmulti.check(pgmulti.Source("load.sql", sql), **options).writes[-1].wal


@pytest.mark.parametrize(
    ("columns", "single", "multi"),
    [
        ("a int", 64.2, 12.6),
        ("a int, b float8", 72.2, 24.6),
        ("a bigint, b char(17)", 88.3, 34.7),
        ("a bigint, b char(95)", 160.5, 113.4),
        (", ".join(f"c{number} int" for number in range(32)), 184.5, 137.8),
        ("a bigint, b char(1390)", 1468.3, 1426.0),
    ],
)
def test_figures_measured_on_18(columns: str, single: float, multi: float) -> None:
    found = wal(f"CREATE TABLE t ({columns}); COPY t FROM 'f';")
    assert (found.single_bytes_per_row, found.multi_bytes_per_row) == pytest.approx((single, multi), rel=0.001)
    assert [
        f"{found.single_bytes_per_row:.1f}",
        f"{single:.1f}",
        f"{found.multi_bytes_per_row:.1f}",
        f"{multi:.1f}",
    ] in [row[1:] for row in PAGE]


@pytest.mark.parametrize(
    ("statement", "rows"),
    [
        ("COPY t FROM stdin;\n1\n2\n3\n\\.\n", 3),
        ("COPY t FROM stdin (FORMAT csv, HEADER);\na\n2\n\\.\n", 1),
        ("COPY t FROM stdin WHERE a > 1;\n1\n2\n\\.\n", None),
        ("COPY t FROM 'f';", None),
        ("INSERT INTO t VALUES (1), (2);", 2),
        ("INSERT INTO t DEFAULT VALUES;", 1),
        ("INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING;", None),
        ("INSERT INTO t SELECT generate_series(1, 1000);", 1000),
        ("INSERT INTO t SELECT g FROM generate_series(1, 10) g WHERE g > 5;", None),
        ("INSERT INTO t SELECT * FROM t;", None),
        ("CREATE TABLE u AS SELECT g FROM generate_series(1, 100, 2) g;", 50),
        ("CREATE VIEW v AS TABLE t; INSERT INTO v VALUES (1), (2);", 2),
        ("ALTER TABLE t ALTER a TYPE bigint;", None),
    ],
)
def test_totals_need_known_rows(statement: str, rows: int | None) -> None:
    found = wal(f"{TABLE}\n{statement}")
    assert found.rows == rows
    assert (found.single_bytes is None) == (found.multi_bytes is None) == (rows is None)


def test_a_batch_of_one_row_saves_nothing() -> None:
    found = wal(f"{TABLE} INSERT INTO t VALUES (1);")
    assert found.multi_bytes == found.single_bytes == 64


@pytest.mark.parametrize(
    ("columns", "write", "tuple_bytes", "assumed"),
    [
        ("a text", "COPY t FROM 'f'", 24 + 33, ("a",)),
        ("a varchar(5), b varchar(500)", "COPY t FROM 'f'", 24 + 6 + 33, ("a", "b")),
        ("a numeric(9, 2)", "COPY t FROM 'f'", 24 + 9, ("a",)),
        ("a int, b text", "COPY t (a) FROM 'f'", 24 + 4, ()),
        ("a int, b text", "INSERT INTO t VALUES (1, NULL), (2, NULL)", 24 + 4, ()),
        ("a int, b text", "INSERT INTO t VALUES (1, NULL), (2, 'x')", 24 + 37, ("b",)),
        ("a int, b int8", "INSERT INTO t VALUES (1, DEFAULT), (2, 2)", 24 + 16, ()),
        ("a int, b serial, c int GENERATED ALWAYS AS (a) STORED", "COPY t (a) FROM 'f'", 24 + 12, ()),
        ("a int, b int GENERATED ALWAYS AS (a) VIRTUAL", "COPY t FROM 'f'", 24 + 4, ()),
    ],
)
def test_widths(columns: str, write: str, tuple_bytes: int, assumed: tuple[str, ...]) -> None:
    found = wal(f"CREATE TABLE t ({columns}); {write};")
    assert (found.tuple_bytes, found.assumed_columns) == (tuple_bytes, assumed)
    assert found.widths == ("assumed" if assumed else "types")


@pytest.mark.parametrize(
    "schema",
    [
        "",
        "ALTER TABLE t ADD a int;",
        "CREATE TEMPORARY TABLE t (a int);",
        "CREATE UNLOGGED TABLE t (a int);",
        f"{TABLE} ALTER TABLE t SET UNLOGGED;",
        "CREATE TABLE t (a char(9000));",
        "CREATE TABLE t (a int) PARTITION BY LIST (a); CREATE UNLOGGED TABLE p PARTITION OF t DEFAULT;",
        "CREATE EXTENSION postgres_fdw; CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw;"
        " CREATE FOREIGN TABLE t (a int) SERVER s;",
    ],
)
def test_no_figure(schema: str) -> None:
    assert wal(f"{schema} COPY t FROM 'f';") is None


def test_a_figure_follows_the_table() -> None:
    sql = f"{TABLE} COPY t FROM 'f'; BEGIN; ALTER TABLE t ADD b int8; COPY t FROM 'f'; ROLLBACK; COPY t FROM 'f';"
    assert [write.wal.tuple_bytes for write in pgmulti.check(pgmulti.Source("a", sql)).writes] == [28, 40, 28]


@pytest.mark.parametrize(("command", "entries"), [("check", "writes"), ("tables", "tables")])
def test_json_with_both_options(command: str, entries: str) -> None:
    [entry] = report(command, "-", "--rows", "1000", "--row-bytes", "4", sql=BLOCKED)[entries]
    assert entry["wal"] == {
        "single_bytes_per_row": 64.2,
        "multi_bytes_per_row": 12.6,
        "tuple_bytes": 28,
        "widths": "given",
        "assumed_columns": [],
        "may_be_toasted": False,
        "rows": 1000,
        "single_bytes": 64188,
        "multi_bytes": 12316,
        "index_bytes_per_row": 0,
        "saving_share": 0.804,
        "unmodelled": [],
        "elsewhere": None,
    }


def test_text() -> None:
    line = "wal: batching would save 48 of 72 bytes a row (66%): heap 72.2 one by one, 24.6 batched (without full-page"
    assert run("check", "-", sql=BLOCKED).stdout.count(line) == 1
    assert run("check", "-", "--all", sql=BLOCKED).stdout.count(line) == 2
    assert line in run("tables", "-", sql=BLOCKED).stdout
    assert "; for 100,000,000 rows, 6.7 GB and 2.3 GB (" in run("check", "-", "--rows", "100000000", sql=BLOCKED).stdout
    assert "(without full-page images and TOAST)" in run("check", "-", "--row-bytes", "3000", sql=BLOCKED).stdout


@pytest.mark.parametrize("option", ["--rows=0", "--rows=-1", "--row-bytes=0", "--row-bytes=8137"])
def test_sizes_out_of_range(option: str) -> None:
    assert "must be a whole number from 1 to" in refusal("check", "-", option)


PUBLISHED = [row for row in PAGE if len(row) == 8 and re.fullmatch(r"[\d,]+ M", row[1])]


def test_every_published_row_is_on_the_page() -> None:
    assert len([row for row in PUBLISHED if "reread" not in row[0]]) == 7 + 7 + 3


@pytest.mark.parametrize("row", PUBLISHED, ids=lambda row: " ".join(row[:3]))
def test_the_model_beside_the_published_tables(row: list[str]) -> None:
    command, millions, data, head, model_head, patched, model_patched, note = row
    rows = int(millions.removesuffix(" M").replace(",", "")) * 10**6
    load = records.Load(24 + int(data), origin="apply" in command.lower())
    multi = records.multi_total(load, rows) / GB
    single = multi if command.startswith("COPY") else records.single_per_row(load) * rows / GB
    for published, shown, model in ((head, model_head, single), (patched, model_patched, multi)):
        number = published.strip("*")
        misses = abs(model - float(number)) > max(0.03 * float(number), 0.05 if "." in number else 0.5)
        assert (shown, published != number) == (f"{model:.2f}", misses)
        assert note or not misses
