"""A Liquibase changelog runs as `liquibase update` would run it."""

import json
import os
from xml.sax.saxutils import escape, quoteattr

import pytest
import yaml

import pgmulti
from pgmulti.engine.project.fingerprints import fingerprints
from support.scripts import LOAD, TRIGGER, check, errors, verdicts, write_files

HEADER = "--liquibase formatted sql\n"
REWRITE = "ALTER TABLE crate ALTER n TYPE bigint;"


def as_xml(entries):
    def element(name, value):
        if not isinstance(value, dict):
            return f"<{name}>{as_xml(value) if isinstance(value, list) else escape(value)}</{name}>"
        plain = {key: each for key, each in value.items() if not isinstance(each, list) and key != "sql"}
        inner = escape(value.get("sql", "")) + "".join(
            as_xml(each) if key == "changes" else list_element(key, each)
            for key, each in value.items()
            if isinstance(each, list)
        )
        return f"<{name} {attributes(plain)}>{inner}</{name}>\n"

    def list_element(name, items):
        options = {key: each for item in items for key, each in item.items() if isinstance(each, str)}
        nested = [item for item in items if not options.keys() & item.keys()]
        return f"<{name} {attributes(options)}>{as_xml(nested)}</{name}>"

    def attributes(values):
        return " ".join(f"{key}={quoteattr(str(each))}" for key, each in values.items())

    return "".join(element(name, value) for entry in entries for name, value in entry.items())


def document(form, entries):
    if form == "xml":
        return f"<databaseChangeLog>\n{as_xml(entries)}</databaseChangeLog>"
    root = {"databaseChangeLog": entries}
    return json.dumps(root, indent="\t") if form == "json" else yaml.safe_dump(root, sort_keys=False)


def changeset(*changes, **options):
    changes = [{"sql": {"sql": each}} if isinstance(each, str) else each for each in changes]
    return {"changeSet": {"id": "1", "author": "a", **options, "changes": changes}}


@pytest.fixture(params=["xml", "yaml", "json"])
def run(request, tmp_path):
    """Checks a folder with a master changelog of these entries, in each format."""

    def run(*entries, files=None, **options):
        master = {f"master.{request.param}": document(request.param, list(entries))}
        return check(write_files(tmp_path / "db", master | (files or {})), **options)

    return run


def targets(report):
    return [(target, verdict) for _, target, verdict in verdicts(report)]


def files_run(report):
    return [os.path.basename(write.path) for write in report.writes]


def rules(report):
    return [each.rule for each in report.diagnostics]


@pytest.mark.parametrize(
    ("options", "runs"),
    [
        ({"dbms": "h2, PostgreSQL"}, True),
        ({"dbms": "!h2"}, True),
        ({"dbms": "h2"}, False),
        ({"dbms": "!postgresql"}, False),
        ({"dbms": "none"}, False),
        ({"ignore": True}, False),
        ({"context": "test"}, True),
        ({"contextFilter": "@test"}, False),
    ],
)
def test_which_changesets_run(run, options, runs):
    assert targets(run(changeset(TRIGGER, **options), changeset(LOAD))) == [("crate", "single" if runs else "multi")]


def test_other_vendors_changes_and_rollbacks_never_run(run):
    other = {"sqlFile": {"path": "trigger.sql", "dbms": "mysql"}}
    rollback = [{"sqlFile": {"path": "undo.sql"}}, {"sql": {"sql": TRIGGER}}]
    report = run(changeset(other, LOAD, rollback=rollback), files={"trigger.sql": TRIGGER, "undo.sql": LOAD})
    assert targets(report) == [("crate", "multi")]


def test_properties(run):
    def define(name, value, **options):
        return {"property": {"name": name, "value": value, **options}}

    report = run(
        define("first", "other", dbms="h2"),
        define("first", "crate"),
        define("FIRST", "other"),
        define("last", "other", **{"global": False}),
        define("last", "${from.file}", **{"global": False}),
        {"property": {"file": "db.properties"}},
        define("given", "other"),
        changeset("COPY ${First} FROM 'f'; COPY ${last} FROM 'f'; COPY ${given} FROM 'f'"),
        files={"db.properties": "# from.file=no\nfrom.file : sl\\\n   ow\n"},
        variables={"given": "crate"},
    )
    assert targets(report) == [("crate", "multi"), ("slow", "single"), ("crate", "multi")]


def test_a_changelog_included_twice_runs_once_for_each_id(run):
    template = document("xml", [changeset("COPY ${t} FROM 'f'", id="load-${t}")])
    entries = [
        entry
        for table in ("crate", "slow", "crate")
        for entry in ({"property": {"name": "t", "value": table, "global": False}}, {"include": {"file": "t.xml"}})
    ]
    assert targets(run(*entries, files={"t.xml": template})) == [("crate", "multi"), ("slow", "single")]


@pytest.mark.parametrize(
    ("written", "delimiter"), [("/", "\n/\n"), ("\\nGO", "\ngo\n"), (";;", ";;"), ("--end", "--end\n")]
)
def test_end_delimiter(run, written, delimiter):
    sql = delimiter.join(["COPY crate FROM 'f' WHERE n / 2 > 1", TRIGGER[:-1], LOAD[:-1], ""])
    report = run(changeset({"sql": {"sql": sql, "endDelimiter": written}}))
    assert (targets(report), errors(report)) == ([("crate", "multi"), ("crate", "single")], [])


def test_bodies_of_routines_and_views(run):
    function = (
        "CREATE FUNCTION f() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END"
    )
    view = {"createView": {"viewName": "v", "path": "view.sql"}}
    procedure = {"createProcedure": {"path": "f.sql"}}
    report = run(changeset(view, procedure, "DROP TABLE crate"), files={"view.sql": "TABLE crate", "f.sql": function})
    assert rules(report) == ["rejected-statement"]


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ({"tableExists": {"tableName": "CRATE"}}, "single"),
        ({"tableExists": {"tableName": "Crate"}}, "multi"),
        ({"tableExists": {"tableName": "crate", "schemaName": "other"}}, "multi"),
        ({"not": [{"tableExists": {"tableName": "crate"}}]}, "multi"),
        ({"columnExists": {"tableName": "crate", "columnName": "label"}}, "single"),
        ({"columnExists": {"tableName": "crate", "columnName": "other"}}, "multi"),
        ({"viewExists": {"viewName": "crate"}}, "multi"),
        ({"sequenceExists": {"sequenceName": "s"}}, "single"),
        ({"primaryKeyExists": {"tableName": "parent"}}, "single"),
        ({"foreignKeyConstraintExists": {"foreignKeyName": "fk"}}, "single"),
        ({"dbms": {"type": "oracle"}}, "multi"),
        (
            {"sqlCheck": {"expectedResult": 1, "sql": "SELECT count(*) FROM pg_trigger WHERE tgname = 'touch'"}},
            "single",
        ),
        ({"sqlCheck": {"expectedResult": "f", "sql": "SELECT to_regclass('crate') IS NULL;"}}, "single"),
        ({"sqlCheck": {"expectedResult": 0, "sql": "SELECT count(*) FROM crate"}}, "unknown"),
        ({"or": [{"rowCount": {"tableName": "crate"}}, {"tableExists": {"tableName": "crate"}}]}, "single"),
        ({"runningAs": {"username": "owner"}}, "unknown"),
    ],
)
def test_preconditions(run, condition, verdict):
    setup = "CREATE SEQUENCE s; CREATE TABLE parent (n int PRIMARY KEY, m int CONSTRAINT fk REFERENCES parent)"
    guarded = changeset(TRIGGER, preConditions=[{"onFail": "MARK_RAN"}, condition])
    assert targets(run(changeset(setup), guarded, changeset(LOAD))) == [("crate", verdict)]


def test_a_precondition_that_would_halt_is_taken_to_hold(run):
    guarded = changeset(TRIGGER, preConditions=[{"runningAs": {"username": "owner"}}])
    assert targets(run(guarded, changeset(LOAD))) == [("crate", "single")]


def test_a_changeset_that_may_fail(run):
    report = run(
        changeset(TRIGGER, failOnError=False), changeset("DROP FUNCTION touch", failOnError=False), changeset(LOAD)
    )
    assert (targets(report), errors(report)) == ([("crate", "unknown")], [])


@pytest.mark.parametrize(("is_transaction", "schema"), [(True, "s"), (False, "public")])
def test_transactions_and_the_search_path(run, is_transaction, schema):
    local = changeset(
        "CREATE SCHEMA s; SET LOCAL search_path = s; CREATE TABLE a AS SELECT 1", runInTransaction=is_transaction
    )
    session = changeset("SET search_path = s; CREATE TABLE b AS SELECT 1")
    report = run(local, session, {"include": {"file": "c.sql"}}, files={"c.sql": "CREATE TABLE c AS TABLE b"})
    assert [write.target for write in report.writes] == [f"{schema}.a", "s.b", "public.c"]


@pytest.mark.parametrize(
    ("options", "run_in_order"),
    [
        ({}, "10 2 a-x deep z"),
        ({"maxDepth": 1}, "10 2 a-x z"),
        ({"minDepth": 2}, "deep"),
        ({"endsWithFilter": "0.sql"}, "10"),
        ({"ignore": True}, ""),
    ],
)
def test_include_all(run, options, run_in_order):
    files = {f"all/{name}.sql": LOAD for name in ("2", "10", "a/deep", "a-x", "z")} | {"all/README.md": LOAD}
    report = run({"includeAll": {"path": "classpath:/db/all/", **options}}, files=files)
    assert files_run(report) == [f"{name}.sql" for name in run_in_order.split()]


@pytest.mark.parametrize("setting", ["SELECT set_config('search_path', '', false)", "SET search_path = s; RESET ALL"])
def test_the_default_schema_returns_after_a_dump(run, setting):
    report = run(changeset(setting), changeset(f"CREATE TABLE a AS SELECT 1; {LOAD}"))
    assert [target for target, _ in targets(report)] == ["a", "crate"]
    assert targets(report)[1] == ("crate", "multi")


def test_relative_paths(run):
    sub = [
        changeset({"sqlFile": {"path": "a.sql", "relativeToChangelogFile": each}}, id=str(each))
        for each in (True, False)
    ]
    files = {"sub/log.yaml": document("yaml", sub), "sub/a.sql": LOAD, "a.sql": "COPY slow FROM 'f'"}
    assert targets(run({"include": {"file": "sub/log.yaml"}}, files=files)) == [("crate", "multi"), ("slow", "single")]


def test_a_changelog_that_the_master_does_not_list(run):
    files = {"old.xml": document("xml", [changeset(TRIGGER)]), "a.sql": LOAD}
    assert files_run(run({"include": {"file": "a.sql"}}, files=files)) == ["a.sql"]


def test_declarative_changes_put_their_own_tables_in_doubt(run, tmp_path):
    report = run(
        changeset({"createTable": {"tableName": "NEW"}}, {"addColumn": {"tableName": "slow"}}),
        changeset({"createIndex": {"tableName": "crate"}}, {"insert": {"tableName": "crate"}}),
        changeset({"renameTable": {"oldTableName": "crate", "newTableName": "box"}}),
        changeset("COPY new FROM 'f'; COPY slow FROM 'f'; COPY box FROM 'f'"),
    )
    assert targets(report) == [("new", "unknown"), ("slow", "unknown"), ("box", "multi")]
    assert "public.new" in [table.target for table in pgmulti.tables(tmp_path).tables]
    assert sum("declarative" in each.message and "update-sql" in each.advice for each in report.diagnostics) == 1


@pytest.mark.parametrize(("comment", "verdict"), [("", "unknown"), ("\n<!-- pgmulti: harmless -->", "multi")])
def test_a_custom_change_may_change_anything(tmp_path, comment, verdict):
    text = document("xml", [changeset({"customChange": {"class": "Fill"}}, LOAD)]) + comment
    assert targets(check(write_files(tmp_path, {"master.xml": text}))) == [("crate", verdict)]


def test_modify_sql(run):
    modify = [{"dbms": "postgresql"}, {"replace": {"replace": "crate", "with": "slow"}}]
    assert targets(run(changeset(LOAD, modifySql=modify))) == [("slow", "single")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xml", f'<databaseChangeLog>\n<changeSet id="1"><sql>SELECT 1 &lt; 2;<!--\n-->'
                  f'<![CDATA[\n\n  {LOAD}]]></sql></changeSet></databaseChangeLog>'),
        ("a.yaml", f"databaseChangeLog:\n- changeSet:\n   changes:\n   - sql: |\n      {LOAD}\n"),
        ("a.yaml", f"databaseChangeLog:\n- changeSet: {{changes: [sql: {{'sql': \"SELECT\n\n  1;\n  {LOAD}\"}}]}}"),
        ("a.yaml", f"databaseChangeLog:\n- changeSet:\n   sql: >-\n    SELECT 1;\n    {LOAD}\n   id: 1"),
        ("a.json", f'{{"databaseChangeLog": [\n{{"changeSet":\n{{"id": 1,\n'
                   f'"changes": [\n{{"sql": "-- a\\n\\n{LOAD}"}}]}}}}]}}'),
        ("a.sql", f"{HEADER}--changeset a:1\n--comment: it's\n--rollback it's\n  {LOAD}"),
    ],
)  # fmt: skip
def test_a_changelog_named_directly_has_its_statements_in_place(tmp_path, name, text):
    (write,) = check([write_files(tmp_path, {name: text}) / name]).writes
    assert (os.path.basename(write.path), write.line) == (name, 5)
    assert name == "a.json" or text.split("\n")[4][write.location.column - 1 :].startswith(LOAD)


def test_formatted_sql():
    report = check(f"""{HEADER}{TRIGGER}
--property name:t value:slow
--changeset a:1 dbms:postgresql
--ignoreLines:1
{TRIGGER}
--ignoreLines:start
{TRIGGER}
--ignoreLines:end
COPY ${{t}} FROM 'f'
/* liquibase rollback
{TRIGGER}
*/
--changeset "a b":2
--preconditions onFail:MARK_RAN
--precondition-table-exists table:other
{TRIGGER}
--changeset a:3
{LOAD}""")
    assert (targets(report), errors(report)) == ([("slow", "single"), ("crate", "multi")], [])
    assert [each.line for each in report.diagnostics if "first --changeset" in each.message] == [2]


def test_each_changeset_is_linted_on_its_own(run):
    create, alter = "CREATE TABLE t (n int);", "ALTER TABLE t ALTER n TYPE bigint;"
    assert "table-rewrite" in rules(run(changeset(create), changeset(alter)))
    assert "table-rewrite" not in rules(run(changeset(create, alter)))
    assert "table-rewrite" not in rules(
        run(changeset(create), changeset(f"-- pgmulti: ignore[table-rewrite]\n{alter}"))
    )


def test_a_finding_has_the_fingerprint_that_its_file_alone_gives(run, tmp_path):
    files = {"a.sql": "SELECT 1;", "b.sql": REWRITE}
    whole = run(changeset(*({"sqlFile": {"path": name}} for name in files)), files=files).diagnostics
    assert whole
    assert fingerprints(whole, tmp_path) == fingerprints(check([tmp_path / "db/b.sql"]).diagnostics, tmp_path)


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
ALIASES = "".join(f"- &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9))


def includes(*names):
    return document("xml", [{"include": {"file": name, "relativeToChangelogFile": True}} for name in names])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"m.xml": "<databaseChangeLog>\n<changeSet></databaseChangeLog>"}, "not valid XML"),
        ({"m.yaml": "databaseChangeLog:\n- [a"}, "not valid YAML"),
        ({"m.yaml": "databaseChangeLog:\n- \x01"}, "not valid YAML"),
        ({"m.json": '{"databaseChangeLog": [\n'}, "not valid JSON"),
        ({"m.xml": f'<!DOCTYPE d [<!ENTITY e0 "x">{ENTITIES}]><databaseChangeLog>&e9;'}, "entity e1"),
        ({"m.xml": '<!DOCTYPE d [<!ENTITY e SYSTEM "a.txt">]><databaseChangeLog>&e;</databaseChangeLog>'}, "entity e"),
        ({"m.xml": f'<!DOCTYPE d [<!ENTITY e "{"x" * 9000}">]><databaseChangeLog>{"&e;" * 9000}'}, "add more than"),
        ({"m.yaml": f"databaseChangeLog:\n- &a0 x\n{ALIASES}"}, "add more than"),
        ({"m.yaml": "databaseChangeLog: &a [*a]"}, "nested deeper"),
        ({"m.yaml": "databaseChangeLog: " + "[" * 500 + "]" * 500}, "nested deeper"),
        ({"m.json": '{"databaseChangeLog": ' + "[" * 5000 + "]" * 5000 + "}"}, "nested deeper"),
        ({"m.xml": "<databaseChangeLog>" + "<a>" * 5000}, "nested deeper"),
        ({"m.xml": includes("n.xml"), "n.xml": includes("m.xml")}, "being included already"),
        ({"m.xml": includes("none.xml")}, "none.xml is not found"),
        ({f"{n}.xml": includes(*[f"{n + 1}.xml"] * 2 * (n < 30)) for n in range(31)}, "includes go past the limit"),
        ({"m.sql": f"{HEADER}--property name:a value:${{a}}x\n--changeset a:1\n${{a}}"},
         "refers to itself"),
    ],
)  # fmt: skip
def test_a_damaged_changelog_is_one_error(tmp_path, files, cause):
    report = check([write_files(tmp_path, files), pgmulti.Source("load.sql", LOAD)])
    (error,) = (each for each in report.diagnostics if each.severity == "error")
    assert cause in error.message
    assert os.path.basename(error.path) in files
    assert targets(report) == [("crate", "unknown")]


def test_sql_with_any_suffix_runs_and_a_groovy_changelog_is_not_passed_over(run):
    entries = changeset({"sqlFile": {"path": "a.ddl"}}), {"include": {"file": "b.groovy"}}, changeset(LOAD)
    report = run(*entries, files={"a.ddl": LOAD, "b.groovy": ""})
    assert targets(report) == [("crate", "multi"), ("crate", "unknown")]
