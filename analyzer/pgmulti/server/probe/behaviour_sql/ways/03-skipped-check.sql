-- title: A constraint or a policy gives another result
-- why: The buffered path must make every check that the row-by-row path makes, on the first row and on the last.

-- case: NOT NULL
-- rows: 1, ..., NULL
CREATE TABLE t (id int NOT NULL);
{write};

-- case: CHECK
-- rows: 1, ..., -1
CREATE TABLE t (id int CHECK (id > 0));
{write};

-- case: a domain's constraint
-- rows: 1, ..., -1
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE t (id positive);
{write};

-- case: the bounds of a partition that is written directly
-- rows: 1, ..., -1
CREATE TABLE parent (id int) PARTITION BY RANGE (id);
CREATE TABLE t PARTITION OF parent FOR VALUES FROM (0) TO (MAXVALUE);
{write};

-- case: a row that no partition takes
-- rows: 1, ..., -1
CREATE TABLE t (id int) PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (MAXVALUE);
{write};

-- case: a CHECK on a stored generated column
-- since: 12
-- rows: 1, ..., -1
CREATE TABLE t (id int, twice int GENERATED ALWAYS AS (id * 2) STORED CHECK (twice > 0));
{write};

-- case: NOT NULL on a virtual generated column
-- since: 18
-- rows: 1, ..., -1
CREATE TABLE t (id int, other int GENERATED ALWAYS AS (nullif(id, -1)) VIRTUAL NOT NULL);
{write};

-- case: a row security policy
-- rows: 1, ..., -1
-- kinds: dml merge
CREATE TABLE t (id int);
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY positive ON t USING (true) WITH CHECK (id > 0);
GRANT ALL ON t TO PUBLIC;
SELECT FROM pg_roles WHERE rolname = current_user AND CASE WHEN rolsuper THEN set_config('role', 'pg_monitor', false) = '' END;
{write};
RESET ROLE;

-- case: a foreign key
-- rows: 1, ..., -1
CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent SELECT generate_series(1, 1200);
CREATE TABLE t (id int REFERENCES parent);
{write};

-- case: a deferred foreign key
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE t (id int REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
BEGIN;
{write};
INSERT INTO parent SELECT id FROM t WHERE id <> 3;
COMMIT;

-- case: a foreign key to a later row of the same table
CREATE TABLE t (id int PRIMARY KEY, parent int DEFAULT 3 REFERENCES t);
{write};

-- case: a deferred unique constraint
-- rows: 1, ..., 1
CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED);
BEGIN;
{write};
COMMIT;

-- case: a constraint that a rewrite must test
-- kinds: dml
-- rows: 1, ..., 100000
CREATE TABLE t (id int CHECK (id > 0));
{write};
ALTER TABLE t ALTER id TYPE bigint USING 5000 - id;
