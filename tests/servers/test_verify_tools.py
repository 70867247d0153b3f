"""`verify` runs a tool's migrations in its transactions and on its connection."""

import pytest

from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.project import open_project
from pgmulti.server.verify.run import verify

UP = "-- +goose Up\n"
LOAD = "COPY t FROM STDIN;\n1\n2\n\\.\n"
SCHEMA = "CREATE SCHEMA app; CREATE TABLE app.t (a int); CREATE TABLE public.t (a int);\n"
HISTORY = 'CREATE TABLE "__EFMigrationsHistory" ("MigrationId" text);\n'
GUARD = """DO $EF$ BEGIN IF NOT EXISTS(SELECT 1 FROM "__EFMigrationsHistory" WHERE "MigrationId" = '1') THEN"""
PROJECTS = {
    "set-local": ({"V1__a": SCHEMA, "V2__b": f"SET LOCAL search_path = app;\n{LOAD}"}, "app.t"),
    "freeze": ({"V1__a": SCHEMA + LOAD.replace("STDIN", "STDIN (FREEZE)")}, "public.t"),
    "restored": ({"V1__a": f"{SCHEMA}SET search_path = app;", "V2__b": LOAD}, "public.t"),
    "concurrently": ({"V1__a": SCHEMA, "V2__b": "CREATE INDEX CONCURRENTLY ON t (a);", "V3__c": LOAD}, "public.t"),
    "kept": ({"1_a": f"{UP}{SCHEMA}SET search_path = app;", "2_b": UP + LOAD}, "app.t"),
    "emptied": ({"1_a": f"{UP}{SCHEMA}SELECT set_config('search_path', '', false);", "2_b": UP + LOAD}, "public.t"),
    "switched-off": (
        {"1_a": f"-- +goose NO TRANSACTION\n{UP}{SCHEMA}SET LOCAL search_path = app;\n{LOAD}"},
        "public.t",
    ),
    "idempotent": (
        {"a": f"{HISTORY}{GUARD} {SCHEMA} END IF; END $EF$;\n{LOAD}"},
        "public.t",
    ),
}


@pytest.mark.parametrize(("files", "table"), PROJECTS.values(), ids=PROJECTS)
def test_the_server_and_the_analyzer_load_the_same_table(newest_server, tmp_path, files, table):
    for name, text in files.items():
        (tmp_path / f"{name}.sql").write_text(text)
    result = verify(newest_server.dsn(), open_project(Configuration(), [tmp_path]))
    assert result.not_run == []
    assert [(each.table, each.outcome) for each in result.comparisons] == [(table, "agree")]
