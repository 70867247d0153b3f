-- One of everything that a snapshot holds, in SQL that PostgreSQL 10 to 18 accept.
CREATE SCHEMA "Café";
CREATE EXTENSION postgres_fdw;
CREATE EXTENSION tcn;
CREATE FUNCTION noop() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RETURN NEW;
END $$;
CREATE FUNCTION on_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION jitter(scale float8 DEFAULT random()) RETURNS float8 LANGUAGE sql AS 'SELECT scale';
CREATE FUNCTION mix(int, int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE OPERATOR ### (leftarg = int, rightarg = int, procedure = mix);
CREATE AGGREGATE mixed(int) (sfunc = mix, stype = int);
CREATE TYPE mood AS ENUM ('sad', 'fine');
CREATE TYPE span AS RANGE (subtype = float8);
CREATE TYPE pair AS (a int, b text);
CREATE FUNCTION to_mood(int) RETURNS mood LANGUAGE plpgsql AS $$BEGIN RETURN 'sad'; END$$;
CREATE CAST (int AS mood) WITH FUNCTION to_mood(int) AS ASSIGNMENT;
CREATE DOMAIN noise AS float8 NOT NULL DEFAULT random() CONSTRAINT positive CHECK (VALUE >= 0);

CREATE TABLE plain (id serial PRIMARY KEY, label varchar(20) CHECK (label <> ''), at timestamp) WITH (fillfactor = 70);
CREATE TABLE "Café"."Crème ""brûlée""" (id int REFERENCES plain, n float8 DEFAULT jitter());
CREATE UNLOGGED TABLE by_domain (id int GENERATED ALWAYS AS IDENTITY, n noise);
CREATE TABLE by_operator (id int, n int DEFAULT 1 ### 2);
CREATE TABLE by_cast (id int, m mood DEFAULT 1, s span);
CREATE TABLE typed OF pair;
CREATE TABLE heir (extra int) INHERITS (plain);
CREATE TABLE events (id int, at date) PARTITION BY RANGE (at);
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM ('2000-01-01') TO ('2020-01-01');
CREATE TABLE events_new PARTITION OF events FOR VALUES FROM ('2020-01-01') TO ('2040-01-01');
CREATE TRIGGER stamp BEFORE INSERT ON events_old FOR EACH ROW WHEN (NEW.id > 0) EXECUTE PROCEDURE noop('hush-argument');
ALTER TABLE events_old DISABLE TRIGGER stamp;
CREATE VIEW labels AS SELECT id, label FROM plain;
CREATE MATERIALIZED VIEW totals AS SELECT mixed(id) FROM labels;
CREATE RULE copy_over AS ON INSERT TO typed DO ALSO INSERT INTO heir (label) VALUES (NEW.b);
ALTER TABLE by_cast ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON by_cast FOR INSERT WITH CHECK (id > 0);
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'hush-database');
CREATE USER MAPPING FOR PUBLIC SERVER far OPTIONS (user 'hush-user', password 'hush-password');
CREATE FOREIGN TABLE remote (id int OPTIONS (column_name 'hush-column')) SERVER far OPTIONS (table_name 'hush-table');
CREATE FUNCTION call_out() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM dblink_connect('link', 'dbname=link password=hush-link');
END $$;
ALTER TABLE plain REPLICA IDENTITY USING INDEX plain_pkey;
ALTER TABLE heir REPLICA IDENTITY FULL;
CREATE PUBLICATION feed FOR TABLE heir;
CREATE EVENT TRIGGER watch ON ddl_command_end EXECUTE PROCEDURE on_ddl();

SELECT current_setting('server_version_num')::int >= 150000 AS recent \gset
\if :recent
ALTER SERVER far OPTIONS (batch_size '100');
CREATE TRIGGER cloned AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION noop();
CREATE ACCESS METHOD heap2 TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE derived (a int, b int GENERATED ALWAYS AS (a * 2) STORED) USING heap2;
CREATE FUNCTION a_first() RETURNS float8 RETURN jitter();
CREATE PUBLICATION narrow FOR TABLE ONLY plain (id, label) WHERE (id > 5);
CREATE PUBLICATION by_schema FOR TABLES IN SCHEMA "Café";
\endif

INSERT INTO plain (label) SELECT 'hush-row' FROM generate_series(1, 50);
ANALYZE plain;
