"""`pgmulti coverage`, and the cases that it prints."""

from pathlib import Path

import pytest

import pgmulti
from pgmulti_rules.profile import load_profile, profile_names
from support.command_line import refusal, report, run
from support.postgres import Server


def obstacle(profile: str, operation: str, rule: str) -> str:
    """Why no case can have this gate alone, if none can."""
    server = load_profile(profile).server
    if operation in ("table-sync", "apply"):
        return "never decides" if rule in ("instead-of-trigger", "volatile-where") else "only `pgmulti replication`"
    if (operation == "merge" and server < 15) or (operation, rule, server) == ("copy", "foreign-table", 10):
        return "rejects"
    is_overshadowed = {
        ("copy", "partition-transition-table"): server < 12,
        ("insert", "foreign-table"): server < 14,
        ("insert", "instead-of-trigger"): profile not in ("buffered-v1", "table-modify-v19"),
    }
    return "cannot stand alone" if is_overshadowed.get((operation, rule)) else ""


@pytest.mark.parametrize("profile", profile_names())
def test_each_case_reaches_its_gate_alone(profile: str) -> None:
    gates = report("coverage", "-", "--profile", profile, sql="SELECT 1;")["gates"]
    assert len(gates) == sum(map(len, load_profile(profile).gates.values()))
    for gate in gates:
        case, why_not = gate["case"], obstacle(profile, gate["operation"], gate["rule"])
        assert gate["status"] == "never" and case["alone"] == (not why_not) and why_not in (case["note"] or ""), gate
        assert bool(case["sql"]) == (why_not in ("", "cannot stand alone")), gate
        if case["sql"]:
            checked = pgmulti.check(pgmulti.Source("case.sql", case["sql"]), profile=profile)
            write = checked.writes[-1]
            assert write.operation == gate["operation"]
            assert not [found for found in checked.diagnostics if found.severity == "error"]
            found = {(reason.rule, reason.basis) for reason in write.reasons}
            if gate["rule"] == "access-method":
                assert {rule for rule, _ in found} == {"unknown-access-method"}
            else:
                assert write.verdict == "single" and (gate["rule"], gate["basis"]) in found, gate
                assert (len(found) == 1) == case["alone"], gate


def test_the_cases_run_on_a_server(newest_server: Server) -> None:
    cases = {
        gate["case"]["sql"] for gate in report("coverage", "-", "--profile", "buffered-v1", sql="SELECT 1;")["gates"]
    }
    for sql in filter(None, cases):
        if "FOREIGN" not in sql and (newest_server.major >= 15 or not ("MERGE" in sql or "WHERE" in sql)):
            newest_server.psql(f"BEGIN;\n{sql}ROLLBACK;")


def test_alone_beside_and_never() -> None:
    sql = """CREATE TABLE t (a int);
        INSERT INTO t VALUES (1) RETURNING a;
        INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING RETURNING a;"""
    gates = report("coverage", "-", "--profile", "buffered-v1", sql=sql)["gates"]
    seen = {gate["rule"]: (gate["status"], bool(gate["case"])) for gate in gates if gate["status"] != "never"}
    assert seen == {"returning": ("alone", False), "on-conflict": ("beside", True)}
    text = run("coverage", "-", "--profile", "buffered-v1", sql=sql).stdout
    assert (
        "-:3:9, beside returning" in text
        and "on-conflict (local tables): only reached together with another gate\nCREATE" in text
    )


def test_two_gates_of_one_rule_are_told_apart() -> None:
    def row_triggers(sql: str) -> list[dict]:
        gates = report("coverage", "-", "--profile", "append-optimized", sql=sql)["gates"]
        return [gate for gate in gates if gate["rule"] == "row-trigger"]

    assert [gate["status"] for gate in row_triggers(row_triggers("SELECT 1;")[1]["case"]["sql"])] == ["never", "alone"]


def test_a_declared_access_method_blocks(tmp_path: Path) -> None:
    profile = tmp_path / "ours.toml"
    profile.write_text('extends = "pg18"\n[copy]\naccess-method = { basis = "stated", falls-back = ["zed"] }')
    gate = next(
        g
        for g in report("coverage", "-", "--profile", profile, sql="SELECT 1;")["gates"]
        if g["rule"] == "access-method"
    )
    [write] = pgmulti.check(pgmulti.Source("case.sql", gate["case"]["sql"]), profile=profile).writes
    assert [reason.rule for reason in write.reasons] == ["access-method"]


def test_errors_are_shown() -> None:
    assert "syntax-error" in run("coverage", "-", sql="INSRT INTO t VALUES (1);").stdout
    assert "nothing to read" in refusal("coverage")
