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
