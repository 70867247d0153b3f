-- title: A statement that fails leaves something else behind
-- why: No buffered row may outlive a failure. What cannot be rolled back, such as nextval, also runs for the rows between the bad one and the flush.

-- case: a sequence after a duplicate key
-- kinds: dml merge
-- rows: 1, 1, ..., 2, 3
CREATE TABLE t (id int PRIMARY KEY, n serial);
{write};
SELECT last_value AS rows_computed FROM t_n_seq;

-- case: the next write after a failure
-- rows: 1, 2, ..., -1
CREATE TABLE t (id int CHECK (id > 0));
{write};
INSERT INTO t VALUES (7), (8);
SELECT count(*) FROM t;

-- case: a failure after a savepoint
-- rows: 1, 2, ..., -1
CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0));
BEGIN;
INSERT INTO t VALUES (7), (8);
SAVEPOINT s;
{write};
ROLLBACK TO s;
INSERT INTO t VALUES (1), (2);
COMMIT;
SELECT count(*) FROM t;

-- case: a failure that PL/pgSQL catches
-- kinds: dml merge
-- rows: 1, ..., 1
CREATE TABLE t (id int PRIMARY KEY);
CREATE FUNCTION attempt() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE $write$ {write} $write$;
EXCEPTION WHEN unique_violation THEN INSERT INTO t VALUES (1), (2);
END $$;
SELECT FROM attempt();
SELECT count(*) FROM t;

-- case: a function in the query catches its own errors
-- kinds: dml merge
-- value: inverse(id)
-- rows: 1, 0, ..., 0, 2
CREATE TABLE t (id int);
CREATE FUNCTION inverse(int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN RETURN 10000 / $1; EXCEPTION WHEN division_by_zero THEN RETURN NULL; END $$;
{write};
SELECT count(*), sum(id) FROM t;

-- case: the query of a new table fails
-- kinds: create
-- value: 1 / id
-- rows: 1, 2, ..., 0
{write};

-- case: COPY skips malformed lines
-- operation: copy
-- since: 17
-- rows: 1, bad, ..., bad, 2
CREATE TABLE t (id int PRIMARY KEY);
COPY t FROM stdin (ON_ERROR ignore);
{lines}
\.
SELECT count(*), sum(id) FROM t;
