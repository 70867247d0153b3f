"""Each shortcut that buys speed gives just what the long way does."""

import dataclasses
import gc
import gzip
import itertools
import json
import os
import pickle
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pgmulti
from pgmulti.catalog import builtins
from pgmulti.cli import main
from pgmulti.engine import repeats
from pgmulti.lsp.workspace import Workspace
from pgmulti.source.directives import Directives
from pgmulti.source.reading.files import Source, head
from pgmulti.source.reading.kept_files import is_file, keeping_files, real_path
from pgmulti.source.script import read_script
from pgmulti.syntax import libpg_query, parser, read_ahead
from pgmulti.syntax.insert_shapes import shaped_insert
from pgmulti.syntax.keywords import quote_identifier
from pgmulti.syntax.lower.dispatch import lower
from support.seeded import seeded

SCHEMA = """CREATE TABLE t (a int, b text DEFAULT random(), c text) WITH (append_optimized = on);
CREATE TABLE "VALUES (" (a int, b int, c int);
CREATE VIEW v AS SELECT * FROM t;
"""
HEADS = ["INSERT INTO t", "insert into t (a, b, c)", 'INSERT INTO "VALUES ("', "INSERT INTO v", "INSERT INTO unseen"]
HEADS += ["INSERT INTO t OVERRIDING SYSTEM VALUE", "INSERT INTO t SELECT 1, 2, 3 UNION", "INSERT INTO", "INSERT t"]
LITERALS = ["1", "-2.50", "1e+20", "'a'", "'it''s'", "'),(;\n'", "'é\\'", "''", "true", "FALSE", "NULL", "DEFAULT"]
LITERALS += ["B'01'"]
NEAR_LITERALS = ["1 2", "1-2", "--1\n", "1.", "1.2.3", "1a", "'a' 'b'", "'a'1", "truex", "E'a'", "", "(1)", "f()", "٣"]
NEAR_LITERALS += [
    "\xa01",
    "NULL NULL",
    "'a'\n'b'",
    "1::int",
    "1e+",
    "-",
    "$1",
    "B'0''1'",
    "aB'1'",
]
NEAR_LITERALS += ["NULL''", "null", "Null"]
TAILS = [";", " ;", " ON CONFLICT DO NOTHING;", " RETURNING a;", " ON CONFLICT;", ",;", ");", " (1);", " 1;"]
BETWEEN = ["ALTER TABLE t ALTER b DROP DEFAULT;", "ALTER TABLE t ADD d int;", "SET search_path = other;", "BEGIN;"]


def mostly(usual: list[str], odd: list[str]) -> st.SearchStrategy[str]:
    return st.sampled_from(usual * (6 * len(odd) // len(usual) + 1) + odd)


rows = st.lists(mostly(LITERALS, NEAR_LITERALS), min_size=3, max_size=3).map(lambda row: f"({', '.join(row)})")
inserts = st.tuples(
    mostly(HEADS[:1], HEADS),
    mostly([" VALUES "], ["\nvalues", " VALUES\n\t", "VALUES "]),
    st.lists(rows, min_size=1, max_size=3).map(", ".join),
    mostly(TAILS[:1], TAILS),
).map("".join)


def kinds(node) -> list[list[str]]:
    return [[each.kind if each.kind in ("null", "default") else "" for each in row] for row in node.query.rows]


@seeded(300)
@given(inserts)
def test_a_shape_hides_no_syntax_error(sql: str) -> None:
    if shaped := shaped_insert(sql):
        [statement] = libpg_query.decode(libpg_query.parse_to_json(sql))["stmts"]
        assert kinds(shaped.node) == kinds(lower(statement["stmt"]))


@seeded(100)
@given(st.lists(inserts | st.sampled_from(BETWEEN), max_size=4), st.sampled_from(["pg18", "append-optimized"]))
@pytest.mark.slow
def test_repeated_shapes_get_the_report_of_the_long_way(statements: list[str], profile: str) -> None:
    twice = [each for statement in statements for each in (statement, statement)]
    source = Source("dump.sql", SCHEMA + "\n".join(twice * 2))
    quick = pgmulti.check(source, profile=profile)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parser, "shaped_insert", lambda sql: None)
        assert pgmulti.check(source, profile=profile) == quick


def test_what_pg_dump_writes_has_one_shape() -> None:
    first = shaped_insert("INSERT INTO public.t VALUES (1, 'a', true, NULL);")
    assert first and first is shaped_insert("INSERT INTO public.t VALUES (-1.5e+20, 'it''s é', false, NULL);")
    assert first.shape is shaped_insert("INSERT INTO public.t VALUES (NULL, 'a', true, 0);").shape


@pytest.mark.parametrize("profile", ["pg18", "buffered-v1"])
def test_the_text_is_that_of_the_long_way_whatever_is_null(profile: str, tmp_path: Path, capsys, monkeypatch) -> None:
    rows = ["1, DEFAULT, 'c'", "NULL, DEFAULT, NULL", "1, DEFAULT, NULL", "1, 'b', NULL"] * 2
    (tmp_path / "a.sql").write_text(SCHEMA + "".join(f"INSERT INTO t VALUES ({row}), ({row});\n" for row in rows))
    main(["check", "--profile", profile, str(tmp_path / "a.sql")])
    quick = capsys.readouterr().out
    monkeypatch.setattr(parser, "shaped_insert", lambda sql: None)
    main(["check", "--profile", profile, str(tmp_path / "a.sql")])
    assert "8 writes" in quick and capsys.readouterr().out == quick


PARTS = ["SELECT 1", "CREATE TABLE t (a int)", ";", ";", ";\n", ";\n", "\n", " ", "'a;'", "'", '"b;"', "::", ":v", "é"]
PARTS += ["-- note; 'x\n", "--\n", "-- +goose Down\n", "-- +goose Up\n", "-- migrate:down\n", "/* ; */", "\0", "\udc80"]
PARTS += ["-- pgmulti: ignore[x]\n", "--liquibase formatted sql\n", "--changeset a:1 dbms:mysql\n", "\ufeff", "--\xa0"]
PARTS += ["\\if false\n", "\\endif\n", "\\g\n", "${x}", "{{ x }}", "$$;$$", "?", "%s", "E'\\';'", "'\\'", " " * 600]
PARTS += ["COPY t FROM stdin;", "\n\\.\n", "CREATE RULE r (", ")", "SET standard_conforming_strings = off;", "-", "/"]
PARTS += [
    " $$ a;'\\ $$",
    "\n$b$ $$ ; $b$",
    " $b$",
    "SET search_path = a",
    "CREATE OR REPLACE FUNCTION f() AS",
    "\t",
    "\n\n",
]
PARTS += ["CREATE -- x\nFUNCTION f() BEGIN ATOMIC ", "END;", "-- Dumped by pg_dump\n"]
PARTS += ["CREATE SCHEMA s CREATE FUNCTION f() BEGIN ATOMIC "]


@seeded(600)
@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join))
@pytest.mark.slow
def test_plain_statements_are_read_as_the_splitter_reads_them(script: str) -> None:
    def read(is_quick: bool) -> tuple[list, list]:
        with pytest.MonkeyPatch.context() as patch:
            if not is_quick:
                patch.setattr("pgmulti.source.script._Script._takes_plain_statements", lambda self: False)
            directives = Directives()
            return list(read_script(Source("a.sql", f"SELECT 0;{script}"), {}, directives=directives)), directives.found

    assert read(is_quick=True) == read(is_quick=False)


@seeded(150)
@given(st.lists(st.sampled_from([*PARTS, *BETWEEN, *["COPY t (a) FROM 'f';\n"] * 20]), max_size=30).map("".join))
@pytest.mark.slow
def test_reading_ahead_gives_the_report_of_going_one_by_one(script: str) -> None:
    def report(length: int) -> pgmulti.Report:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(read_ahead, "_BATCH_LENGTH", length)
            return pgmulti.check(Source("a.sql", SCHEMA + script))

    assert report(0) == report(200) == report(10**9)


def test_a_keyword_gets_quotes_where_the_server_gives_it_them(newest_server) -> None:
    theirs = dict(newest_server.execute("SELECT word, quote_ident(word) FROM pg_get_keywords()").fetchall())
    assert {word: quote_identifier(word) for word in theirs} == theirs


def test_results_are_dataclasses_to_their_users() -> None:
    [write] = pgmulti.check(Source("a.sql", f"{SCHEMA}COPY t (a) FROM stdin;")).writes
    assert [field.name for field in dataclasses.fields(write)][:3] == ["location", "operation", "target"]
    assert dataclasses.asdict(write)["reasons"][0]["rule"] == "volatile-default"
    renamed = dataclasses.replace(write, target="other")
    assert (type(renamed), renamed.target, renamed == write) == (pgmulti.Write, "other", False)
    assert {pickle.loads(pickle.dumps(write)), dataclasses.replace(write)} == {write}
    assert repr(pgmulti.Report(profile="x")) == "Report(profile='x', writes=(), tables=(), diagnostics=(), tools=())"
    with pytest.raises(dataclasses.FrozenInstanceError):
        write.target = "other"
    with pytest.raises(TypeError, match="colour"):
        pgmulti.Report(colour="red")


def test_a_built_in_is_found_by_its_line_as_in_the_whole_file() -> None:
    for file in Path(builtins.FOLDER).iterdir():
        for kind, names in json.loads(file.read_text()).items():
            assert {name: builtins._rows(file.stem, kind, name) for name in names} == names


@pytest.mark.parametrize("options", [[], ["--format", "github"], ["--baseline", "accepted.json"]], ids=str)
def test_findings_that_are_only_counted_give_the_report_of_those_kept(options, tmp_path, capsys, monkeypatch) -> None:
    inserts = [f"INSERT INTO {table} VALUES ({value}), (2);\n" for table in "ab" for value in ("1", "abs(1)") * 15]
    for position in (*range(10), 25):
        inserts[position] = "-- pgmulti: ignore[unknown-table]\n" + inserts[position]
    monkeypatch.chdir(tmp_path)
    Path("a.sql").write_text("".join(inserts[:50]))
    main(["check", "--baseline", "accepted.json", "--update-baseline", "a.sql"])
    Path("a.sql").write_text("".join(inserts))
    capsys.readouterr()
    main(["check", *options, "a.sql"])
    kept = capsys.readouterr().out
    monkeypatch.setattr(repeats, "_KEPT_IN_ALL", 0)
    main(["check", *options, "a.sql"])
    assert capsys.readouterr().out == kept
    assert options or ("48 more places" in kept and "49 notes" in kept)


CHANGES = ["ADD d uuid DEFAULT gen_random_uuid()", "ADD e int DEFAULT f()", "ADD g int", "DROP b", "RENAME b TO z"]
CHANGES += ["ALTER b DROP DEFAULT", "ALTER c SET DEFAULT random()", "ALTER b SET NOT NULL", "ALTER a TYPE noisy"]
MIGRATIONS = [f"ALTER TABLE t {change};" for change in CHANGES]
MIGRATIONS += [
    f"CREATE OR REPLACE FUNCTION f() RETURNS int {label} LANGUAGE plpgsql AS '';" for label in ("", "STABLE")
]
MIGRATIONS += ["CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION h();", "DROP TRIGGER g ON t;"]
MIGRATIONS += ["CREATE DOMAIN noisy int;", "ALTER DOMAIN noisy SET DEFAULT random();", "ALTER TABLE t RENAME TO u;"]
MIGRATIONS += ["CREATE TABLE t (a int, b text, c text);", "ALTER TABLE u RENAME TO t;", "ALTER TABLE t garbage;"]
MIGRATIONS += ["ALTER TABLE t DISABLE TRIGGER g;", "ALTER TABLE t ADD k noisy;", "ALTER TABLE t ADD UNIQUE (a);"]
MIGRATIONS += ["DO $$ BEGIN IF EXISTS (TABLE t) THEN DROP TRIGGER g ON t; END IF; END $$;"]
MIGRATIONS += ["DO $$ BEGIN IF EXISTS (TABLE t) THEN ALTER TABLE t ALTER c SET DEFAULT random(); END IF; END $$;"]


@seeded(300)
@given(st.lists(st.lists(st.sampled_from(MIGRATIONS), max_size=3).map("\n".join), max_size=8))
@pytest.mark.slow
def test_judging_only_changed_columns_finds_the_losses_of_judging_all(migrations: list[str]) -> None:
    start = "CREATE TABLE t (a int, b text DEFAULT now(), c text);"
    history = [Source(f"{number}.sql", text) for number, text in enumerate([start, *migrations])]
    quick = pgmulti.check(history)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pgmulti.engine.lints.affected._gains_no_blocker", lambda *_: False)
        assert pgmulti.check(history) == quick


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_kept_file_starts_as_it_does_on_disk(encoding: str, pack, tmp_path: Path) -> None:
    (tmp_path / "a.sql").write_bytes(pack("-- é\r\nSELECT 1;\rSELECT 2;\n".encode(encoding)))
    source = Source(str(tmp_path / "a.sql"))
    with keeping_files():
        kept = head(source), head(source, 6)
    assert kept == (head(source), head(source, 6)) and kept[0].endswith("\nSELECT 1;\nSELECT 2;\n")


def test_a_kept_path_resolves_as_the_system_resolves_it(tmp_path: Path, monkeypatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("real/inner").mkdir(parents=True)
    Path("real/a.sql").touch()
    for link, target in {"link": "real/inner", "b.sql": "real/a.sql", "broken": "gone", "loop": "loop"}.items():
        Path(link).symlink_to(target)
    parts = ["real", "link", "a.sql", "b.sql", "broken", "loop", "..", ".", "", "gone"]
    paths = [start + "/".join(each) for start in ("", f"{tmp_path}/") for each in itertools.product(parts, repeat=3)]
    paths = [path for path in paths if "loop/" not in path]
    with keeping_files():
        kept = {path: (real_path(path), is_file(path)) for path in paths}
    assert kept == {path: (os.path.realpath(path), os.path.isfile(path)) for path in paths}


def test_json_lists_each_write_once_as_the_api_does(tmp_path: Path, capsys, monkeypatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pgmulti.report.spooled_writes._MOST_IN_MEMORY", 100)
    Path("rows.sql").write_text("INSERT INTO t VALUES (1), (2);\nCOPY t (a) FROM 'f';\n")
    routine = "CREATE PROCEDURE p() LANGUAGE sql AS $$ INSERT INTO t VALUES (3), (4) $$;\nCALL p();\nCALL p();\n"
    Path("a.sql").write_text(SCHEMA + routine + "\\i rows.sql\n" * 2 + BETWEEN[0] + "\n\\i rows.sql\nCALL p();\n")
    main(["check", "--format", "json", "a.sql"])
    listed = [(each["path"], each["line"], each["verdict"]) for each in json.loads(capsys.readouterr().out)["writes"]]
    assert listed == [(each.path, each.line, each.verdict) for each in pgmulti.check("a.sql").writes]
    assert [verdict for path, line, verdict in listed if (path, line) == ("rows.sql", 2)] == ["single", "multi"]


def test_a_script_leaves_no_garbage_that_only_a_collection_would_free(tmp_path: Path) -> None:
    """The command line collects so seldom that the files' texts would pile up."""
    path = str(tmp_path / "1_load.sql")
    workspace = Workspace()

    def edit(text: str) -> None:
        workspace.set_buffers({path: SCHEMA + text})
        assert workspace.analyze(path).writes

    edit("COPY t FROM 'a';")
    gc.collect()
    gc.disable()
    try:
        edit("COPY t FROM 'b';\nINSERT INTO t VALUES (1), (2);")
        assert gc.collect() == 0
    finally:
        gc.enable()
