-- title: Other values are stored or indexed
-- why: A buffered row must keep its own copy of every value, and its index entries must point to where it was stored.

-- case: serial, identity and generated columns
-- since: 12
CREATE TABLE t (id int, a serial, b int GENERATED ALWAYS AS IDENTITY, c text GENERATED ALWAYS AS ('n' || id) STORED);
{write};
SELECT sum(id::bigint * a) AS serials, sum(id::bigint * b) AS identities, count(DISTINCT c) AS generated FROM t;

-- case: rows that an index finds
CREATE TABLE t (id int PRIMARY KEY);
CREATE INDEX ON t ((id || 'x'));
{write};
BEGIN;
SET LOCAL enable_seqscan = off;
SELECT count(*), sum(id) FROM t WHERE id > 0;
SELECT count(*), sum(id) FROM t WHERE id || 'x' > '';
COMMIT;

-- case: wide rows, which fill a buffer by its bytes
CREATE TABLE t (id int PRIMARY KEY, pad text DEFAULT repeat('x', 300));
{write};
SELECT count(*), sum(length(pad)) FROM t;

-- case: values that are compressed or stored out of line, with an index and a trigger
CREATE TABLE t (id int, packed text DEFAULT repeat('ab', 1500), outside text DEFAULT repeat('cd', 1500));
ALTER TABLE t ALTER outside SET STORAGE EXTERNAL;
CREATE INDEX ON t (md5(outside), packed);
CREATE TABLE log (bytes bigint);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log SELECT sum(length(packed || outside)) FROM added; RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE PROCEDURE note();
{write};
SELECT bytes, (SELECT count(*) FROM t WHERE md5(outside) = md5(repeat('cd', 1500))) AS found FROM log;

-- case: an index on a value that is stored out of line
CREATE TABLE t (id int, outside text DEFAULT repeat('cd', 2000));
ALTER TABLE t ALTER outside SET STORAGE EXTERNAL;
CREATE INDEX ON t (outside) WHERE id < 10;
{write};

-- case: out-of-line values of another table, which is then emptied
-- kinds: create
-- value: document(id)
CREATE TABLE origin (body text);
ALTER TABLE origin ALTER body SET STORAGE EXTERNAL;
INSERT INTO origin VALUES (repeat('ab', 5000));
CREATE FUNCTION document(int) RETURNS text STABLE LANGUAGE sql AS 'SELECT body FROM public.origin WHERE $1 < 10';
{write};
TRUNCATE origin;
SELECT count(id), min(md5(id)) FROM t;

-- case: whole rows of a table with a dropped column and a column that was added later
-- operation: insert
CREATE TABLE origin AS SELECT id, 0 AS gone FROM {source};
ALTER TABLE origin DROP gone, ADD late int DEFAULT 7;
CREATE TABLE t AS TABLE origin;
INSERT INTO t TABLE origin;
SELECT count(*), sum(late) FROM t;

-- case: a table that is copied into itself
-- operation: insert
CREATE TABLE t AS SELECT id FROM {source};
INSERT INTO t TABLE t;
SELECT count(*) FROM t;

-- case: more partitions than buffers
-- since: 11
CREATE TABLE t (id int) PARTITION BY HASH (id);
DO $$ BEGIN FOR n IN 0..39 LOOP
  EXECUTE format('CREATE TABLE t%s PARTITION OF t FOR VALUES WITH (MODULUS 40, REMAINDER %s)', n, n);
END LOOP; END $$;
{write};
SELECT count(*), sum(id), count(DISTINCT tableoid) AS partitions FROM t;

-- case: COPY FREEZE
-- operation: copy
BEGIN;
CREATE TABLE t (id int PRIMARY KEY);
COPY t FROM stdin (FREEZE);
{lines}
\.
COMMIT;
SELECT count(*), sum(id) FROM t;
