"""What a migration tool does inside a file: halves, separators, templates, transactions and its session."""

import pytest

import pgmulti
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement

VOLATILE = "ALTER TABLE t ADD b uuid; ALTER TABLE t ALTER b SET DEFAULT gen_random_uuid();\n"
# Enough plain SQL for the reader to take its fast path.
FILLER = "SELECT 0;\n" * 300


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write_files


def sent(text, path="-", **variables):
    events = read_script(Source(path, text), variables)
    found = (" ".join(each.sql.rstrip(";").split()) for each in events if isinstance(each, Statement))
    return [sql for sql in found if sql != "SELECT 0"]


def verdicts(*paths, **options):
    return {table.target: table.verdict for table in pgmulti.tables(*paths, **options).tables}


def faults(*paths, **options):
    found = pgmulti.check(*paths, **options).diagnostics
    return [(each.rule, each.location.line) for each in found if each.severity != "note"]


@pytest.mark.parametrize("filler", ["", FILLER], ids=["short", "long"])
@pytest.mark.parametrize("end", [";", ""])
@pytest.mark.parametrize(
    ("up", "down"),
    [
        ("-- +goose Up", "-- +goose Down"),
        ("-- migrate:up", "-- migrate:down"),
        ("-- +migrate Up", "-- +migrate Down"),
        ("", "---- create above / drop below ----"),
        ("-- Up Migration", "--- down migration"),
        ("-- !Ups", "-- !Downs"),
        ("# Users\nany text;\n# --- !Ups", "# --- !Downs"),
        ("-- // first", "-- //@UNDO"),
        ("-- atlas:txtar\n\n-- checks.sql --\nSELECT 3;\n-- migration.sql --", "-- down.sql --"),
    ],
)
def test_a_lone_file_runs_only_its_up_half(up, down, end, filler):
    assert sent(f"{up}\n{filler}SELECT 1{end}\n{down}\nSELECT 2;\n") == ["SELECT 1"]


@pytest.mark.parametrize("comment", ["-- Down migration", "-- down.sql --", "-- !Downs"])
def test_a_comment_like_a_marker_hides_nothing_in_other_files(comment):
    assert sent(f"SELECT 1;\n{comment}\nSELECT 2;") == ["SELECT 1", "SELECT 2"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT 1--> statement-breakpoint\nSELECT 2;--> statement-breakpoint\n", ["SELECT 1", "SELECT 2"]),
        ("-- atlas:delimiter \\n\\n\n\nSELECT (1,\n\n2)\n\n-- c\nSELECT 3\n", ["SELECT (1, 2)", "SELECT 3"]),
        ("-- atlas:delimiter //\n\nSELECT '//'//\nSELECT 2//\n", ["SELECT '//'", "SELECT 2"]),
        ("-- atlas:delimiter -- end\n\nSELECT 1\n-- end\nSELECT 2\n", ["SELECT 1", "SELECT 2"]),
        ("-- @DELIMITER |\nSELECT 1 |\nSELECT 2 |\n-- @DELIMITER ;\n-- //@UNDO\n", ["SELECT 1", "SELECT 2"]),
        ("SELECT * FROM ${changelog};\n-- //@UNDO\n", ["SELECT * FROM CHANGELOG"]),
        ("-- !Ups\nDO $$ BEGIN NULL;; END $$;", ["DO $$ BEGIN NULL; END $$"]),
    ],
)
def test_separators_and_escapes(text, expected):
    assert sent(text) == expected


def test_goose_fills_variables_only_under_envsub():
    sql = "SELECT ${A:-a}, ${B:-b}, '$B', x_$C, $f$ $1 $f$;\n"
    text = f"-- +goose Up\n-- +goose ENVSUB ON\n{sql}-- +goose ENVSUB OFF\nSELECT '$B';"
    assert sent(text, B="given") == ["""SELECT a, given, 'given', "x_${C}", $f$ $1 $f$""", "SELECT '$B'"]


def test_graphile_fills_placeholders_in_quotes_and_includes_fixtures(write):
    write({"m/fixtures/f.sql": "SELECT :ROLE;"})
    text = (
        "--! Previous: -\n--! Hash: sha1:0\n\nSELECT ':ROLE', 'HH24:MI', 1::TEXT;\n--!include f.sql\nDO $$ :OTHER $$;"
    )
    assert sent(text, "m/committed/000001.sql", ROLE="r") == [
        "SELECT 'r', 'HH24:MI', 1::TEXT",
        "SELECT r",
        "DO $$ ${OTHER} $$",
    ]


def test_tern_follows_templates_and_conditions(write):
    write(
        {
            "m/001_t.sql": 'CREATE TABLE t (a int {{ if .wide }}, {{ template "s/column.sql" }}{{ end }});\n'
            '{{/* only\nthere */}}{{ if eq .site "a" "b" }}\n{{ template "s/outer.sql" . }}\n{{ else }}\n'
            "CREATE TABLE u (a int);\n{{ end }}",
            "m/s/column.sql": "w int",
            "m/s/outer.sql": '{{ template "s/inner.sql" . }}',
            "m/s/inner.sql": VOLATILE,
            "m/tern.conf": "[data]\nwide = yes\n",
        }
    )
    assert verdicts("m/001_t.sql", variables={"site": "b"}) == {"public.t": "single"}
    assert verdicts("m/001_t.sql", variables={"site": "c"}) == {"public.t": "multi", "public.u": "multi"}
    assert verdicts("m/001_t.sql")["public.t"] == "unknown"


def test_a_template_that_is_missing_or_includes_itself_is_an_error(write):
    write(
        {"m/001_t.sql": '{{ template "s/a.sql" }}\n{{ template "s/no.sql" }}', "m/s/a.sql": '{{ template "s/a.sql" }}'}
    )
    assert [rule for rule, _ in faults("m/001_t.sql")].count("unreadable-input") == 2


@pytest.mark.parametrize(
    ("header", "schema"),
    [
        ("-- +goose Up", "app"),
        ("-- +goose NO TRANSACTION\n-- +goose Up", "public"),
        ("-- migrate:up", "app"),
        ("-- +migrate Up notransaction", "public"),
        ("---- tern: disable-tx ----", "public"),
        ("-- atlas:txmode none\n", "public"),
        ("-- +goose Up\nBEGIN; COMMIT;", "public"),
        ("-- +goose Up\nVACUUM;", "public"),
    ],
)
def test_set_local_holds_where_the_file_is_a_transaction(write, header, schema):
    write({"1_a.sql": f"{header}\nCREATE SCHEMA app; SET LOCAL search_path = app; CREATE TABLE t (a int);"})
    assert list(verdicts("1_a.sql")) == [f"{schema}.t"]


def test_a_flyway_script_is_a_transaction_unless_its_conf_file_says_no(write):
    write({"m/V1__a.sql": "CREATE TEMP TABLE t (a int) ON COMMIT DROP;\nCOPY t FROM STDIN (FREEZE);\n"})
    assert [each.verdict for each in pgmulti.check("m").writes] == ["multi"]
    write({"m/V1__a.sql.conf": "executeInTransaction=false\n"})
    assert [each.verdict for each in pgmulti.check("m").writes] == ["unknown"]


@pytest.mark.parametrize(("variables", "verdict"), [({"env": "a"}, "single"), ({"env": "b"}, "multi"), ({}, "unknown")])
def test_flyway_placeholders_and_should_execute(write, variables, verdict):
    first = "CREATE TABLE ${flyway:defaultSchema}.t (a int);"
    write({"m/V1__a.sql": first, "m/V2__b.sql": VOLATILE, "m/V2__b.sql.conf": "shouldExecute=${env}==a"})
    assert verdicts("m", variables=variables) == {"public.t": verdict}


def test_flyway_conf_gives_placeholders_their_default_values(write):
    write({"flyway.conf": "flyway.placeholders.name=t\n", "sql/V1__a.sql": "CREATE TABLE ${name} (a int);"})
    assert list(verdicts("sql")) == ["public.t"]
    assert list(verdicts("sql", variables={"name": "u"})) == ["public.u"]


def test_settings_carry_over_from_the_schema_but_not_between_isolated_files(write):
    up, copy = "-- +goose Up\n", "COPY t FROM STDIN;\n"
    first = f"{up}CREATE SCHEMA app; SET search_path = app; CREATE TABLE t (a int);"
    write({"s/1_a.sql": first, "m/2_b.sql": f"{up}{copy}RESET search_path;", "m/3_c.sql": up + copy})
    assert [each.target for each in pgmulti.check("m", schema="s", isolate=True).writes] == ["app.t", "app.t"]


@pytest.mark.parametrize(
    ("names", "header", "path", "schema"),
    [
        (("1_a", "2_b"), "-- +goose Up", "app", "app"),
        (("1_a", "2_b"), "-- +goose Up", "''", "public"),
        (("1_a", "2_b"), "", "app", "public"),
        (("V1__a", "V2__b"), "", "app", "public"),
        (("beforeEachMigrate", "V2__b"), "", "app", "app"),
    ],
)
def test_settings_carry_over_where_the_tool_keeps_them(write, names, header, path, schema):
    texts = (f"CREATE SCHEMA IF NOT EXISTS app; SET search_path = {path};", "CREATE TABLE t (a int);")
    write({f"m/{name}.sql": f"{header}\n{text}" for name, text in zip(names, texts, strict=True)})
    assert list(verdicts("m")) == [f"{schema}.t"]


@pytest.mark.parametrize(
    "separator",
    [
        "-- Running upgrade a1 -> b2",
        "-- Changeset db/master.xml::2::dev",
        "-- pgmulti: migration shop.0002",
        """INSERT INTO "__EFMigrationsHistory" ("MigrationId", "ProductVersion") VALUES ('1_A', '9.0.0');""",
    ],
)
def test_each_migration_in_a_file_is_linted_on_its_own(write, separator):
    text = f"BEGIN; CREATE TABLE t (a int);\n{separator}\nALTER TABLE t ALTER a TYPE bigint;\n{FILLER}COMMIT;"
    write({"all.sql": text, "quiet.sql": f"-- pgmulti: ignore-file[table-rewrite] small\n{text}"})
    write({"undone.sql": text.replace("COMMIT", "ROLLBACK")})
    assert faults("all.sql") == [("table-rewrite", 3)]
    assert faults("quiet.sql") == []
    assert verdicts("undone.sql") == {} and len(faults("undone.sql")) <= 1


def idempotent(*migrations):
    text = 'CREATE TABLE IF NOT EXISTS "__EFMigrationsHistory" ("MigrationId" text, "ProductVersion" text);\n'
    for number, sql in enumerate(migrations):
        guard = f"""IF NOT EXISTS(SELECT 1 FROM "__EFMigrationsHistory" WHERE "MigrationId" = '{number}') THEN"""
        record = f"""INSERT INTO "__EFMigrationsHistory" ("MigrationId", "ProductVersion") VALUES ('{number}', '9');"""
        text += "".join(f"DO $EF$\nBEGIN\n{guard}\n{each}\nEND IF;\nEND $EF$;\n" for each in (sql, record))
    return text


def test_an_idempotent_script_runs_each_migration_once(write):
    first = "CREATE TABLE t (a int);"
    write({"m/1.sql": idempotent(first), "m/2.sql": idempotent(first, VOLATILE)})
    assert verdicts("m")["public.t"] == "single"
    assert [rule for rule, _ in faults("m")] == ["lost-multi-insert"]


def test_an_idempotent_script_may_have_run_on_a_migrated_database(write):
    first = "CREATE TABLE t (a int);"
    write({"schema.sql": idempotent() + first, "all.sql": idempotent(first, VOLATILE)})
    assert "rejected-statement" not in dict(faults("all.sql", schema=["schema.sql"]))


@pytest.mark.parametrize("values", ["$1", "@a", "sqlc.arg(a)", "sqlc.narg('a')::int"])
def test_a_copyfrom_query_of_sqlc_is_a_copy(write, values):
    insert = f"INSERT INTO t (a) VALUES ({values});\n"
    queries = f"-- name: Load :copyfrom\n-- Many.\n{insert}-- name: Add :exec\nINSERT INTO t (a) VALUES ($1);\n"
    write({"q.sql": f"CREATE TABLE t (a int);\n{FILLER}{queries}"})
    writes = pgmulti.check("q.sql").writes
    assert [(each.operation, each.verdict) for each in writes] == [("copy", "multi"), ("insert", "single")]


def test_a_history_table_that_no_file_creates_is_not_reported_on(write):
    write({"1_a.up.sql": "ALTER TABLE schema_migrations ADD b int; INSERT INTO alembic_version VALUES ('a'), ('b');"})
    assert verdicts("1_a.up.sql") == {}
    assert pgmulti.check("1_a.up.sql").diagnostics == ()


def test_a_temporary_table_is_not_linted_where_a_migration_ends(write):
    write({"all.sql": f"CREATE TEMP TABLE t (a int);\n-- pgmulti: migration b\n{VOLATILE}-- pgmulti: migration c\n"})
    assert pgmulti.check("all.sql").diagnostics == ()
