"""The gates and the hazard that the builds of the series called for, and their recorded apply cases."""

from pathlib import Path

import pytest

import pgmulti
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.project import open_project
from pgmulti.engine.replication import Replication, replication
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.profile import ProfileError, load_profile
from support.apply_cases import APPLY_CASES, scripts_of
from support.cases import Case

GENERATED = "b int GENERATED ALWAYS AS (a * 2) STORED"
MAYBE = "DO $$BEGIN IF random() < 0.5 THEN {}; END IF; END$$;"
LOAD = "INSERT INTO t (a) SELECT generate_series(1, 10)"


def profile(folder: Path, text: str, base: str = "logical-apply-v1") -> str:
    (folder / "mine.toml").write_text(f'extends = "{base}"\n{text}')
    return str(folder / "mine.toml")


def analyze(publisher: str, subscriber: str, profile: str) -> Replication:
    project = open_project(Configuration(profile=profile), [pgmulti.Source("pub.sql", publisher)])
    return replication(project, pgmulti.Source("sub.sql", subscriber))


def applied(result: Replication) -> tuple[str, set[str], set[str]]:
    [write] = [each for each in result.report.writes if (each.operation, each.target) == ("apply", "public.t")]
    return write.verdict, {each.rule for each in write.reasons}, {each.rule for each in write.hazards}


@pytest.mark.parametrize("case", APPLY_CASES, ids=lambda case: case.name)
def test_the_analyzer_agrees_with_the_apply_build(case: Case) -> None:
    scripts, [(name, seen)] = scripts_of(case), case.built.items()
    verdict, reasons, hazards = applied(analyze(scripts.publisher + scripts.changes, scripts.subscriber, name))
    fails = seen in ("stopped", "crashed")
    assert verdict == (("single" if case.header("rule") else "multi") if fails else seen)
    assert case.header("rule") in (reasons or {None})
    assert hazards == {case.header("hazard")} - {None}
    assert bool(hazards - {"reads-buffered-rows"}) == fails


@pytest.mark.parametrize("rule", ["apply-worker-stops", "apply-trigger-fails", "apply-worker-crashes"])
def test_a_hazard_is_raised_by_its_own_example(rule: str) -> None:
    example = RULES[rule].example
    assert applied(analyze(example, example, "logical-apply-v1"))[2] == {rule}


@pytest.mark.parametrize(("after", "stops"), [("stored-generated-column", True), ("before-row-trigger", False)])
def test_only_the_listed_fallbacks_stop_the_worker(tmp_path: Path, after: str, stops: bool) -> None:
    mine = profile(tmp_path, f'apply.apply-worker-stops = {{ basis = "observed", after = ["{after}"] }}')
    example = RULES["apply-worker-stops"].example
    titles = [each.title for each in analyze(example, example, mine).report.diagnostics]
    assert ("logical apply into public.t fails on mine" in titles) == stops


@pytest.mark.parametrize(
    ("schema", "verdict"),
    [
        (f"CREATE TABLE t (a int, {GENERATED});", "single"),
        ("CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a * 2) VIRTUAL);", "multi"),
        ("CREATE TABLE t (a int, b int GENERATED ALWAYS AS IDENTITY);", "multi"),
        (f"CREATE TABLE t (a int, {GENERATED}); ALTER TABLE t ALTER b DROP EXPRESSION;", "multi"),
        (f"CREATE TABLE p (a int, {GENERATED}); CREATE TABLE t () INHERITS (p);", "single"),
        ("CREATE TABLE t (a int);" + MAYBE.format(f"ALTER TABLE t ADD {GENERATED}"), "unknown"),
        (f"CREATE TABLE t (a int, {GENERATED});" + MAYBE.format("ALTER TABLE t DROP b"), "unknown"),
        (f"CREATE TABLE t (a int, {GENERATED});" + MAYBE.format("ALTER TABLE t ALTER b DROP EXPRESSION"), "unknown"),
    ],
)
def test_a_stored_generated_column(tmp_path: Path, schema: str, verdict: str) -> None:
    mine = profile(tmp_path, 'copy.stored-generated-column = "stated"')
    source = pgmulti.Source("a.sql", f"{schema} COPY t (a) FROM 'rows';")
    assert pgmulti.check(source, profile=mine).writes[-1].verdict == verdict


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        (LOAD, "multi"),
        (f"/* timed */ explain (analyze) {LOAD}", "single"),
        (f"EXPLAIN ANALYZE WITH w AS ({LOAD}) SELECT 1", "single"),
        (f"PREPARE q AS {LOAD}; EXPLAIN ANALYZE EXECUTE q", "single"),
        (f"CREATE FUNCTION f() RETURNS void LANGUAGE sql AS '{LOAD}'; EXPLAIN ANALYZE SELECT f(); SELECT f()", "multi"),
    ],
)
def test_an_insert_under_explain_analyze(tmp_path: Path, sql: str, verdict: str) -> None:
    mine = profile(tmp_path, 'insert.explain-analyze = "stated"', "buffered-v1")
    writes = pgmulti.check(pgmulti.Source("a.sql", f"CREATE TABLE t (a int); {sql};"), profile=mine).writes
    assert {write.verdict for write in writes} == {verdict}


@pytest.mark.parametrize(("alone", "batched"), [("0", 10), ("3", 7), ('"1"', 9), ('"7"', 3), ("9", 0), ("1000", 0)])
def test_any_number_of_inserts_may_go_alone(tmp_path: Path, alone: str, batched: int) -> None:
    mine = profile(tmp_path, f'apply.interleaved-inserts = {{ basis = "stated", alone = {alone} }}')
    assert [run.batched for run in analyze(f"{LOAD};", "CREATE TABLE t (a int);", mine).runs] == [batched]


@pytest.mark.parametrize("alone", ["-1", "1.5", "true", '"few"', "[1]", "10000000000"])
def test_alone_is_a_whole_number(tmp_path: Path, alone: str) -> None:
    with pytest.raises(ProfileError, match=r"apply\.interleaved-inserts\.alone: .* give a whole number"):
        load_profile(profile(tmp_path, f'apply.interleaved-inserts = {{ basis = "stated", alone = {alone} }}'))
