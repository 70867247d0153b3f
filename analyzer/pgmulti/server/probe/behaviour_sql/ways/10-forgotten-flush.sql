-- title: Rows are missing or counted wrongly when the statement ends
-- why: However a statement is run and however it ends, its buffer must be flushed and its rows counted once.

-- case: the next statement of the transaction
CREATE TABLE t (id int);
BEGIN;
{write};
SELECT count(*) FROM t;
COMMIT;

-- case: a new table
-- kinds: create
BEGIN;
{write};
SELECT count(*), count(DISTINCT id) FROM t;
COMMIT;

-- case: a savepoint that is rolled back, and one that is released
CREATE TABLE t (id int);
BEGIN;
SAVEPOINT s;
{write};
ROLLBACK TO s;
{write};
RELEASE s;
COMMIT;
SELECT count(*) FROM t;

-- case: a cursor that was opened before the write
CREATE TABLE t (id int);
BEGIN;
DECLARE earlier CURSOR FOR SELECT count(*) FROM t;
{write};
DECLARE later CURSOR FOR SELECT count(*) FROM t;
FETCH earlier;
FETCH later;
COMMIT;

-- case: a cursor that calls a writing function and is closed early
-- kinds: dml merge
CREATE TABLE t (id int);
CREATE FUNCTION fill() RETURNS int LANGUAGE sql AS $$ {write}; SELECT 1 $$;
BEGIN;
DECLARE c CURSOR FOR SELECT fill() FROM generate_series(1, 3);
FETCH c;
CLOSE c;
COMMIT;
SELECT count(*) FROM t;

-- case: ROW_COUNT in PL/pgSQL
-- kinds: dml merge
CREATE TABLE t (id int);
CREATE FUNCTION fill(OUT counted bigint, OUT seen bigint) LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE $write$ {write} $write$;
  GET DIAGNOSTICS counted = ROW_COUNT;
  seen = (SELECT count(*) FROM t);
END $$;
SELECT * FROM fill();

-- case: a prepared statement that runs twice
-- kinds: dml merge
CREATE TABLE t (id int);
PREPARE fill AS {write};
EXECUTE fill;
EXECUTE fill;
DEALLOCATE fill;
SELECT count(*) FROM t;

-- case: EXPLAIN ANALYZE
-- kinds: dml merge
CREATE TABLE t (id int);
DO $$ BEGIN EXECUTE $write$ EXPLAIN ANALYZE {write} $write$; END $$;
SELECT count(*) FROM t;

-- case: a WITH whose output is never read
-- operation: insert
CREATE TABLE t (id int);
WITH a AS (INSERT INTO t SELECT id FROM {source}), b AS (INSERT INTO t SELECT -id FROM {source})
SELECT 1 AS done LIMIT 0;
SELECT count(*) FROM t;

-- case: a WITH whose RETURNING is read in part
-- operation: insert
CREATE TABLE t (id int);
WITH a AS (INSERT INTO t SELECT id FROM {source} RETURNING id) SELECT id FROM a LIMIT 1;
SELECT count(*) FROM t;

-- case: RETURNING
-- operation: insert
CREATE TABLE t (id int);
WITH a AS (INSERT INTO t SELECT id FROM {source} RETURNING id, ctid AS place)
SELECT 1 / (count(DISTINCT place) = count(id))::int AS each_has_its_place FROM a;

-- case: a rule that reads the table afterwards
-- operation: insert
CREATE TABLE t (id int);
CREATE TABLE log (seen bigint);
CREATE RULE note AS ON INSERT TO t DO ALSO INSERT INTO log SELECT count(*) FROM t;
INSERT INTO t SELECT id FROM {source};
SELECT count(*), max(seen) FROM log;

-- case: a rule that diverts some rows
-- operation: insert
CREATE TABLE t (id int);
CREATE TABLE u (id int);
CREATE RULE divert AS ON INSERT TO t WHERE NEW.id % 2 = 0 DO INSTEAD INSERT INTO u VALUES (NEW.id);
INSERT INTO t SELECT id FROM {source};
SELECT (SELECT count(*) FROM t) AS kept, (SELECT count(*) FROM u) AS diverted;

-- case: an UPDATE that moves rows to another partition
-- operation: insert
-- since: 11
CREATE TABLE t (id int) PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (0) TO (MAXVALUE);
INSERT INTO t SELECT id FROM {source};
UPDATE t SET id = -id;
SELECT count(*) FROM t1;

-- case: a temporary table
CREATE TEMPORARY TABLE t (id int PRIMARY KEY);
{write};
SELECT count(*) FROM t;
DROP TABLE t;
