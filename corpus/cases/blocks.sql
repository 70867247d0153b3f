-- Guards in DO blocks, and DDL that follows what a block may have done.

-- case: block-regprocedure-with-other-types
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE FUNCTION f(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
DO $$BEGIN IF to_regprocedure('f(numeric)') IS NULL THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-function-with-atomic-body
-- observed: 14-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN CREATE FUNCTION f() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 1; END; END$$;
DO $$BEGIN IF to_regproc('f') IS NOT NULL THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-sequence-in-pg-type
-- observed: 10-13 multi, 14-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE SEQUENCE q;
DO $$BEGIN IF NOT EXISTS (SELECT FROM pg_type WHERE typname = 'q') THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-sequence-as-regtype
-- observed: 10-13 multi, 14-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE SEQUENCE q;
DO $$BEGIN IF to_regtype('q') IS NULL THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-regclass-under-a-path-in-doubt
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TABLE r (a int);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN SET search_path = public, s; END IF; END$$;
DO $$BEGIN IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = 'a') THEN CREATE TRIGGER g BEFORE INSERT ON public.t FOR EACH ROW EXECUTE PROCEDURE public.tf(); END IF; END$$;
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: block-public-exists
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN CREATE SCHEMA public; EXCEPTION WHEN duplicate_schema THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-column-in-doubt-added-to-partitions
-- observed: 10-18 single
CREATE TABLE r (a int);
CREATE TABLE t (a int) PARTITION BY LIST (a);
CREATE TABLE p1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF t FOR VALUES IN (2);
INSERT INTO t VALUES (1),(2);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t ADD c float8 DEFAULT random(); END IF; END$$;
-- judged
ALTER TABLE t ADD c float8 DEFAULT random();

-- case: block-column-in-doubt-copied-by-like
-- observed: 10-18 single
CREATE TABLE r (a int);
CREATE TABLE s (a int);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE s ADD c int; END IF; END$$;
CREATE TABLE t (LIKE s);
ALTER TABLE t ADD c float8 DEFAULT random();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-column-in-doubt-inherited
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE r (a int);
CREATE TABLE s (a int);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE s ADD c int; END IF; END$$;
CREATE TABLE t () INHERITS (s);
ALTER TABLE t ADD IF NOT EXISTS c float8 DEFAULT random();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-column-in-doubt-merged
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE r (a int);
CREATE TABLE s (a int);
CREATE TABLE t () INHERITS (s);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t ADD c float8; END IF; END$$;
ALTER TABLE s ADD c float8 DEFAULT random();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-trigger-perhaps-renamed
-- observed: 10-18 multi
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE r (a int);
CREATE TABLE t (a int);
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf();
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TRIGGER g ON t RENAME TO h; END IF; END$$;
DROP TRIGGER g ON t;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-udt-name-of-a-nested-domain
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE DOMAIN d AS text;
CREATE DOMAIN e AS d;
ALTER TABLE t ADD c e;
DO $$BEGIN IF NOT EXISTS (SELECT FROM information_schema.columns WHERE table_name = 't' AND udt_name = 'text') THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.


-- case: block-partition-in-doubt
-- observed: 11-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE r (a int);
CREATE TABLE t (a int) PARTITION BY RANGE (a);
CREATE TABLE rest PARTITION OF t DEFAULT;
CREATE TRIGGER g BEFORE INSERT ON rest FOR EACH ROW EXECUTE PROCEDURE tf();
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (3); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-column-in-doubt-selected
-- observed: 10-18 single
CREATE TABLE r (a int);
CREATE TABLE s (a int);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE s ADD c int; END IF; END$$;
CREATE TABLE t AS SELECT * FROM s;
ALTER TABLE t ADD c float8 DEFAULT random();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-perhaps-detached-gets-a-column
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE r (a int);
CREATE TABLE t (a int) PARTITION BY RANGE (a);
CREATE TABLE p PARTITION OF t FOR VALUES FROM (0) TO (9);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t DETACH PARTITION p; END IF; END$$;
ALTER TABLE t ADD c float8 DEFAULT random();
-- judged
COPY p (a) FROM stdin;
1
2
3
4
\.

-- case: block-perhaps-detached-gets-a-trigger
-- observed: 13-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE r (a int);
CREATE TABLE t (a int) PARTITION BY RANGE (a);
CREATE TABLE p PARTITION OF t FOR VALUES FROM (0) TO (9);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t DETACH PARTITION p; END IF; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf();
-- judged
COPY p (a) FROM stdin;
1
2
3
4
\.

-- case: block-perhaps-attached-gets-a-column
-- observed: 10-18 multi
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE r (a int);
CREATE TABLE t (a int) PARTITION BY RANGE (a);
CREATE TABLE p (a int);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t ATTACH PARTITION p FOR VALUES FROM (0) TO (9); END IF; END$$;
ALTER TABLE t ADD c float8 DEFAULT random();
-- judged
COPY p (a) FROM stdin;
1
2
3
4
\.

-- case: block-perhaps-attached-gets-a-trigger
-- observed: 13-18 multi
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE r (a int);
CREATE TABLE t (a int) PARTITION BY RANGE (a);
CREATE TABLE p (a int);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t ATTACH PARTITION p FOR VALUES FROM (0) TO (9); END IF; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf();
-- judged
COPY p (a) FROM stdin;
1
2
3
4
\.

-- case: block-perhaps-detached-and-then-detached
-- observed: 10-18 multi
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE r (a int);
CREATE TABLE t (a int) PARTITION BY RANGE (a);
CREATE TABLE p PARTITION OF t FOR VALUES FROM (0) TO (9);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t DETACH PARTITION p; END IF; END$$;
ALTER TABLE t DETACH PARTITION p;
ALTER TABLE t ADD c float8 DEFAULT random();
-- judged
COPY p (a) FROM stdin;
1
2
3
4
\.

-- case: block-perhaps-attached-and-then-attached
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE r (a int);
CREATE TABLE t (a int) PARTITION BY RANGE (a);
CREATE TABLE p (a int);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t ATTACH PARTITION p FOR VALUES FROM (0) TO (9); END IF; END$$;
ALTER TABLE t ATTACH PARTITION p FOR VALUES FROM (0) TO (9);
ALTER TABLE t ADD c float8 DEFAULT random();
-- judged
COPY p (a) FROM stdin;
1
2
3
4
\.

-- case: block-temporary-schema-has-a-number
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TEMP TABLE aside (a int);
DO $$BEGIN IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'pg_temp') AND EXISTS (SELECT FROM pg_tables WHERE schemaname LIKE 'pg_temp%')
  THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-copy-of-a-trigger-is-internal
-- observed: 11-14 multi, 15-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TABLE above (a int) PARTITION BY LIST (a);
CREATE TABLE p PARTITION OF above DEFAULT;
CREATE TRIGGER h AFTER INSERT ON above FOR EACH ROW EXECUTE PROCEDURE tf();
DO $$BEGIN IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'p'::regclass AND NOT tgisinternal)
  THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-copy-of-a-trigger-is-listed
-- observed: 11-14 multi, 15-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TABLE above (a int) PARTITION BY LIST (a);
CREATE TABLE p PARTITION OF above DEFAULT;
CREATE TRIGGER h AFTER INSERT ON above FOR EACH ROW EXECUTE PROCEDURE tf();
DO $$BEGIN IF EXISTS (SELECT FROM information_schema.triggers WHERE event_object_table = 'p')
  THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-column-perhaps-added-twice
-- observed: 10-18 multi
CREATE TABLE r (a int);
CREATE TABLE t (a int);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t ADD IF NOT EXISTS c float8 DEFAULT random(); END IF; END$$;
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t ADD IF NOT EXISTS c float8 DEFAULT random(); END IF; END$$;
ALTER TABLE t ADD c int;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-column-perhaps-dropped-and-added
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE r (a int);
CREATE TABLE t (a int, c int);
INSERT INTO t VALUES (1, 1), (2, 2);
DO $$BEGIN IF EXISTS (SELECT FROM r) THEN ALTER TABLE t DROP c, ADD c bigint; END IF; END$$;
-- judged
ALTER TABLE t ALTER c TYPE bigint;

-- case: block-table-may-keep-its-former-name
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TABLE aside (a int);
DO $$BEGIN IF EXISTS (SELECT FROM t) THEN ALTER TABLE aside RENAME TO other; END IF; END$$;
DO $$BEGIN IF to_regclass('aside') IS NOT NULL AND EXISTS (SELECT FROM pg_tables WHERE tablename = 'aside')
  THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: block-parent-under-a-path-in-doubt
-- observed: 10-11 single, 12-18 mixed
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int) PARTITION BY LIST (a);
CREATE TABLE low PARTITION OF t FOR VALUES IN (1, 2);
DO $$BEGIN IF EXISTS (SELECT FROM t) THEN SET search_path = public; END IF; END$$;
CREATE TABLE public.high PARTITION OF t FOR VALUES IN (3, 4);
CREATE TRIGGER g BEFORE INSERT ON public.high FOR EACH ROW EXECUTE PROCEDURE public.tf();
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: block-function-in-doubt-may-ignore-its-argument
-- observed: 10-18 multi
-- unknown: allowed
CREATE FUNCTION f(p bool) RETURNS int STABLE LANGUAGE sql AS 'SELECT 1';
CREATE TABLE aside (a int);
DO $$BEGIN IF EXISTS (SELECT FROM aside) THEN ALTER FUNCTION f(bool) IMMUTABLE; END IF; END$$;
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN f(now() > '2001-01-01') IS NULL THEN random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: blocks-probe-for-an-overload-by-count
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE FUNCTION f(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
DO $$BEGIN
    PERFORM f(1, 2);
EXCEPTION WHEN undefined_function THEN
    ALTER TABLE t ALTER b SET DEFAULT random();
END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: blocks-probe-for-an-overload-by-type
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE FUNCTION f(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
DO $$BEGIN
    PERFORM f(now());
EXCEPTION WHEN undefined_function THEN
    ALTER TABLE t ALTER b SET DEFAULT random();
END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: blocks-probe-for-an-overload-that-exists
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE FUNCTION f(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
DO $$BEGIN
    PERFORM f(1);
EXCEPTION WHEN undefined_function THEN
    ALTER TABLE t ALTER b SET DEFAULT random();
END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: blocks-probe-for-an-operator
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
DO $$BEGIN
    PERFORM '{}'::json = '{}'::json;
EXCEPTION WHEN undefined_function THEN
    ALTER TABLE t ALTER b SET DEFAULT random();
END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: blocks-probe-for-an-operator-that-exists
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
DO $$BEGIN
    PERFORM '{}'::jsonb = '{}'::jsonb;
EXCEPTION WHEN undefined_function THEN
    ALTER TABLE t ALTER b SET DEFAULT random();
END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: blocks-probe-for-an-operator-over-a-subquery
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
DO $$BEGIN
    PERFORM 'a'::text = ANY ((SELECT ARRAY['a']));
EXCEPTION WHEN undefined_function THEN
    ALTER TABLE t ALTER b SET DEFAULT random();
END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: blocks-probe-for-a-function-in-returning
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
DO $$DECLARE x int; BEGIN
    INSERT INTO t VALUES (0) RETURNING g(a) INTO x;
EXCEPTION WHEN undefined_function THEN
    ALTER TABLE t ALTER b SET DEFAULT random();
END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: blocks-probe-for-a-function-in-on-conflict
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE u (a int PRIMARY KEY);
DO $$BEGIN
    INSERT INTO u VALUES (0) ON CONFLICT (a) DO UPDATE SET a = g(1);
EXCEPTION WHEN undefined_function THEN
    ALTER TABLE t ALTER b SET DEFAULT random();
END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.
