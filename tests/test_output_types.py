"""A table made from a query has the server's column types, modifiers included: they decide later rewrites."""

import psycopg
import pytest

from pgmulti.catalog.objects import Relation
from pgmulti.replay.session import Cluster
from pgmulti.source.files import Source
from pgmulti.source.script import read_script
from pgmulti_rules.profile import load_profile
from support.postgres import Server

SCHEMA = """
CREATE DOMAIN code AS varchar(5);
CREATE DOMAIN codes AS varchar(5)[];
CREATE TYPE pair AS (v varchar(5), n numeric(6, 2));
CREATE DOMAIN amount AS numeric(6, 2);
CREATE TABLE s (
    i int, v varchar(5), w varchar(9), c char(3), x text, n numeric(6, 2), t timestamp(2), z timestamptz(2),
    b bit(3), p interval second(2), many varchar(5)[], d code, ds codes, r pair, rs pair[], m amount
);
CREATE TABLE wide (i bigint, v varchar(9), n numeric(8, 2), x varchar(5), t timestamp(2), d varchar(5));
CREATE FUNCTION same(varchar(5)) RETURNS varchar(5) LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION all_of() RETURNS SETOF s LANGUAGE sql AS 'SELECT * FROM s';
CREATE FUNCTION two(OUT v varchar(5), OUT n numeric(6, 2)) LANGUAGE sql AS $$SELECT 'a'::varchar, 1.0$$;
CREATE FUNCTION listed() RETURNS TABLE (v varchar, i int) STABLE LANGUAGE sql AS 'SELECT v, i FROM s';
CREATE VIEW pruned AS SELECT CASE WHEN true THEN v END AS v FROM s;
"""
# Each line is a query, or outputs to select from s.
KNOWN = """
localtimestamp; localtimestamp(2); localtimestamp(0); localtimestamp(9); localtime(1); current_time(0)
current_timestamp(3); current_timestamp; current_date; current_user; now()::timestamp(2); localtimestamp(2)::timestamp
coalesce(localtimestamp(2), t); coalesce(localtimestamp(3), t); greatest(current_timestamp(2), z); ARRAY[localtime(2)]
t::timestamp(9); coalesce(t::timestamp(9), t::timestamp(6)); t::time(7); p::interval(8); p::interval second(7)
coalesce(p::interval(8), p::interval(6)); t::timestamptz(7); z::timetz(7); ARRAY[t]::timestamp(8)[]
t AT TIME ZONE 'UTC'; t + p; -n; +n; abs(n); round(n, 1); n::numeric; n::numeric(7); i::numeric(7, 1); i::bit(4); v
v::text; v::varchar; v::varchar(5); v::char; v::bpchar; c::varchar; c::bpchar; v || v; v COLLATE "C"; 'a'::varchar(3)
'a'::char; char 'a'; char(2) 'a'; N'a'; B'101'; bit '1'; b::varbit; b::bit; NULL::varchar(3); 1.50; interval '1' day
interval(2) '1s'; '1'::interval minute to second(1); timestamp(1) 'epoch'; '{a}'::varchar(2)[]; '1'::interval
coalesce('1'::interval day, '2'::interval day); '{1}'::interval day[]; 1::float(10); 1::float(30); nullif(v, 'a')
nullif(c, 'a'); nullif(n, 1); nullif(t, z); nullif(t, t); nullif(d, 'a'); nullif(m, 1); nullif(many, many)
coalesce(v, v); coalesce(v, w); coalesce(v, 'a'); coalesce(v, d); coalesce(d, d); coalesce(v, c); coalesce(c, v)
coalesce(n, m); coalesce(n, 0); coalesce(many, many); coalesce(many, ds); least(n, n); least(v, v)
CASE WHEN i > 0 THEN v ELSE v END; CASE WHEN i > 0 THEN v END; CASE i WHEN 1 THEN n ELSE n END
CASE WHEN i > 0 THEN v ELSE x END; CASE WHEN i > 0 THEN d ELSE v END; nullif(n, NULL); greatest(n, NULL)
least(1::numeric(3), 2::numeric(4)); ('{a}'::varchar(3)[])[1]; nullif(1::numeric(3), 2); 1::numeric(3)::numeric
ARRAY[v, v]; ARRAY[v, w]; ARRAY[many, many]; ARRAY[[v], [v]]; ARRAY[v]::varchar[]; ARRAY[w]::varchar(3)[]
ARRAY[]::varchar(3)[]; ARRAY[v]::varchar(5)[]; many::varchar[]; many::varchar(7)[]; many::text[]; many || many; many[1]
many[1:2]; ds[1]; ds[1:2]; (ARRAY[v])[1]; unnest(many); rs[1].v; (r).v; (r).n; (s).v; d; d::varchar; d::varchar(5)
v::code; m::numeric; ds::varchar[]; many::codes; (ROW(v, n)::pair).v; (all_of()).v; (SELECT v); (SELECT many)
ARRAY(SELECT v); ARRAY(SELECT many); (SELECT (SELECT t)); (SELECT 'a'); EXISTS (SELECT v); (SELECT v UNION SELECT v)
(SELECT max(n) FROM s); (VALUES (v)); lag(v) OVER (); first_value(many) OVER ()
SELECT * FROM s
SELECT * FROM all_of()
SELECT * FROM two()
SELECT u FROM s, unnest(many) u
SELECT u.* FROM s, unnest(rs) u
SELECT u.* FROM s, coalesce(v, v) u
SELECT * FROM CAST('a' AS varchar(3)) u
SELECT * FROM localtimestamp(2) u
SELECT * FROM json_to_record('{}') AS u (v varchar(4), t timestamp(9))
SELECT max(v) AS v, min(n) AS n, sum(n) AS total, array_agg(v) AS many FROM s
SELECT v, n FROM s GROUP BY ROLLUP (v, n)
SELECT v, n, t FROM s UNION SELECT v, n, t FROM wide
SELECT v, d, d AS e FROM s UNION ALL SELECT v, d, v FROM s
SELECT v FROM s UNION ALL SELECT NULL
SELECT v FROM s UNION ALL SELECT 'a'
SELECT NULL AS v UNION ALL SELECT v FROM s
SELECT c FROM s UNION SELECT v FROM s UNION SELECT x FROM s
SELECT 'a' AS v UNION SELECT 'b' UNION SELECT v FROM s
VALUES ('a'::varchar(3), 1::numeric(4), localtime(1)), ('b'::varchar(3), 2::numeric(5), localtime(1))
VALUES ('a'::varchar(3)), (NULL)
VALUES ('a'::varchar(3))
WITH q AS (SELECT v, localtimestamp(1) FROM s) SELECT * FROM q
WITH q AS (DELETE FROM s RETURNING v, n) SELECT * FROM q
SELECT i, v, n, x, t, d FROM s JOIN wide USING (i, v, n, x, t, d)
SELECT i, v, n, x, t, d FROM wide JOIN s USING (i, v, n, x, t, d)
SELECT i, v, n, x, t, d FROM s LEFT JOIN wide USING (i, v, n, x, t, d)
SELECT i, v, n, x, t, d FROM s RIGHT JOIN wide USING (i, v, n, x, t, d)
SELECT i, v, n, x, t, d FROM s FULL JOIN wide USING (i, v, n, x, t, d)
SELECT i, v, n, x, t, d FROM s NATURAL JOIN wide
SELECT s.v, wide.n FROM s JOIN wide USING (v, n)
SELECT j.v FROM (s JOIN wide USING (v)) j
SELECT v FROM s JOIN s AS again USING (v)
SELECT v FROM s UNION ALL SELECT w FROM s
SELECT v FROM s UNION ALL SELECT w FROM s WHERE i > 0
SELECT * FROM (VALUES ('a'::varchar(3))) q
SELECT q.* FROM s, LATERAL (SELECT v, many[1]) q
"""
UP_TO_THE_PLANNER = """
coalesce(v, NULL)::varchar; same(v)::varchar; (SELECT same(v)); ARRAY[coalesce(v, NULL)]; CASE WHEN true THEN v END
CASE 1 WHEN 2 THEN w ELSE v END; coalesce(NULL, n); coalesce('a'::varchar(3), v); coalesce(v, NULL); same(v)
SELECT * FROM (SELECT coalesce(v, NULL) AS v, n + 1 AS n FROM s) q
SELECT * FROM listed()
SELECT * FROM pruned
SELECT * FROM same('a')
SELECT v FROM s INTERSECT SELECT w FROM s
SELECT v FROM s UNION SELECT v FROM s EXCEPT SELECT w FROM s
SELECT v FROM s UNION ALL SELECT w FROM s WHERE false
SELECT v FROM s UNION SELECT w FROM s WHERE false
"""
NOT_FOLLOWED = """
(s.*).n; (two()).v
SELECT (r).* FROM s
SELECT * FROM ROWS FROM (json_to_record('{}') AS (v varchar(4)), generate_series(1, 2)) u
WITH RECURSIVE q AS (SELECT v, i FROM s UNION SELECT v, i FROM q) SELECT * FROM q
SELECT j.v FROM s JOIN wide USING (v) AS j
"""
_TYPES = """
SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
FROM pg_attribute WHERE attrelid = 'made'::regclass AND attnum > 0
"""


def queries(text: str) -> list[str]:
    parts = (part.strip() for line in text.strip().splitlines() for part in line.split(";"))
    return [each if each.startswith(("SELECT", "WITH", "VALUES")) else f"SELECT {each} AS c FROM s" for each in parts]


def replay(script: str, major: int = 18) -> dict[str, Relation]:
    cluster = Cluster(load_profile(f"pg{major}"), {})
    cluster.run(read_script(Source("types.sql", script), {}), lambda step: None)
    return {table.name: table for table in cluster.catalog.all(Relation)}


def outcomes(server: Server, selects: list[str]) -> dict[str, str]:
    script = SCHEMA
    with server.scratch() as database, psycopg.connect(server.dsn(database), autocommit=True) as connection:
        connection.execute(SCHEMA)
        for n, select in enumerate(selects):
            with connection.transaction(force_rollback=True):
                connection.execute(f"CREATE TABLE made AS {select}")
                [(columns,)] = connection.execute(_TYPES)
            script += f"CREATE TABLE made_{n} AS {select}; CREATE TABLE told_{n} ({columns});"
    tables = replay(script, server.major)
    return {select: outcome(tables[f"made_{n}"], tables[f"told_{n}"]) for n, select in enumerate(selects)}


def outcome(made: Relation, told: Relation) -> str:
    if made.gap("columns"):
        return "unknown"
    pairs = [pair for pair in zip(made.columns, told.columns, strict=True) if pair[0].type and not pair[0].doubt]
    if any((ours.type, ours.modifiers) != (theirs.type, theirs.modifiers) for ours, theirs in pairs):
        return "wrong"
    return "right" if len(pairs) == len(made.columns) else "unknown"


def test_columns_have_the_types_that_the_server_gives(server: Server) -> None:
    selects = queries(KNOWN) + [f"{select} WITH NO DATA" for select in queries(UP_TO_THE_PLANNER)]
    assert outcomes(server, selects) == dict.fromkeys(selects, "right")


def test_the_others_are_never_wrong(server: Server) -> None:
    selects = [
        each for each in queries(UP_TO_THE_PLANNER) + queries(NOT_FOLLOWED) if server.major >= 14 or "AS j" not in each
    ]
    assert [select for select, found in outcomes(server, selects).items() if found == "wrong"] == []


@pytest.mark.parametrize("select", ["SELECT v FROM s", "SELECT coalesce(v, v) FROM s", "SELECT * FROM (TABLE s) q"])
def test_the_copy_of_a_column_whose_type_is_in_doubt_is_in_doubt(select: str) -> None:
    script = f"""CREATE TABLE s (v varchar(5));
    DO $$ BEGIN IF random() < 0.5 THEN ALTER TABLE s ALTER v TYPE varchar(9); END IF; END $$;
    CREATE TABLE made AS {select};"""
    tables = replay(script)
    assert tables["made"].columns[0].doubt == tables["s"].columns[0].doubt is not None
