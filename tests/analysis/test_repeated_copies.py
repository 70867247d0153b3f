"""A dump that loads each partition through its root repeats one COPY."""

import pgmulti

SCHEMA = """
CREATE TABLE t (a int, b float8) PARTITION BY LIST (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
"""


def copy(rows):
    return "COPY t (a) FROM stdin;\n" + "1\n" * rows + "\\.\n"


def test_each_copy_has_its_own_place_rows_and_verdict():
    script = SCHEMA + copy(2) + copy(3) + copy(1) + "ALTER TABLE t ALTER b SET DEFAULT random();\n" + copy(2) + copy(4)
    report = pgmulti.check(pgmulti.Source("dump.sql", script))
    assert [(each.line, each.wal.rows, each.verdict, each.one_row) for each in report.writes] == [
        (4, 2, "multi", False),
        (8, 3, "multi", False),
        (13, 1, "multi", True),
        (17, 2, "single", False),
        (21, 4, "single", False),
    ]
    assert [each.line for each in report.diagnostics if each.rule == "volatile-default"] == [17, 21]
