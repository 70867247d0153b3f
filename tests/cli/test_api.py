"""The public Python API."""

import dataclasses
from pathlib import Path

import pytest

import pgmulti
from pgmulti import Source
from support.command_line import LOAD, MIGRATIONS, ROOT, report

SCHEMA = Source("schema.sql", "CREATE TABLE t (a int, b float8 DEFAULT random());")


def test_the_api_and_the_command_line_agree() -> None:
    paths = [ROOT / MIGRATIONS, ROOT / LOAD]
    result, document = pgmulti.check(paths), report("check", *paths)
    assert [(write.path, write.line, write.target, write.verdict) for write in result.writes] == [
        (write["path"], write["line"], write["target"], write["verdict"]) for write in document["writes"]
    ]
    assert [each.message for each in result.diagnostics] == [each["message"] for each in document["diagnostics"]]
    assert [write.never_batches for write in result.writes] == [True, False, False, False, True]


def test_an_input_is_a_string_a_path_a_source_or_any_iterable_of_them(tmp_path: Path) -> None:
    file = tmp_path / "schema.sql"
    file.write_text(SCHEMA.text)
    for given in (str(file), file, tmp_path, SCHEMA, Source(str(file)), [file], iter([SCHEMA])):
        [table] = pgmulti.tables(given).tables
        assert (table.target, table.verdict) == ("public.t", "single")


def test_a_reason_points_into_the_schema() -> None:
    [write] = pgmulti.check(Source("load.sql", "COPY t (a) FROM 'rows';"), schema=SCHEMA).writes
    assert write.reasons[0].origin == pgmulti.Location("schema.sql", 1, 41, 1, 49, SCHEMA.text)


def test_calls_share_no_state() -> None:
    load = Source("load.sql", "COPY t FROM 'rows';")
    assert pgmulti.check([SCHEMA, load]).writes[0].verdict == "multi"
    assert pgmulti.check(load).writes[0].verdict == "unknown"


def test_options() -> None:
    source = Source("a.sql", "CREATE TABLE :name ();")
    result = pgmulti.tables(source, profile="pg12", settings={"search_path": "app"}, variables={"name": "t"})
    assert (result.profile, result.tables[0].target) == ("pg12", "app.t")


def test_results_are_frozen_values() -> None:
    result = pgmulti.tables(SCHEMA)
    assert {result} == {pgmulti.tables(SCHEMA)}
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.tables[0].verdict = "multi"


def test_bad_sql_is_a_diagnostic_and_nothing_is_printed(capfd: pytest.CaptureFixture[str]) -> None:
    result = pgmulti.check(Source("a.sql", "INSERT INTO t (a VALUES (1);"))
    assert (result.diagnostics[0].rule, result.diagnostics[0].severity) == ("syntax-error", "error")
    assert tuple(capfd.readouterr()) == ("", "")


def test_a_run_that_cannot_go_on_raises(tmp_path: Path) -> None:
    with pytest.raises(pgmulti.InputError, match="no such file"):
        pgmulti.check(tmp_path / "missing.sql")
    with pytest.raises(pgmulti.InputError, match='unknown profile "pg9"'):
        pgmulti.check(SCHEMA, profile="pg9")
