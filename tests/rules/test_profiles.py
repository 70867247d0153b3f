"""The built-in profiles' listing, and profiles that users write."""

from pathlib import Path

import pytest

from support.command_line import refusal, report, run, verdicts

INSERT = "CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3) RETURNING a;"
MINE = """
description = "INSERT batches"
extends = "pg17"
[insert]
no-multi-insert-path = false
returning = "source"
"""


def test_built_in_profiles_are_listed_releases_first() -> None:
    profiles = report("profiles")["profiles"]
    assert [(each["name"], each["server"]) for each in profiles[:9]] == [(f"pg{n}", n) for n in range(10, 19)]
    assert "append-optimized" in [each["name"] for each in profiles[9:]]
    assert [line.split()[0] for line in run("profiles").stdout.splitlines()] == [each["name"] for each in profiles]


def test_what_the_mail_leaves_open_is_assumed() -> None:
    [profile] = report("profiles", "append-optimized")["profiles"]
    assumed = {gate["rule"] for gate in profile["gates"]["insert"] if gate["basis"] == "assumed"}
    assert assumed == {"row-trigger", "on-conflict", "returning", "partitioned-target", "foreign-table"}
    assert "    row-trigger (assumed, triggers = internal)\n" in run("profiles", "append-optimized").stdout


def test_a_profile_removes_and_replaces_gates(tmp_path: Path) -> None:
    (tmp_path / "mine.toml").write_text(MINE)
    document = report("check", "-", "--profile", "mine.toml", sql=INSERT, cwd=tmp_path)
    assert document["profile"] == "mine"
    batched, blocked = document["writes"]
    assert (batched["verdict"], blocked["verdict"]) == ("multi", "single")
    assert [(reason["rule"], reason["basis"]) for reason in blocked["reasons"]] == [("returning", "source")]


def test_extends_is_relative_to_the_file(tmp_path: Path) -> None:
    (tmp_path / "mine.toml").write_text(MINE)
    (tmp_path / "more.toml").write_text('extends = "mine.toml"\ninsert.returning = false')
    assert verdicts("-", "--profile", tmp_path / "more.toml", sql=INSERT) == ["multi", "multi"]
    assert report("profiles", tmp_path / "more.toml")["profiles"][0]["server"] == 17


def test_the_reloption_is_an_error_unless_the_profile_has_it() -> None:
    sql = "CREATE TABLE t (a int) WITH (append_optimized = on);"
    [error] = report("check", "-", sql=sql)["diagnostics"]
    assert (error["rule"], error["severity"]) == ("unrecognized-reloption", "error")
    assert report("check", "-", "--profile", "append-optimized", sql=sql)["diagnostics"] == []


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("extends = ", "not valid TOML"),
        ("", "server: missing; choose from 10, 11"),
        ("server = 9", "server: 9 is not valid"),
        ('server = "18"', "server: '18' is not valid"),
        ("server = 18", "copy: missing; a profile without `extends` lists every operation"),
        ('extends = "bad.toml"', "extends: the profile extends itself"),
        ('extends = "pg99"', 'extends: unknown profile "pg99"'),
        ('extends = "pg18"\n[update]', "update: unknown key; choose from description"),
        ('extends = "pg18"\ncopy = 1', "copy: expected a table"),
        ('extends = "pg18"\nreloptions = "x"', "reloptions: expected a list"),
        (
            'extends = "pg18"\ncopy.volatile = false',
            "copy.volatile: unknown key; choose from access-method, append-optimized-off",
        ),
        ('extends = "pg18"\ncopy.returning = true', "copy.returning.basis: True is not valid; choose from observed"),
        ('extends = "pg18"\ncopy.returning = {}', "copy.returning.basis: missing"),
        (
            'extends = "pg18"\ncopy.volatile-default = {basis = "stated", columns = "some"}',
            "copy.volatile-default.columns: 'some' is not valid; choose from used, all",
        ),
    ],
)
def test_a_fault_names_the_file_and_the_key(text: str, start: str, tmp_path: Path) -> None:
    (tmp_path / "bad.toml").write_text(text)
    assert refusal("check", "-", "--profile", "bad.toml", cwd=tmp_path).startswith(f"bad.toml: {start}")


def test_a_number_needs_no_quotes(tmp_path: Path) -> None:
    (tmp_path / "mine.toml").write_text('extends = "pg18"\napply.interleaved-inserts = {basis = "stated", alone = 7}')
    assert "interleaved-inserts (stated, alone = 7)" in run("profiles", "mine.toml", cwd=tmp_path).stdout


def test_a_missing_or_binary_file(tmp_path: Path) -> None:
    assert refusal("profiles", "mine.toml", cwd=tmp_path) == "mine.toml: No such file or directory"
    (tmp_path / "mine.toml").write_bytes(b"\xff\xfe\x00")
    assert refusal("profiles", "mine.toml", cwd=tmp_path).startswith("mine.toml: not valid TOML")
