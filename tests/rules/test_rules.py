"""The rules do what their reference says, and no kind of statement is overlooked."""

import pglast.ast
import pytest

import pgmulti
from pgmulti.syntax.lower.dispatch import IRRELEVANT, LOWERED
from pgmulti.syntax.lower.queries import RUNNABLE
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.profile import profile_names
from support.command_line import ROOT, report, run

# The grammar builds these only inside other statements, or only for PL/pgSQL.
NEVER_AT_THE_TOP = {"PLAssignStmt", "RawStmt", "ReplicaIdentityStmt", "SetOperationStmt"}


NEEDS_A_DECLARATION = {"access-method"}  # See test_safety.py.
# Their examples need a subscriber: see test_replication.py and test_series.py.
OF_REPLICATION = {"interleaved-inserts", "conflict-resolution", "stored-generated-column"}
OF_REPLICATION |= {"apply-worker-stops", "apply-trigger-fails", "apply-worker-crashes"}


@pytest.mark.parametrize(
    "rule", sorted({rule.id for rule in RULES.values() if rule.kind == "gate"} - OF_REPLICATION - NEEDS_A_DECLARATION)
)
def test_a_gate_blocks_its_own_example(rule: str) -> None:
    source = pgmulti.Source("example.sql", RULES[rule].example)
    results = (pgmulti.check(source, profile=profile) for profile in profile_names())
    assert any(
        write.verdict == "single" and rule in {reason.rule for reason in write.reasons}
        for result in results
        if not any(diagnostic.severity == "error" for diagnostic in result.diagnostics)
        for write in result.writes
    )


@pytest.mark.parametrize(
    "rule", sorted({r.id for r in RULES.values() if r.kind in ("hazard", "note")} - OF_REPLICATION)
)
def test_a_caution_is_raised_by_its_own_example(rule: str) -> None:
    source = pgmulti.Source("example.sql", RULES[rule].example)
    assert rule in {found.rule for name in profile_names() for found in pgmulti.check(source, profile=name).diagnostics}


def test_the_reference_is_not_stale() -> None:
    fresh = run("rules", "--format", "markdown").stdout
    assert (ROOT / "docs/rules.md").read_text() == fresh, "run: pgmulti rules --format markdown > docs/rules.md"


def test_every_rule_is_listed_and_explained() -> None:
    rules = report("rules")["rules"]
    assert {rule["id"] for rule in rules} == set(RULES)
    assert all(rule["summary"] and rule["explanation"] and rule["advice"] for rule in rules)
    listed = [line.split()[:2] for line in run("rules").stdout.splitlines()]
    assert listed == [[rule["id"], rule["severity"]] for rule in rules]
    assert ["no-multi-insert-path", "none"] in listed


def test_explain_says_where_a_rule_applies() -> None:
    output = run("explain", "partitioned-target").stdout
    assert "What to do: load each partition directly." in output
    assert "    pg10 to pg11: copy, table-sync (observed)\n" in output
    assert "    append-optimized: insert (assumed)\n" in output


@pytest.mark.parametrize(
    ("write", "profile", "start"),
    [
        ("COPY t (a) FROM 'rows'", "pg18", 'supply "b" in the COPY'),
        ("COPY t FROM 'rows' (DEFAULT 'x')", "pg18", "leave out the DEFAULT option:"),
        ("COPY t (a) FROM 'rows' (DEFAULT 'x')", "pg18", 'leave out the DEFAULT option and supply "b":'),
        (
            "INSERT INTO t (a) VALUES (1)",
            "append-optimized",
            "keep the default: under this profile",
        ),
    ],
)
def test_advice_on_a_volatile_default_is_enough_to_lift_it(write: str, profile: str, start: str) -> None:
    source = pgmulti.Source("a.sql", f"CREATE TABLE t (a int, b float8 DEFAULT random()); {write};")
    [judged] = pgmulti.check(source, profile=profile).writes
    [advice] = [reason.advice for reason in judged.reasons if reason.rule == "volatile-default"]
    assert advice.startswith(start)


def test_every_statement_type_is_lowered_or_declared_irrelevant() -> None:
    grammar = {name for name in dir(pglast.ast) if name.endswith("Stmt")} - NEVER_AT_THE_TOP
    assert {f"{kind}Stmt" for kind in (*LOWERED, *IRRELEVANT)} | set(RUNNABLE) == grammar
    assert not IRRELEVANT & set(LOWERED)
