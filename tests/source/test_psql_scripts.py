"""Scripts are read as psql reads them."""

import re
from pathlib import Path

import pytest

from pgmulti.source.lexer import tokens
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement
from support.postgres import Server
from support.scripts import LOAD, TRIGGER, check, errors, verdicts, write_files

EVERYTHING = r"""
\set table t
\set quoted 'it''s\ta' b
\set nested :table
\set late ':table'
CREATE TABLE :table (a text, "b;" int[]); SELECT :'quoted', 1 AS :"quoted", ':table', $$:table$$ FROM :nested;
SELECT "b;"[1:2], a::text /* ; /* ; */ ; */ FROM :late -- ;
\g
\g
SELECT 1 AS one \gset
SELECT 'dropped' \r
SELECT 2
\echo between \\ + 3
\echo again
;
SELECT E'\';', '\', $a$ $$ ; $a$, 1 AS a$b$, :{?table}, :{?other};;
\if :{?table}
  \if off
    SELECT 'no';
  \elif y
    SELECT 'yes';
  \else
    SELECT 'no';
  \endif
\else
  \set table other
\endif
SELECT 4 \if false \\ + 5 \else \\ + 6 \endif \\ FROM :table;
COPY t (a) FROM stdin; COPY t (a) FROM stdin; SELECT 7;
SELECT 'x; $$ /*
\.
\\.
\.
\copy t (a) from stdin
DROP TABLE t;
\.
CREATE RULE r AS ON UPDATE TO t DO ALSO (SELECT 1; SELECT 2);
CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; SELECT CASE WHEN true THEN 1 END; END;
CREATE PROCEDURE p() BEGIN ATOMIC END;
SET standard_conforming_strings = off;
SELECT 'a\';b';
RESET standard_conforming_strings;
SELECT 'a\'; SELECT 8 -- the end;
"""


def test_the_statements_are_those_that_psql_sends(newest_server: Server, tmp_path: Path) -> None:
    script = EVERYTHING if newest_server.major >= 14 else re.sub(r".*ATOMIC.*\n", "", EVERYTHING)
    with newest_server.scratch() as database:
        newest_server.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-L", tmp_path / "log", database, input=script)
    sent = re.findall(r"(?s)QUERY \*+/?\n(.*?)\n/?\*{20}", (tmp_path / "log").read_text())

    def words(sql: str) -> list[str]:
        return [token.name.removeprefix("E") for token in tokens(sql.replace("'a\\';b'", "x").replace(" Ex", "x"))]

    ours = [words(event.sql) for event in read_script(Source("-", script), {}) if isinstance(event, Statement)]
    assert ours == [found for found in map(words, sent) if found != [";"]]
    assert len(ours) > 18


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"\\restrict k3y\n\\timing on\n{LOAD}\n\\unrestrict k3y", [(3, "crate", "multi")]),
        ("\\set t slow\nCOPY :\"t\" FROM :'file'", [(2, "slow", "single")]),
        (f"SELECT 1 AS a \\gset\n{LOAD}", [(2, "crate", "multi")]),
        ("\\set t crate\nSELECT 'slow' AS t \\gset\nCOPY :t FROM 'f';", [(3, "${t}", "unknown")]),
        (f"SELECT 1\\; {LOAD}", [(1, "crate", "multi")]),
        (
            "\\copy slow from program 'zcat a; b' with csv\n\\COPY crate(n) FROM a.csv\n\\copy crate to 'f'",
            [(1, "slow", "single"), (2, "crate", "multi")],
        ),
        (f"\\if false\n{TRIGGER}\n\\endif\n{LOAD}", [(4, "crate", "multi")]),
        (f"\\if :on\n{TRIGGER}\n\\endif\n{LOAD}", [(4, "crate", "unknown")]),
        (f"\\if `test -f x`\n{TRIGGER}\n\\endif\n{LOAD}", [(4, "crate", "unknown")]),
        (f"SELECT on_ FROM x \\gset\n\\if :{{?on_}}\n{TRIGGER}\n\\endif\n{LOAD}", [(5, "crate", "unknown")]),
        (
            f"ALTER TABLE crate ALTER n SET DEFAULT 1\n\\if :x\n* 2\n\\endif\n;\n{LOAD}",
            [(6, "crate", "unknown")],
        ),
        (f"{LOAD}\n\\q\n{LOAD}", [(1, "crate", "multi")]),
        (f"\\if :{{?file}}\n\\else\n\\quit\n\\endif\n{LOAD}", [(5, "crate", "multi")]),
        (f"\\if :done\n\\quit\n\\endif\n{TRIGGER}\n{LOAD}", [(5, "crate", "single")]),
        (f"\\! psql -f more.sql\n{LOAD}", [(2, "crate", "unknown")]),
        (f"\\! date\n{LOAD}", [(2, "crate", "multi")]),
        (f"COPY crate FROM stdin;\n{TRIGGER}\n\\.\n{LOAD}", [(1, "crate", "multi"), (4, "crate", "multi")]),
        (f"COPY crate FROM stdin;\n\n{TRIGGER}\n{LOAD}", [(1, "crate", "multi"), (4, "crate", "single")]),
        ("COPY crate FROM stdin;\n", [(1, "crate", "multi")]),
    ],
)
def test_verdicts(script: str, expected: list[tuple[int, str, str]]) -> None:
    report = check(script)
    assert verdicts(report) == expected
    assert errors(report) == []


def test_connect_changes_the_database() -> None:
    table = "CREATE TABLE t (n int);"
    report = check(f"\\c a\n{table}\n\\c \"dbname='b'\"\nCOPY t FROM 'f';\n\\connect a\nCOPY t FROM 'f';")
    assert verdicts(report) == [(4, "t", "unknown"), (6, "t", "multi")]


def test_includes_share_variables_and_report_in_their_own_file(tmp_path: Path) -> None:
    files = {
        "main.sql": "\\set t slow\n\\ir parts/a.sql\nCOPY :t FROM 'f';",
        "parts/a.sql": "\\ir b.sql\n\\set t crate\n\\q\n\\set t slow",
        "parts/b.sql": "\n\nCOPY :t FROM 'f';\n\\i main.sql",
    }
    report = check(write_files(tmp_path, files) / "main.sql")
    assert verdicts(report) == [(3, "slow", "single"), (3, "crate", "multi")]
    assert [Path(write.path).name for write in report.writes] == ["b.sql", "main.sql"]
    assert errors(report) == [(4, "unreadable-input")]


def test_a_missing_include_leaves_tables_unknown() -> None:
    report = check(f"\\i no/such/file.sql\n{LOAD}")
    assert (verdicts(report), errors(report)) == ([(2, "crate", "unknown")], [(1, "unreadable-input")])


@pytest.mark.parametrize("end", ["COPY crate FROM stdin;\n1\ta\t\\N\n2", "COPY crate FROM stdin;\n", "SELECT 1"])
def test_a_truncated_dump_may_have_lost_triggers(tmp_path: Path, end: str) -> None:
    report = check(write_files(tmp_path, {"1.sql": f"-- Dumped by pg_dump version 17.2\n{end}", "2.sql": LOAD}))
    assert (verdicts(report)[-1], errors(report)) == ((1, "crate", "unknown"), [(2, "unreadable-input")])


def test_data_without_its_end_is_reported() -> None:
    assert errors(check(f"COPY crate FROM stdin;\n1\ta\t\\N\n{LOAD}")) == [(1, "unreadable-input")]


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("\\i no/such/file.sql\n", "check that file and its path"),
        ("\\ir main.sql\n", "remove this include"),
        ("\\1 one\n", "remove the backslash"),
        ("COPY crate FROM stdin;\n1\n", "end the data with a \\. line"),
        ("-- Dumped by pg_dump version 17.2\nSELECT 1", "make or copy the file again"),
        ("SELECT 1;\nSELECT '\0';", "save the file as UTF-8"),
    ],
)
def test_the_advice_on_unreadable_input_fits_its_cause(tmp_path: Path, script: str, advice: str) -> None:
    report = check(write_files(tmp_path, {"main.sql": script}) / "main.sql")
    [found] = [each for each in report.diagnostics if each.rule == "unreadable-input"]
    assert found.advice.startswith(advice)


def test_a_missing_semicolon_costs_one_statement() -> None:
    report = check("SELECT f(1)\n  COPY slow FROM 'f';\nCOPY crate FROM 'f'\n-- done\n")
    assert (verdicts(report), errors(report)) == ([(2, "slow", "single"), (3, "crate", "multi")], [(2, "syntax-error")])
    assert [(write.column, write.end_line) for write in report.writes] == [(3, 2), (1, 3)]
