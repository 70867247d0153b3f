CREATE TABLE config (name text, n int, flag bool);
INSERT INTO config VALUES ('a', 1, true), (NULL, NULL, NULL), ('b', 0, false);
CREATE TABLE nothing (name text);

CREATE FUNCTION fired() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE DOMAIN positive AS int CONSTRAINT is_positive CHECK (VALUE > 0);
CREATE TABLE customer (id int PRIMARY KEY, gone int, label varchar(20) CONSTRAINT has_label NOT NULL, bits bit(3));
ALTER TABLE customer DROP COLUMN gone;
CREATE TABLE purchase (
    id serial CONSTRAINT one_id UNIQUE DEFERRABLE,
    customer int CONSTRAINT of_customer REFERENCES customer,
    amount positive CONSTRAINT is_small CHECK (amount < 9),
    during int4range,
    CONSTRAINT no_overlap EXCLUDE USING gist (during WITH &&)
);
CREATE TABLE note (label text DEFAULT 'none', tags text[]);
CREATE VIEW labels AS SELECT label FROM note;
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON note FOR EACH ROW EXECUTE PROCEDURE fired();
CREATE CONSTRAINT TRIGGER recheck AFTER UPDATE ON note FOR EACH ROW EXECUTE PROCEDURE fired();

CREATE FUNCTION halved(n numeric) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN n / 2; END';
CREATE FUNCTION doubled(n int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE other ALIAS FOR $1;
BEGIN other := other * 2; RETURN doubled.n; END $$;
CREATE FUNCTION joined(head text, tail text DEFAULT 'z') RETURNS text LANGUAGE sql STRICT AS 'SELECT head || $2';
CREATE FUNCTION is_configured(name text) RETURNS bool LANGUAGE sql AS $$
SELECT EXISTS (SELECT FROM config WHERE name = 'a') $$;
CREATE FUNCTION has_prefix(table_name text) RETURNS bool LANGUAGE sql AS $$
SELECT EXISTS (SELECT FROM pg_class WHERE relname LIKE table_name || '%' AND relkind = 'v') $$;
CREATE FUNCTION has_column(table_name text, column_name text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM pg_attribute WHERE attrelid = to_regclass(table_name) AND attname IN (column_name);
    RETURN FOUND;
END $$;
CREATE FUNCTION up_to(n int) RETURNS SETOF int LANGUAGE sql AS 'SELECT generate_series(1, n)';
CREATE FUNCTION parted(whole text, OUT size int, OUT head text) LANGUAGE plpgsql AS $$
BEGIN size := length(whole); head := left(whole, 1); END $$;
CREATE FUNCTION first_named(names text[]) RETURNS text LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE name text := 'none';
BEGIN
    FOR i IN 1..coalesce(array_length(names, 1), 0) LOOP
        CONTINUE WHEN names[i] IS NULL;
        RETURN (SELECT name FROM unnest(ARRAY[names[i]]) name);
    END LOOP;
    RETURN name;
END $$;
CREATE FUNCTION checked(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN IF n < 2 THEN RAISE check_violation; END IF; RETURN n; END $$;
