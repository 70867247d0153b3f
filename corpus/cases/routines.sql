-- case: routines-guard-pg-trigger
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF NOT EXISTS (SELECT 1 FROM pg_trigger WHERE tgname = 'g' AND tgrelid = 't'::regclass) THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-finds-name-on-other-table
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON other FOR EACH ROW EXECUTE PROCEDURE f();
DO $b$BEGIN
  IF NOT EXISTS (SELECT 1 FROM pg_trigger WHERE tgname = 'g') THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-missing-column
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF EXISTS (SELECT FROM information_schema.columns WHERE table_name = 't' AND column_name = 'z') THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-column-type
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF (SELECT data_type FROM information_schema.columns WHERE table_name = 't' AND column_name = 'b') = 'double precision' THEN
  ALTER TABLE t ALTER b SET DEFAULT random(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-joins-namespace
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE relname = 't' AND nspname = 'app') THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-constraint
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
ALTER TABLE t ADD UNIQUE (a);
DO $b$BEGIN
  IF NOT EXISTS (SELECT FROM pg_constraint WHERE conname = 't_a_key') THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-type
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF NOT EXISTS (SELECT FROM pg_type WHERE typname = 'mood') THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-extension
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF EXISTS (SELECT FROM pg_extension WHERE extname = 'pgcrypto') THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-to-regclass-null
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF to_regclass('public.gone') IS NOT NULL THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-index
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE INDEX by_a ON t (a);
DO $b$BEGIN
  IF to_regclass('by_a') IS NOT NULL THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-version
-- observed: 10-13 multi, 14-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF current_setting('server_version_num')::int >= 140000 THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-count-into
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE n int; BEGIN
  SELECT count(*) INTO n FROM pg_tables WHERE tablename IN ('t', 'other');
  IF n = 2 THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-found
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  PERFORM 1 FROM pg_tables WHERE tablename = 'gone';
  IF FOUND THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-in-helper
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION has(name text) RETURNS boolean LANGUAGE plpgsql AS $b$BEGIN
  RETURN EXISTS (SELECT FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = name AND NOT attisdropped);
END$b$;
DO $b$BEGIN
  IF has('b') AND NOT has('z') THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-on-data
-- observed: 10-18 multi
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF EXISTS (SELECT FROM other) THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-on-data-drops
-- observed: 10-18 multi
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
DO $b$BEGIN
  IF NOT EXISTS (SELECT FROM other) THEN DROP TRIGGER g ON t; END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-on-data-other-table
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF EXISTS (SELECT FROM other) THEN CREATE TRIGGER g BEFORE INSERT ON other FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-on-data-harmless
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF EXISTS (SELECT FROM other) THEN ALTER TABLE t ADD c int DEFAULT 0; CREATE INDEX ON t (a); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-guard-on-data-keeps-blocker
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
DO $b$BEGIN
  IF EXISTS (SELECT FROM other) THEN ALTER TABLE t ALTER b SET DEFAULT random(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-elsif
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF 1 > 2 THEN NULL; ELSIF 'a' = 'a' THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); ELSE NULL; END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-case
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE mode text := 'y'; BEGIN
  CASE mode WHEN 'x', 'y' THEN NULL; ELSE CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END CASE;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-early-return
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF to_regclass('t') IS NOT NULL THEN RETURN; END IF;
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-early-return-on-data
-- observed: 10-18 multi
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  IF NOT EXISTS (SELECT FROM other) THEN RETURN; END IF;
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-exit-block
-- observed: 13-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$<<whole>> BEGIN
  EXIT whole; CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-handler-undoes-block
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); CREATE TABLE other (a int);
EXCEPTION WHEN duplicate_table THEN NULL;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-handler-runs
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  ALTER TABLE t ADD a int;
EXCEPTION WHEN SQLSTATE '42701' THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-handler-not-reached
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  ALTER TABLE t ADD c int;
EXCEPTION WHEN duplicate_column THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-handler-after-raise
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); RAISE EXCEPTION 'undo';
EXCEPTION WHEN OTHERS THEN NULL;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-handler-after-division
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); PERFORM 1 / 0;
EXCEPTION WHEN division_by_zero THEN NULL;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-handler-after-unseen-table
-- observed: 10-18 multi
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); DROP TABLE gone;
EXCEPTION WHEN undefined_table THEN NULL;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-handler-after-data-error
-- observed: 10-18 multi
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
ALTER TABLE other ADD CHECK (a > 0);
DO $b$BEGIN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); INSERT INTO other VALUES (0);
EXCEPTION WHEN check_violation THEN NULL;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-handler-inner-only
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
  BEGIN DROP TRIGGER g ON t; RAISE division_by_zero; EXCEPTION WHEN OTHERS THEN NULL; END;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-execute-constant
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  EXECUTE 'CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f()';
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-execute-concatenation
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE name text := 't'; value constant text = 'random()'; BEGIN
  EXECUTE 'ALTER TABLE ' || quote_ident(name) || ' ALTER b SET DEFAULT ' || value;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-execute-positional-format
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  EXECUTE format('CREATE TRIGGER %2$s_%1$s BEFORE INSERT ON %1$I FOR EACH ROW EXECUTE PROCEDURE f()', 't', 'g');
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-execute-two-statements
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$BEGIN
  EXECUTE 'CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); DROP TRIGGER g ON t';
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-foreach
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE name text; BEGIN
  FOREACH name IN ARRAY ARRAY['other', 't'] LOOP EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-foreach-skips
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE name text; BEGIN
  FOREACH name IN ARRAY '{other,t}'::text[] LOOP CONTINUE WHEN name = 't'; EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-for-values
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE r record; BEGIN
  FOR r IN SELECT * FROM (VALUES ('other')) v (name) LOOP EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', r.name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-for-range
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE names text[] := ARRAY['other', 't']; BEGIN
  FOR i IN 1..array_length(names, 1) LOOP EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', names[i]); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-for-catalog-filtered
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE r record; BEGIN
  FOR r IN SELECT table_name FROM information_schema.columns WHERE table_schema = 'public' AND column_name = 'z' LOOP
  EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', r.table_name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-for-catalog-regclass
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE r record; BEGIN
  FOR r IN SELECT oid::regclass AS name FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace LOOP
  EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %s FOR EACH ROW EXECUTE PROCEDURE f()', r.name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-for-catalog-drops-triggers
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
DO $b$DECLARE r record; BEGIN
  FOR r IN SELECT tgname, tgrelid::regclass AS name FROM pg_trigger WHERE NOT tgisinternal LOOP
  EXECUTE format('DROP TRIGGER %I ON %s', r.tgname, r.name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-for-data
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TABLE names AS SELECT 't'::text AS name;
DO $b$DECLARE r record; BEGIN
  FOR r IN SELECT name FROM names LOOP EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', r.name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-for-data-with-prefix
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TABLE names AS SELECT 'ther'::text AS name;
DO $b$DECLARE r record; BEGIN
  FOR r IN SELECT name FROM names LOOP EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', 'o' || r.name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-for-data-grants
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TABLE names AS SELECT 't'::text AS name;
DO $b$DECLARE r record; BEGIN
  FOR r IN SELECT name FROM names LOOP
  EXECUTE 'GRANT SELECT ON ' || r.name || ' TO PUBLIC';
  EXECUTE format('COMMENT ON TABLE %I IS %L', r.name, r.name);
  EXECUTE format('CREATE INDEX ON %I (a)', r.name);
  EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', r.name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-for-data-update-trigger
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TABLE names AS SELECT 't'::text AS name;
DO $b$DECLARE r record; BEGIN
  FOR r IN SELECT name FROM names LOOP EXECUTE format('CREATE TRIGGER g BEFORE UPDATE ON %I FOR EACH ROW EXECUTE PROCEDURE f()', r.name); END LOOP;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-text-from-data
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TABLE steps AS SELECT 'CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f()'::text AS step;
DO $b$BEGIN
  EXECUTE (SELECT step FROM steps);
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-while
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO $b$DECLARE n int := 0; BEGIN
  WHILE n < 3 LOOP n := n + 1; END LOOP;
  IF n = 3 THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF;
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-helper-default-and-named
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION guard(name text, wanted boolean DEFAULT true) RETURNS void LANGUAGE plpgsql AS $b$BEGIN
  IF wanted THEN EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', name); END IF;
END$b$;
SELECT guard('other'), guard('t', wanted => false);
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-helper-nested
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION guard(name regclass) RETURNS void LANGUAGE plpgsql AS $b$BEGIN
  EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %s FOR EACH ROW EXECUTE PROCEDURE f()', name);
END$b$;
CREATE FUNCTION set_up(name text) RETURNS void LANGUAGE sql AS 'SELECT guard(name::regclass)';
SELECT * FROM set_up('t');
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-helper-variadic
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION guard(VARIADIC names text[]) RETURNS void LANGUAGE plpgsql AS $b$DECLARE name text; BEGIN
  FOREACH name IN ARRAY names LOOP EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', name); END LOOP;
END$b$;
SELECT guard('other', 't');
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-helper-per-row
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION guard(name text) RETURNS void LANGUAGE plpgsql AS $b$BEGIN
  EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', name);
END$b$;
SELECT guard(tablename::text) FROM pg_tables WHERE schemaname = 'public';
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-helper-never-called
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION guard() RETURNS void LANGUAGE plpgsql AS $b$BEGIN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
END$b$;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-helper-search-path
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE SCHEMA app;
CREATE TABLE app.t (a int);
CREATE FUNCTION guard() RETURNS void LANGUAGE plpgsql SET search_path = app, public AS $b$BEGIN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
END$b$;
SELECT guard();
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-helper-in-insert
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION guard() RETURNS int LANGUAGE plpgsql AS $b$BEGIN
  CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); RETURN 1;
END$b$;
INSERT INTO other SELECT guard();
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-helper-row-variable
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION guard(name pg_class.relname%TYPE) RETURNS void LANGUAGE plpgsql AS $b$DECLARE r t%ROWTYPE; many t[]; BEGIN
  r.a := 1; EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', name);
END$b$;
SELECT guard('t');
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-sql-function-with-ddl
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION guard() RETURNS void LANGUAGE sql AS 'CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f()';
SELECT guard();
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-procedure
-- observed: 11-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE PROCEDURE guard(name text) LANGUAGE plpgsql AS $b$BEGIN
  EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', name); COMMIT; DROP TRIGGER g ON t; ROLLBACK;
END$b$;
CALL guard('t');
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-gexec
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
SELECT format('CREATE TRIGGER g BEFORE INSERT ON %I FOR EACH ROW EXECUTE PROCEDURE f()', tablename) FROM pg_tables WHERE schemaname = 'public' \gexec
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-body-in-single-quotes
-- observed: 10-18 single
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DO 'BEGIN IF ''a'' = ''a'' THEN CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f(); END IF; END';
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-event-trigger
-- observed: 10-18 single
-- unknown: allowed
CREATE TABLE t (a int, b float8);
CREATE TABLE other (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
DROP TABLE t;
CREATE FUNCTION guard() RETURNS event_trigger LANGUAGE plpgsql AS $b$DECLARE r record; BEGIN
  FOR r IN SELECT * FROM pg_event_trigger_ddl_commands() LOOP EXECUTE format('CREATE TRIGGER g BEFORE INSERT ON %s FOR EACH ROW EXECUTE PROCEDURE f()', r.object_identity); END LOOP;
END$b$;
CREATE EVENT TRIGGER e ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE PROCEDURE guard();
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: routines-rewrite-under-guard
-- observed: 10-18 single
CREATE TABLE t (n int);
INSERT INTO t VALUES (1), (2);
-- judged
DO $b$ BEGIN IF to_regclass('t') IS NOT NULL THEN ALTER TABLE t ALTER n TYPE bigint; END IF; END $b$;

-- case: routines-rewrite-guarded-out
-- observed: 10-18 none
CREATE TABLE t (n int);
INSERT INTO t VALUES (1), (2);
-- judged
DO $b$ BEGIN IF to_regclass('gone') IS NOT NULL THEN ALTER TABLE t ALTER n TYPE bigint; END IF; END $b$;

-- case: routines-rewrite-by-execute
-- observed: 10-18 single
CREATE TABLE t (n int);
INSERT INTO t VALUES (1), (2);
-- judged
DO $b$ BEGIN EXECUTE format('ALTER TABLE %I ALTER n TYPE %s', 't', 'bigint'); END $b$;

-- case: routines-insert-in-loop
-- observed: 10-18 single
CREATE TABLE t (n int);
INSERT INTO t VALUES (1), (2);
-- judged
DO $b$ BEGIN FOR i IN 1..3 LOOP INSERT INTO t VALUES (i); END LOOP; END $b$;

-- case: routines-copy-in-block
-- observed: 10-18 multi
CREATE TABLE t (n int);
INSERT INTO t VALUES (1), (2);
-- judged
DO $b$ BEGIN COPY t FROM PROGRAM 'seq 4'; END $b$;
