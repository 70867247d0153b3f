"""Placeholders are filled from --var, and without a value stop only the verdicts that depend on them."""

import pytest

from support.scripts import LOAD, check, errors, verdicts

VALUES = ["${x}", "{{ x }}", "{{.X}}", "%s", "%(x)s", "?", "?1", ":x", ":'x'", "$1", "'${x}'", "'{{ x }}'"]


@pytest.mark.parametrize("value", VALUES)
@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO crate (n, label) VALUES (@, @), (-@::int, @||'%')",
        "INSERT INTO crate (n) SELECT n FROM slow WHERE n=@ AND n IN (@) LIMIT @",
        "COPY crate FROM 'f' WHERE n > @",
    ],
)
def test_a_value_does_not_stop_the_verdict(statement: str, value: str) -> None:
    report = check(statement.replace("@", value), profile="append-optimized")
    assert errors(report) == []
    assert verdicts(report) == verdicts(check(statement.replace("@", "'1'"), profile="append-optimized"))
    assert report.writes[0].verdict != "unknown"


@pytest.mark.parametrize("value", [value for value in VALUES if value != "$1"])
def test_a_file_name(value: str) -> None:
    assert verdicts(check(f"COPY crate FROM {value} (FORMAT csv)")) == [(1, "crate", "multi")]


@pytest.mark.parametrize("table", ["${t}", "{{ t }}", '{{ index .Options "t" }}', ":t", ':"t"', '"${t}"', "sl${rest}"])
def test_a_table_name(table: str) -> None:
    script = f"COPY {table} FROM 'f'"
    assert verdicts(check(script, variables={"t": "slow", "rest": "ow"})) == [(1, "slow", "single")]
    (write,) = check(script).writes
    assert (write.verdict, write.reasons[0].rule) == ("unknown", "unfilled-placeholder")


def test_a_schema_without_a_value_is_named() -> None:
    (write,) = check("INSERT INTO ${tenant}.crate (n) SELECT 1").writes
    assert write.verdict == "unknown"
    assert any("tenant" in reason.message and "--var tenant=" in reason.advice for reason in write.reasons)


def test_a_list() -> None:
    report = check("COPY crate FROM 'f' WHERE n IN %s")
    assert (verdicts(report), errors(report)) == ([(1, "crate", "multi")], [])


def test_backslash_copy_takes_templates() -> None:
    assert verdicts(check("\\copy ${t} from {{ folder }}/a.csv csv", variables={"t": "slow"})) == [
        (1, "slow", "single")
    ]


def test_places_are_those_of_the_file() -> None:
    report = check("SELECT ${x}; COPY ${t} FROM ${x} oops oops;", variables={"x": "'a long\nvalue'", "t": "crate"})
    assert [(found.line, found.column) for found in report.diagnostics if found.rule == "syntax-error"] == [(1, 34)]


@pytest.mark.parametrize(
    "condition",
    ["'{}'::jsonb ? 'a'", "'{}'::jsonb ?| '{a}'", "'{}'::jsonb @? '$.a'", "n % 2 = 0", "(ARRAY[1])[n:n] = '{{1}}'"],
)
def test_sql_that_looks_like_a_placeholder(condition: str) -> None:
    report = check(f"COPY crate FROM 'f' WHERE {condition} -- :x ? ${{y}}")
    assert (verdicts(report), report.diagnostics) == ([(1, "crate", "multi")], ())


@pytest.mark.parametrize("statement", [":ddl;", "${ddl};", "ALTER TABLE crate ${change};"])
def test_ddl_in_a_placeholder_leaves_the_table_unknown(statement: str) -> None:
    assert verdicts(check(f"{statement}\n{LOAD}")) == [(2, "crate", "unknown")]


@pytest.mark.parametrize(
    ("statement", "target"),
    [
        ("COPY crate (n, FROM", "crate"),
        ("COPY crate FROM 'a to b", "crate"),
        ("COPY crate FROM 'f' ${options} ${more} (", "crate"),
        ('insert into Public . "crate" (n) selec 1', "crate"),
        ("WITH a AS (SELECT 'insert into slow') INSERT /* x */ INTO crate SELECT * FORM a", "crate"),
        ("MERGE INTO crate AS c USING", "crate"),
        ("INSERT INTO crate {% if x %} VALUES (1) {% endif %}", "crate"),
        ("COPY crate TO", None),
        ("COPY (SELECT", None),
        ("INSERT INTO", None),
    ],
)
def test_a_statement_that_does_not_parse_keeps_its_target(statement: str, target: str | None) -> None:
    assert verdicts(check(statement)) == ([(1, target, "unknown")] if target else [])


def test_a_template_with_quotes_inside_a_quoted_name() -> None:
    script = 'COPY "{{ index .Options "Namespace" }}".slow FROM \'f\''
    assert verdicts(check(script, variables={"Namespace": "public"})) == [(1, "slow", "single")]
    assert (verdicts(check(script)), errors(check(script))) == ([(1, "${Namespace}.slow", "unknown")], [])


def test_a_placeholder_does_not_excuse_an_error_before_it() -> None:
    assert errors(check("INSERT INTO crate VALEUS (%s)")) == [(1, "syntax-error")]
    report = check("SELECT f(1)\nCOPY crate FROM ${file};")
    assert (verdicts(report), errors(report)) == ([(2, "crate", "multi")], [(2, "syntax-error")])


NOISY = "CREATE TABLE noisy (n int, r float8 DEFAULT random());"
TENANT = "CREATE SCHEMA tenant; CREATE TABLE tenant.crate (r float8 DEFAULT random(), n int);"


@pytest.mark.parametrize(
    ("script", "value", "verdict"),
    [
        (NOISY + "COPY noisy (${x}) FROM 'f'", "n, r", "multi"),
        (TENANT + "SET search_path = ${x}, public; COPY crate (n) FROM 'f'", "tenant", "single"),
        ("ALTER TABLE crate ALTER label TYPE varchar(${x})", "10", "single"),
        ("ALTER TABLE crate ALTER label TYPE varchar(${x})", "30", None),
        ("ALTER TABLE crate ALTER label TYPE text USING ${x}", "label", None),
        ("ALTER TABLE crate SET ACCESS METHOD ${x}", "heap", None),
        ("ALTER TABLE crate ADD IF NOT EXISTS ${x} serial", "n", None),
        ("CREATE TABLE t (${x} int); ALTER TABLE t ALTER n TYPE bigint", "n", "single"),
        ("CREATE TABLE t (n int) WITH (${x}); INSERT INTO t SELECT 1", "append_optimized", "multi"),
        ("CREATE TABLE t (n int) WITH (append_optimized = ${x}); INSERT INTO t SELECT 1", "on", "multi"),
    ],
)
def test_a_placeholder_that_decides_the_verdict(script: str, value: str, verdict: str | None) -> None:
    unfilled, filled = (check(script, profile="append-optimized", variables=each) for each in ({}, {"x": value}))
    assert ([write.verdict for write in unfilled.writes], errors(unfilled)) == (["unknown"], [])
    assert [write.verdict for write in filled.writes] == ([verdict] if verdict else [])


COPY_T = "COPY t (n) FROM 'f'"
FIRES = "CREATE TRIGGER g BEFORE INSERT ON {} FOR EACH ROW EXECUTE FUNCTION touch();"
FUNCTION = "CREATE FUNCTION {} RETURNS int LANGUAGE plpgsql {} AS 'BEGIN RETURN 1; END';"
CAST = "CREATE TYPE e AS ENUM ('x');" + FUNCTION.format("f(e)", "") + "CREATE CAST (e AS int) WITH FUNCTION f(e);"
PARENT = "CREATE TABLE t (n int) PARTITION BY LIST (n); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);"
SPELT_OUT_ELSEWHERE = {
    "inherited column": (NOISY + "CREATE TABLE t (${x} float8 DEFAULT 0) INHERITS (noisy);" + COPY_T, "r", "multi"),
    "renamed column": (
        "CREATE TABLE t (n int, r float8 DEFAULT random()); ALTER TABLE t RENAME ${x} TO m;"
        "ALTER TABLE t RENAME r TO n;" + COPY_T,
        "n",
        "multi",
    ),
    "duplicate column": (
        "CREATE TABLE t (${x} int); DO $$BEGIN ALTER TABLE t ADD n int; EXCEPTION WHEN duplicate_column THEN "
        + FIRES.format("t")
        + "END$$;"
        + COPY_T,
        "n",
        "single",
    ),
    "dropped schema": (
        "CREATE SCHEMA s; ALTER FUNCTION touch() SET SCHEMA ${x}; DROP SCHEMA s CASCADE; COPY slow FROM 'f'",
        "s",
        "multi",
    ),
    "dropped table": (
        "CREATE VIEW t AS SELECT n FROM ${x}; DROP TABLE crate CASCADE; CREATE TABLE IF NOT EXISTS t (n int);" + COPY_T,
        "crate",
        "multi",
    ),
    "dropped cast": (
        CAST + "CREATE TABLE t (n int, r int DEFAULT 'x'::${x}::int); DROP CAST (e AS int);" + COPY_T,
        "e",
        "single",
    ),
    "signature": (
        CAST + "CREATE TABLE t (n int, r int DEFAULT f('x')); ALTER FUNCTION f(${x}) STABLE;" + COPY_T,
        "e",
        "multi",
    ),
    "schema element": (
        "CREATE SCHEMA s CREATE TABLE t (n int) " + FIRES.format("${x}") + "COPY s.t FROM 'f'",
        "t",
        "single",
    ),
    "partition": (
        PARENT + "CREATE TABLE ${x} PARTITION OF t DEFAULT PARTITION BY LIST (n);"
        "CREATE TABLE t2 PARTITION OF mid DEFAULT;" + FIRES.format("t2") + COPY_T,
        "mid",
        "mixed",
    ),
    "foreign partition": (
        PARENT + "CREATE EXTENSION postgres_fdw; CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw;"
        "CREATE FOREIGN TABLE t2 PARTITION OF ${x} DEFAULT SERVER far OPTIONS (batch_size '9');"
        "INSERT INTO t SELECT n FROM crate",
        "t",
        "mixed",
    ),
    "constant": ("COPY crate FROM 'f' WHERE n > ${x} OR (n > 0 AND random() < 2)", "0", "multi"),
    "conversion": (
        "CREATE TABLE t (n int, r text DEFAULT coalesce(${x} '2020-01-02'::text, timeofday()));" + COPY_T,
        "date",
        "single",
    ),
    "pg_catalog": (
        FUNCTION.format("random()", "STABLE") + "SET search_path = public, ${x};" + NOISY + "COPY noisy (n) FROM 'f'",
        "pg_catalog",
        "multi",
    ),
    "built-in": (NOISY + "ALTER FUNCTION ${x}() STABLE; COPY noisy (n) FROM 'f'", "random", "multi"),
    "set_config": (
        TENANT + "SELECT ${x}('search_path', 'tenant', false); CREATE TABLE public.t (n int);"
        "CREATE TABLE tenant.t (n int, r float8 DEFAULT random());" + COPY_T,
        "set_config",
        "single",
    ),
    "setting of a routine": (
        TENANT
        + "CREATE PROCEDURE p() LANGUAGE sql SET ${x} = tenant, public AS $$"
        + FIRES.format("crate")
        + "$$; CALL p();"
        + LOAD,
        "search_path",
        "multi",
    ),
    "cost": (
        FUNCTION.format("g()", "STABLE COST ${x}")
        + "CREATE FUNCTION f(x int) RETURNS int LANGUAGE sql AS 'SELECT x + x';"
        "CREATE TABLE t (n int, r int DEFAULT f(g()));" + COPY_T,
        "10",
        "multi",
    ),
}


@pytest.mark.parametrize("kind", SPELT_OUT_ELSEWHERE)
def test_a_placeholder_may_stand_for_what_is_spelt_out_elsewhere(kind: str) -> None:
    script, value, verdict = SPELT_OUT_ELSEWHERE[kind]
    unfilled, filled = (check(script, variables=each) for each in ({}, {"x": value}))
    assert ([write.verdict for write in unfilled.writes], errors(unfilled)) == (["unknown"], [])
    assert ([write.verdict for write in filled.writes], errors(filled)) == ([verdict], [])


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        (
            "CREATE TABLE ${x}.t (n int);"
            + FIRES.format("${x}.t")
            + "CREATE SCHEMA scratch; DROP SCHEMA scratch CASCADE; COPY ${x}.t FROM 'f'",
            "single",
        ),
        (
            "SET search_path = ${x}, public;"
            + FUNCTION.format("public.f()", "")
            + FUNCTION.format("f()", "STABLE")
            + "CREATE TABLE t (n int, r int DEFAULT f());"
            + COPY_T,
            "multi",
        ),
        (
            "CREATE TABLE p (n int, ${x} float8 DEFAULT random()); CREATE TABLE t () INHERITS (p); COPY t FROM 'f'",
            "multi",
        ),
        ("COPY crate FROM 'f' WHERE n > ${x} OR random() < 0.1", "single"),
    ],
)
def test_a_placeholder_that_is_used_in_one_way_costs_no_verdict(script: str, verdict: str) -> None:
    assert [write.verdict for write in check(script).writes] == [verdict]
