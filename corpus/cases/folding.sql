-- case: folding-case-true-drops-else
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN true THEN 0 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-null-condition
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN NULL THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-live-branch
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN 1 < 2 THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-arithmetic-condition
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN 7 / 2 > 3 THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-numeric-equality
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN 1.0 = 1.00 THEN 0 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-text-comparison
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN 'dev' = 'prod' THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-immutable-builtin-condition
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN length('abc') = 3 THEN 0 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-simple-form
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE 2 WHEN 1 THEN random() WHEN 2 THEN 0 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-simple-form-null
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE NULL::int WHEN 1 THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-stable-condition
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN now() IS NULL THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-setting-condition
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN current_setting('work_mem') = '' THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-true-after-stable-condition
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN now() IS NULL THEN 1 WHEN true THEN 2 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-inlined-condition
-- observed: 10-18 multi
CREATE FUNCTION debug() RETURNS bool LANGUAGE sql AS $$SELECT false$$;
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN debug() THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-is-distinct-from
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN 1 IS DISTINCT FROM NULL THEN 0 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-is-not-true
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN NULL IS NOT TRUE THEN 0 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-in-list
-- observed: 10 single, 11-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN 3 IN (1, 2) THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-in-list-of-one
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN 3 IN (1) THEN random() ELSE 0 END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-case-between
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN 3 BETWEEN 1 AND 5 THEN 0 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-coalesce-constant-first
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT coalesce(1, random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-coalesce-null-first
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8 DEFAULT coalesce(NULL, random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-coalesce-volatile-first
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8 DEFAULT coalesce(random(), 1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-coalesce-stable-first
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b timestamptz DEFAULT coalesce(now(), clock_timestamp()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-coalesce-constant-after-stable
-- observed: 10-18 multi
CREATE TABLE t (a int, b timestamptz DEFAULT coalesce(now(), 'epoch', clock_timestamp()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-coalesce-nullif-differs
-- observed: 10-13 single, 14-18 multi
CREATE TABLE t (a int, b float8 DEFAULT coalesce(nullif(1, 2), random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-coalesce-nullif-equal
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8 DEFAULT coalesce(nullif(1, 1), random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-coalesce-greatest
-- observed: 10-11 single, 12-18 multi
CREATE TABLE t (a int, b float8 DEFAULT coalesce(greatest(1, 2), random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-nullif-null-first
-- observed: 10-13 single, 14-18 multi
CREATE TABLE t (a int, b float8 DEFAULT nullif(NULL, random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-and-false-last
-- observed: 10-18 multi
CREATE TABLE t (a int, b bool DEFAULT (random() < 2 AND false));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-and-null
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b bool DEFAULT (random() < 2 AND NULL));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-or-true-last
-- observed: 10-18 multi
CREATE TABLE t (a int, b bool DEFAULT (random() < 2 OR true));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-or-false
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b bool DEFAULT (false OR random() < 2));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-not-over-or
-- observed: 10-18 multi
CREATE TABLE t (a int, b bool DEFAULT (NOT (random() < 2 OR 1 = 1)));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-strict-operator-null
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT random() + NULL);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-strict-function-null
-- observed: 10-18 multi
CREATE TABLE t (a int, b text DEFAULT substr(random()::text, NULL::int));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-non-strict-function-null
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b text DEFAULT concat(random(), NULL));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-strict-volatile-function-null
-- observed: 10-18 multi
CREATE TABLE t (a int, b bigint DEFAULT currval(NULL));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-array-append-operator-null
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8[] DEFAULT ARRAY[random()] || NULL::float8[]);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-times-zero
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b float8 DEFAULT 0 * random());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-field-of-row-constructor
-- observed: 10-18 multi
CREATE TYPE pair AS (x float8, y float8);
CREATE TABLE t (a int, b float8 DEFAULT (ROW(1, random())::pair).x);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-where-or-true
-- observed: 12-18 multi
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE random() < 2 OR true;
1
2
3
4
\.

-- case: folding-where-and-true
-- observed: 12-18 single
-- rule: volatile-where
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE random() < 2 AND true;
1
2
3
4
\.

-- case: folding-where-dead-case-branch
-- observed: 12-18 multi
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE CASE WHEN 1 = 2 THEN random() < 2 ELSE a > 0 END;
1
2
3
4
\.

-- case: folding-where-column-condition
-- observed: 12-18 single
-- rule: volatile-where
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE CASE WHEN a > 0 THEN true ELSE random() < 2 END;
1
2
3
4
\.

-- case: folding-where-stable
-- observed: 12-18 multi
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE now() > 'epoch';
1
2
3
4
\.

-- case: folding-where-inlined-function
-- observed: 12-18 multi
CREATE FUNCTION keep(x int) RETURNS bool LANGUAGE sql AS $$SELECT x > 0$$;
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE keep(a);
1
2
3
4
\.

-- case: folding-where-volatile-in-list
-- observed: 12-18 single
-- rule: volatile-where
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE a IN (1, 2, 3, 4, random());
1
2
3
4
\.

-- case: folding-where-constant-in-list-short-circuits
-- observed: 12-18 multi
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE 1 IN (1, 2) OR random() < 2;
1
2
3
4
\.

-- case: folding-where-null-or-is-canonicalized
-- observed: 12-18 multi
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE a > 0 OR (random() < 2 AND NULL);
1
2
3
4
\.

-- case: folding-where-absorbed-or-arm
-- observed: 12-18 multi
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE a > 0 OR (a > 0 AND random() < 2);
1
2
3
4
\.

-- case: folding-where-strict-null
-- observed: 12-18 multi
CREATE TABLE t (a int);
-- judged
COPY t (a) FROM stdin WHERE (random() + NULL) IS NULL;
1
2
3
4
\.

-- case: folding-where-not-null-column
-- observed: 12-18 single
-- rule: volatile-where
CREATE TABLE t (a int NOT NULL);
-- judged
COPY t (a) FROM stdin WHERE a IS NOT NULL OR random() < 2;
1
2
3
4
\.

-- case: folding-rounded-constant
-- observed: 10-18 multi
CREATE TABLE t (a int, b float8 DEFAULT CASE WHEN round(1.5) = 2 AND floor(-0.5) < 0 THEN 1 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
\.

-- case: folding-nullif-first-may-be-null
-- observed: 10-13 single, 14-18 multi
-- unknown: allowed
CREATE FUNCTION f(x int) RETURNS int IMMUTABLE SET search_path = public LANGUAGE sql AS 'SELECT x';
CREATE TABLE t (a int, b int DEFAULT nullif(f(NULL), random()::int));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-nullif-first-may-be-null-but-is-not
-- observed: 10-18 single
-- unknown: allowed
CREATE FUNCTION f(x int) RETURNS int IMMUTABLE SET search_path = public LANGUAGE sql AS 'SELECT x';
CREATE TABLE t (a int, b int DEFAULT nullif(f(1), random()::int));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-nullif-second-may-be-null-keeps-first
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int) RETURNS int IMMUTABLE SET search_path = public LANGUAGE sql AS 'SELECT x';
CREATE TABLE t (a int, b int DEFAULT nullif(random()::int, f(NULL)));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-nullif-may-drop-its-operator
-- observed: 10-13 single, 14-18 multi
-- unknown: allowed
CREATE FUNCTION f(x int) RETURNS int IMMUTABLE SET search_path = public LANGUAGE sql AS 'SELECT x';
CREATE FUNCTION v(int, text) RETURNS bool LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN false; END$$;
CREATE OPERATOR = (LEFTARG = int, RIGHTARG = text, PROCEDURE = v);
CREATE TABLE t (a int, b int DEFAULT nullif(f(NULL), current_user::text));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-distinct-may-drop-its-operator
-- observed: 10-18 multi
-- unknown: allowed
CREATE FUNCTION f(x int) RETURNS int IMMUTABLE SET search_path = public LANGUAGE sql AS 'SELECT x';
CREATE FUNCTION v(int, text) RETURNS bool LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN false; END$$;
CREATE OPERATOR = (LEFTARG = int, RIGHTARG = text, PROCEDURE = v);
CREATE TABLE t (a int, b bool DEFAULT (f(NULL) IS DISTINCT FROM 'x'::text));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-distinct-stable-operator-may-be-constant
-- observed: 10-18 multi
-- unknown: allowed
CREATE FUNCTION f(x int) RETURNS int IMMUTABLE SET search_path = public LANGUAGE sql AS 'SELECT x';
CREATE TABLE t (a int, b bool DEFAULT (date '2020-01-01' + f(NULL) IS DISTINCT FROM timestamptz '2020-01-01' OR random() < 2));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: folding-nullif-may-leave-the-column
-- observed: 10-13 single, 14-18 none
-- unknown: allowed
CREATE FUNCTION f(x int) RETURNS int IMMUTABLE SET search_path = public LANGUAGE sql AS 'SELECT x';
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2), (3);
-- judged
ALTER TABLE t ALTER a TYPE int USING nullif(a, f(NULL));
