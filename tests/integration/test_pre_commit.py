"""The hook, run by pre-commit itself, and how `--hook` places a commit's files."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from support.command_line import ENVIRONMENT, ROOT, refusal, report
from support.scripts import write_files

TABLE = "CREATE TABLE t (a int, b float8);\n"
BLOCKER = "ALTER TABLE t ALTER b SET DEFAULT random();\n"
HARMLESS = "ALTER TABLE t ADD c int;\n"
Commit = Callable[[dict[str, str]], subprocess.CompletedProcess[str]]
_ENVIRONMENT = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("GIT_")} | {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{who}_{what}": "test@example.org" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}


def git(folder: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=folder, env=_ENVIRONMENT, text=True)


def committer(project: Path, hooks: Path) -> Commit:
    """Makes a repository with the hook installed. A commit that the hook refuses is thrown away."""
    environment = _ENVIRONMENT | {"PRE_COMMIT_HOME": str(hooks.with_name("cache"))}
    repository = {"repo": str(hooks), "rev": git(hooks, "rev-parse", "HEAD").strip(), "hooks": [{"id": "pgmulti"}]}
    write_files(project, {".pre-commit-config.yaml": json.dumps({"repos": [repository]})})
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(project, *arguments)
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=project, env=environment, check=True)

    def commit(files: dict[str, str]) -> subprocess.CompletedProcess[str]:
        write_files(project, files)
        git(project, "add", ".")
        command = ["git", "commit", "-qm", "Change"]
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, timeout=600)
        git(project, "reset", "-q", "--hard")
        return done

    return commit


def copy_of_the_working_tree(hooks: Path) -> Path:
    for name in ("analyzer", "rules"):
        shutil.copytree(ROOT / name, hooks / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, hooks)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        git(hooks, *arguments)
    return hooks


# One test, since pre-commit builds an environment from the package index, and parallel workers would each do so.
@pytest.mark.slow
def test_commits_through_pre_commit(tmp_path: Path) -> None:
    commit = committer(tmp_path / "project", copy_of_the_working_tree(tmp_path / "hooks"))

    def passes(files: dict[str, str]) -> None:
        done = commit(files)
        assert done.returncode == 0 and "Passed" in done.stderr, done.stderr

    def refused(files: dict[str, str]) -> str:
        done = commit(files)
        assert done.returncode == 1 and "exit code: 1" in done.stderr, done.stderr
        return done.stderr

    assert "Skipped" in (first := commit({"notes.txt": "no SQL"})).stderr, first.stderr

    # Without a configuration, a migration follows those in its folder.
    passes({"db/1_t.up.sql": TABLE, "db/1_t.down.sql": "DROP TABLE t;"})
    many = {f"db/{number}_more.up.sql": f"ALTER TABLE t ADD c{number} int;" for number in range(2, 20)}
    output = refused(many | {"db/20_default.up.sql": BLOCKER})
    assert "warning[lost-multi-insert]" in output and "db/20_default.up.sql:1:" in output
    assert output.count("pg18, golang-migrate: ") == 1

    # With one, it follows the configured history, and gets the configured severity.
    configuration = 'paths = ["db", "later"]\nprofile = "pg16"\nbulk-loaded = ["t"]\n'
    passes({"pgmulti.toml": configuration, "later/a.sql": HARMLESS})
    output = refused({"later/b.sql": BLOCKER})
    assert "error[lost-multi-insert]" in output and "pg16, golang-migrate: " in output


def findings(folder: Path, files: dict[str, str], *named: str) -> list[tuple[str, str]]:
    write_files(folder, files)
    diagnostics = report("check", "--hook", *(named or sorted(files)), cwd=folder)["diagnostics"]
    return [(each["path"], each["rule"]) for each in diagnostics]


@pytest.mark.parametrize(
    ("first", "second", "down"),
    [
        ("m/2_a.up.sql", "m/10_b.up.sql", "m/2_a.down.sql"),
        ("2_a.up.sql", "10_b.up.sql", "2_a.down.sql"),
        ("m/V2__a.sql", "m/V10__b.sql", "m/U2__a.sql"),
        ("m/2024_a/up.sql", "m/2025_b/up.sql", "m/2024_a/down.sql"),
    ],
)
def test_a_migration_follows_its_folder(first: str, second: str, down: str, tmp_path: Path) -> None:
    files = {first: TABLE, second: BLOCKER, down: "DROP TABLE t;"}
    assert findings(tmp_path, files) == findings(tmp_path, files, second) == [(second, "lost-multi-insert")]
    assert findings(tmp_path, files, down) == []


def test_a_folder_of_down_migrations_stops_no_commit(tmp_path: Path) -> None:
    assert findings(tmp_path, {"undo/1_a.down.sql": "DROP TABLE t;"}) == []


def test_an_old_finding_does_not_stop_a_new_migration(tmp_path: Path) -> None:
    assert findings(tmp_path, {"m/1.sql": TABLE, "m/2.sql": BLOCKER, "m/3.sql": HARMLESS}, "m/3.sql") == []


def test_unrelated_files_do_not_collide(tmp_path: Path) -> None:
    assert findings(tmp_path, dict.fromkeys(["a/1.sql", "b/1.sql", "a/dump.sql", "schema.sql"], TABLE)) == []


def test_a_file_outside_the_configured_paths_is_judged_alone(tmp_path: Path) -> None:
    write_files(tmp_path, {"pgmulti.toml": 'paths = ["m"]'})
    files = {"dump.sql": TABLE, "m/1.sql": TABLE, "schema.sql": TABLE, "typo.sql": "SELEC;"}
    assert findings(tmp_path, files) == [("typo.sql", "syntax-error")]


@pytest.mark.parametrize("option", [[], ["--update-baseline"]])
def test_the_hook_writes_no_baseline(option: list[str], tmp_path: Path) -> None:
    write_files(tmp_path, {"1.sql": TABLE})
    assert "baseline" in refusal("check", "--hook", "1.sql", "--baseline", "b.json", *option, cwd=tmp_path)
    assert not (tmp_path / "b.json").exists()
