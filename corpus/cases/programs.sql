-- Values, queries and errors in PL/pgSQL. In each case the server takes the branch that creates the trigger.

-- case: program-null-array-takes-an-element
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$DECLARE names text[]; name text := 't'; BEGIN names := names || name;
  IF cardinality(names) = 1 THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-null-in-an-array-literal
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF ('{a,NULL}'::text[])[2] IS NULL THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-numeric-division-keeps-the-fraction
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$DECLARE n numeric := 5; BEGIN IF n / 2 > 2 THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-cast-to-integer-rounds
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF 2.5::int = 3 THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-format-prints-a-boolean-short
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF format('%s|%3s', true, 'a') = 't|  a' THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-text-with-a-null-part
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TABLE config (name text);
DO $$BEGIN IF 'log_' || (SELECT name FROM config) IS NULL THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-label-names-the-outer-variable
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$<<top>> DECLARE n int := 1; BEGIN DECLARE n int := 2; BEGIN IF top.n = 1 THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-alias-is-the-same-variable
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$DECLARE n int := 1; other ALIAS FOR n; BEGIN other := 2; IF n = 2 THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-variable-named-like-another-view-s-column
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$DECLARE table_name text := 'x'; BEGIN
  IF NOT EXISTS (SELECT FROM pg_class WHERE relname = 't' AND relname LIKE table_name) THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-loop-sets-found
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN FOR i IN 1..2 LOOP NULL; END LOOP; IF FOUND THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-ddl-leaves-found
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN PERFORM 1; COMMENT ON TABLE t IS NULL; IF FOUND THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-call-sets-an-output
-- observed: 11-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE PROCEDURE bump(INOUT n int) LANGUAGE plpgsql AS 'BEGIN n := n + 1; END';
DO $$DECLARE n int := 1; BEGIN CALL bump(n); IF n = 2 THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-count-passes-over-null
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF (SELECT count(v) FROM (VALUES (1), (NULL)) l (v)) = 1 THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-count-with-a-filter
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF (SELECT count(*) FILTER (WHERE v > 1) FROM (VALUES (1), (2)) l (v)) = 1 THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-values-with-a-limit
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF NOT EXISTS (VALUES (1) LIMIT 0) THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-order-picks-the-first-row
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF (ARRAY(SELECT v FROM (VALUES (1), (2)) l (v) ORDER BY v DESC))[1] = 2 THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-set-returning-output
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF NOT EXISTS (SELECT regexp_matches('a', 'b')) THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-join-narrows-each-view-by-its-own-name
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TRIGGER other AFTER DELETE ON t EXECUTE PROCEDURE tf();
DO $$BEGIN IF EXISTS (SELECT FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE proname = 'tf') THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-system-columns-are-attributes
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF (SELECT count(*) FROM pg_attribute WHERE attrelid = 't'::regclass) > 1 THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-referenced-table-has-internal-triggers
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TABLE up (a int PRIMARY KEY);
CREATE TABLE down (a int REFERENCES up);
DO $$BEGIN IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'up'::regclass) THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-domain-s-constraint-is-listed
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE DOMAIN positive AS int CONSTRAINT is_positive CHECK (VALUE > 0);
DO $$BEGIN IF EXISTS (SELECT FROM pg_constraint WHERE conname = 'is_positive') THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-named-key-has-an-index
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TABLE up (a int CONSTRAINT one_a UNIQUE);
DO $$BEGIN IF to_regclass('one_a') IS NOT NULL THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-server-s-own-table
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN IF EXISTS (SELECT FROM pg_tables WHERE tablename = 'pg_class') THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END IF; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-handler-for-a-missing-table
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN PERFORM 'absent'::regclass; EXCEPTION WHEN undefined_table THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-handler-for-a-missing-column
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN PERFORM b FROM t LIMIT 1; EXCEPTION WHEN undefined_column THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-handler-for-no-rows
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$DECLARE name text; BEGIN SELECT tgname INTO STRICT name FROM pg_trigger WHERE tgname = 'g';
  EXCEPTION WHEN no_data_found THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-handler-for-a-class-of-errors
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN RAISE unique_violation; EXCEPTION WHEN integrity_constraint_violation THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-handler-for-a-case-without-else
-- observed: 10-18 single
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN CASE 1 WHEN 2 THEN NULL; END CASE; EXCEPTION WHEN case_not_found THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-handler-for-an-unseen-type
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
DO $$BEGIN ALTER TABLE t ADD b absent_type; EXCEPTION WHEN undefined_object THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-handler-for-a-second-primary-key
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION tf() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE t (a int);
CREATE TABLE up (a int PRIMARY KEY, b int);
DO $$BEGIN ALTER TABLE up ADD PRIMARY KEY (b); EXCEPTION WHEN invalid_table_definition THEN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE tf(); END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: program-table-behind-a-schema-that-may-be-absent
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE config (n int);
INSERT INTO config VALUES (1);
DO $$BEGIN IF (SELECT n FROM config) = 2 THEN CREATE SCHEMA app; END IF; END$$;
SET search_path = app, public;
CREATE TABLE other (a int);
DO $$BEGIN IF to_regclass('public.other') IS NOT NULL THEN
  ALTER TABLE public.t ALTER b SET DEFAULT random(); END IF; END$$;
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: program-current-schema-may-be-absent
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE config (n int);
INSERT INTO config VALUES (1);
DO $$BEGIN IF (SELECT n FROM config) = 2 THEN CREATE SCHEMA app; END IF; END$$;
SET search_path = app, public;
DO $$BEGIN IF current_schema() = 'public' THEN
  ALTER TABLE public.t ALTER b SET DEFAULT random(); END IF; END$$;
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: program-function-replaced-behind-a-schema-that-may-be-absent
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE FUNCTION f() RETURNS float8 STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
ALTER TABLE t ALTER b SET DEFAULT f();
CREATE TABLE config (n int);
INSERT INTO config VALUES (1);
DO $$BEGIN IF (SELECT n FROM config) = 2 THEN CREATE SCHEMA app; END IF; END$$;
SET search_path = app, public;
CREATE OR REPLACE FUNCTION f() RETURNS float8 LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: program-type-made-on-a-path-that-may-be-set
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE SCHEMA app;
CREATE TABLE config (n int);
INSERT INTO config VALUES (1);
DO $$BEGIN IF (SELECT n FROM config) = 1 THEN SET search_path = app; END IF; END$$;
CREATE TYPE mood AS ENUM ('ok');
DO $$BEGIN IF EXISTS (SELECT FROM pg_type WHERE typname = 'mood' AND typnamespace = 'app'::regnamespace) THEN
  ALTER TABLE public.t ALTER b SET DEFAULT random(); END IF; END$$;
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: program-quoted-value-may-have-a-backslash
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE config (v text);
INSERT INTO config VALUES ('a\b');
DO $$BEGIN IF quote_literal(coalesce((SELECT v FROM config), '')) = quote_literal('a\b') THEN
  ALTER TABLE public.t ALTER b SET DEFAULT random(); END IF; END$$;
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: program-too-few-subscripts-give-null
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
DO $$DECLARE grid int[] := ARRAY[[1, 2], [3, 4]];
BEGIN IF grid[1] IS NULL AND grid[2][1] = 3 AND grid[1][1][1] IS NULL THEN
  ALTER TABLE public.t ALTER b SET DEFAULT random(); END IF; END$$;
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.
