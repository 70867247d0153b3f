"""Functions whose expansion never ends, or doubles at each level. Followed naively, these would never finish."""

import pytest

import pgmulti
from support.scripts import check, errors

pytestmark = pytest.mark.slow

LEVELS = 40
LABELS = ("VOLATILE", "STABLE", "IMMUTABLE")
# The parameter, the first function's body, the body of one that calls f, and the arguments of the outermost call.
CHAINS = {
    "no argument": ("", "1", "f() + f()", ""),
    "the same argument": ("x int", "x", "f(x) + f(x)", "1"),
    "other arguments": ("x int", "x", "f(x * 2) + f(x * 2 + 1)", "1"),
    "one in the other": ("x int", "x + 1", "f(f(x))", "1"),
    "a stable argument": ("x int", "x + 1", "f(f(x))", "pg_backend_pid()"),
    "in a branch": ("x int", "x", "CASE f(x) WHEN 1 THEN f(2) ELSE 0 END", "pg_backend_pid()"),
    "in defaults": ("x int DEFAULT f(), y int DEFAULT f()", "1", "x + y", ""),
}
USES = {
    "default": "CREATE TABLE t (a int, b int DEFAULT {});\nCOPY t (a) FROM 'f';",
    "added column": "CREATE TABLE t (a int);\nALTER TABLE t ADD b int DEFAULT {};",
    "select": "SELECT {};",
    "insert": "CREATE TABLE t (a int);\nINSERT INTO t SELECT {};",
}
NEXT = "COPY crate FROM 'f';\nCOPY slow FROM 'f';"


def function(name, parameters, body, label="VOLATILE", result="int"):
    return (
        f"CREATE OR REPLACE FUNCTION {name}({parameters}) RETURNS {result} {label} LANGUAGE sql AS $$SELECT {body}$$;\n"
    )


def chain(parameters, first, later, label, result="int", levels=LEVELS):
    script = function("f0", "" if "DEFAULT" in parameters else parameters, first, label, result)
    for level in range(1, levels + 1):
        previous = f"f{level - 1}("
        script += function(
            f"f{level}", parameters.replace("f(", previous), later.replace("f(", previous), label, result
        )
    return script


def verdicts_on_t(functions, use, call, **options):
    """The statements that come next must be judged as if nothing had happened."""
    report = check(f"{functions}{USES[use].format(call)}\n{NEXT}", **options)
    assert errors(report) == []
    assert [write.verdict for write in report.writes[-2:]] == ["multi", "single"]
    return [write.verdict for write in report.writes[:-2]]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("shape", CHAINS)
def test_a_chain_without_a_volatile_call(shape, label, use):
    parameters, first, later, arguments = CHAINS[shape]
    said = verdicts_on_t(chain(parameters, first, later, label), use, f"f{LEVELS}({arguments})")
    assert said == {"default": ["multi"], "insert": ["single"]}.get(use, [])


@pytest.mark.parametrize("use", ["default", "added column"])
@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("shape", [shape for shape in CHAINS if shape != "in defaults"])
def test_a_chain_that_ends_in_a_volatile_call(shape, label, use):
    parameters, first, later, arguments = CHAINS[shape]
    functions = chain(parameters, f"{first} + random()::int", later, label)
    # Under another label the first function is not inlined, and so hides its call.
    hidden = ["multi"] if use == "default" else []
    assert verdicts_on_t(functions, use, f"f{LEVELS}({arguments})") == (["single"] if label == "VOLATILE" else hidden)


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize(
    ("result", "first", "later", "call"),
    [
        ("text", "'a'", "f() || f()", "length({})"),
        ("numeric", "1.1", "f() * f()", "{}"),
        ("int[]", "ARRAY[1]", "ARRAY[f(), f()]", "cardinality({})"),
        ("bool", "now() IS NULL", "f() OR NOT f()", "{}::int"),
    ],
)
def test_a_value_that_doubles(result, first, later, call, label):
    assert verdicts_on_t(chain("", first, later, label, result), "default", call.format(f"f{LEVELS}()")) == ["multi"]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("size", [1, 2, 5], ids="ring of {}".format)
@pytest.mark.parametrize("body", ["f(x)", "f(x + 1) + f(x + 2)", "CASE WHEN x > 0 THEN f(x - 1) ELSE 0 END"])
def test_recursion(body, size, label, use):
    """The planner leaves the call that would enter a function again, so the label of that one decides."""
    functions = "".join(
        function(f"f{n}", "x int", body.replace("f(", f"f{(n + 1) % size}("), label) for n in range(size)
    )
    said = verdicts_on_t(functions, use, "f0(30)")
    blocks = use == "insert" or (label == "VOLATILE" and use != "select")
    assert said == (["single"] if blocks else ["multi"] if use == "default" else [])


def test_a_default_that_calls_its_own_function():
    functions = function("f", "x int DEFAULT 1", "x") + function("f", "x int DEFAULT f()", "x")
    assert len(verdicts_on_t(functions, "default", "f()")) == 1


def test_functions_that_all_call_each_other():
    """The planner would try every order of them."""
    body = " + ".join(f"f{n}()" for n in range(14))
    functions = "".join(function(f"f{n}", "", body) for n in range(14))
    assert verdicts_on_t(functions, "default", "f0()") in (["single"], ["unknown"])


def test_a_chain_too_long_to_follow():
    functions = chain("", "random()::int", "f() + f()", "VOLATILE", levels=400)
    assert verdicts_on_t(functions, "default", "f400()") in (["single"], ["unknown"])


@pytest.mark.parametrize("label", LABELS)
def test_a_chain_in_a_query_that_a_profile_examines(label):
    functions = chain("", "random()::int", "f() + f()", label)
    said = verdicts_on_t(functions, "insert", f"f{LEVELS}()", profile="table-modify-v19")
    assert len(said) == 1 and said != ["unknown"]


@pytest.mark.parametrize(
    ("change", "on_13", "on_14"),
    [
        ("ADD c bool DEFAULT f('{1}')", [], ["unknown"]),
        ("ALTER b TYPE bool USING b AND f('{1}')", [], ["unknown"]),
        ("ALTER b TYPE bool USING b AND f('{2}')", ["single"], ["single"]),
        ("ALTER b TYPE bool USING b AND (true OR f('{1}'))", [], []),
    ],
)
def test_a_rewrite_that_depends_on_the_minor(change, on_13, on_14):
    """15.18 and 18.4 inline f, and 15.20 and 18.6 do not. The corpus has the cases with COPY."""
    sql = f"""CREATE FUNCTION f(int[]) RETURNS bool STRICT LANGUAGE sql AS 'SELECT 1 = ANY ($1)';
CREATE TABLE t (b bool);
ALTER TABLE t {change};"""
    for profile, verdicts in (("pg13", on_13), ("pg14", on_14), ("pg18", on_14)):
        writes = pgmulti.check(pgmulti.Source("a.sql", sql), profile=profile).writes
        assert [write.verdict for write in writes] == verdicts
