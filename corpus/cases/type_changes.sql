-- case: type-changes-text-to-varchar
-- observed: 10-18 none
CREATE TABLE t (c text);
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE varchar;

-- case: type-changes-text-to-limited-varchar
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c text);
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE varchar(100);

-- case: type-changes-char-wider
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c char(2));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE char(4);

-- case: type-changes-char-to-text
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c char(2));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE text;

-- case: type-changes-char-to-bpchar
-- observed: 10-18 none
CREATE TABLE t (c char(2));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE bpchar;

-- case: type-changes-bare-char-is-char-one
-- observed: 10-18 none
CREATE TABLE t (c char);
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE character(1);

-- case: type-changes-varchar-to-char-of-same-length
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c varchar(4));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE char(4);

-- case: type-changes-bit-to-varbit
-- observed: 10-18 none
CREATE TABLE t (c bit(2));
INSERT INTO t VALUES ('10'), ('10');
-- judged
ALTER TABLE t ALTER c TYPE varbit;

-- case: type-changes-bit-to-limited-varbit
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c bit(2));
INSERT INTO t VALUES ('10'), ('10');
-- judged
ALTER TABLE t ALTER c TYPE varbit(4);

-- case: type-changes-varbit-wider
-- observed: 10-18 none
CREATE TABLE t (c varbit(2));
INSERT INTO t VALUES ('10'), ('10');
-- judged
ALTER TABLE t ALTER c TYPE bit varying(4);

-- case: type-changes-numeric-unconstrained
-- observed: 10-18 none
CREATE TABLE t (c numeric(8,2));
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE numeric;

-- case: type-changes-numeric-constrained
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c numeric);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE numeric(30,2);

-- case: type-changes-numeric-implied-scale
-- observed: 10-18 none
CREATE TABLE t (c numeric(8));
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE decimal(10,0);

-- case: type-changes-float-precision-is-real
-- observed: 10-18 none
CREATE TABLE t (c real);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE float(24);

-- case: type-changes-time-more-precision
-- observed: 10-18 none
CREATE TABLE t (c time(0));
INSERT INTO t VALUES ('12:00'), ('12:00');
-- judged
ALTER TABLE t ALTER c TYPE time(3);

-- case: type-changes-timestamp-to-full-precision
-- observed: 10-18 none
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
-- judged
ALTER TABLE t ALTER c TYPE timestamp(6);

-- case: type-changes-timestamptz-less-precision
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c timestamptz);
INSERT INTO t VALUES ('epoch'), ('epoch');
-- judged
ALTER TABLE t ALTER c TYPE timestamptz(3);

-- case: type-changes-interval-finer-field
-- observed: 10-18 none
CREATE TABLE t (c interval day);
INSERT INTO t VALUES ('1 day'), ('1 day');
-- judged
ALTER TABLE t ALTER c TYPE interval hour;

-- case: type-changes-interval-coarser-field
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c interval);
INSERT INTO t VALUES ('1 day'), ('1 day');
-- judged
ALTER TABLE t ALTER c TYPE interval day;

-- case: type-changes-interval-same-least-field
-- observed: 10-18 none
CREATE TABLE t (c interval day to second(2));
INSERT INTO t VALUES ('1 day'), ('1 day');
-- judged
ALTER TABLE t ALTER c TYPE interval second(3);

-- case: type-changes-interval-less-precision
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c interval(4));
INSERT INTO t VALUES ('1 day'), ('1 day');
-- judged
ALTER TABLE t ALTER c TYPE interval(2);

-- case: type-changes-array-varchar-wider
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c varchar(2)[]);
INSERT INTO t VALUES ('{x}'), ('{x}');
-- judged
ALTER TABLE t ALTER c TYPE varchar(4)[];

-- case: type-changes-array-varchar-to-text
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c varchar[]);
INSERT INTO t VALUES ('{x}'), ('{x}');
-- judged
ALTER TABLE t ALTER c TYPE text[];

-- case: type-changes-array-drops-modifier
-- observed: 10-18 none
CREATE TABLE t (c varchar(2)[]);
INSERT INTO t VALUES ('{x}'), ('{x}');
-- judged
ALTER TABLE t ALTER c TYPE varchar[];

-- case: type-changes-array-dimensions
-- observed: 10-18 none
CREATE TABLE t (c int[]);
INSERT INTO t VALUES ('{1}'), ('{1}');
-- judged
ALTER TABLE t ALTER c TYPE int[3][3];

-- case: type-changes-cidr-to-inet
-- observed: 10-18 none
CREATE TABLE t (c cidr);
INSERT INTO t VALUES ('10.0.0.0/8'), ('10.0.0.0/8');
-- judged
ALTER TABLE t ALTER c TYPE inet;

-- case: type-changes-inet-to-cidr
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c inet);
INSERT INTO t VALUES ('10.0.0.0/8'), ('10.0.0.0/8');
-- judged
ALTER TABLE t ALTER c TYPE cidr;

-- case: type-changes-xml-to-text
-- observed: 10-18 none
CREATE TABLE t (c xml);
INSERT INTO t VALUES (NULL), (NULL);
-- judged
ALTER TABLE t ALTER c TYPE text;

-- case: type-changes-text-to-citext
-- observed: 10-18 none
CREATE EXTENSION citext;
CREATE TABLE t (c text);
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE citext;

-- case: type-changes-int-to-oid
-- observed: 10-18 none
CREATE TABLE t (c int);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE oid;

-- case: type-changes-enum-to-text
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TYPE e AS ENUM ('x');
CREATE TABLE t (c e);
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE text;

-- case: type-changes-from-checked-domain
-- observed: 10-18 none
CREATE DOMAIN d AS int CHECK (VALUE > 0);
CREATE TABLE t (c d);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE int;

-- case: type-changes-same-checked-domain
-- observed: 10-18 none
CREATE DOMAIN d AS int CHECK (VALUE > 0);
CREATE TABLE t (c d);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE d;

-- case: type-changes-to-not-null-domain
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE DOMAIN d AS int NOT NULL;
CREATE TABLE t (c int);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE d;

-- case: type-changes-to-domain-over-checked-domain
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE DOMAIN d AS int CHECK (VALUE > 0);
CREATE DOMAIN d2 AS d;
CREATE TABLE t (c d);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE d2;

-- case: type-changes-to-domain-with-wider-modifier
-- observed: 10-18 none
CREATE DOMAIN d AS varchar(20);
CREATE TABLE t (c varchar(10));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE d;

-- case: type-changes-to-domain-with-narrower-modifier
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE DOMAIN d AS varchar(5);
CREATE TABLE t (c varchar(10));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE d;

-- case: type-changes-from-domain-loses-modifier
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE DOMAIN d AS varchar(10);
CREATE TABLE t (c d);
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE varchar(20);

-- case: type-changes-domain-constraint-added-not-valid
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE DOMAIN d AS int;
ALTER DOMAIN d ADD CHECK (VALUE > 0) NOT VALID;
CREATE TABLE t (c int);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE d;

-- case: type-changes-domain-constraint-dropped
-- observed: 10-18 none
CREATE DOMAIN d AS int CHECK (VALUE > 0);
ALTER DOMAIN d DROP CONSTRAINT d_check;
CREATE TABLE t (c int);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE d;

-- case: type-changes-domain-not-null-dropped
-- observed: 10-18 none
CREATE DOMAIN d AS int NOT NULL;
ALTER DOMAIN d DROP NOT NULL;
CREATE TABLE t (c int);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE d;

-- case: type-changes-user-binary-cast
-- observed: 10-18 none
CREATE CAST (int AS date) WITHOUT FUNCTION AS ASSIGNMENT;
CREATE TABLE t (c int);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE date;

-- case: type-changes-user-inout-cast
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE CAST (text AS json) WITH INOUT AS ASSIGNMENT;
CREATE TABLE t (c text);
INSERT INTO t VALUES ('1'), ('1');
-- judged
ALTER TABLE t ALTER c TYPE json;

-- case: type-changes-using-the-column
-- observed: 10-18 none
CREATE TABLE t (c varchar(10));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE text USING t.c;

-- case: type-changes-using-explicit-cast
-- observed: 10-18 none
CREATE TABLE t (c varchar(10));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE varchar(20) USING c::varchar(20);

-- case: type-changes-using-cast-through-text
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c varchar(10));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE varchar(20) USING c::text;

-- case: type-changes-using-function-style-cast
-- observed: 10-18 none
CREATE TABLE t (c varchar(10));
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE text USING text(c);

-- case: type-changes-using-expression
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c int);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE int USING c + 0;

-- case: type-changes-using-other-column
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c int, d int);
INSERT INTO t VALUES (1, 1), (2, 2);
-- judged
ALTER TABLE t ALTER c TYPE int USING d;

-- case: type-changes-using-folds-to-the-column
-- observed: 10-18 none
CREATE TABLE t (c int);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE int USING CASE WHEN true THEN c ELSE 0 END;

-- case: type-changes-using-inlines-to-the-column
-- observed: 10-18 none
CREATE FUNCTION same(x int) RETURNS int LANGUAGE sql AS $$SELECT x$$;
CREATE TABLE t (c int);
INSERT INTO t VALUES (1), (1);
-- judged
ALTER TABLE t ALTER c TYPE int USING same(c);

-- case: type-changes-using-at-time-zone
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET timezone = 'UTC';
-- judged
ALTER TABLE t ALTER c TYPE timestamptz USING c AT TIME ZONE 'UTC';

-- case: type-changes-collate
-- observed: 10-18 none
CREATE TABLE t (c text);
INSERT INTO t VALUES ('x'), ('x');
-- judged
ALTER TABLE t ALTER c TYPE text COLLATE "POSIX";

-- case: type-changes-zone-etc-utc-to-timestamp
-- observed: 10-11 single, 12-18 none
CREATE TABLE t (c timestamptz);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET timezone TO 'Etc/UTC';
-- judged
ALTER TABLE t ALTER c TYPE timestamp;

-- case: type-changes-zone-numeric-zero
-- observed: 10-11 single, 12-18 none
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET TIME ZONE 0;
-- judged
ALTER TABLE t ALTER c TYPE timestamptz;

-- case: type-changes-zone-numeric-offset
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET TIME ZONE -5;
-- judged
ALTER TABLE t ALTER c TYPE timestamptz;

-- case: type-changes-zone-interval-zero
-- observed: 10-11 single, 12-18 none
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET TIME ZONE INTERVAL '+00:00' HOUR TO MINUTE;
-- judged
ALTER TABLE t ALTER c TYPE timestamptz;

-- case: type-changes-zone-posix
-- observed: 10-11 single, 12-18 none
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET timezone = 'utc0';
-- judged
ALTER TABLE t ALTER c TYPE timestamptz;

-- case: type-changes-zone-once-had-an-offset
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET timezone = 'Africa/Abidjan';
-- judged
ALTER TABLE t ALTER c TYPE timestamptz;

-- case: type-changes-zone-set-local
-- observed: 10-11 single, 12-18 none
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET timezone = 'Asia/Tokyo';
BEGIN;
SET LOCAL timezone = 'GMT';
-- judged
ALTER TABLE t ALTER c TYPE timestamptz;
COMMIT;

-- case: type-changes-zone-set-local-expired
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET timezone = 'Asia/Tokyo';
BEGIN;
SET LOCAL timezone = 'UTC';
COMMIT;
-- judged
ALTER TABLE t ALTER c TYPE timestamptz;

-- case: type-changes-zone-set-config
-- observed: 10-11 single, 12-18 none
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET timezone = 'Asia/Tokyo';
SELECT set_config('TimeZone', 'UTC', false);
-- judged
ALTER TABLE t ALTER c TYPE timestamptz;

-- case: type-changes-zone-set-after-reset
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c timestamp);
INSERT INTO t VALUES ('epoch'), ('epoch');
SET timezone = 'UTC';
RESET timezone;
SET timezone = 'Asia/Tokyo';
-- judged
ALTER TABLE t ALTER c TYPE timestamptz;

-- case: type-changes-zone-utc-with-modifier
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c timestamp(3));
INSERT INTO t VALUES ('epoch'), ('epoch');
SET timezone = 'UTC';
-- judged
ALTER TABLE t ALTER c TYPE timestamptz(3);

-- case: type-changes-one-of-two-subcommands
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c varchar(5), d int);
INSERT INTO t VALUES ('x', 1), ('y', 2);
-- judged
ALTER TABLE t ALTER c TYPE text, ALTER d TYPE bigint;

-- case: type-changes-after-earlier-change
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c varchar(5));
INSERT INTO t VALUES ('x'), ('x');
ALTER TABLE t ALTER c TYPE varchar(50);
-- judged
ALTER TABLE t ALTER c TYPE varchar(10);

-- case: type-changes-column-type-from-ctas
-- observed: 10-18 none
CREATE TABLE s (c varchar(5));
CREATE TABLE t AS SELECT c FROM s;
INSERT INTO t VALUES ('x'), ('y');
-- judged
ALTER TABLE t ALTER c TYPE varchar(10);

-- case: type-changes-inheritance-child
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (c int);
CREATE TABLE kid () INHERITS (t);
INSERT INTO kid VALUES (1), (2);
-- judged
ALTER TABLE t ALTER c TYPE bigint;

-- case: type-changes-partitions
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (3) TO (9);
INSERT INTO t VALUES (1, 1), (4, 4);
-- judged
ALTER TABLE t ALTER b TYPE numeric;

-- case: type-changes-partitioned-without-leaves
-- observed: 10-18 none
CREATE TABLE t (a int, c int) PARTITION BY RANGE (a);
-- judged
ALTER TABLE t ALTER c TYPE bigint;

-- case: type-changes-typed-table
-- observed: 10-18 single
-- rule: no-multi-insert-path
CREATE TYPE shape AS (c int);
CREATE TABLE t OF shape;
INSERT INTO t VALUES (1), (2);
-- judged
ALTER TYPE shape ALTER ATTRIBUTE c TYPE bigint CASCADE;

-- case: type-changes-typed-table-wider-varchar
-- observed: 10-18 none
CREATE TYPE shape AS (c varchar(5));
CREATE TABLE t OF shape;
INSERT INTO t VALUES ('x'), ('y');
-- judged
ALTER TYPE shape ALTER ATTRIBUTE c TYPE varchar(9) CASCADE;

-- case: type-changes-modifiers-kept-by-create-as
-- observed: 10-18 none
CREATE TABLE s (a int, b varchar(10), many varchar(10)[]);
CREATE TABLE t AS SELECT a, coalesce(b, b) AS c, CASE WHEN a > 0 THEN b ELSE b END AS d, many[1] AS e,
  (SELECT b FROM s LIMIT 1) AS f FROM s;
INSERT INTO t (a) VALUES (1), (2);
-- judged
ALTER TABLE t ALTER c TYPE varchar(11), ALTER d TYPE varchar(11), ALTER e TYPE varchar(11), ALTER f TYPE varchar(11);

-- case: type-changes-modifier-lost-by-case-without-else
-- observed: 10-18 single
CREATE TABLE s (a int, b varchar(10));
CREATE TABLE t AS SELECT a, CASE WHEN a > 0 THEN b END AS c FROM s;
INSERT INTO t (a) VALUES (1), (2);
-- judged
ALTER TABLE t ALTER c TYPE varchar(11);

-- case: type-changes-precision-of-localtimestamp
-- observed: 10-18 none
CREATE TABLE t AS SELECT localtimestamp(2) AS c FROM generate_series(1, 2);
-- judged
ALTER TABLE t ALTER c TYPE timestamp(6) USING c::timestamp(2);

-- case: type-changes-modifier-lost-by-join-using
-- observed: 10-18 single
CREATE TABLE narrow (c varchar(5));
CREATE TABLE wide (c varchar(9));
CREATE TABLE t AS SELECT c FROM narrow JOIN wide USING (c);
INSERT INTO t VALUES ('x'), ('y');
-- judged
ALTER TABLE t ALTER c TYPE varchar(20);

-- case: type-changes-type-widened-by-join-using
-- observed: 10-18 none
CREATE TABLE narrow (c int);
CREATE TABLE wide (c bigint);
CREATE TABLE t AS SELECT c FROM narrow JOIN wide USING (c);
INSERT INTO t VALUES (1), (2);
-- judged
ALTER TABLE t ALTER c TYPE bigint;

-- case: type-changes-modifier-uncovered-by-the-planner
-- observed: 10-18 none
-- unknown: allowed
CREATE TABLE s (b varchar(10));
CREATE TABLE t AS SELECT CASE WHEN true THEN b END AS c FROM s;
INSERT INTO t VALUES ('x'), ('y');
-- judged
ALTER TABLE t ALTER c TYPE varchar(11);

-- case: type-changes-column-named-by-its-outer-cast
-- observed: 10-18 none
CREATE TABLE t AS SELECT 1::int::varchar(5), g FROM generate_series(1, 2) AS g (n);
-- judged
ALTER TABLE t ALTER "varchar" TYPE varchar(6), ALTER g TYPE int;
