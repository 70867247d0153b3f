-- case: apply-many-rows
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-two-rows
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- judged
INSERT INTO t VALUES (1), (2);

-- case: apply-one-row
-- built: logical-apply-v1@25c05ce791 single
-- rule: interleaved-inserts
CREATE TABLE t (a int);
-- judged
INSERT INTO t VALUES (1);

-- case: apply-alternating-tables
-- built: logical-apply-v1@25c05ce791 single
-- rule: interleaved-inserts
CREATE TABLE t (a int);
CREATE TABLE u (a int);
-- judged
BEGIN;
INSERT INTO t VALUES (1);
INSERT INTO u VALUES (1);
INSERT INTO t VALUES (2);
INSERT INTO u VALUES (2);
COMMIT;

-- case: apply-volatile-default
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- subscriber
ALTER TABLE t ADD b float8 DEFAULT random();
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-after-row
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- subscriber
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-before-update
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- subscriber
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-virtual-generated-column
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- subscriber
ALTER TABLE t ADD b int GENERATED ALWAYS AS (a * 2) VIRTUAL;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-into-partition
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- subscriber
CREATE TABLE p (a int) PARTITION BY RANGE (a);
ALTER TABLE p ATTACH PARTITION t FOR VALUES FROM (0) TO (999);
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-check-reads-target
-- built: logical-apply-v1@25c05ce791 multi
-- hazard: reads-buffered-rows
CREATE TABLE t (a int);
-- subscriber
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM public.t';
ALTER TABLE t ADD CHECK (so_far() < 2);
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-before-row
-- built: logical-apply-v1@25c05ce791 stopped
-- rule: before-row-trigger
-- hazard: apply-worker-stops
CREATE TABLE t (a int);
-- subscriber
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-disabled-before-row
-- built: logical-apply-v1@25c05ce791 stopped
-- rule: before-row-trigger
-- hazard: apply-worker-stops
CREATE TABLE t (a int);
-- subscriber
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
ALTER TABLE t DISABLE TRIGGER g;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-stored-generated-column
-- built: logical-apply-v1@25c05ce791 stopped
-- rule: stored-generated-column
-- hazard: apply-worker-stops
CREATE TABLE t (a int);
-- subscriber
ALTER TABLE t ADD b int GENERATED ALWAYS AS (a * 2) STORED;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-partitioned
-- built: logical-apply-v1@25c05ce791 stopped
-- rule: partitioned-target
-- hazard: apply-worker-stops
CREATE TABLE t (a int);
-- subscriber
DROP TABLE t;
CREATE TABLE t (a int) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (999);
-- judged
INSERT INTO t (a) SELECT generate_series(1, 100);

-- case: apply-one-row-falls-back
-- built: logical-apply-v1@25c05ce791 stopped
-- rule: before-row-trigger
-- hazard: apply-worker-stops
CREATE TABLE t (a int);
-- subscriber
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
INSERT INTO t VALUES (1);

-- case: apply-after-row-on-replica
-- built: logical-apply-v1@25c05ce791 stopped
-- hazard: apply-trigger-fails
CREATE TABLE t (a int);
-- subscriber
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM 1; RETURN NULL; END$$;
CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
ALTER TABLE t ENABLE ALWAYS TRIGGER g;
-- judged
INSERT INTO t SELECT generate_series(1, 100);

-- case: apply-deferred-trigger-on-replica
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- subscriber
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM 1; RETURN NULL; END$$;
CREATE CONSTRAINT TRIGGER g AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE PROCEDURE f();
ALTER TABLE t ENABLE ALWAYS TRIGGER g;
-- judged
INSERT INTO t SELECT generate_series(1, 100);

-- case: apply-three-buffers
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- judged
INSERT INTO t SELECT generate_series(1, 2500);

-- case: apply-full-buffer-with-index
-- built: logical-apply-v1@25c05ce791 multi
CREATE TABLE t (a int);
-- subscriber
CREATE INDEX ON t (a);
-- judged
INSERT INTO t SELECT generate_series(1, 1000);

-- case: apply-three-buffers-with-index
-- built: logical-apply-v1@25c05ce791 crashed
-- hazard: apply-worker-crashes
CREATE TABLE t (a int);
-- subscriber
CREATE INDEX ON t (a);
-- judged
INSERT INTO t SELECT generate_series(1, 2500);
