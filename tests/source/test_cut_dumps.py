"""A dump that has lost its end may have lost its triggers. One that was pasted into a migration has not."""

import gzip
import re
from pathlib import Path

import pytest

import pgmulti
from support.command_line import report
from support.postgres import Server
from support.scripts import errors, write_files

SCHEMA = """CREATE TABLE t (n int); INSERT INTO t VALUES (1);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();"""
HEADER = (
    "--\n-- PostgreSQL database dump\n--\n\n-- Dumped from database version 16.2\n-- Dumped by pg_dump version 16.2\n"
)
TABLE = "CREATE TABLE public.t (n integer);\n"
HEADING = "--\n-- Name: t g; Type: TRIGGER; Schema: public; Owner: postgres\n--\n\n"
CLOSING = "--\n-- PostgreSQL database dump complete\n--\n"
LOAD = pgmulti.Source("load.sql", "COPY public.t FROM 'f';")


def verdict(dump: str, name: str = "schema.sql") -> str:
    [write] = pgmulti.check(LOAD, schema=pgmulti.Source(name, dump)).writes
    return write.verdict


@pytest.mark.parametrize("program", ["pg_dump", "pg_dumpall"])
def test_no_cut_of_a_real_dump_gives_a_confident_verdict(server: Server, program: str) -> None:
    with server.scratch() as database:
        server.psql(SCHEMA, database)
        dump = server.run(program, *[database] * (program == "pg_dump")).stdout
    assert not any("cut short" in each.message for each in pgmulti.check(pgmulti.Source("all.sql", dump)).diagnostics)
    assert verdict(dump) == "single"
    ends = [line.start() for line in re.compile("\n").finditer(dump, 0, dump.index("CREATE TRIGGER"))]
    assert {verdict(dump[: end + 1]) for end in ends if end > dump.index("CREATE TABLE")} == {"unknown"}
    without_last_comment = pgmulti.Source("all.sql", dump[: dump.rindex("-- PostgreSQL database")])
    assert any("lacks its closing line" in each.message for each in pgmulti.check(without_last_comment).diagnostics)


def test_the_cause_is_given_for_a_pipe_and_a_gzipped_schema(tmp_path: Path) -> None:
    piped = report("tables", "-", sql=HEADER + TABLE)
    assert [table["verdict"] for table in piped["tables"]] == ["unknown"]
    assert "lacks its closing line" in piped["diagnostics"][0]["message"]
    (tmp_path / "1.sql.gz").write_bytes(gzip.compress((HEADER + TABLE).encode()))
    [write] = pgmulti.check(LOAD, schema=tmp_path / "1.sql.gz").writes
    assert write.verdict == "unknown" and "lacks its closing line" in write.reasons[0].message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("old.sql", "--\n-- PostgreSQL database dump\n--\n" + TABLE),
        ("2024-03-01.sql", HEADER + TABLE),
        ("no_comments.sql", "\\restrict k3y\n" + TABLE),
        ("migrations/V1__init.sql", HEADER + TABLE + HEADING),
        ("long.sql", HEADER + TABLE + "-- filler\n" * 1000),
        ("second.sql", HEADER + CLOSING + HEADER + TABLE),
    ],
)
def test_cut(name: str, text: str) -> None:
    assert verdict(text, name) == "unknown"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("V1__init.sql", HEADER + TABLE),
        ("1_init.up.sql", HEADER + TABLE),
        ("init/migration.sql", HEADER + TABLE),
        ("sql/001_init.sql", HEADER + TABLE),
        ("migrations/20240301_from_dump.sql", HEADER + TABLE),
        ("deploy/init.sql", HEADER + TABLE),
        ("goose.sql", f"-- +goose Up\n{HEADER}{TABLE}"),
        ("pasted.sql", f"CREATE SCHEMA app;\n{HEADER}{TABLE}"),
        ("added_to.sql", f"{HEADER}{TABLE}create index on t (n);"),
        ("commented_out.sql", f"{HEADER}{TABLE}CREATE SCHEMA app;\n{HEADING}-- CREATE TRIGGER g\n{CLOSING}"),
        # Rails and dbmate take the header off, and add their own rows after the closing comment.
        ("structure.sql", f"{TABLE}{CLOSING}INSERT INTO schema_migrations VALUES ('1');"),
        ("structure.sql", f"\\restrict k\n{HEADER}{TABLE}{CLOSING}\\unrestrict k\nSET search_path TO public;"),
        ("windows.sql", (HEADER + TABLE + CLOSING).replace("\n", " \r\n")),
    ],
)
def test_whole(tmp_path: Path, name: str, text: str) -> None:
    found = pgmulti.tables(write_files(tmp_path, {name: text}) / name)
    assert ([table.verdict for table in found.tables], errors(found)) == (["multi"], [])
