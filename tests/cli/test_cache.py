"""Checkpoints on disk change no result."""

import enum
import os
import pickle
import random
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pgmulti.catalog.bound import Value
from pgmulti.engine.cache import folder, plain_data
from pgmulti.engine.check_project import check_project
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.project import open_project
from pgmulti.engine.tables import audit_project
from pgmulti.lsp.workspace import Workspace
from support.command_line import ROOT, run
from support.project import BLOCK, COPY, FIRST, HISTORY, SECOND, THIRD, write

STATEMENTS = (
    "CREATE TABLE IF NOT EXISTS t{n} (id serial PRIMARY KEY, a numeric DEFAULT 1.5);",
    "ALTER TABLE t{n} ALTER a SET DEFAULT random();",
    "ALTER TABLE t{n} ALTER a SET DEFAULT f();",
    "ALTER TABLE t{n} ALTER id TYPE bigint;",
    "ALTER TABLE t{n} RENAME TO t{m};",
    "DROP TABLE IF EXISTS t{n} CASCADE;",
    "CREATE OR REPLACE FUNCTION f() RETURNS float8 LANGUAGE sql AS 'SELECT {n}::float8';",
    "CREATE OR REPLACE FUNCTION f() RETURNS float8 LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';",
    "CREATE OR REPLACE VIEW v{m} AS SELECT * FROM t{n};",
    "DO $$BEGIN IF random() > 0.5 THEN ALTER TABLE t{n} ADD b float8 DEFAULT random(); END IF; END$$;",
    "ALTER TABLE :name ALTER a SET DEFAULT random();",
    "COPY t{n} (id) FROM 'rows';",
    "COPY t{n} (id) FROM 'rows'; -- pgmulti: ignore[volatile-default]",
    "INSERT INTO t{n} (a) VALUES (1), (2);",
    "\\ir ../parts/{n}.sql",
    "SELEC 1;",
)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PGMULTI_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


def replayed(*paths, **keys) -> list[str]:
    """The scripts that `check` runs. Its report has to be that of a run without the cache."""
    ran, configuration = [], Configuration(**keys)
    cached = check_project(open_project(configuration._replace(uses_cache=True), paths), lambda *at: ran.append(at[2]))
    assert cached == check_project(open_project(configuration, paths))
    return ran


def script(chance: random.Random, statements=STATEMENTS) -> str:
    chosen = chance.choices(statements, k=chance.randint(1, 3))
    return "".join(each.format(n=chance.randrange(3), m=chance.randrange(3)) + "\n" for each in chosen)


@pytest.mark.parametrize("seed", range(3))
def test_any_edit_gives_the_results_of_a_run_without_the_cache(tmp_path, seed):
    chance, skipped = random.Random(seed), 0
    write(tmp_path, {f"db/{10 * n}_step.sql": script(chance) for n in range(1, 12)})
    write(tmp_path, {"db/0_start.sql": "".join(STATEMENTS[0].format(n=n) for n in range(3))})
    for _ in range(25):
        files = sorted(Path("db").iterdir())
        file, new, part = chance.choice(files[1:]), f"db/{chance.randrange(200)}_new.sql", chance.randrange(3)
        match chance.randrange(6):
            case 0:
                file.write_text(script(chance))
            case 1:
                write(tmp_path, {new: script(chance)})
            case 2:
                file.rename(new)
            case 3:
                file.unlink()
            case 4:
                write(tmp_path, {f"parts/{part}.sql": script(chance, STATEMENTS[:-2])})
            case 5:
                Path(f"parts/{part}.sql").unlink(missing_ok=True)
        keys = chance.choice([{}, {}, {"variables": {"name": "t1"}}, {"profile": "buffered-v1"}, {"tool": "dbmate"}])
        skipped += len(open_project(Configuration(**keys), ["db"]).scripts) - len(replayed("db", **keys))
        project = open_project(Configuration(**keys), ["db"])
        cached = project._replace(configuration=project.configuration._replace(uses_cache=True))
        assert audit_project(cached) == audit_project(project)
    assert skipped > 25


def test_only_the_end_of_a_history_runs_again(tmp_path):
    write(tmp_path, HISTORY)
    assert replayed("db") == [FIRST, SECOND, THIRD]
    assert replayed("db") == []
    write(tmp_path, {"db/4_load.up.sql": COPY})
    assert replayed("db") == ["db/4_load.up.sql"]
    write(tmp_path, {THIRD: ""})
    assert replayed("db") == [THIRD, "db/4_load.up.sql"]


def test_the_example_project_is_restored_whole():
    paths = ROOT / "corpus/example/migrations", ROOT / "corpus/example/load.sql"
    assert replayed(*paths) and not replayed(*paths)


def test_a_lone_script_is_kept_with_the_files_that_it_includes(tmp_path):
    write(tmp_path, {**HISTORY, "all.sql": f"\\i {FIRST}\n\\i {THIRD}\n{COPY}"})
    assert replayed("all.sql") and not replayed("all.sql")
    write(tmp_path, {THIRD: ""})
    assert replayed("all.sql")


def test_a_change_to_a_profiles_file_is_noticed(tmp_path):
    write(tmp_path, {**HISTORY, "mine.toml": 'extends = "pg18"'})
    assert replayed("db", profile="mine.toml") and not replayed("db", profile="mine.toml")
    write(tmp_path, {"mine.toml": 'extends = "pg18"\n[copy]\nvolatile-default = false'})
    assert len(replayed("db", profile="mine.toml")) == 3


def test_a_tools_settings_file_that_turns_up_is_noticed(tmp_path):
    write(tmp_path, {"db/V1__a.sql": HISTORY[FIRST], "db/V2__b.sql": BLOCK.replace("events", "${table}")})
    assert replayed("db") and not replayed("db")
    write(tmp_path, {"flyway.conf": "flyway.placeholders.table=events\n"})
    assert replayed("db")


def test_a_file_that_joins_a_changelogs_folder_is_noticed(tmp_path):
    master = '<databaseChangeLog><includeAll path="parts" relativeToChangelogFile="true"/></databaseChangeLog>'
    write(tmp_path, {"db/master.xml": master, "db/parts/1.sql": HISTORY[FIRST], "load.sql": COPY})
    assert replayed("db", "load.sql") and not replayed("db", "load.sql")
    write(tmp_path, {"db/parts/2.sql": BLOCK})
    assert replayed("db", "load.sql")


def test_a_filter_that_changes_is_noticed(tmp_path):
    project = open_project(Configuration(uses_cache=True), [write(tmp_path, HISTORY) / "db"])
    for shown, rule in ((SECOND, "table-rewrite"), (THIRD, "lost-multi-insert"), (SECOND, "table-rewrite")):
        report = check_project(project, is_changed=lambda script, path, shown=shown: path.endswith(shown))
        assert [each.rule for each in report.diagnostics] == [rule]


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[:-9], lambda old: old.replace(b"events", b"eventz")]
)
def test_a_damaged_file_is_replaced(tmp_path, cache, damage):
    write(tmp_path, HISTORY)
    replayed("db")
    [file] = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert len(replayed("db")) == 3 and not replayed("db")


def test_a_cache_that_cannot_be_written_changes_nothing(tmp_path, cache):
    write(tmp_path, {**HISTORY, cache.name: "a file in the folder's place"})
    assert len(replayed("db")) == len(replayed("db")) == 3


def test_loading_runs_no_code(tmp_path, cache):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    write(tmp_path, HISTORY)
    replayed("db")
    [file] = cache.iterdir()
    folder.write(file.stem, pickle.dumps(MakesFolder()))
    assert len(replayed("db")) == 3 and not (tmp_path / "made").exists()
    for name in (b"os", b"os.system", b"Path", b"write"):
        with pytest.raises(pickle.UnpicklingError):
            plain_data.loads(b"\x80\x04cpgmulti.engine.cache.folder\n" + name + b"\n.")


def test_an_enum_is_restored_though_python_would_pickle_it_by_getattr(monkeypatch):
    monkeypatch.setattr(enum.Enum, "__reduce_ex__", lambda self, protocol: (getattr, (type(self), self.name)))
    assert plain_data.loads(plain_data.dumps(list(Value))) == list(Value)


def test_the_files_used_least_recently_make_room(cache, monkeypatch):
    monkeypatch.setattr(folder, "_MOST_BYTES", 2500)
    write(cache, {"notes.txt": "not ours" * 1000})
    for age, key in enumerate("abc"):
        folder.write(key, bytes(1000))
        os.utime(cache / f"{key}.checkpoints", (age, age))
    assert sorted(each.stem for each in cache.iterdir()) == ["b", "c", "notes"]


@pytest.mark.parametrize("arguments", [("check", "db"), ("tables", "db"), ("check", "--hook", THIRD)])
def test_the_commands_keep_a_private_cache_unless_told_not_to(tmp_path, cache, arguments):
    def output(*more):
        return run(*arguments, *more, cwd=tmp_path, PGMULTI_CACHE_DIR=str(cache)).stdout

    write(tmp_path, HISTORY)
    wanted = output("--no-cache")
    assert "random()" in wanted and not cache.exists()
    with ThreadPoolExecutor(2) as threads:
        at_once = [threads.submit(output) for _ in range(2)]
    assert [*(each.result() for each in at_once), output()] == [wanted] * 3
    assert [stat.S_IMODE(each.stat().st_mode) for each in (cache, *cache.iterdir())] == [0o700, 0o600]


def test_the_editor_starts_from_checkpoints(tmp_path):
    fillers = {f"db/{n}_nothing.up.sql": "SELECT 1;" for n in range(4, 12)}
    write(tmp_path, {**HISTORY, **fillers, "db/12_load.up.sql": COPY})

    def rules(workspace, name, **unsaved):
        path = str(tmp_path / name)
        workspace.set_buffers({path: Path(path).read_text(), **unsaved})
        return [each.rule for each in workspace.analyze(path).diagnostics]

    assert rules(Workspace(uses_cache=True), "db/12_load.up.sql") == ["volatile-default"]
    workspace, pauses = Workspace(uses_cache=True), []
    workspace.pause = lambda: pauses.append(None)
    assert rules(workspace, "db/12_load.up.sql") == ["volatile-default"] and len(pauses) < len(fillers)
    assert rules(workspace, THIRD) == ["lost-multi-insert"]
    assert rules(workspace, "db/12_load.up.sql") == ["volatile-default"]
    assert rules(Workspace(uses_cache=True), "db/12_load.up.sql", **{str(tmp_path / THIRD): ""}) == []
    assert rules(Workspace(uses_cache=True), "db/12_load.up.sql") == ["volatile-default"]


def test_the_editor_uses_checkpoints_though_an_early_migration_is_open(tmp_path):
    fillers = {f"db/{n}_nothing.up.sql": "SELECT 1;" for n in range(4, 30)}
    write(tmp_path, {**HISTORY, **fillers, "db/30_load.up.sql": COPY})
    paths = [str(tmp_path / name) for name in (SECOND, "db/12_nothing.up.sql", "db/30_load.up.sql")]

    def scripts_run():
        workspace, pauses = Workspace(uses_cache=True), []
        workspace.pause = lambda: pauses.append(None)
        workspace.set_buffers({path: Path(path).read_text() for path in paths})
        rules = [[each.rule for each in workspace.analyze(path).diagnostics] for path in paths]
        assert rules == [["table-rewrite"], [], ["volatile-default"]]
        return len(pauses)

    assert scripts_run() - scripts_run() == 29


def test_the_editor_keeps_a_large_schema(tmp_path, cache):
    schema = HISTORY[FIRST] + BLOCK + "-- A long dump.\n" * 5000
    write(tmp_path, {"schema.sql": schema, "load.sql": COPY, "pgmulti.toml": 'schema = ["schema.sql"]'})
    for _ in range(2):
        workspace, path = Workspace(uses_cache=True), str(tmp_path / "load.sql")
        workspace.set_buffers({path: COPY})
        assert [each.rule for each in workspace.analyze(path).diagnostics] == ["volatile-default"]
        assert len(list(cache.iterdir())) == 1
