-- case: statements-insert-in-unread-cte
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
-- judged
WITH w AS (INSERT INTO t VALUES (1), (2) RETURNING a) SELECT 1;

-- case: statements-insert-in-cte-of-delete
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE TABLE o (a int);
-- judged
WITH w AS (INSERT INTO t VALUES (1), (2)) DELETE FROM o;

-- case: statements-delete-in-cte
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
WITH w AS (DELETE FROM t RETURNING a) SELECT * FROM w;

-- case: statements-insert-through-nested-views
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE VIEW v AS SELECT a FROM t;
CREATE VIEW w AS SELECT * FROM v WHERE a > 0;
-- judged
INSERT INTO w (a) SELECT generate_series(1, 4);

-- case: statements-view-over-instead-nothing
-- observed: 10-18 none
CREATE TABLE t (a int);
CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING;
CREATE VIEW v AS SELECT a FROM t;
-- judged
INSERT INTO v (a) SELECT generate_series(1, 4);

-- case: statements-replaced-view-changes-target
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE TABLE o (a int);
CREATE RULE r AS ON INSERT TO o DO INSTEAD NOTHING;
CREATE VIEW v AS SELECT a FROM o;
CREATE OR REPLACE VIEW v AS SELECT a FROM t;
-- judged
INSERT INTO v (a) SELECT generate_series(1, 4);

-- case: statements-rule-also-nothing
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE RULE r AS ON INSERT TO t DO ALSO NOTHING;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-rule-instead-insert
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE VIEW v AS SELECT 1 AS a;
CREATE RULE r AS ON INSERT TO v DO INSTEAD INSERT INTO t VALUES (NEW.a);
-- judged
INSERT INTO v (a) SELECT generate_series(1, 4);

-- case: statements-rule-instead-delete
-- observed: 10-18 none
CREATE TABLE t (a int);
CREATE TABLE o (a int);
CREATE RULE r AS ON INSERT TO t DO INSTEAD DELETE FROM o WHERE a = NEW.a;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-rule-conditional
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE RULE r AS ON INSERT TO t WHERE NEW.a > 2 DO INSTEAD NOTHING;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-rule-disabled
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING;
ALTER TABLE t DISABLE RULE r;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-rule-replica-only
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING;
ALTER TABLE t ENABLE REPLICA RULE r;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-rule-under-replica-role
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING;
SET session_replication_role = replica;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-rule-renamed-and-dropped
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING;
ALTER RULE r ON t RENAME TO q;
DROP RULE q ON t;
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-rule-on-update-inserts
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
CREATE TABLE history (a int);
CREATE RULE r AS ON UPDATE TO t DO ALSO INSERT INTO history VALUES (OLD.a);
-- judged
UPDATE t SET a = a + 1;

-- case: statements-rule-on-delete-inserts
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
CREATE TABLE history (a int);
CREATE RULE r AS ON DELETE TO t DO INSTEAD INSERT INTO history VALUES (OLD.a);
-- judged
DELETE FROM t;

-- case: statements-rule-dropped-with-its-target
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
CREATE TABLE history (a int);
CREATE RULE r AS ON UPDATE TO t DO ALSO INSERT INTO history VALUES (OLD.a);
DROP TABLE history CASCADE;
-- judged
UPDATE t SET a = a + 1;

-- case: statements-explain-analyze
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
-- judged
EXPLAIN ANALYSE VERBOSE INSERT INTO t VALUES (1), (2);

-- case: statements-explain-analyze-off
-- observed: 10-18 none
CREATE TABLE t (a int);
-- judged
EXPLAIN (ANALYZE off, VERBOSE) INSERT INTO t VALUES (1), (2);

-- case: statements-explain-analyze-zero
-- observed: 10-18 none
CREATE TABLE t (a int);
-- judged
EXPLAIN (ANALYZE 0) INSERT INTO t VALUES (1), (2);

-- case: statements-explain-analyze-last-wins
-- observed: 10-18 single
-- rule: no-multi-insert-path
-- judged
EXPLAIN (ANALYZE false, ANALYZE true) CREATE TABLE t AS SELECT generate_series(1, 4) a;

-- case: statements-prepare-only
-- observed: 10-18 none
CREATE TABLE t (a int);
-- judged
PREPARE p AS INSERT INTO t VALUES (1), (2);

-- case: statements-execute
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
PREPARE p (int) AS INSERT INTO t VALUES ($1), (2);
-- judged
EXECUTE p(1);

-- case: statements-execute-after-deallocate
-- observed: 10-18 none
CREATE TABLE t (a int);
PREPARE p AS INSERT INTO t VALUES (1), (2);
DEALLOCATE ALL;
PREPARE p AS SELECT 1;
-- judged
EXECUTE p;

-- case: statements-execute-survives-rollback
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
BEGIN;
PREPARE p AS INSERT INTO t VALUES (1), (2);
ROLLBACK;
-- judged
EXPLAIN ANALYZE EXECUTE p;

-- case: statements-execute-sees-later-rule
-- observed: 10-18 none
CREATE TABLE t (a int);
PREPARE p AS INSERT INTO t VALUES (1), (2);
CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING;
-- judged
EXECUTE p;

-- case: statements-ctas-execute
-- observed: 10-18 single
-- rule: no-multi-insert-path
PREPARE p AS SELECT generate_series(1, 4) a;
-- judged
CREATE TABLE t AS EXECUTE p;

-- case: statements-ctas-if-not-exists-present
-- observed: 10-18 none
CREATE TABLE t (a int);
-- judged
CREATE TABLE IF NOT EXISTS t AS SELECT generate_series(1, 4) a;

-- case: statements-select-into
-- observed: 10-18 single
-- rule: no-multi-insert-path
-- judged
SELECT generate_series(1, 4) a INTO t;

-- case: statements-select-into-with-union
-- observed: 10-18 single
-- rule: no-multi-insert-path
-- judged
SELECT 1 a INTO t UNION SELECT 2;

-- case: statements-copy-insert-to
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
-- judged
COPY (INSERT INTO t VALUES (1), (2) RETURNING a) TO stdout;

-- case: statements-merge-without-insert
-- observed: 15-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
MERGE INTO t USING generate_series(1, 4) g ON a = g WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN DO NOTHING;

-- case: statements-merge-in-cte
-- observed: 17-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
-- judged
WITH w AS (MERGE INTO t USING generate_series(1, 4) g ON a = g WHEN NOT MATCHED THEN INSERT VALUES (g) RETURNING a) SELECT * FROM w;

-- case: statements-refresh-no-data
-- observed: 10-18 none
CREATE MATERIALIZED VIEW m AS SELECT generate_series(1, 4) a;
-- judged
REFRESH MATERIALIZED VIEW m WITH NO DATA;

-- case: statements-refresh-concurrently
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int);
CREATE MATERIALIZED VIEW m AS SELECT a FROM t;
CREATE UNIQUE INDEX ON m (a);
INSERT INTO t VALUES (1), (2);
-- judged
REFRESH MATERIALIZED VIEW CONCURRENTLY m;

-- case: statements-psql-copy-stdin-csv
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8 DEFAULT random());
-- judged
\copy public.t(a) from stdin csv
1
2
3
4
\.

-- case: statements-psql-copy-upper-case-quoted
-- observed: 10-18 multi
CREATE TABLE "My Table" (a int DEFAULT random());
-- judged
\COPY "My Table" FROM STDIN WITH (FORMAT csv);
1
2
3
4
\.

-- case: statements-psql-copy-where
-- observed: 12-18 single
-- rule: volatile-where
CREATE TABLE t (a int);
-- judged
\copy t from stdin where random() < 2
1
2
3
4
\.

-- case: statements-psql-copy-to
-- observed: 10-18 none
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
\copy (SELECT a FROM t) to stdout

-- case: statements-copy-legacy-options
-- observed: 10-18 multi
CREATE TABLE t (a int);
-- judged
COPY t FROM stdin WITH DELIMITER AS ',' NULL AS 'x' CSV HEADER;
1
2
3
4
\.

-- case: statements-copy-on-error-ignore
-- observed: 17-18 multi
CREATE TABLE t (a int);
-- judged
COPY t FROM stdin (ON_ERROR ignore);
1
x
3
4
\.

-- case: statements-copy-default-option-serial
-- observed: 16-18 multi
CREATE TABLE t (a serial);
-- judged
COPY t FROM stdin (DEFAULT 'dflt');
dflt
dflt
dflt
\.

-- case: statements-fdw-server-option-added
-- observed: 14-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
ALTER SERVER far OPTIONS (ADD batch_size '10');
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-fdw-server-option-set-to-one
-- observed: 14-18 single
-- rule: foreign-table
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
ALTER SERVER far RENAME TO near;
ALTER SERVER near OPTIONS (SET batch_size '1');
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-fdw-table-option-dropped
-- observed: 14-15 single, 16-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote', batch_size '1');
ALTER FOREIGN TABLE t OPTIONS (DROP batch_size);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: statements-fdw-insert-before-row-trigger
-- observed: 14-18 single
-- rule: foreign-table
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-fdw-insert-after-row-trigger
-- observed: 14-18 single
-- rule: foreign-table
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-fdw-insert-update-row-trigger
-- observed: 14-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-fdw-copy-statement-trigger
-- observed: 14-15 single, 16-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g AFTER INSERT ON t FOR EACH STATEMENT EXECUTE PROCEDURE f();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: statements-fdw-copy-before-row-trigger
-- observed: 14-18 single
-- rule: before-row-trigger
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: statements-fdw-copy-volatile-default
-- observed: 14-18 single
-- rule: volatile-default
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
ALTER FOREIGN TABLE t ALTER b SET DEFAULT random();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: statements-fdw-insert-volatile-default
-- observed: 14-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
ALTER FOREIGN TABLE t ALTER b SET DEFAULT random();
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4);

-- case: statements-fdw-insert-through-view
-- observed: 14-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE VIEW v AS SELECT * FROM t WHERE a > 0;
-- judged
INSERT INTO v (a) SELECT generate_series(1, 4);

-- case: statements-fdw-view-check-option
-- observed: 14-18 single
-- rule: foreign-table
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE VIEW v AS SELECT * FROM t WHERE a > 0 WITH CHECK OPTION;
-- judged
INSERT INTO v (a) SELECT generate_series(1, 4);

-- case: statements-fdw-view-check-option-without-condition
-- observed: 14-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE VIEW v AS SELECT * FROM t WITH LOCAL CHECK OPTION;
-- judged
INSERT INTO v (a) SELECT generate_series(1, 4);

-- case: statements-fdw-view-check-option-cascades
-- observed: 14-18 single
-- rule: foreign-table
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE VIEW v AS SELECT * FROM t WHERE a > 0;
CREATE VIEW w WITH (check_option = cascaded) AS SELECT * FROM v;
-- judged
INSERT INTO w (a) SELECT generate_series(1, 4);

-- case: statements-fdw-on-conflict
-- observed: 14-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
-- judged
INSERT INTO t (a) SELECT generate_series(1, 4) ON CONFLICT DO NOTHING;

-- case: statements-fdw-insert-in-cte
-- observed: 14-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
-- judged
WITH w AS (INSERT INTO t (a) SELECT generate_series(1, 4)) SELECT 1;

-- case: statements-fdw-rule-redirects
-- observed: 14-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
CREATE TABLE o (a int);
CREATE RULE r AS ON INSERT TO o DO INSTEAD INSERT INTO t (a) VALUES (NEW.a);
-- judged
INSERT INTO o (a) SELECT generate_series(1, 4);

-- case: statements-fdw-partition-returning
-- observed: 14-18 single
-- rule: returning
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE TABLE p (a int, b float8) PARTITION BY RANGE (a);
CREATE FOREIGN TABLE t PARTITION OF p FOR VALUES FROM (0) TO (9) SERVER far OPTIONS (schema_name 'remote');
-- judged
INSERT INTO p (a) SELECT generate_series(1, 4) RETURNING a;

-- case: statements-fdw-partition-cloned-after-trigger
-- observed: 14-18 single
-- rule: foreign-table
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE TABLE p (a int, b float8) PARTITION BY RANGE (a);
CREATE FOREIGN TABLE t PARTITION OF p FOR VALUES FROM (0) TO (9) SERVER far OPTIONS (schema_name 'remote');
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g AFTER INSERT ON p FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
COPY p (a) FROM stdin;
1
2
3
4
\.

-- case: statements-fdw-partition-beside-local-leaf
-- observed: 14-18 mixed
-- rule: foreign-table
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE TABLE p (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (3);
CREATE FOREIGN TABLE t PARTITION OF p FOR VALUES FROM (3) TO (9) SERVER far OPTIONS (schema_name 'remote', batch_size '1');
-- judged
COPY p (a) FROM stdin;
1
2
3
4
\.

-- case: statements-fdw-insert-values
-- observed: 14-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch', batch_size '10');
CREATE USER MAPPING FOR CURRENT_USER SERVER far;
CREATE SCHEMA remote;
CREATE TABLE remote.t (a int, b float8);
CREATE FOREIGN TABLE t (a int, b float8) SERVER far OPTIONS (schema_name 'remote');
-- judged
INSERT INTO t (a) VALUES (1), (2), (3);
