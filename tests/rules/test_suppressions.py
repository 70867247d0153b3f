"""`-- pgmulti: ignore[...]` covers the next statement and no more, and its own faults are reported."""

import pytest

from support.migrations import diagnostics, trigger

IGNORE = "-- pgmulti: ignore[table-rewrite] the table is small"
T, U = "ALTER TABLE t ALTER a TYPE bigint;", "ALTER TABLE u ALTER a TYPE bigint;"
REWRITE, UNUSED, INVALID = "table-rewrite", "unused-suppression", "invalid-suppression"
HELPER = f"CREATE FUNCTION widen() RETURNS void LANGUAGE plpgsql AS $$BEGIN {T} END$$;"
COPY = "COPY u FROM stdin;\n1\n\\.\n"

CASES = {
    "next statement only": (f"{IGNORE}\n{T}\n{U}", [(3, REWRITE)]),
    "not the next on its line": (f"{IGNORE}\n{T} {U}", [(2, REWRITE)]),
    "many lines": (
        f"{IGNORE}\n\n-- more\nALTER TABLE t\n  ADD z float8\n  DEFAULT random();",
        [(4, "lost-multi-insert")],
    ),
    "two rules": (
        "-- pgmulti: ignore[table-rewrite, lost-multi-insert]\nALTER TABLE t ADD z int DEFAULT random();",
        [],
    ),
    "windows line ends": (f"{IGNORE}\r\n{T}\r\n", []),
    "block comment": (f"/* pgmulti: ignore[table-rewrite]\n   small */ {T}", []),
    "starred block comment": (f"/*\n * pgmulti: ignore[table-rewrite] small\n */\n{T}", []),
    "commented out": (f"/* {IGNORE}\n{U} */\n{T}", [(3, REWRITE)]),
    "in a string": (f"SELECT '{IGNORE}';\n{T}", [(2, REWRITE)]),
    "after a statement": (f"{T} {IGNORE}\n{U}", [(1, REWRITE)]),
    "amid a statement": (f"ALTER TABLE t {IGNORE}\nALTER a TYPE bigint;", [(1, REWRITE), (1, UNUSED)]),
    "after rows": (f"{COPY}{IGNORE}\n{T}", []),
    "whole block": (f"{IGNORE}\nDO $$BEGIN\n{T}\n{U}\nEND$$;", []),
    "in a block": (f"DO $$BEGIN\n{IGNORE}\n{T}\n{U}\nEND$$;", [(4, REWRITE)]),
    "trigger in a block": (f"DO $$BEGIN\n-- pgmulti: ignore[lost-multi-insert]\n{trigger()}\nEND$$;", []),
    "helper call": (f"{IGNORE}\nSELECT widen();", []),
    "file": (f"{T}\n-- pgmulti: ignore-file[table-rewrite]\n{U}\nSELECT 1;", []),
    "file with a helper call": ("-- pgmulti: ignore-file[table-rewrite]\nSELECT widen();", []),
    "mistyped": (f"-- pgmulti: ignore[table-rewrit]\n{T}", [(2, REWRITE), (1, INVALID)]),
    "one of two mistyped": (f"-- pgmulti: ignore[nope, table-rewrite]\n{T}", [(1, INVALID)]),
    "no rule": (f"-- pgmulti: ignore\n{T}", [(2, REWRITE), (1, INVALID)]),
    "only commas": (f"-- pgmulti: ignore[,]\n{T}", [(2, REWRITE), (1, INVALID)]),
    "no colon": (f"-- pgmulti ignore[table-rewrite]\n{T}", [(2, REWRITE), (1, INVALID)]),
    "prose": ("-- pgmulti ignores this\nSELECT 1;", []),
    "unused": (f"{IGNORE}\nSELECT 1;\n{T}", [(3, REWRITE), (1, UNUSED)]),
    "unused at the end": (f"SELECT 1;\n{IGNORE}", [(2, UNUSED)]),
    "unused in the file": ("-- pgmulti: ignore-file[table-rewrite]\nSELECT 1;", [(1, UNUSED)]),
    "unused on purpose": ("-- pgmulti: ignore[table-rewrite, unused-suppression]\nSELECT 1;", []),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_left(name: str) -> None:
    sql, expected = CASES[name]
    assert sorted((each.line, each.rule) for each in diagnostics(sql, HELPER)) == sorted(expected)


def test_a_mistyped_rule_gets_the_nearest() -> None:
    [found] = diagnostics("-- pgmulti: ignore[table_rewrite]\nSELECT 1;")
    assert found.advice == 'did you mean "table-rewrite"?'


def test_a_file_is_not_silenced_by_an_earlier_one() -> None:
    assert [each.rule for each in diagnostics(T, "\n-- pgmulti: ignore-file[table-rewrite]\n")] == [REWRITE]
