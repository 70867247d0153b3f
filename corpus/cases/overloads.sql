-- case: overloads-unknown-literal-prefers-text
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(text) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o('1'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-unknown-literal-text-over-varchar
-- observed: 10-18 multi
CREATE FUNCTION o(varchar) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(text) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o('1'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-unknown-literal-varchar-over-int
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(varchar) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o('1'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-null-prefers-float8
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(float8) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(NULL));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-int-prefers-float8-to-bigint
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(bigint) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(float8) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-decimal-literal-is-numeric
-- observed: 10-18 multi
CREATE FUNCTION o(numeric) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(float8) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(1.5));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-large-literal-is-bigint
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(bigint) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(2147483648));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-smallest-int-literal
-- observed: 10-18 multi
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(bigint) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(-2147483648));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-int-never-narrows
-- observed: 10-18 multi
CREATE FUNCTION o(smallint) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(numeric) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-date-prefers-timestamptz
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(timestamp) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(timestamptz) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(CURRENT_DATE));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-most-exact-matches
-- observed: 10-18 multi
CREATE FUNCTION o(int, numeric) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(float8, float8) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(1, 2));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-operator-result-type
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(interval) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(CURRENT_DATE - DATE '2000-01-01'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-case-result-type
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(numeric) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(CASE WHEN true THEN 1 ELSE 1.5 END));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-extract-result-type
-- observed: 10-13 multi, 14-18 single
-- rule: volatile-default
CREATE FUNCTION o(float8) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(numeric) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(extract(epoch FROM now())));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-domain-exact-match
-- observed: 10-18 single
-- rule: volatile-default
CREATE DOMAIN d AS int;
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(d) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(1::d));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-domain-falls-to-base
-- observed: 10-18 multi
CREATE DOMAIN d AS int;
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(float8) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(1::d));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-exact-beats-polymorphic
-- observed: 10-18 multi
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(anyelement) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-polymorphic-array
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(text) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(anyarray) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(ARRAY[1]));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-plain-beats-variadic
-- observed: 10-18 multi
CREATE FUNCTION o(VARIADIC int[]) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-chosen-by-parameter-name
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(x int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION o(y bigint) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(y => 1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-earlier-schema-wins
-- observed: 10-18 single
-- rule: volatile-default
CREATE SCHEMA app;
CREATE FUNCTION public.o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION app.o(int) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
SET search_path = app, public;
CREATE TABLE t (a int, b int DEFAULT o(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-better-match-in-later-schema
-- observed: 10-18 multi
CREATE SCHEMA app;
CREATE FUNCTION public.o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION app.o(bigint) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
SET search_path = app, public;
CREATE TABLE t (a int, b int DEFAULT o(1));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-better-match-created-later
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION o(bigint) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o(1));
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-catalog-wins-by-default
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION public.random() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b float8 DEFAULT random());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-catalog-shadowed
-- observed: 10-18 multi
CREATE FUNCTION public.random() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
SET search_path = public, pg_catalog;
CREATE TABLE t (a int, b float8 DEFAULT random());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-user-nextval-of-text
-- observed: 10-18 single
-- rule: volatile-default
CREATE SEQUENCE q;
CREATE FUNCTION public.nextval(text) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b bigint DEFAULT nextval('q'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-temp-function-is-not-searched
-- observed: 10-18 multi
CREATE FUNCTION public.o() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION pg_temp.o() RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
SET search_path = pg_temp, public;
CREATE TABLE public.t (a int, b int DEFAULT o());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-operator-by-operand-type
-- observed: 10-18 multi
CREATE FUNCTION v(text, text) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE FUNCTION i(int, int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE OPERATOR ### (LEFTARG = text, RIGHTARG = text, PROCEDURE = v);
CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, PROCEDURE = i);
CREATE TABLE t (a int, b int DEFAULT 1 ### '2');
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-operator-prefix
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION v(int) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE OPERATOR ### (RIGHTARG = int, PROCEDURE = v);
CREATE TABLE t (a int, b int DEFAULT ### 1);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-operator-extends-plus
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION v(int, bool) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE OPERATOR + (LEFTARG = int, RIGHTARG = bool, PROCEDURE = v);
CREATE TABLE t (a int, b int DEFAULT 1 + true);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-operator-hidden-by-catalog
-- observed: 10-18 multi
CREATE FUNCTION v(int, int) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE OPERATOR + (LEFTARG = int, RIGHTARG = int, PROCEDURE = v);
CREATE TABLE t (a int, b int DEFAULT 1 + 2);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-operator-qualified
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION v(int, int) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE OPERATOR + (LEFTARG = int, RIGHTARG = int, PROCEDURE = v);
CREATE TABLE t (a int, b int DEFAULT 1 OPERATOR(public.+) 2);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-operator-inlined
-- observed: 10-18 multi
CREATE FUNCTION v(int, int) RETURNS int LANGUAGE sql AS $$SELECT $1 + $2$$;
CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, PROCEDURE = v);
CREATE TABLE t (a int, b int DEFAULT 1 ### 2);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-operator-under-any-is-not-inlined
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION v(int, int) RETURNS bool LANGUAGE sql AS $$SELECT $1 = $2$$;
CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, PROCEDURE = v);
CREATE TABLE t (a int, b bool DEFAULT (1 ### ANY (ARRAY[1, 2])));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-operator-behind-nullif
-- observed: 10-18 single
-- rule: volatile-default
CREATE FUNCTION v(int, text) RETURNS bool LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN false; END$$;
CREATE OPERATOR = (LEFTARG = int, RIGHTARG = text, PROCEDURE = v);
CREATE TABLE t (a int, b int DEFAULT nullif(1, 'x'::text));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-cast-explicit
-- observed: 10-18 single
-- rule: volatile-default
CREATE TYPE e AS ENUM ('x');
CREATE FUNCTION conv(e) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE CAST (e AS int) WITH FUNCTION conv(e);
CREATE TABLE t (a int, b int DEFAULT CAST('x'::e AS int));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-cast-assignment-to-column
-- observed: 10-18 single
-- rule: volatile-default
CREATE TYPE e AS ENUM ('x');
CREATE FUNCTION conv(e) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE CAST (e AS int) WITH FUNCTION conv(e) AS ASSIGNMENT;
CREATE TABLE t (a int, b int DEFAULT 'x'::e);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-cast-implicit-argument
-- observed: 10-18 single
-- rule: volatile-default
CREATE TYPE e AS ENUM ('x');
CREATE FUNCTION conv(e) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE CAST (e AS int) WITH FUNCTION conv(e) AS IMPLICIT;
CREATE FUNCTION o(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN 1; END$$;
CREATE TABLE t (a int, b int DEFAULT o('x'::e));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-cast-of-array-elements
-- observed: 10-18 single
-- rule: volatile-default
CREATE TYPE e AS ENUM ('x');
CREATE FUNCTION conv(e) RETURNS int LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 1; END$$;
CREATE CAST (e AS int) WITH FUNCTION conv(e);
CREATE TABLE t (a int, b int[] DEFAULT '{x}'::e[]::int[]);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-cast-skipped-for-literal
-- observed: 10-18 multi
CREATE TYPE e AS ENUM ('x');
CREATE FUNCTION conv(text) RETURNS e LANGUAGE plpgsql VOLATILE AS $$BEGIN RETURN 'x'; END$$;
CREATE CAST (text AS e) WITH FUNCTION conv(text) AS IMPLICIT;
CREATE TABLE t (a int, b e DEFAULT 'x'::e);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-cast-function-style
-- observed: 10-18 multi
CREATE DOMAIN d AS text;
CREATE TABLE t (a int, b text DEFAULT d(text(now())));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-cast-to-domain-with-volatile-check
-- observed: 10-18 multi
CREATE DOMAIN d AS int CHECK (VALUE + random() > 0);
CREATE TABLE t (a int, b d DEFAULT 1::d);
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-timeofday
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b text DEFAULT timeofday());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-txid-current
-- observed: 10-18 multi
CREATE TABLE t (a int, b bigint DEFAULT txid_current());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-pg-current-xact-id
-- observed: 13-18 multi
CREATE TABLE t (a int, b text DEFAULT pg_current_xact_id());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-random-range
-- observed: 17-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b int DEFAULT random(1, 6));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-uuidv7
-- observed: 18 single
-- rule: volatile-default
CREATE TABLE t (a int, b uuid DEFAULT uuidv7());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-uuidv7-shadows-polyfill
-- observed: 10-17 multi, 18 single
-- rule: volatile-default
CREATE FUNCTION uuidv7() RETURNS uuid LANGUAGE plpgsql STABLE AS $$BEGIN RETURN NULL; END$$;
CREATE TABLE t (a int, b uuid DEFAULT uuidv7());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-gen-random-uuid-shadows-polyfill
-- observed: 10-12 multi, 13-18 single
-- rule: volatile-default
CREATE FUNCTION gen_random_uuid() RETURNS uuid LANGUAGE plpgsql STABLE AS $$BEGIN RETURN NULL; END$$;
CREATE TABLE t (a int, b uuid DEFAULT gen_random_uuid());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-array-shuffle
-- observed: 16-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b int[] DEFAULT array_shuffle(ARRAY[1, 2]));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-pg-is-in-recovery
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b bool DEFAULT pg_is_in_recovery());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-builtin-ts-rewrite-by-arity
-- observed: 10-18 single
-- rule: volatile-default
CREATE TABLE t (a int, b tsquery DEFAULT ts_rewrite('a'::tsquery, 'SELECT ''a''::tsquery, ''b''::tsquery'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-pgcrypto-gen-random-uuid
-- observed: 10-18 single
-- rule: volatile-default
CREATE EXTENSION pgcrypto;
CREATE TABLE t (a int, b uuid DEFAULT gen_random_uuid());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-pgcrypto-digest
-- observed: 10-18 multi
CREATE EXTENSION pgcrypto;
CREATE TABLE t (a int, b bytea DEFAULT digest(now()::text, 'sha256'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-pgcrypto-in-other-schema
-- observed: 10-18 single
-- rule: volatile-default
CREATE SCHEMA ext;
CREATE EXTENSION pgcrypto SCHEMA ext;
CREATE TABLE t (a int, b text DEFAULT ext.gen_salt('md5'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-uuid-ossp-v5
-- observed: 10-18 multi
CREATE EXTENSION "uuid-ossp";
CREATE TABLE t (a int, b uuid DEFAULT uuid_generate_v5(uuid_ns_url(), 'x'));
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-uuid-ossp-off-the-path
-- observed: 10-18 multi
CREATE SCHEMA ext;
CREATE EXTENSION "uuid-ossp" SCHEMA ext;
CREATE FUNCTION uuid_generate_v4() RETURNS uuid LANGUAGE plpgsql STABLE AS $$BEGIN RETURN NULL; END$$;
CREATE TABLE t (a int, b uuid DEFAULT uuid_generate_v4());
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.

-- case: overloads-hstore-operator
-- observed: 10-18 multi
CREATE EXTENSION hstore;
CREATE TABLE t (a int, b text DEFAULT hstore('k', now()::text) -> 'k');
-- judged
COPY t (a) FROM stdin;
1
2
3
4
\.
