-- title: A view's WITH CHECK OPTION gives another result
-- why: The option is tested after the row is stored, so a path that returns once the row is buffered misses it.
-- hazard: view-check-skipped

-- case: a row that the view hides
-- rows: 1, ..., -1
-- table: v
-- kinds: dml merge
CREATE TABLE t (id int);
CREATE VIEW v AS SELECT * FROM t WHERE id > 0 WITH CHECK OPTION;
{write};
SELECT count(*) AS hidden FROM t WHERE id < 0;

-- case: a row that an underlying view hides
-- rows: -1, ..., 1
-- table: v
-- kinds: dml merge
CREATE TABLE t (id int);
CREATE VIEW positive AS SELECT * FROM t WHERE id > 0;
CREATE VIEW v AS SELECT * FROM positive WITH CASCADED CHECK OPTION;
{write};
SELECT count(*) AS hidden FROM t WHERE id < 0;

-- case: a view of a partitioned table
-- rows: 1, ..., -1
-- table: v
-- kinds: dml merge
CREATE TABLE t (id int) PARTITION BY RANGE (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (MAXVALUE);
CREATE VIEW v AS SELECT * FROM t WHERE id > 0 WITH CHECK OPTION;
{write};
SELECT count(*) AS hidden FROM t WHERE id < 0;
