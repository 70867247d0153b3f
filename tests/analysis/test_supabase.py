"""A Supabase project starts from the platform's objects, and answers only for its own tables."""

import asyncio
import json

import pytest

import pgmulti
from pgmulti.replay.platforms import start_platform
from pgmulti.replay.session import Cluster
from pgmulti_rules.profile import load_profile
from support.command_line import run
from support.editor import editing

PALLET = "CREATE TABLE pallet (id int, maker uuid DEFAULT auth.uid() REFERENCES auth.users);"
VOLATILE = "ALTER TABLE pallet ADD ref uuid DEFAULT uuid_generate_v4();"
TRIGGER = """CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER g {} INSERT ON auth.users FOR EACH ROW EXECUTE FUNCTION f();""".format
OWN_AUTH = """CREATE SCHEMA auth; CREATE SCHEMA extensions; CREATE EXTENSION "uuid-ossp"; CREATE ROLE anon;
CREATE PUBLICATION supabase_realtime; CREATE TYPE auth.aal_level AS ENUM ('a');
CREATE TABLE auth.users (id uuid PRIMARY KEY);
CREATE FUNCTION auth.uid() RETURNS uuid LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';"""


@pytest.fixture
def migrations(tmp_path):
    def write(*texts):
        folder = tmp_path / "supabase/migrations"
        folder.mkdir(parents=True)
        for number, text in enumerate(texts):
            (folder / f"2025010100000{number}_step.sql").write_text(text)
        return folder

    return write


def listed(folder, **options):
    report = pgmulti.tables(folder, **options)
    assert [each.title for each in report.diagnostics if each.severity == "error"] == []
    return {table.target: table.verdict for table in report.tables}


@pytest.mark.parametrize("profile", ["pg14", "pg18"])
def test_the_description_loads_cleanly(profile):
    assert start_platform(Cluster(load_profile(profile), {}), "supabase") == []


def test_the_platforms_functions_and_search_path_are_known(migrations):
    others = """CREATE TABLE a (id uuid DEFAULT extensions.uuid_generate_v4());
    CREATE TABLE b (key bytea DEFAULT gen_random_bytes(8));
    CREATE TABLE c (mail text DEFAULT auth.jwt() ->> 'email', path text[] DEFAULT storage.foldername('a/b'));"""
    expected = {"public.pallet": "multi", "public.a": "single", "public.b": "single", "public.c": "multi"}
    assert listed(migrations(PALLET, others)) == expected


def test_another_project_has_no_platform():
    assert listed(pgmulti.Source("a.sql", PALLET)) == {"public.pallet": "unknown"}


def test_the_usual_use_of_the_platforms_tables_is_not_reported(migrations):
    usual = """INSERT INTO storage.buckets (id, name, public) VALUES ('a', 'a', true);
    CREATE POLICY p ON storage.objects USING (owner = auth.uid());
    CREATE TRIGGER own BEFORE INSERT ON storage.objects FOR EACH ROW EXECUTE FUNCTION storage.of_the_platform();
    INSERT INTO auth.instances (id) VALUES (NULL);
    ALTER TABLE auth.sso_domains ADD note text;
    ALTER TABLE storage.objects ADD note text DEFAULT '';"""
    folder = migrations(usual + TRIGGER("AFTER"))
    report = pgmulti.check(folder)
    assert (listed(folder), report.writes, report.diagnostics) == ({}, (), ())


@pytest.mark.parametrize(
    "change", [TRIGGER("BEFORE"), "ALTER TABLE auth.users ALTER id SET DEFAULT gen_random_uuid();"]
)
def test_a_change_to_how_a_platforms_table_loads_is_reported(migrations, change):
    folder = migrations(change)
    assert listed(folder) == {"auth.users": "single"}
    assert [(each.rule, each.severity) for each in pgmulti.check(folder).diagnostics] == [
        ("lost-multi-insert", "warning")
    ]


def test_a_project_may_create_the_objects_itself(migrations):
    assert listed(migrations(OWN_AUTH, PALLET)) == {"auth.users": "multi", "public.pallet": "single"}


def test_a_dump_replaces_what_it_defines(migrations):
    schema = pgmulti.Source("dump.sql", OWN_AUTH)
    assert listed(migrations(PALLET), schema=schema) == {"auth.users": "multi", "public.pallet": "single"}


def test_a_snapshot_replaces_everything(migrations):
    head = {"format": "pgmulti-snapshot", "format_version": 1, "server_version": 170010, "database": "d"}
    schema = pgmulti.Source("catalog.json", json.dumps(head | {"objects": [{"object": "schema", "name": "public"}]}))
    assert listed(migrations(PALLET), schema=schema) == {"public.pallet": "unknown"}


def test_one_file_a_hook_and_the_editor_have_the_platform(migrations, tmp_path):
    first, last = sorted(migrations(PALLET, VOLATILE).iterdir())
    assert listed(first) == {"public.pallet": "multi"}
    hook = run("check", "--hook", last.relative_to(tmp_path), cwd=tmp_path).stdout
    assert "lost-multi-insert" in hook and "assuming" not in hook

    async def diagnostics():
        async with editing() as editor:
            return await editor.type(last, VOLATILE)

    found = asyncio.run(diagnostics())
    assert {each.code for each in found} == {"lost-multi-insert", "table-rewrite"}
    assert not any("assuming" in each.message for each in found)
