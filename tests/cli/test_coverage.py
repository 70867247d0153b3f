"""`pgmulti coverage`, and the cases that it prints."""

from pathlib import Path

import pytest

import pgmulti
from pgmulti_rules.profile import load_profile, profile_names
from support import builds
from support.command_line import refusal, report, run
from support.postgres import Server, running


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
    assert "2 writes (2 of one row)" in text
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


def reaches(kind: str, profile: str | Path, sql: str = "SELECT 1;") -> dict[tuple[str, str], dict]:
    found = report("coverage", "-", "--profile", profile, sql=sql)[kind]
    return {(each["operation"], each["rule"]): each for each in found}


@pytest.mark.parametrize("kind", ["hazards", "removed_gates"])
def test_each_script_reaches_its_hazard_or_removed_gate(kind: str) -> None:
    local = {key: each for key, each in reaches(kind, "buffered-v1").items() if key[0] != "table-sync"}
    assert len(local) >= 3
    for key, each in local.items():
        assert each["status"] == "never"
        again = reaches(kind, "buffered-v1", each["case"]["sql"])[key]
        assert (again["status"], len(again["places"]), again["case"]) == ("reached", 1, None)


def test_a_write_that_does_not_batch_reaches_no_hazard() -> None:
    key = "insert", "view-check-skipped"
    sql = reaches("hazards", "buffered-v1")[key]["case"]["sql"].replace(" g;", " g RETURNING a;")
    assert reaches("hazards", "buffered-v1", sql)[key]["status"] == "never"


def test_the_scripts_of_hazards_fail_row_by_row(newest_server: Server) -> None:
    hazards = reaches("hazards", "buffered-v1")
    for rule in ("view-check-skipped", "reads-buffered-rows"):
        script = f"BEGIN;\n{hazards['insert', rule]['case']['sql']}ROLLBACK;"
        assert "violates check" in newest_server.psql(script, check=False).stderr


def test_the_scripts_of_hazards_pass_on_the_patched_build() -> None:
    hazards = reaches("hazards", "buffered-v1")
    with running(builds.installation("buffered-v1")) as server:
        for rule in ("view-check-skipped", "reads-buffered-rows"):
            script = f"BEGIN;\n{hazards['insert', rule]['case']['sql']}SELECT count(*) FROM t; ROLLBACK;"
            assert server.psql(script).stdout == "4\n"


def test_replication_finds_the_hazard_in_a_subscribers_script(tmp_path: Path) -> None:
    hazards = reaches("hazards", "logical-apply-v1")
    for rule in ("apply-worker-stops", "reads-buffered-rows"):
        *schema, insert = hazards["apply", rule]["case"]["sql"].splitlines()
        (tmp_path / "schema.sql").write_text("\n".join(schema))
        arguments = "-", "--schema", tmp_path / "schema.sql", "--profile", "logical-apply-v1"
        assert rule in run("replication", *arguments, sql=insert).stdout


def test_only_what_a_series_changes_is_listed_by_default(tmp_path: Path) -> None:
    def listed(profile: str | Path, *options: str) -> set[tuple[str, str]]:
        lines = run("coverage", "-", "--profile", profile, *options, sql="SELECT 1;").stdout.splitlines()
        return {tuple(line.split()[:2]) for line in lines if "  never  " in line}

    of_copy = "copy", "before-row-trigger"
    changed = listed("buffered-v1")
    # The release has the second too, but only the series gives it a path to guard.
    assert {("insert", "on-conflict"), ("insert", "instead-of-trigger"), ("insert", "view-check-skipped")} <= changed
    assert of_copy not in changed and of_copy in listed("buffered-v1", "--all") & listed("pg18")
    assert reaches("gates", "buffered-v1")[of_copy]["changed"] is False

    profile = tmp_path / "mine.toml"
    profile.write_text('extends = "pg18"\n[copy]\nvolatile-default = false\nbefore-row-trigger = "stated"')
    assert listed(profile) == {("copy", "volatile-default"), ("table-sync", "volatile-default")}
