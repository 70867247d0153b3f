-- case: inlining-strict-all-parameters-used
-- observed: 10-18 multi
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql STRICT AS $$SELECT x + 1$$;
CREATE TABLE t (a int, b int DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-unused-parameter
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int, y int) RETURNS int LANGUAGE sql STRICT AS $$SELECT x + 1$$;
CREATE TABLE t (a int, b int DEFAULT f(1, 2));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-no-parameters
-- observed: 10-18 multi
CREATE FUNCTION f() RETURNS int LANGUAGE sql STRICT AS $$SELECT 1$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-case
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql STRICT AS $$SELECT CASE WHEN x > 0 THEN 1 ELSE 0 END$$;
CREATE TABLE t (a int, b int DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-and
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int) RETURNS bool LANGUAGE sql STRICT AS $$SELECT x > 0 AND x < 9$$;
CREATE TABLE t (a int, b bool DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-not
-- observed: 10-18 multi
CREATE FUNCTION f(x bool) RETURNS bool LANGUAGE sql STRICT AS $$SELECT NOT x$$;
CREATE TABLE t (a int, b bool DEFAULT f(true));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-between
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int) RETURNS bool LANGUAGE sql STRICT AS $$SELECT x BETWEEN 0 AND 9$$;
CREATE TABLE t (a int, b bool DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-is-null
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int) RETURNS bool LANGUAGE sql RETURNS NULL ON NULL INPUT AS $$SELECT x IS NULL$$;
CREATE TABLE t (a int, b bool DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-array-constructor
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int) RETURNS int[] LANGUAGE sql STRICT AS $$SELECT ARRAY[x]$$;
CREATE TABLE t (a int, b int[] DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-calls-concat
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x text) RETURNS text LANGUAGE sql STRICT AS $$SELECT concat(x, 'y')$$;
CREATE TABLE t (a int, b text DEFAULT f('x'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-concatenation-operator
-- observed: 10-18 multi
CREATE FUNCTION f(x text) RETURNS text LANGUAGE sql STRICT AS $$SELECT x || 'y'$$;
CREATE TABLE t (a int, b text DEFAULT f('x'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-calls-non-strict-sql-function
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION g(x int) RETURNS int LANGUAGE sql AS $$SELECT x$$;
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql STRICT AS $$SELECT g(x)$$;
CREATE TABLE t (a int, b int DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-strict-null-argument
-- observed: 10-18 multi
CREATE FUNCTION f(x int) RETURNS float8 LANGUAGE sql STRICT AS $$SELECT coalesce(x, 0) + random()$$;
CREATE TABLE t (a int, b float8 DEFAULT f(NULL));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-twice-constant-argument
-- observed: 10-18 multi
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT x + x$$;
CREATE TABLE t (a int, b int DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-twice-stable-argument
-- observed: 10-18 multi
CREATE FUNCTION f(x timestamptz) RETURNS interval LANGUAGE sql AS $$SELECT x - x$$;
CREATE TABLE t (a int, b interval DEFAULT f(now()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-twice-nextval-argument
-- observed: 10-18 single
-- rule: volatile-default
CREATE SEQUENCE q;
CREATE FUNCTION f(x bigint) RETURNS bigint LANGUAGE sql AS $$SELECT x + x$$;
CREATE TABLE t (a int, b bigint DEFAULT f(nextval('q')));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-once-nextval-argument
-- observed: 10-18 multi
CREATE SEQUENCE q;
CREATE FUNCTION f(x bigint) RETURNS bigint LANGUAGE sql AS $$SELECT $1 + 1$$;
CREATE TABLE t (a int, b bigint DEFAULT f(nextval('q')));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-twice-expensive-argument
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT x + x$$;
CREATE TABLE t (a int, b int DEFAULT f(g()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-twice-argument-of-cost-ten
-- observed: 10-18 multi
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
ALTER FUNCTION g() COST 10;
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT x + x$$;
CREATE TABLE t (a int, b int DEFAULT f(g()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-twice-argument-of-cost-eleven
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
ALTER FUNCTION g() COST 10;
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT x + x$$;
CREATE TABLE t (a int, b int DEFAULT f(g() + 1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-twice-expensive-argument-folded-first
-- observed: 10-18 multi
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT x + x$$;
CREATE TABLE t (a int, b int DEFAULT f(g()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-twice-through-between
-- observed: 10-18 single
-- rule: volatile-default
CREATE SEQUENCE q;
CREATE FUNCTION f(x bigint) RETURNS bool LANGUAGE sql AS $$SELECT x BETWEEN 1 AND 9$$;
CREATE TABLE t (a int, b bool DEFAULT f(nextval('q')));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-unused-volatile-argument
-- observed: 10-18 multi
CREATE FUNCTION f(x float8) RETURNS int LANGUAGE sql AS $$SELECT 1$$;
CREATE TABLE t (a int, b int DEFAULT f(random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-unused-volatile-argument-of-immutable
-- observed: 10-18 multi
CREATE FUNCTION f(x float8) RETURNS int LANGUAGE sql IMMUTABLE AS $$SELECT 1$$;
CREATE TABLE t (a int, b int DEFAULT f(random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-unused-argument-of-mislabelled-immutable
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x float8) RETURNS timestamptz LANGUAGE sql IMMUTABLE AS $$SELECT now()$$;
CREATE TABLE t (a int, b timestamptz DEFAULT f(random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-set-clause
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql SET search_path = public AS $$SELECT 1$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-set-clause-reset
-- observed: 10-18 multi
CREATE FUNCTION f() RETURNS int LANGUAGE sql SET search_path = public AS $$SELECT 1$$;
CREATE TABLE t (a int, b int DEFAULT f());
ALTER FUNCTION f() RESET ALL;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-set-clause-one-of-two-reset
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql SET search_path = public SET work_mem = '1MB' AS $$SELECT 1$$;
CREATE TABLE t (a int, b int DEFAULT f());
ALTER FUNCTION f() RESET work_mem;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-security-invoker-again
-- observed: 10-18 multi
CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS $$SELECT 1$$;
CREATE TABLE t (a int, b int DEFAULT f());
ALTER FUNCTION f() SECURITY INVOKER;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-setof-inside-body
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION g() RETURNS SETOF int LANGUAGE sql IMMUTABLE AS $$SELECT 1$$;
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT g()$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-generate-series-inside-body
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT generate_series(1, 1)$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-returns-record
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS record LANGUAGE sql AS $$SELECT ROW(1, 2)$$;
CREATE TABLE t (a int, b json DEFAULT row_to_json(f()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-one-out-parameter
-- observed: 10-18 multi
CREATE FUNCTION f(x int, OUT y int) LANGUAGE sql AS 'SELECT x';
CREATE TABLE t (a int, b int DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-two-out-parameters
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(OUT x int, OUT y int) LANGUAGE sql AS 'SELECT 1, 2';
CREATE TABLE t (a int, b int DEFAULT (f()).x);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-composite-as-row
-- observed: 10-18 multi
CREATE TYPE pair AS (x int, y int);
CREATE FUNCTION f() RETURNS pair LANGUAGE sql AS $$SELECT ROW(1, 2)::pair$$;
CREATE TABLE t (a int, b pair DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-composite-as-columns
-- observed: 10-18 single
-- rule: volatile-default
CREATE TYPE pair AS (x int, y int);
CREATE FUNCTION f() RETURNS pair LANGUAGE sql AS $$SELECT 1, 2$$;
CREATE TABLE t (a int, b pair DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-polymorphic-picks-immutable
-- observed: 10-18 multi
CREATE FUNCTION g(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION g(text) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f(x anyelement) RETURNS int LANGUAGE sql AS $$SELECT g(x)$$;
CREATE TABLE t (a int, b int DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-polymorphic-picks-volatile
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION g(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION g(text) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f(x anyelement) RETURNS int LANGUAGE sql AS $$SELECT g(x)$$;
CREATE TABLE t (a int, b int DEFAULT f('x'::text));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-named-argument-unused
-- observed: 10-18 multi
CREATE FUNCTION f(x float8, y float8) RETURNS float8 LANGUAGE sql AS $$SELECT x$$;
CREATE TABLE t (a int, b float8 DEFAULT f(y => random(), x => 1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-named-argument-used
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x float8, y float8) RETURNS float8 LANGUAGE sql AS $$SELECT f.y$$;
CREATE TABLE t (a int, b float8 DEFAULT f(y := random(), x := 1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-default-argument-unused
-- observed: 10-18 multi
CREATE FUNCTION f(x int, y float8 DEFAULT random()) RETURNS int LANGUAGE sql AS $$SELECT x$$;
CREATE TABLE t (a int, b int DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-default-argument-used
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int, y float8 DEFAULT random()) RETURNS float8 LANGUAGE sql AS $$SELECT x + y$$;
CREATE TABLE t (a int, b float8 DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-variadic
-- observed: 10-18 multi
CREATE FUNCTION f(VARIADIC x int[]) RETURNS int LANGUAGE sql AS $$SELECT x[1]$$;
CREATE TABLE t (a int, b int DEFAULT f(1, 2));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-variadic-volatile-element
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(VARIADIC x float8[]) RETURNS float8 LANGUAGE sql AS $$SELECT x[1]$$;
CREATE TABLE t (a int, b float8 DEFAULT f(1, random()));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-begin-atomic
-- observed: 14-18 multi
CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; END;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-begin-atomic-two-statements
-- observed: 14-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; SELECT 2; END;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-two-statements
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT 1; SELECT 2$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-trailing-semicolons
-- observed: 10-18 multi
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT 1 AS one;;$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-sublink
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT (SELECT 1)$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-sublink-in-dead-branch
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT CASE WHEN false THEN (SELECT 1) ELSE 0 END$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-aggregate
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT max(1)$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-window-function
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS $$SELECT row_number() OVER ()$$;
CREATE TABLE t (a int, b bigint DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-where-clause
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT 1 WHERE true$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-limit-clause
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT 1 LIMIT 1$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-distinct-clause
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT DISTINCT 1$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-unused-cte
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$WITH w AS (SELECT 1) SELECT 1$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-values-body
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$VALUES (1)$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-recursion
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT CASE WHEN x = 0 THEN 0 ELSE f(x - 1) END$$;
CREATE TABLE t (a int, b int DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-recursion-folded-away
-- observed: 10-18 multi
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT CASE WHEN x = 0 THEN 0 ELSE f(x - 1) END$$;
CREATE TABLE t (a int, b int DEFAULT f(0));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-recursion-in-an-inlined-argument
-- observed: 10-18 multi
-- unknown: allowed
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT CASE WHEN x = 0 THEN 0 ELSE f(x - 1) END$$;
CREATE FUNCTION g(x int) RETURNS int LANGUAGE sql AS $$SELECT x$$;
CREATE TABLE t (a int, b int DEFAULT g(f(1)));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-recursion-in-an-argument-drops-a-branch
-- observed: 10-18 multi
-- unknown: allowed
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql STABLE AS $$SELECT CASE WHEN x = 0 THEN 0 ELSE f(x - 1) END$$;
CREATE FUNCTION g(x int) RETURNS int LANGUAGE sql AS $$SELECT x$$;
CREATE TABLE t (a int, b int DEFAULT CASE g(f(1)) WHEN 0 THEN 0 ELSE random() END);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-recursion-in-an-argument-leaves-the-column
-- observed: 10-18 none
-- unknown: allowed
CREATE FUNCTION f(x int, n int) RETURNS int LANGUAGE sql AS $$SELECT CASE WHEN n = 0 THEN x ELSE f(x, n - 1) END$$;
CREATE FUNCTION g(x int) RETURNS int LANGUAGE sql AS $$SELECT x$$;
CREATE TABLE t (a int);
INSERT INTO t VALUES (1), (2);
-- judged
ALTER TABLE t ALTER a TYPE int USING g(f(a, 1));

-- case: inlining-recursion-in-its-own-argument
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT CASE WHEN x = 0 THEN 0 ELSE f(x - 1) END$$;
CREATE TABLE t (a int, b int DEFAULT f(f(1)));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-recursion-beside-an-inlined-call
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT CASE WHEN x = 0 THEN 0 ELSE f(x - 1) END$$;
CREATE FUNCTION g(x int) RETURNS int LANGUAGE sql AS $$SELECT x$$;
CREATE TABLE t (a int, b int DEFAULT f(1) + g(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-recursion-through-an-inlined-call
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION g(x int) RETURNS int LANGUAGE sql AS $$SELECT x$$;
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT CASE WHEN x = 0 THEN 0 ELSE g(f(x - 1)) END$$;
CREATE TABLE t (a int, b int DEFAULT f(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-same-function-as-argument
-- observed: 10-18 multi
CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS $$SELECT x + 1$$;
CREATE TABLE t (a int, b int DEFAULT f(f(1)));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-nested
-- observed: 10-18 multi
CREATE FUNCTION g() RETURNS int LANGUAGE sql AS $$SELECT 1$$;
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT g() + 1$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-nested-reaches-random
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION g() RETURNS float8 LANGUAGE sql AS $$SELECT random()$$;
CREATE FUNCTION f() RETURNS float8 LANGUAGE sql AS $$SELECT g() + 1$$;
CREATE TABLE t (a int, b float8 DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-stable-body-exposes-nothing
-- observed: 10-18 multi
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f() RETURNS int LANGUAGE sql STABLE AS $$SELECT g()$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-stable-body-exposes-parameter-default
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION g(x float8 DEFAULT random()) RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f() RETURNS int LANGUAGE sql STABLE AS $$SELECT g()$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-result-assignment-cast
-- observed: 13-18 multi
CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS $$SELECT 1$$;
CREATE TABLE t (a int, b bigint DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-result-relabelled
-- observed: 10-18 multi
CREATE FUNCTION f() RETURNS text LANGUAGE sql AS $$SELECT 'x'::varchar$$;
CREATE TABLE t (a int, b text DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-result-volatile-cast
-- observed: 13-18 single
-- rule: volatile-default
CREATE TYPE e AS ENUM ('x');
CREATE FUNCTION conv(e) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE CAST (e AS int) WITH FUNCTION conv(e) AS ASSIGNMENT;
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT 'x'::e$$;
CREATE TABLE t (a int, b int DEFAULT f());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-late-binding-follows-rename
-- observed: 10-18 multi
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT g()$$;
CREATE TABLE t (a int, b int DEFAULT f());
ALTER FUNCTION g() RENAME TO old_g;
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-early-binding-survives-rename
-- observed: 14-18 single
-- rule: volatile-default
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f() RETURNS int RETURN g();
CREATE TABLE t (a int, b int DEFAULT f());
ALTER FUNCTION g() RENAME TO old_g;
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-late-binding-uses-copy-search-path
-- observed: 10-18 single
-- rule: volatile-default
CREATE SCHEMA app;
CREATE FUNCTION public.g() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION app.g() RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT g()$$;
CREATE TABLE t (a int, b int DEFAULT f());
SET search_path = app, public;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-early-binding-ignores-copy-search-path
-- observed: 14-18 multi
CREATE SCHEMA app;
CREATE FUNCTION public.g() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION app.g() RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION f() RETURNS int RETURN g();
CREATE TABLE t (a int, b int DEFAULT f());
SET search_path = app, public;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: inlining-callee-created-later
-- observed: 10-18 multi
SET check_function_bodies = off;
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$SELECT g()$$;
CREATE TABLE t (a int, b int DEFAULT f());
CREATE FUNCTION g() RETURNS int LANGUAGE plpgsql STABLE AS $$BEGIN RETURN 1; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.
