"""The walk-through of docs/workload.md: real clients load, the report's advice is followed, and they load again."""

import re
import uuid

import psycopg
import pytest

from support.command_line import ROOT, report, run
from support.postgres import running

ROWS = 100_000
COPY_PARCELS = "COPY parcel (id, customer, grams) FROM STDIN"
PARCELS = [(number, number % 500, number % 9000) for number in range(ROWS // 2)]
RATES = [(number, number % 40, number % 700) for number in range(ROWS // 5)]
# The random key and the time of the load differ from run to run.
CONTENTS = """
    SELECT count(DISTINCT tracking), md5(string_agg((id, customer, grams)::text, '' ORDER BY id)) FROM parcel;
    SELECT count(*) FILTER (WHERE updated_at >= pg_postmaster_start_time()),
           md5(string_agg((id, parcel_id, depot)::text, '' ORDER BY id)) FROM scan;
    SELECT count(*), md5(string_agg(rate::text, '' ORDER BY id)) FROM rate;
"""


def copy(connection, statement, rows):
    with connection.cursor().copy(statement) as stream:
        for row in rows:
            stream.write_row(row)


def copy_scans(server, folder):
    (folder / "scans.csv").write_text("".join(f"{number},{number // 2},{number % 40}\n" for number in range(ROWS)))
    server.psql(f"\\copy scan (id, parcel_id, depot) FROM '{folder / 'scans.csv'}' CSV", "shop")


def insert_rates(connection):
    for start in range(0, len(RATES), 1000):
        values = [value for row in RATES[start : start + 1000] for value in row]
        connection.execute(f"INSERT INTO rate (id, zone, cents) VALUES {', '.join(['(%s, %s, %s)'] * 1000)}", values)


def loads_of(dsn):
    return {load["target"].removeprefix("public."): load for load in report("workload", dsn)["loads"]}


def test_following_the_advice_gives_the_same_rows_and_the_predicted_saving(installations, tmp_path):
    if installations[-1].major < 13:
        pytest.skip("pg_stat_statements counts WAL from PostgreSQL 13")
    schema = re.findall(r"(?ms)^```sql\n(CREATE TABLE.*?)^```$", (ROOT / "docs/workload.md").read_text())[0]
    settings = {"shared_preload_libraries": "pg_stat_statements", "full_page_writes": "on"}
    with running(installations[-1], settings) as server:
        server.execute("CREATE DATABASE shop")
        server.psql(f"CREATE EXTENSION pg_stat_statements; {schema} SELECT pg_stat_statements_reset();", "shop")
        dsn = server.dsn("shop")
        with psycopg.connect(dsn, autocommit=True) as connection:
            copy(connection, COPY_PARCELS, PARCELS)
            copy_scans(server, tmp_path)
            insert_rates(connection)
            rows, before, printed = server.psql(CONTENTS, "shop").stdout, loads_of(dsn), run("workload", dsn).stdout
            print(printed)
            assert list(before) == ["scan", "parcel", "rate"]
            assert "1. COPY public.scan: row by row" in printed and "scans.csv" not in printed

            [trigger], [default] = before["scan"]["reasons"], before["parcel"]["reasons"]
            assert trigger["sql"] in printed
            server.psql(f"{trigger['sql']}\nTRUNCATE scan, parcel, rate; SELECT pg_stat_statements_reset();", "shop")
            copy_scans(server, tmp_path)
            assert default["sql"] in printed and printed.count("keep your COPY's own source and options") == 1
            copy(connection, default["sql"], [(*row, uuid.uuid4()) for row in PARCELS])
            [advised] = re.findall("send the rows with (COPY .*)", printed)
            assert "for a bulk load" not in printed
            copy(connection, advised, RATES)
        after = loads_of(dsn)
        assert server.psql(CONTENTS, "shop").stdout == rows

    for name, load in before.items():
        measured = load["wal_bytes"] - after[name]["wal_bytes"]
        print(f"{name}: {load['wal_bytes']:,} bytes; predicted to save {load['saving_bytes']:,}, saved {measured:,}")
        assert (after[name]["verdict"], after[name]["rows"]) == ("multi", load["rows"])
        assert load["saving_bytes"] == pytest.approx(measured, rel=0.15)

    (tmp_path / "pgmulti.toml").write_text(printed.splitlines()[-1])
    (tmp_path / "1.sql").write_text(schema)
    (tmp_path / "2.sql").write_text(
        "ALTER TABLE rate ADD key uuid; ALTER TABLE rate ALTER key SET DEFAULT gen_random_uuid();"
    )
    assert "error[lost-multi-insert]" in run("check", "1.sql", "2.sql", cwd=tmp_path).stdout
