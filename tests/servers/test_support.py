"""The test servers are private and leave nothing behind, and the observer tells verdicts from failures."""

from pathlib import Path

import psycopg
import pytest

from support.cases import Case
from support.postgres import Server, ServerError, running
from support.record import with_observations
from support.wal import Observation, observe


def case_of(script: str) -> Case:
    return Case("sample", Path("sample.sql"), 1, f"-- case: sample\n{script}")


def test_server_is_the_version_it_claims_and_has_no_tcp(server: Server) -> None:
    version, addresses = server.psql("SHOW server_version_num; SHOW listen_addresses;").stdout.splitlines()
    assert (int(version) // 10000, addresses) == (server.major, "")


def test_scratch_leaves_nothing_behind(newest_server: Server) -> None:
    for _ in range(2):
        with newest_server.scratch() as outer, newest_server.scratch() as inner:
            newest_server.psql("CREATE ROLE loader; CREATE TABLE t (a int);", outer)
            with psycopg.connect(newest_server.dsn(inner)) as connection:
                connection.execute("CREATE TABLE t (a int)")


def test_cluster_takes_settings_and_is_removed_after_a_failure(newest_server: Server) -> None:
    with pytest.raises(ServerError), running(newest_server.installation, {"wal_level": "logical"}) as server:
        assert server.psql("SHOW wal_level").stdout == "logical\n"
        server.psql("SELECT 1 / 0")
    assert not server.home.exists()


def test_write_in_an_open_transaction_is_observed(server: Server) -> None:
    case = case_of("BEGIN;\nCREATE TABLE t (a int);\n-- judged\nCOPY t FROM stdin;\n1\n2\n\\.\n")
    assert observe(server, case) == Observation("multi")


def test_script_that_quits_early_is_no_rejection(newest_server: Server) -> None:
    with pytest.raises(ServerError):
        observe(newest_server, case_of("-- judged\n\\quit\n"))


def test_recording_keeps_the_majors_that_did_not_run() -> None:
    case = case_of("-- observed: 10-18 multi\n-- judged\nSELECT;\n")
    text = with_observations(case, {12: Observation(None), 18: Observation("single")})
    assert text == case.text.replace("10-18 multi", "10-11 multi, 13-17 multi, 18 single")
