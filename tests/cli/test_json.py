"""The JSON contract. Fields may be added, so these tests pick theirs."""

from typing import Any

import pytest

from support.command_line import LOAD, MIGRATIONS, report


def picked(entry: dict[str, Any], names: str) -> list[Any]:
    return [entry[name] for name in names.split()]


def test_a_write_with_its_reasons_partitions_and_diagnostic() -> None:
    document = report("check", MIGRATIONS, LOAD)
    assert picked(document, "format_version profile") == [1, "pg18"]
    write = document["writes"][3]
    assert picked(write, "path line column end_line") == [LOAD, 11, 1, 11]
    assert picked(write, "operation target verdict hazards") == ["copy", "public.scan", "mixed", []]
    assert "wal" in write
    [reason] = write["reasons"]
    assert picked(reason, "rule basis") == ["before-row-trigger", "observed"]
    assert reason["origin"] == {"path": f"{MIGRATIONS}/004_depot_codes.sql", "line": 8, "column": 1}
    assert "upper_depot" in reason["message"] and "derives" in reason["advice"]
    assert not reason["sql"]
    assert [picked(leaf, "target verdict reasons") for leaf in write["partitions"]] == [
        ["public.scan_eu", "multi", []],
        ["public.scan_us", "single", [reason]],
    ]
    diagnostic = document["diagnostics"][-1]
    assert picked(diagnostic, "path line column rule severity") == [LOAD, 11, 1, "before-row-trigger", "warning"]
    assert reason["message"] in diagnostic["message"]
    assert picked(diagnostic, "advice sql tables causes") == [
        reason["advice"],
        reason["sql"],
        ["public.scan"],
        [reason],
    ]


def test_tables_stand_in_place_of_writes() -> None:
    document = report("tables", "-", sql="CREATE TABLE t (a serial);")
    assert "writes" not in document
    [table] = document["tables"]
    assert picked(table, "target verdict reasons partitions") == ["public.t", "multi", [], []]


def test_empty_input() -> None:
    assert picked(report("check", "-", sql="-- nothing"), "writes diagnostics") == [[], []]


def test_places_count_characters_from_the_first_token_to_the_semicolon() -> None:
    [write] = report("check", "-", sql="-- é\n\t/* 日本 */ COPY t\nFROM 'rows'\n;\n")["writes"]
    assert picked(write, "line column end_line") == [2, 11, 4]


def test_the_path_is_as_given() -> None:
    assert report("check", f"./{LOAD}")["writes"][0]["path"] == f"./{LOAD}"


def test_names_are_qualified_and_unquoted() -> None:
    sql = 'CREATE SCHEMA "My App"; CREATE TABLE "My App"."荷 ""x""" ();'
    assert report("tables", "-", sql=sql)["tables"][0]["target"] == 'My App.荷 "x"'


def test_every_blocker_is_given() -> None:
    sql = """
        CREATE TABLE t (a int, b float8 DEFAULT random(), c timestamptz DEFAULT clock_timestamp());
        CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
        COPY t (a) FROM 'rows' WHERE random() < 1;"""
    [write] = report("check", "-", sql=sql)["writes"]
    rules = sorted(reason["rule"] for reason in write["reasons"])
    assert rules == ["before-row-trigger", "volatile-default", "volatile-default", "volatile-where"]


@pytest.mark.parametrize(
    ("statement", "operations"),
    [
        ("\\copy t from 'rows'", ["copy"]),
        ("INSERT INTO t VALUES (1);", ["insert"]),
        ("MERGE INTO t USING t u ON false WHEN NOT MATCHED THEN INSERT VALUES (1);", ["merge"]),
        ("CREATE TABLE u AS TABLE t; SELECT * INTO v FROM t;", ["create-table-as"] * 2),
        ("CREATE MATERIALIZED VIEW m AS TABLE t; REFRESH MATERIALIZED VIEW m;", ["create-matview", "refresh-matview"]),
        ("ALTER TABLE t ALTER a TYPE bigint;", ["rewrite"]),
        ("ALTER TABLE t ADD b int DEFAULT 0; COPY t TO stdout; EXPLAIN INSERT INTO t VALUES (1);", []),
    ],
)
def test_operations(statement: str, operations: list[str]) -> None:
    writes = report("check", "-", sql=f"CREATE TABLE t (a int);\n{statement}\n")["writes"]
    assert [write["operation"] for write in writes] == operations
