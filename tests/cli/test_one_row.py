"""A write of one row saves nothing on either path, so no total counts it as batched."""

from support.command_line import report, run

SQL = """CREATE TABLE t (a int UNIQUE);
INSERT INTO t VALUES (1);
INSERT INTO t VALUES (2), (3);
INSERT INTO t VALUES (4);
INSERT INTO t SELECT 5;
INSERT INTO t VALUES (unnest(ARRAY[6, 7]));
INSERT INTO t VALUES (8) ON CONFLICT DO NOTHING;
INSERT INTO t VALUES (8), (9) ON CONFLICT DO NOTHING;
COPY t FROM stdin;\n10\n\\.
COPY t FROM 'file';
"""
BUFFERED = ("-", "--profile", "buffered-v1")


def test_check():
    writes = report("check", *BUFFERED, sql=SQL)["writes"]
    assert [write["line"] for write in writes if write["one_row"]] == [2, 4, 5, 7, 9]
    assert writes[0]["verdict"] == "multi"
    assert "9 writes (3 batched, 1 row by row, 5 of one row)" in run("check", *BUFFERED, sql=SQL).stdout


def test_compare():
    compared = report("compare", *BUFFERED, "--profile", "pg18", sql=SQL)
    totals = [total for total in compared["totals"] if total["operation"] == "all"]
    assert [(total["multi"], total["batched"], total["one_row"]) for total in totals] == [(7, 3, 5), (2, 1, 5)]
    assert compared["statements"][0]["profiles"]["pg18"]["one_row"]
