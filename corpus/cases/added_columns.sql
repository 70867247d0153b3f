-- case: added-columns-null-default
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c int DEFAULT NULL;

-- case: added-columns-null-default-with-cast
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c text DEFAULT NULL::text;

-- case: added-columns-null-default-with-modifier
-- observed: 10 single, 11-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c varchar(10) DEFAULT NULL;

-- case: added-columns-null-default-of-other-type
-- observed: 10 single, 11-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c bigint DEFAULT NULL::int;

-- case: added-columns-if-not-exists-present
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD IF NOT EXISTS a float8 DEFAULT random();

-- case: added-columns-if-not-exists-absent
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD IF NOT EXISTS c float8 DEFAULT random();

-- case: added-columns-if-not-exists-serial-present
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD IF NOT EXISTS a serial;

-- case: added-columns-if-exists-no-table
-- observed: 10-18 none
-- judged
ALTER TABLE IF EXISTS t ADD c float8 DEFAULT random();

-- case: added-columns-now-default
-- observed: 10 single, 11-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c timestamptz DEFAULT now();

-- case: added-columns-nextval-default
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE SEQUENCE q;
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c bigint DEFAULT nextval('q');

-- case: added-columns-inlined-default
-- observed: 10-12 single, 13-18 none
CREATE FUNCTION one() RETURNS int LANGUAGE sql AS $$SELECT 1$$;
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c int DEFAULT one();

-- case: added-columns-folded-default
-- observed: 10-12 single, 13-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c float8 DEFAULT coalesce(1, random());

-- case: added-columns-volatile-parameter-default
-- observed: 10 single, 11-12 none, 13-18 single
-- rule: no-multi-insert-path
CREATE FUNCTION f(x float8 DEFAULT random()) RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c int DEFAULT f();

-- case: added-columns-plain-domain
-- observed: 10-18 none
CREATE DOMAIN d AS int;
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c d;

-- case: added-columns-domain-constant-default
-- observed: 10 single, 11-18 none
CREATE DOMAIN d AS int DEFAULT 1;
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c d;

-- case: added-columns-domain-volatile-default
-- observed: 10 single, 11-12 none, 13-18 single
-- rule: no-multi-insert-path
CREATE DOMAIN d AS float8 DEFAULT random();
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c d;

-- case: added-columns-domain-default-overridden
-- observed: 10 single, 11-18 none
CREATE DOMAIN d AS float8 DEFAULT random();
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c d DEFAULT 1;

-- case: added-columns-domain-default-overridden-by-null
-- observed: 10 single, 11-18 none
CREATE DOMAIN d AS float8 DEFAULT random();
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c d DEFAULT NULL;

-- case: added-columns-not-null-domain-with-default
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE DOMAIN d AS int NOT NULL;
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c d DEFAULT 1;

-- case: added-columns-array-of-checked-domain
-- observed: 11-18 none
CREATE DOMAIN d AS int CHECK (VALUE > 0);
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c d[];

-- case: added-columns-constraints-only
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c int UNIQUE CHECK (c > 0);

-- case: added-columns-generated-stored
-- observed: 12-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c int GENERATED ALWAYS AS (a * 2) STORED;

-- case: added-columns-generated-stored-constant
-- observed: 12-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c int GENERATED ALWAYS AS (1) STORED;

-- case: added-columns-generated-without-keyword
-- observed: 18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c int GENERATED ALWAYS AS (a * 2);

-- case: added-columns-then-set-volatile-default
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c float8, ALTER c SET DEFAULT random();

-- case: added-columns-volatile-then-set-constant-default
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ADD c float8 DEFAULT random(), ALTER c SET DEFAULT 0;

-- case: added-columns-drop-and-add-again
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
ALTER TABLE t ADD c int;
-- judged
ALTER TABLE t ADD IF NOT EXISTS c float8 DEFAULT random(), DROP c;

-- case: added-columns-identity-on-existing-column
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
ALTER TABLE t ALTER a SET NOT NULL;
-- judged
ALTER TABLE t ALTER a ADD GENERATED ALWAYS AS IDENTITY;

-- case: added-columns-partitions-constant-default
-- observed: 10 single, 11-18 none
CREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (3) TO (9);
INSERT INTO t VALUES (1), (4);
-- judged
ALTER TABLE t ADD c int DEFAULT 0;

-- case: added-columns-partitions-volatile-default
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (3) TO (9);
INSERT INTO t VALUES (1), (4);
-- judged
ALTER TABLE t ADD c float8 DEFAULT random();

-- case: added-columns-set-logged-already
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t SET LOGGED;

-- case: added-columns-set-logged-after-set-unlogged
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
ALTER TABLE t SET UNLOGGED;
-- judged
ALTER TABLE t SET LOGGED;

-- case: added-columns-access-method-same
-- observed: 15-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t SET ACCESS METHOD heap;

-- case: added-columns-access-method-default-same
-- observed: 17-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t SET ACCESS METHOD DEFAULT;

-- case: added-columns-access-method-default-setting
-- observed: 17-18 single
-- rule: no-multi-insert-path
CREATE ACCESS METHOD heap2 TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
SET default_table_access_method = heap2;
-- judged
ALTER TABLE t SET ACCESS METHOD DEFAULT;

-- case: added-columns-access-method-created-under-setting
-- observed: 15-18 none
CREATE ACCESS METHOD heap2 TYPE TABLE HANDLER heap_tableam_handler;
SET default_table_access_method = heap2;
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
RESET default_table_access_method;
-- judged
ALTER TABLE t SET ACCESS METHOD heap2;

-- case: added-columns-access-method-partitioned
-- observed: 17-18 none
CREATE ACCESS METHOD heap2 TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (3) TO (9);
INSERT INTO t VALUES (1), (4);
-- judged
ALTER TABLE t SET ACCESS METHOD heap2;

-- case: added-columns-access-method-from-partition-parent
-- observed: 17-18 none
CREATE ACCESS METHOD heap2 TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE p (a int) PARTITION BY LIST (a) USING heap2;
CREATE TABLE t PARTITION OF p DEFAULT;
INSERT INTO t VALUES (1), (2);
-- judged
ALTER TABLE t SET ACCESS METHOD heap2;

-- case: added-columns-set-expression-virtual
-- observed: 18 none
CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a * 2) VIRTUAL);
INSERT INTO t VALUES (1), (2);
-- judged
ALTER TABLE t ALTER b SET EXPRESSION AS (a * 3);

-- case: added-columns-virtual-column-type
-- observed: 18 none
CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a * 2) VIRTUAL);
INSERT INTO t VALUES (1), (2);
-- judged
ALTER TABLE t ALTER b TYPE bigint;

-- case: added-columns-drop-expression
-- observed: 13-18 none
CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a * 2) STORED);
INSERT INTO t VALUES (1), (2);
-- judged
ALTER TABLE t ALTER b DROP EXPRESSION;

-- case: added-columns-cluster
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
CREATE INDEX i ON t (a);
-- judged
CLUSTER t USING i;

-- case: added-columns-storage-settings
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t SET (fillfactor = 50), ALTER a SET STORAGE PLAIN, ADD PRIMARY KEY (a);

-- case: added-columns-set-with-oids
-- observed: 10-11 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t SET WITH OIDS;

-- case: added-columns-set-without-oids
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t SET WITHOUT OIDS;
