-- title: A conflict between new rows ends in another way
-- why: A buffered row is in no index yet, so nothing that looks for a conflict finds it.

-- case: two equal keys
-- rows: 1, ..., 1
CREATE TABLE t (id int PRIMARY KEY);
{write};

-- case: an exclusion constraint
-- rows: 1, ..., 1
CREATE TABLE t (id int, EXCLUDE (id WITH =));
{write};

-- case: a partial unique index
-- rows: 1, 1, ..., 2, 2
CREATE TABLE t (id int);
CREATE UNIQUE INDEX ON t (id) WHERE id > 1;
{write};

-- case: ON CONFLICT DO NOTHING
-- operation: insert
-- rows: 1, 1, ..., 1, 2
CREATE TABLE t (id int PRIMARY KEY);
INSERT INTO t SELECT id FROM {source} ON CONFLICT DO NOTHING;
SELECT count(*) FROM t;

-- case: ON CONFLICT DO UPDATE of one row twice
-- operation: insert
-- rows: 1, ..., 1
CREATE TABLE t (id int PRIMARY KEY);
INSERT INTO t SELECT id FROM {source} ON CONFLICT (id) DO UPDATE SET id = excluded.id;

-- case: a function in the query inserts an earlier row's key with ON CONFLICT DO NOTHING
-- value: ensure_first(id)
CREATE TABLE t (id int PRIMARY KEY);
CREATE FUNCTION ensure_first(int) RETURNS int LANGUAGE sql AS
  'INSERT INTO t SELECT 1 WHERE $1 = 2 ON CONFLICT DO NOTHING; SELECT $1';
{write};

-- case: a statement inserts a key, then deletes the old row that has it
-- operation: insert
CREATE TABLE t (id int PRIMARY KEY);
INSERT INTO t VALUES (1);
WITH gone AS (DELETE FROM t RETURNING id)
INSERT INTO t SELECT id FROM {source} UNION ALL SELECT -id FROM gone;
