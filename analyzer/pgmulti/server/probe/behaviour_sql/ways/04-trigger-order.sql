-- title: AFTER triggers fire in another order
-- why: A row's AFTER triggers are queued when it is stored, so a buffered row's come after those of rows written later.

-- case: row and statement triggers of one table
CREATE TABLE t (id int);
CREATE TABLE log (n serial, event text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log (event) VALUES (TG_NAME || ':' || CASE TG_LEVEL WHEN 'ROW' THEN NEW.id END); RETURN NULL; END $$;
CREATE FUNCTION total() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log (event) SELECT TG_NAME || ':' || count(*) FROM t; RETURN NULL; END $$;
CREATE TRIGGER a AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id < 10) EXECUTE PROCEDURE note();
CREATE TRIGGER b AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id < 10) EXECUTE PROCEDURE note();
CREATE TRIGGER seen AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id = 1) EXECUTE PROCEDURE total();
CREATE TRIGGER starts BEFORE INSERT ON t EXECUTE PROCEDURE total();
CREATE TRIGGER ends AFTER INSERT ON t EXECUTE PROCEDURE total();
{write};
SELECT string_agg(event, ' ' ORDER BY n) AS fired FROM log;

-- case: rows that alternate between partitions
-- rows: 1, -1, 2, ..., -2, 3
-- since: 11
CREATE TABLE t (id int) PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (0) TO (MAXVALUE);
CREATE TABLE log (n serial, id int);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log (id) VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id < 10) EXECUTE PROCEDURE note();
{write};
SELECT string_agg(id::text, ' ' ORDER BY n) AS fired FROM log;

-- case: two tables that one statement writes
-- operation: insert
CREATE TABLE t (id int);
CREATE TABLE u (id int);
CREATE TABLE log (n serial, event text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log (event) VALUES (TG_TABLE_NAME || NEW.id); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id < 10) EXECUTE PROCEDURE note();
CREATE TRIGGER note AFTER INSERT ON u FOR EACH ROW WHEN (NEW.id < 10) EXECUTE PROCEDURE note();
WITH first AS (INSERT INTO u SELECT id FROM {source} RETURNING id) INSERT INTO t SELECT id FROM first;
SELECT string_agg(event, ' ' ORDER BY n) AS fired FROM log;

-- case: a MERGE that inserts and updates
-- operation: merge
-- since: 15
CREATE TABLE t AS SELECT 2 AS id;
CREATE TABLE log (n serial, event text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log (event) VALUES (TG_OP || NEW.id); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT OR UPDATE ON t FOR EACH ROW WHEN (NEW.id < 10) EXECUTE PROCEDURE note();
BEGIN;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
MERGE INTO t USING {source} ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id);
COMMIT;
SELECT string_agg(event, ' ' ORDER BY n) AS fired FROM log;

-- case: a deferred trigger, and one that a function in the query queues
-- value: also(id)
CREATE TABLE t (id int);
CREATE TABLE u (id int);
CREATE TABLE log (n serial, event text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log (event) VALUES (TG_TABLE_NAME || NEW.id); RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER note AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.id < 10) EXECUTE PROCEDURE note();
CREATE CONSTRAINT TRIGGER note AFTER INSERT ON u INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.id < 10) EXECUTE PROCEDURE note();
CREATE FUNCTION also(int) RETURNS int LANGUAGE sql AS 'INSERT INTO u VALUES ($1) RETURNING id';
{write};
SELECT string_agg(event, ' ' ORDER BY n) AS fired FROM log;

-- case: wide rows, which fill one partition's buffer by its bytes
-- rows: -1, 1, ..., 2, -2
-- since: 11
CREATE TABLE t (id int, pad text DEFAULT repeat('x', 300)) PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (0) TO (MAXVALUE);
CREATE TABLE log (n serial, id int);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log (id) VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id < 10) EXECUTE PROCEDURE note();
{write};
SELECT string_agg(id::text, ' ' ORDER BY n) AS fired FROM log;
