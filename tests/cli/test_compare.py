"""`pgmulti compare` as text, JSON and Markdown."""

from pathlib import Path

from markdown_it import MarkdownIt

from pgmulti_rules.profile import profile_names
from support.command_line import LOAD, MIGRATIONS, refusal, report, run, verdicts

THREE = ("--profile", "pg18", "--profile", "buffered-v1", "--profile", "table-modify-v19")
SQL = """CREATE TABLE t (a int);
CREATE FUNCTION n() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
COPY t FROM 'f';
INSERT INTO t
  SELECT n() FROM generate_series(1, 4);
INSERT INTO t SELECT generate_series(1, 4) RETURNING a;
"""


def test_each_column_is_what_check_says() -> None:
    compared = report("compare", MIGRATIONS, LOAD)
    assert compared["profiles"] == profile_names()
    for name in ("pg18", "buffered-v1"):
        column = [row["profiles"][name]["verdict"] for row in compared["statements"]]
        assert [verdict for verdict in column if verdict != "none"] == verdicts(MIGRATIONS, LOAD, "--profile", name)


def test_reasons_and_hazards_are_those_of_check() -> None:
    rows = report("compare", "-", "--profile", "buffered-v1", sql=SQL)["statements"]
    writes = report("check", "-", "--profile", "buffered-v1", sql=SQL)["writes"]
    for key in ("reasons", "hazards"):
        assert [row["profiles"]["buffered-v1"][key] for row in rows] == [write[key] for write in writes]


def test_totals_blockers_and_differences_from_stdin() -> None:
    compared = report("compare", "-", *THREE, "--only-differences", sql=SQL)
    [row] = compared["statements"]
    assert row["sql"] == "INSERT INTO t\n  SELECT n() FROM generate_series(1, 4);"
    inserts = [total for total in compared["totals"] if total["operation"] == "insert"]
    counts = [(total["multi"], total["single"], total["assumed"], total["hazards"]) for total in inserts]
    assert counts == [(0, 2, 0, 0), (1, 1, 0, 1), (1, 1, 1, 1)]
    assert compared["blockers"][0] == {"profile": "pg18", "rule": "no-multi-insert-path", "statements": 2, "alone": 2}


def test_text_marks_assumed_gates_and_hazards() -> None:
    assert "single  multi (!)    multi (a) (!)     -:4:1: insert" in run("compare", "-", *THREE, sql=SQL).stdout
    assert "-:4:1" not in run("compare", "-", *THREE, "--summary", sql=SQL).stdout


def test_a_write_under_one_profile_only() -> None:
    sql = """SET timezone = 'UTC'; CREATE TABLE t (a timestamp);
        ALTER TABLE t ALTER a TYPE timestamptz;
        MERGE INTO t USING t s ON false WHEN NOT MATCHED THEN INSERT VALUES (now());"""
    rewrite, merge = report("compare", "-", "--profile", "pg18", "--profile", "pg11", sql=sql)["statements"]
    assert [cell["verdict"] for cell in rewrite["profiles"].values()] == ["none", "single"]
    assert [cell["verdict"] for cell in merge["profiles"].values()] == ["single", "none"]
    assert [error["rule"] for error in merge["profiles"]["pg11"]["errors"]] == ["rejected-statement"]


def test_sql_inside_a_block_and_in_an_included_file(tmp_path: Path) -> None:
    (tmp_path / "b.sql").write_text("DO $$ BEGIN PERFORM 'é'; INSERT INTO t\nVALUES (1); END $$;")
    (tmp_path / "a.sql").write_text("CREATE TABLE t (a int);\n\\i b.sql\n")
    [row] = report("compare", "a.sql", *THREE, cwd=tmp_path)["statements"]
    assert row["sql"].rstrip(";") == "INSERT INTO t\nVALUES (1)"


def test_two_revisions_with_one_name(tmp_path: Path) -> None:
    for folder in ("v1", "v2"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "p.toml").write_text('extends = "pg18"')
    compared = report("compare", "-", "--profile", "v1/p.toml", "--profile", "v2/p.toml", sql="SELECT 1;", cwd=tmp_path)
    assert compared["profiles"] == ["v1/p.toml", "v2/p.toml"]


def test_names_stay_text() -> None:
    name = "<b>|`x`\\|[a](b) *c*\n# \x1b[31m"
    sql = f'CREATE TABLE "{name}" (a int); INSERT INTO "{name}" VALUES (1);'
    assert "\x1b" not in run("compare", "-", *THREE, sql=sql).stdout
    assert report("compare", "-", *THREE, sql=sql)["statements"][0]["target"] == f"public.{name}"
    page = MarkdownIt().enable("table").render(run("compare", "-", *THREE, "--format", "markdown", sql=sql).stdout)
    assert "<code>public.&lt;b&gt;|`x`\\ |[a](b) *c*\\n# \\x1b[31m</code></td>\n<td>single</td>" in page
    assert not any(tag in page for tag in ("<b>", "<a ", "<em>", "<h1>"))


def test_refusals() -> None:
    assert "nothing to read" in refusal("compare")
    assert "unknown profile" in refusal("compare", LOAD, "--profile", "pg9")
    assert "missing.sql" in refusal("compare", "missing.sql")
    assert "--summary" in refusal("compare", LOAD, "--summary", "--format", "html")
