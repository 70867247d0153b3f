-- title: A function sees other rows of the table that is being written
-- why: A volatile function sees the rows that its statement has already stored, but not those that wait in a buffer.
-- hazard: reads-buffered-rows

-- case: the query's output counts the rows
-- value: so_far()
CREATE TABLE t (id int);
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
{write};
SELECT count(DISTINCT id) AS different_counts FROM t;

-- case: the query's filter skips keys that are there already
-- rows: 1, 1, ..., 2, 2
-- where: is_new(id)
CREATE TABLE t (id int);
CREATE FUNCTION is_new(int) RETURNS boolean LANGUAGE sql AS 'SELECT count(*) = 0 FROM t WHERE id = $1';
{write};
SELECT count(*) - count(DISTINCT id) AS duplicates FROM t;

-- case: the output of a new table's query counts the rows
-- kinds: create
-- value: so_far()
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN RETURN (SELECT count(*) FROM t); EXCEPTION WHEN OTHERS THEN RETURN -1; END $$;
{write};
SELECT count(DISTINCT id) AS different_counts FROM t;

-- case: the filter of a new table's query skips keys that are there already
-- kinds: create
-- rows: 1, 1, ..., 2, 2
-- where: is_new(id)
CREATE FUNCTION is_new(int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN RETURN NOT EXISTS (SELECT FROM t WHERE id = $1); EXCEPTION WHEN OTHERS THEN RETURN true; END $$;
{write};
SELECT count(*) - count(DISTINCT id) AS duplicates FROM t;

-- case: a column's default counts the rows
CREATE TABLE t (id int, seen bigint);
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
ALTER TABLE t ALTER seen SET DEFAULT so_far();
{write};
SELECT max(seen) FROM t;

-- case: a domain's default counts the rows
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
CREATE DOMAIN counted AS bigint DEFAULT so_far();
CREATE TABLE t (id int, seen counted);
{write};
SELECT max(seen) FROM t;

-- case: a view's default counts the rows
-- table: v
-- kinds: dml merge
CREATE TABLE t (id int, seen bigint);
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
CREATE VIEW v AS SELECT * FROM t;
ALTER VIEW v ALTER seen SET DEFAULT so_far();
{write};
SELECT max(seen) FROM t;

-- case: a CHECK constraint counts the rows
CREATE TABLE t (id int);
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
ALTER TABLE t ADD CHECK (so_far() < 2);
{write};

-- case: a domain's constraint looks for the key
-- rows: 1, 1, ..., 2
CREATE FUNCTION is_new(int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN RETURN NOT EXISTS (SELECT FROM t WHERE id = $1); END $$;
CREATE DOMAIN new_key AS int CHECK (is_new(VALUE));
CREATE TABLE t (id new_key);
{write};

-- case: a row security policy counts the rows
-- kinds: dml merge
CREATE TABLE t (id int);
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY quota ON t USING (true) WITH CHECK (so_far() < 2);
GRANT ALL ON t TO PUBLIC;
SELECT FROM pg_roles WHERE rolname = current_user AND CASE WHEN rolsuper THEN set_config('role', 'pg_monitor', false) = '' END;
{write};
RESET ROLE;

-- case: an index expression counts the rows
CREATE TABLE t (id int);
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
CREATE FUNCTION place(int) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN so_far(); END';
CREATE UNIQUE INDEX ON t (place(id));
{write};

-- case: a generated column counts the rows
-- since: 12
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
CREATE FUNCTION place(int) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN so_far(); END';
CREATE TABLE t (id int, seen bigint GENERATED ALWAYS AS (place(id)) STORED);
{write};
SELECT max(seen) FROM t;

-- case: a BEFORE ROW trigger counts the rows
CREATE TABLE t (id int, seen bigint);
CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.seen = (SELECT count(*) FROM t); RETURN NEW; END';
CREATE TRIGGER look BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE look();
{write};
SELECT max(seen) FROM t;

-- case: one partition's BEFORE ROW trigger counts the rows of all
-- rows: 1, 2, ..., -1
CREATE TABLE t (id int, seen bigint) PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (0) TO (MAXVALUE);
CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.seen = (SELECT count(*) FROM t); RETURN NEW; END';
CREATE TRIGGER look BEFORE INSERT ON t1 FOR EACH ROW EXECUTE PROCEDURE look();
{write};
SELECT max(seen) FROM t;

-- case: an AFTER ROW trigger's WHEN counts the rows
CREATE TABLE t (id int);
CREATE TABLE log (id int);
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW WHEN (so_far() = 1) EXECUTE PROCEDURE note();
{write};
SELECT count(*) AS fired FROM log;

-- case: a function in the query updates the earlier rows
-- value: retire(id)
CREATE TABLE t (id int, is_latest boolean DEFAULT true);
CREATE FUNCTION retire(int) RETURNS int LANGUAGE sql AS 'UPDATE t SET is_latest = false WHERE is_latest; SELECT $1';
{write};
SELECT count(*) AS latest FROM t WHERE is_latest;

-- case: a function in the query inserts a row that refers to an earlier row
-- rows: 1, 2, ..., 3
-- value: refer(id)
CREATE TABLE t (id int PRIMARY KEY);
CREATE TABLE child (id int REFERENCES t);
CREATE FUNCTION refer(int) RETURNS int LANGUAGE sql AS 'INSERT INTO child SELECT 1 WHERE $1 = 2; SELECT $1';
{write};

-- case: a STABLE function counts the rows
-- value: so_far()
CREATE TABLE t (id int);
CREATE FUNCTION so_far() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM t';
{write};
SELECT max(id) FROM t;
