-- case: ddl-drop-sequence-cascade
-- observed: 10-18 multi
CREATE SEQUENCE q;
CREATE TABLE t (a int, b float8 DEFAULT nextval('q') + random());
DROP SEQUENCE q CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-sequence-named-as-text
-- observed: 10-18 single
-- rule: volatile-default
CREATE SEQUENCE q;
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN random() > 2 THEN nextval('q'::text) END);
DROP SEQUENCE q CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-renamed-sequence
-- observed: 10-18 multi
CREATE SEQUENCE q;
CREATE TABLE t (a int, b float8 DEFAULT nextval('q') + random());
ALTER SEQUENCE q RENAME TO r;
DROP SEQUENCE r CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-sequence-owner
-- observed: 10-18 multi
CREATE TABLE o (id int);
CREATE SEQUENCE q OWNED BY o.id;
CREATE TABLE t (a int, b float8 DEFAULT nextval('q') + random());
DROP TABLE o CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-former-sequence-owner
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE o (id serial);
CREATE TABLE t (a int, b float8 DEFAULT nextval('o_id_seq') + random());
ALTER SEQUENCE o_id_seq OWNED BY NONE;
DROP TABLE o CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-serial-sequence-name-taken
-- observed: 10-18 multi
CREATE SEQUENCE o_id_seq;
CREATE TABLE o (id serial);
CREATE TABLE t (a int, b float8 DEFAULT nextval('o_id_seq1') + random());
ALTER TABLE o DROP id CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-identity-replaces-default
-- observed: 10-18 multi
CREATE TABLE t (a int, b int NOT NULL DEFAULT random());
ALTER TABLE t ALTER b DROP DEFAULT, ALTER b ADD GENERATED ALWAYS AS IDENTITY;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-type-used-in-default
-- observed: 10-18 multi
CREATE TYPE e AS ENUM ('x');
CREATE TABLE t (a int, b text DEFAULT 'x'::e::text || random());
DROP TYPE e CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-type-takes-array-column
-- observed: 10-18 multi
CREATE TYPE e AS ENUM ('x');
CREATE TABLE t (a int, b e[] DEFAULT CASE WHEN random() > 2 THEN NULL::e[] END);
DROP TYPE e CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-base-domain
-- observed: 10-18 multi
CREATE DOMAIN d AS float8 DEFAULT random();
CREATE DOMAIN d2 AS d;
CREATE TABLE t (a int, b d2);
DROP DOMAIN d CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-function-takes-domain
-- observed: 10-18 multi
CREATE FUNCTION v() RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE DOMAIN d AS float8 DEFAULT v();
CREATE TABLE t (a int, b d DEFAULT random());
DROP FUNCTION v CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-function-exposes-domain-default
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION s() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
CREATE DOMAIN d AS float8 DEFAULT random();
CREATE TABLE t (a int, b d DEFAULT s());
DROP FUNCTION s() CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-other-overload
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION v(int) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION v(text) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT v(1));
DROP FUNCTION v(text) CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-routine-by-type-alias
-- observed: 11-18 multi
CREATE FUNCTION v(int4, varchar) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT v(1, 'x'));
DROP ROUTINE v(integer, character varying(9)) CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-function-in-dead-branch
-- observed: 10-18 multi
CREATE FUNCTION s() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN false THEN s() ELSE random() END);
DROP FUNCTION s() CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-callee-of-atomic-body
-- observed: 14-18 multi
CREATE FUNCTION s() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f() RETURNS float8 RETURN s() + random();
CREATE TABLE t (a int, b float8 DEFAULT f());
DROP FUNCTION s() CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-callee-of-string-body
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION s() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f() RETURNS float8 LANGUAGE sql AS $$SELECT s() + random()$$;
CREATE TABLE t (a int, b float8 DEFAULT f());
DROP FUNCTION s() CASCADE;
CREATE FUNCTION s() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-operator
-- observed: 10-18 multi
CREATE FUNCTION v(int, int) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, PROCEDURE = v);
CREATE TABLE t (a int, b int DEFAULT 1 ### 2);
DROP OPERATOR ### (int, int) CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-function-of-operator
-- observed: 10-18 multi
CREATE FUNCTION v(int, int) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, PROCEDURE = v);
CREATE TABLE t (a int, b int DEFAULT 1 ### 2);
DROP FUNCTION v(int, int) CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-move-operator
-- observed: 10-18 single
-- rule: volatile-default
CREATE SCHEMA app;
CREATE FUNCTION v(int, int) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, PROCEDURE = v);
ALTER OPERATOR ### (int, int) SET SCHEMA app;
CREATE TABLE t (a int, b int DEFAULT 1 OPERATOR(app.###) 2);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-cast-keeps-default
-- observed: 10-18 single
-- rule: volatile-default
CREATE TYPE e AS ENUM ('x');
CREATE FUNCTION conv(e) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE CAST (e AS int) WITH FUNCTION conv(e);
CREATE TABLE t (a int, b int DEFAULT 'x'::e::int);
DROP CAST (e AS int) CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-cast-before-use
-- observed: 10-18 multi
CREATE TYPE e AS ENUM ('x');
CREATE FUNCTION conv(e) RETURNS text LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 'x'; END$$;
CREATE CAST (e AS text) WITH FUNCTION conv(e);
DROP CAST (e AS text);
CREATE TABLE t (a int, b text DEFAULT 'x'::e::text);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-extension-takes-default
-- observed: 10-18 multi
CREATE EXTENSION "uuid-ossp";
CREATE TABLE t (a int, b uuid DEFAULT uuid_generate_v4());
DROP EXTENSION "uuid-ossp" CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-extension-takes-trigger
-- observed: 10-18 multi
CREATE EXTENSION insert_username;
CREATE TABLE t (a int, who text);
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE insert_username(who);
DROP EXTENSION insert_username CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-move-extension
-- observed: 10-18 single
-- rule: volatile-default
CREATE SCHEMA ext;
CREATE EXTENSION "uuid-ossp";
ALTER EXTENSION "uuid-ossp" SET SCHEMA ext;
CREATE TABLE t (a int, b uuid DEFAULT ext.uuid_generate_v1());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-schema-takes-moved-function
-- observed: 10-18 multi
CREATE SCHEMA app;
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
ALTER FUNCTION f() SET SCHEMA app;
DROP SCHEMA app CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-schema-spares-moved-table
-- observed: 10-18 single
-- rule: volatile-default
CREATE SCHEMA app;
CREATE TABLE app.t (a int, b float8 DEFAULT random());
ALTER TABLE app.t SET SCHEMA public;
DROP SCHEMA app CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-column-of-trigger-condition
-- observed: 10-18 multi
CREATE TABLE t (a int, b int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.b > 0) EXECUTE PROCEDURE f();
ALTER TABLE t RENAME b TO c;
ALTER TABLE t DROP c CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-column-of-update-of
-- observed: 10-18 multi
CREATE TABLE t (a int, b int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT OR UPDATE OF b ON t FOR EACH ROW EXECUTE PROCEDURE f();
ALTER TABLE t DROP b CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-function-of-trigger-condition
-- observed: 10-18 multi
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION s() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW WHEN (s() > 0) EXECUTE PROCEDURE f();
DROP FUNCTION s() CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-table-takes-row-type-function
-- observed: 10-18 multi
CREATE TABLE o (x int);
CREATE FUNCTION v(o) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT v(NULL));
DROP TABLE o CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-access-method-takes-table
-- observed: 12-18 multi
CREATE ACCESS METHOD heap2 TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE t (a int, b float8 DEFAULT random()) USING heap2;
DROP ACCESS METHOD heap2 CASCADE;
CREATE TABLE IF NOT EXISTS t (a int);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-rename-schema
-- observed: 10-18 single
-- rule: volatile-default
CREATE SCHEMA app;
CREATE TABLE app.t (a int, b float8 DEFAULT random());
CREATE TABLE t (a int);
SET search_path = live, public;
ALTER SCHEMA app RENAME TO live;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-rename-trigger-then-drop-old-name
-- observed: 10-18 single
-- rule: before-row-trigger
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
ALTER TRIGGER g ON t RENAME TO h;
DROP TRIGGER IF EXISTS g ON t;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-rename-columns-swapped
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT random());
ALTER TABLE t RENAME a TO c;
ALTER TABLE t RENAME b TO a;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-rename-domain
-- observed: 10-18 single
-- rule: volatile-default
CREATE DOMAIN d AS float8;
CREATE TABLE t (a int, b d);
ALTER DOMAIN d RENAME TO e;
ALTER DOMAIN e SET DEFAULT random();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-set-default-null-on-domain
-- observed: 10-18 multi
CREATE DOMAIN d AS float8 DEFAULT random();
CREATE TABLE t (a int, b d);
ALTER TABLE t ALTER b SET DEFAULT NULL;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-type-change-keeps-default
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8 DEFAULT random());
ALTER TABLE t ALTER b TYPE text;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-type-change-brings-domain-default
-- observed: 10-18 single
-- rule: volatile-default
CREATE DOMAIN d AS float8 DEFAULT random();
CREATE TABLE t (a int, b float8);
ALTER TABLE t ALTER b TYPE d;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-replace-function-resets-volatility
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION s() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT s());
CREATE OR REPLACE FUNCTION s() RETURNS int LANGUAGE plpgsql AS $$BEGIN RETURN 2; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-replace-trigger
-- observed: 14-18 multi
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
CREATE OR REPLACE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-table-if-not-exists
-- observed: 10-18 multi
CREATE TABLE t (a int);
CREATE TABLE IF NOT EXISTS t (a int, b float8 DEFAULT random());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-table-if-not-exists-in-earlier-schema
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int);
CREATE SCHEMA app;
SET search_path = app, public;
CREATE TABLE IF NOT EXISTS t (a int, b float8 DEFAULT random());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-like-all-excluding-defaults
-- observed: 10-18 multi
CREATE TABLE m (a int, b float8 DEFAULT random());
CREATE TABLE t (LIKE m INCLUDING ALL EXCLUDING DEFAULTS);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-like-last-option-wins
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE m (a int, b float8 DEFAULT random());
CREATE TABLE t (LIKE m EXCLUDING ALL INCLUDING DEFAULTS);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-like-copies-no-trigger
-- observed: 10-18 multi
CREATE TABLE m (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON m FOR EACH ROW EXECUTE PROCEDURE f();
CREATE TABLE t (LIKE m INCLUDING ALL);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-like-keeps-domain
-- observed: 10-18 single
-- rule: volatile-default
CREATE DOMAIN d AS float8 DEFAULT random();
CREATE TABLE m (a int, b d DEFAULT 0);
CREATE TABLE t (LIKE m);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-inherits-no-trigger
-- observed: 10-18 multi
CREATE TABLE m (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON m FOR EACH ROW EXECUTE PROCEDURE f();
CREATE TABLE t () INHERITS (m);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-inherits-from-second-parent
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE m (a int, b float8);
CREATE TABLE n (b float8 DEFAULT random());
CREATE TABLE t (b float8) INHERITS (m, n);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-inherits-default-overridden
-- observed: 10-18 multi
CREATE TABLE m (a int, b float8 DEFAULT random());
CREATE TABLE t (b float8 DEFAULT 0) INHERITS (m);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-inherit-later-takes-no-default
-- observed: 10-18 multi
CREATE TABLE m (a int, b float8 DEFAULT random());
CREATE TABLE t (a int, b float8);
ALTER TABLE t INHERIT m;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-set-default-recurses
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE m (a int, b float8);
CREATE TABLE n () INHERITS (m);
CREATE TABLE t (b float8 DEFAULT 0) INHERITS (n);
ALTER TABLE m ALTER b SET DEFAULT random();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-set-default-only
-- observed: 10-18 multi
CREATE TABLE m (a int, b float8);
CREATE TABLE t () INHERITS (m);
ALTER TABLE ONLY m ALTER b SET DEFAULT random();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-no-inherit-stops-recursion
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE m (a int, b float8 DEFAULT random());
CREATE TABLE t () INHERITS (m);
ALTER TABLE t NO INHERIT m;
ALTER TABLE m DROP b;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-column-recurses
-- observed: 10-18 multi
CREATE TABLE m (a int, b float8 DEFAULT random());
CREATE TABLE t () INHERITS (m);
ALTER TABLE m DROP b;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-column-spares-local-definition
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE m (a int, b float8 DEFAULT random());
CREATE TABLE t (b float8) INHERITS (m);
ALTER TABLE m DROP b;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-column-spares-other-parent
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE m (a int, b float8 DEFAULT random());
CREATE TABLE n (b float8);
CREATE TABLE t () INHERITS (m, n);
ALTER TABLE m DROP b;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-add-column-merges-in-child
-- observed: 10-18 multi
CREATE TABLE m (a int);
CREATE TABLE t (b float8) INHERITS (m);
ALTER TABLE m ADD b float8 DEFAULT random();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-typed-table-default
-- observed: 10-18 single
-- rule: volatile-default
CREATE TYPE shape AS (a int, b float8);
CREATE TABLE t OF shape (b WITH OPTIONS DEFAULT random());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-attach-clones-trigger
-- observed: 13-18 single
-- rule: before-row-trigger
CREATE TABLE p (a int) PARTITION BY LIST (a);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON p FOR EACH ROW EXECUTE PROCEDURE f();
CREATE TABLE t (a int);
ALTER TABLE p ATTACH PARTITION t DEFAULT;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-detach-drops-cloned-trigger
-- observed: 13-18 multi
CREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (3) TO (9);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
ALTER TABLE t DETACH PARTITION t1;
-- judged
COPY t1 (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-detach-keeps-default
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE p (a int, b float8 DEFAULT random()) PARTITION BY RANGE (a);
CREATE TABLE t PARTITION OF p FOR VALUES FROM (0) TO (9);
ALTER TABLE p DETACH PARTITION t;
DROP TABLE p;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-detach-blocked-leaf
-- observed: 10-11 single, 12-18 multi
CREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (3) TO (9);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t2 FOR EACH ROW EXECUTE PROCEDURE f();
ALTER TABLE t DETACH PARTITION t2;
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: ddl-drop-renamed-root-trigger
-- observed: 13-18 multi
CREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (3) TO (9);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
ALTER TRIGGER g ON t RENAME TO h;
DROP TRIGGER h ON t;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-schema-with-elements
-- observed: 10-18 single
-- rule: before-row-trigger
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE SCHEMA app CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f() CREATE TABLE t (a int);
-- judged
COPY app.t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-schema-elements-leave-path-alone
-- observed: 10-18 multi
CREATE TABLE t (a int);
CREATE SCHEMA app CREATE TABLE t (a int, b float8 DEFAULT random());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-rollback-to-savepoint
-- observed: 10-18 single
-- rule: before-row-trigger
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
BEGIN;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
SAVEPOINT s;
DROP TRIGGER g ON t;
ROLLBACK TO s;
COMMIT;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-savepoint-name-reused
-- observed: 10-18 multi
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
BEGIN;
SAVEPOINT s;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
SAVEPOINT s;
RELEASE s;
ROLLBACK TO s;
COMMIT;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-savepoint-survives-rollback-to
-- observed: 10-18 multi
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
BEGIN;
SAVEPOINT s;
ROLLBACK TO s;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
ROLLBACK TO s;
END;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-commit-and-chain
-- observed: 12-18 single
-- rule: before-row-trigger
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
BEGIN;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
COMMIT AND CHAIN;
DROP TRIGGER g ON t;
ROLLBACK;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-rollback-and-chain
-- observed: 12-18 multi
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
BEGIN;
ROLLBACK AND CHAIN;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
ABORT;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-second-begin-is-ignored
-- observed: 10-18 multi
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
BEGIN;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
BEGIN;
ROLLBACK;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-rollback-outside-transaction
-- observed: 10-18 single
-- rule: before-row-trigger
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
ROLLBACK;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-set-rolled-back
-- observed: 10-18 multi
CREATE SCHEMA app;
CREATE TABLE t (a int);
CREATE TABLE app.t (a int, b float8 DEFAULT random());
BEGIN;
SET search_path = app;
ROLLBACK;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-set-local-outside-transaction
-- observed: 10-18 multi
CREATE SCHEMA app;
CREATE TABLE t (a int);
CREATE TABLE app.t (a int, b float8 DEFAULT random());
SET LOCAL search_path = app;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-search-path-one-quoted-string
-- observed: 10-18 multi
CREATE SCHEMA app;
CREATE TABLE t (a int);
CREATE TABLE app.t (a int, b float8 DEFAULT random());
SET search_path = 'app, public', public;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-search-path-set-config
-- observed: 10-18 single
-- rule: volatile-default
CREATE SCHEMA app;
CREATE TABLE t (a int);
CREATE TABLE app.t (a int, b float8 DEFAULT random());
SELECT pg_catalog.set_config('search_path', 'missing, APP, public', false);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-search-path-set-schema
-- observed: 10-18 single
-- rule: volatile-default
CREATE SCHEMA "App";
CREATE TABLE t (a int);
CREATE TABLE "App".t (a int, b float8 DEFAULT random());
SET SCHEMA 'App';
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-search-path-reset-all
-- observed: 10-18 multi
CREATE SCHEMA app;
CREATE TABLE t (a int);
CREATE TABLE app.t (a int, b float8 DEFAULT random());
SET search_path = app;
RESET ALL;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-temp-table-takes-the-trigger
-- observed: 10-18 multi
CREATE TABLE t (a int);
CREATE TEMP TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-temp-table-last-on-path
-- observed: 10-18 single
-- rule: before-row-trigger
CREATE TABLE t (a int);
CREATE TEMP TABLE t (a int);
SET search_path = public, pg_temp;
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-temp-table-dropped-on-commit
-- observed: 10-18 single
-- rule: before-row-trigger
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
BEGIN;
CREATE TEMP TABLE t (a int) ON COMMIT DROP;
COMMIT;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-temp-table-discarded
-- observed: 10-18 single
-- rule: before-row-trigger
CREATE TABLE t (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TEMP TABLE t (a int);
DISCARD TEMP;
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
COPY public.t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-identity-sequence-dropped-with-table
-- observed: 10-18 multi
CREATE TABLE o (id int GENERATED ALWAYS AS IDENTITY (SEQUENCE NAME q));
CREATE TABLE t (a int, b float8 DEFAULT nextval('q') + random());
DROP TABLE o CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-long-name-truncated
-- observed: 10-18 single
-- rule: before-row-trigger
CREATE TABLE xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx_one (a int);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g BEFORE INSERT ON xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx_two FOR EACH ROW EXECUTE PROCEDURE f();
-- judged
COPY xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-long-name-cut-between-characters
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE éééééééééééééééééééééééééééééééé (a int, b float8 DEFAULT random());
-- judged
COPY ééééééééééééééééééééééééééééééé (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-long-serial-sequence-name
-- observed: 10-18 multi
CREATE TABLE xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx (id serial);
CREATE TABLE t (a int, b float8 DEFAULT nextval('xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx_id_seq') + random());
DROP TABLE xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-move-type-then-drop-schema
-- observed: 10-18 multi
CREATE SCHEMA app;
CREATE TYPE e AS ENUM ('x');
CREATE TABLE t (a int, b text DEFAULT 'x'::e::text || random());
ALTER TYPE e SET SCHEMA app;
DROP SCHEMA app CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-owned-sequence-moves-with-table
-- observed: 10-18 multi
CREATE SCHEMA app;
CREATE TABLE o (id serial);
CREATE TABLE t (a int, b float8 DEFAULT nextval('o_id_seq') + random());
ALTER TABLE o SET SCHEMA app;
DROP SEQUENCE app.o_id_seq CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-server-takes-foreign-partition
-- observed: 10-11 single, 12-18 multi
CREATE EXTENSION postgres_fdw;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw;
CREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (3) TO (9);
CREATE FOREIGN TABLE t3 PARTITION OF t FOR VALUES FROM (9) TO (99) SERVER far;
DROP SERVER far CASCADE;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-drop-table-takes-view
-- observed: 10-18 multi
CREATE TABLE o (a int);
CREATE VIEW v AS SELECT a FROM o;
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE TRIGGER g INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE PROCEDURE f();
DROP TABLE o CASCADE;
CREATE TABLE IF NOT EXISTS v (a int);
-- judged
COPY v (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-view-default-spares-the-table
-- observed: 10-18 multi
CREATE TABLE o (a int, b float8);
CREATE VIEW v AS SELECT * FROM o;
ALTER VIEW v ALTER b SET DEFAULT random();
-- judged
COPY o (a) FROM stdin;
1
2
3
4
\.

-- case: ddl-like-including-identity
-- observed: 10-18 multi
CREATE TABLE m (a int, id int GENERATED ALWAYS AS IDENTITY, b float8 DEFAULT random());
CREATE TABLE t (LIKE m INCLUDING IDENTITY);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.
