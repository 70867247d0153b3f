"""No message or report repeats a password, a token or the value of a variable."""

from pathlib import Path

import pytest

import pgmulti
from pgmulti.source.secrets import masked
from support.command_line import LOAD, refusal, run

URI = "postgresql://app:hush@/shop"
CONNECTION_STRINGS = [[URI], ["dbname=d password='hush hush'"], ["dbname=d", "password=my", "hush"], ["app:hush@h/d"]]


@pytest.mark.parametrize("words", CONNECTION_STRINGS)
@pytest.mark.parametrize("start", [["tables"], ["check", LOAD, "--schema"], ["compare", LOAD, "--profile"]])
def test_a_connection_string_for_a_file_points_to_snapshot(start: list[str], words: list[str]) -> None:
    line = refusal(*start, *words)
    assert "pgmulti snapshot DSN" in line and "hush" not in line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", LOAD, "--config", URI], "pgmulti snapshot"),
        (["verify", "--dsn", "dbname=d", "password=hush", LOAD], "quote it whole"),
        (["check", LOAD, "--dsn", "dbname=d", "password=my", "hush"], "unrecognized arguments: --dsn"),
        (["snapshot", "--password", "hush"], "unrecognized arguments: --password"),
        (["snapshot", "-Whush", "--pw=hush"], "unrecognized arguments: -W --pw"),
        (["check", LOAD, "--var", "pw:hush"], "expected NAME=VALUE"),
        (["check", LOAD, "--set", "=hush"], "expected NAME=VALUE"),
        (["check", LOAD, "--format", URI], "invalid choice"),
        ([URI], "invalid choice"),
        (["explain", URI], ""),
        (["snapshot", "postgresql://:hush"], "malformed"),
    ],
)
def test_other_mistakes_in_the_arguments(arguments: list[str], cause: str) -> None:
    line = refusal(*arguments)
    assert cause in line and "hush" not in line


@pytest.mark.parametrize("path", [URI, Path(URI), "dbname=d password=hush"])
def test_the_api_does_not_repeat_it_either(path: str | Path) -> None:
    for arguments in ({"schema": path}, {"profile": path}):
        with pytest.raises(pgmulti.InputError) as caught:
            pgmulti.tables(**arguments)
        assert "hush" not in repr(caught.value)


@pytest.mark.parametrize(
    ("sql", "value", "shown"),
    [
        ("CREATE ROLE r PASSWORD :pw;", "hush", '":pw"'),
        ("CREATE ROLE r PASWORD :'pw';", "hush", ""),
        ("CREATE ROLE r :pw;", "Hush", 'option ":pw"'),
        ("DROP TABLE t :'pw';", "hush's hush", "\":'pw'\""),
        ("DROP TABLE t '${pw}';", "hush", "\"'${pw}'\""),
        ("SELECT '${pw}';", "a'hush hush'hush", "${pw}"),
        ("SELECT :pw, 1;", "'hush", ":pw, 1"),
        ("SELECT :pw;", "12hush", '":pw"'),
        ("SELECT * FROM :pw;", "hush.hush.hush.hush", ":pw"),
        ("\\set copy :pw\nDROP TABLE t :copy;", "hush", '":copy"'),
    ],
)
def test_a_syntax_error_shows_the_placeholder(sql: str, value: str, shown: str) -> None:
    source = pgmulti.Source("a.sql", f"CREATE TABLE t (a int);\n{sql}\nCOPY t FROM 'f';")
    report = pgmulti.check(source, variables={"pw": value})
    [error] = (each for each in report.diagnostics if each.rule == "syntax-error")
    assert shown in error.title and "hush" not in repr(report).lower()


SCRIPT = """CREATE TABLE t (a int);
\\! psql postgresql://app:hush@db/shop -f more.sql
\\! PGPASSWORD=hush psql -f more.sql
\\i postgresql://app:hush@db/shop
DROP TABLE t :'pw';
ALTER TABLE t 'host=h password=hush';
CREATE ROLE r LOGIN, PASSWORD 'hush hush';
CREATE ROLE r PASSWORD = 'hush';
COPY t FROM PROGRAM 'curl -H "Authorization: Bearer hush" https://app:hush@h/';
\\connect postgresql://app:hush@db
COPY t FROM 'f';
"""


@pytest.mark.parametrize("output_format", ["text", "json", "sarif", "github", "gitlab"])
def test_no_format_has_a_secret(output_format: str) -> None:
    done = run("check", "-", "--all", "--var", "pw=hush", "--format", output_format, sql=SCRIPT)
    assert done.returncode == 1 and "syntax error" in done.stdout
    assert [line for line in (done.stdout + done.stderr).splitlines() if "hush" in line] == []


@pytest.mark.parametrize(
    "text",
    [
        "UPDATE t SET password=NEW.password WHERE password = crypt(x, password)",
        "CREATE ROLE r PASSWORD :'pw'",
        "password text DEFAULT gen_random_uuid()",
        "see https://example.org:8080/a and C:/migrations/change@v1.sql:3:1",
        'password authentication failed for user "app"',
    ],
)
def test_what_is_no_secret_stays(text: str) -> None:
    assert masked(text) == text
