-- title: An error is blamed on another row
-- why: An error that a flush raises must name the row that caused it, and not the row that was read last.
-- takes: other-context

-- case: a duplicate key before other rows
-- rows: 1, 1, ..., 2, 3
CREATE TABLE t (id int PRIMARY KEY);
{write};

-- case: a duplicate key in a partition
-- rows: 1, 1, ..., -1, -2
-- since: 11
CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (0) TO (MAXVALUE);
{write};

-- case: an index expression that fails
-- rows: 1, 0, ..., 2
CREATE TABLE t (id int);
CREATE INDEX ON t ((1 / id));
{write};

-- case: a trigger's WHEN that fails
-- rows: 1, 0, ..., 2
CREATE TABLE t (id int);
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER nothing AFTER INSERT ON t FOR EACH ROW WHEN (1 / NEW.id > 0) EXECUTE PROCEDURE nothing();
{write};

-- case: two duplicate keys
-- rows: 1, 2, 2, ..., 1
CREATE TABLE t (id int PRIMARY KEY);
{write};

-- case: duplicates in two indexes
-- rows: 1, -1, ..., 1
CREATE TABLE t (id int PRIMARY KEY);
CREATE UNIQUE INDEX ON t (abs(id));
{write};
