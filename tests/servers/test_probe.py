"""`pgmulti probe` on releases, and on the patched builds if they are named."""

import json
import tomllib

import pytest

from pgmulti_rules.profile import load_profile
from support import builds
from support.command_line import refusal, run
from support.postgres import running


def leftovers(server):
    names = "SELECT datname FROM pg_database UNION ALL SELECT slot_name FROM pg_replication_slots"
    return server.execute(f"SELECT * FROM ({names}) n WHERE datname LIKE 'pgmulti%'").fetchall()


def probe(server, path, *arguments):
    done = run("probe", "--dsn", server.dsn(), "-o", path, "--format=json", *arguments)
    assert done.returncode in (0, 1), done.stderr
    result = json.loads(done.stdout)
    assert result["profile"] == path.read_text()
    assert leftovers(server) == []
    return done.returncode, result


def rule_ids(rules):
    return {operation: {gate.rule.id for gate in gates} for operation, gates in rules.items()}


def test_a_release_gives_its_own_profile(server, tmp_path):
    status, result = probe(server, tmp_path / "probed.toml")
    assert (result["unexpressed"], result["undecided"], result["failures"], status) == ([], [], [], 0)
    assert tomllib.loads(result["profile"]).keys() == {"description", "extends"}
    assert load_profile(str(tmp_path / "probed.toml"))[2:] == load_profile(f"pg{server.major}")[2:]
    assert {"single", "multi"} == {verdict for case in result["cases"] for verdict in case["observed"].values()}


def test_a_failed_run_leaves_the_old_file(tmp_path):
    (path := tmp_path / "probed.toml").write_text("kept")
    message = refusal("probe", "--dsn", f"host={tmp_path} password=hunter2", "-o", path)
    assert message.startswith("cannot connect") and "hunter2" not in message
    assert path.read_text() == "kept"


@pytest.mark.parametrize(("output", "message"), [("missing/p.toml", "there is no folder"), (".", "name of a file")])
def test_a_bad_output_is_refused_before_connecting(output, message, tmp_path):
    assert message in refusal("probe", "--dsn", f"host={tmp_path}", "-o", output, cwd=tmp_path)


def test_the_second_server_is_needed_and_named(tmp_path):
    assert "--against" in refusal("probe", "--dsn", f"host={tmp_path}", "--measure")
    message = refusal("probe", "--dsn", f"host={tmp_path}", "--against", f"host={tmp_path}")
    assert message.startswith("--against: cannot connect")


@builds.needs("buffered-v1")
def test_the_buffered_build_gives_its_profile_with_its_hazards(newest_server, tmp_path):
    with running(builds.installation("buffered-v1")) as build:
        status, result = probe(build, tmp_path / "probed.toml", "--against", newest_server.dsn())
    assert (status, result["unexpressed"]) == (1, []) and result["differences"]
    hazards = rule_ids(load_profile(str(tmp_path / "probed.toml")).cautions)["insert"]
    assert hazards == {"reads-buffered-rows", "view-check-skipped"}
    assert rule_ids(load_profile(str(tmp_path / "probed.toml")).gates) == rule_ids(load_profile("buffered-v1").gates)


@builds.needs("logical-apply-v1")
def test_the_apply_build_gives_its_gates_and_its_faults(tmp_path):
    with running(builds.installation("logical-apply-v1"), {"wal_level": "logical"}) as build:
        status, result = probe(build, tmp_path / "probed.toml")
    written = load_profile(str(tmp_path / "probed.toml"))
    gates = {"partitioned-target", "before-row-trigger", "stored-generated-column", "interleaved-inserts"}
    assert rule_ids(written.gates)["apply"] == gates
    assert "apply-worker-stops" in rule_ids(written.cautions)["apply"]
    assert status == 1 and "worker-stops" in {fault["kind"] for fault in result["subscriber"]["faults"]}
