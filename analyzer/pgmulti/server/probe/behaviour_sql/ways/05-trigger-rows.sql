-- title: A trigger is given other rows
-- why: Every buffered row must reach the AFTER ROW triggers and the transition table once, as it was stored.

-- case: a transition table
CREATE TABLE t (id int);
CREATE TABLE log (written bigint, total bigint);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log SELECT count(*), sum(id) FROM added; RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE PROCEDURE note();
{write};
TABLE log;

-- case: a transition table over partitions whose columns are in another order
-- rows: 1, -1, ..., 2
CREATE TABLE t (id int, note text DEFAULT 'x') PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE t2 (note text, id int);
ALTER TABLE t ATTACH PARTITION t2 FOR VALUES FROM (0) TO (MAXVALUE);
CREATE TABLE log (notes bigint, total bigint);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log SELECT count(note), sum(id) FROM added; RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE PROCEDURE note();
{write};
TABLE log;

-- case: an AFTER ROW trigger finds its row by its system columns
CREATE TABLE t (id int);
CREATE FUNCTION find() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  ASSERT NEW.id = (SELECT id FROM t WHERE ctid = NEW.ctid AND tableoid = NEW.tableoid);
  RETURN NULL;
END $$;
CREATE TRIGGER find AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id < 10 AND 1 / NEW.tableoid::int = 0) EXECUTE PROCEDURE find();
{write};

-- case: a BEFORE ROW trigger skips a row and changes the others
CREATE TABLE t (id int);
CREATE FUNCTION edit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN IF NEW.id = 2 THEN RETURN NULL; END IF; NEW.id = -NEW.id; RETURN NEW; END $$;
CREATE TRIGGER edit BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE edit();
{write};
SELECT count(*), sum(id) FROM t;

-- case: an INSTEAD OF trigger
-- table: v
-- since: 17
CREATE TABLE t (id int);
CREATE VIEW v AS SELECT * FROM t;
CREATE FUNCTION divert() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO t VALUES (-NEW.id); RETURN NEW; END';
CREATE TRIGGER divert INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE PROCEDURE divert();
{write};
SELECT count(*), sum(id) FROM t;
