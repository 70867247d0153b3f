"""The language server, as an editor meets it. Most tests share one process, each in a folder of its own."""

import asyncio
import json
import subprocess
from collections.abc import AsyncIterator
from pathlib import Path

import pytest
import pytest_asyncio
from lsprotocol import types as t
from markdown_it import MarkdownIt

from support.editor import PROGRAM, Editor, editing
from support.migrations import EARLIER, trigger

pytestmark = pytest.mark.asyncio(loop_scope="module")
COPY, BLOCKED = "COPY t FROM stdin;\n", "before-row-trigger"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared() -> AsyncIterator[Editor]:
    async with editing() as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(shared: Editor) -> AsyncIterator[Editor]:
    yield shared
    for path in list(shared.texts):
        shared.close(path)


def write(path: Path, text: str = "") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def load(tmp_path: Path) -> Path:
    """An empty migration, after one that blocks t."""
    write(tmp_path / "m/2_tables.sql", EARLIER + trigger())
    return write(tmp_path / "m/10_load.sql")


def rules(found: list[t.Diagnostic]) -> list[tuple[int, object]]:
    return sorted((each.range.start.line, each.code) for each in found)


async def test_findings_are_those_of_check(editor: Editor, load: Path, tmp_path: Path) -> None:
    write(tmp_path / "pgmulti.toml", 'paths = ["m"]\nbaseline = "b.json"\n[severities]\nbefore-row-trigger = "error"')
    write(load, "COPY t (a) FROM stdin;\n")
    subprocess.run([PROGRAM, "check", "--update-baseline"], cwd=tmp_path, check=True, capture_output=True)
    text = f"COPY t (a) FROM stdin;\n{COPY}-- pgmulti: ignore[{BLOCKED}]\n{COPY}{trigger('u')}\nVACUUM FULL u;\n"
    found = await editor.type(write(load, text), text)
    checked = subprocess.run([PROGRAM, "check", "--format", "json"], cwd=tmp_path, capture_output=True)
    expected = json.loads(checked.stdout)["diagnostics"]
    assert [(each.range.start.line + 1, each.code, each.message.partition("\n")[0]) for each in found] == [
        (each["line"], each["rule"], each["message"]) for each in expected
    ]
    assert [(each.range.start.line, each.severity) for each in found if each.code == BLOCKED] == [(1, 1)]


@pytest.mark.parametrize(("encoding", "width"), [(None, 2), ("utf-8", 4), ("utf-32", 1)])
async def test_ranges_are_in_the_negotiated_units(load: Path, encoding: str | None, width: int) -> None:
    tables = write(load.with_name("2_tables.sql"), "/*🐘*/CREATE TABLE t (a int, b float DEFAULT random());")
    async with editing(encoding) as editor:
        [found] = await editor.type(load, "-- \f\u2028\r\n/*🐘🐘*/COPY t (a) FROM '🐘';")
        assert found.range == t.Range(t.Position(1, 4 + 2 * width), t.Position(1, 23 + 3 * width))
        [cause] = found.related_information or ()
        span = t.Range(t.Position(0, 43 + width), t.Position(0, 51 + width))
        assert cause.location == t.Location(tables.as_uri(), span)
        assert await editor.hover(load, 1, 4 + 2 * width)
        assert not await editor.hover(load, 1, 3 + 2 * width)


@pytest.mark.parametrize(
    ("earlier", "own", "later"),
    [
        ("V1_9__a.sql", "V1_10__b.sql", "R__c.sql"),
        ("01_a/up.sql", "02_b/up.sql", "01_a/down.sql"),
        ("1_a.up.sql", "2_b.up.sql", "1_a.down.sql"),
    ],
)
async def test_the_layout_orders_a_folder(editor: Editor, tmp_path: Path, earlier: str, own: str, later: str) -> None:
    write(tmp_path / earlier, EARLIER + trigger())
    write(tmp_path / later, "DROP TRIGGER g ON t;")
    assert rules(await editor.type(write(tmp_path / own), COPY)) == [(0, BLOCKED)]


async def test_unsaved_edits_count_until_the_file_is_closed(editor: Editor, load: Path) -> None:
    earlier, new = load.with_name("2_tables.sql"), load.with_name("11_not_on_disk.sql")
    assert rules(await editor.type(load, COPY)) == rules(await editor.type(new, COPY)) == [(0, BLOCKED)]
    await editor.type(earlier, EARLIER)
    await editor.until(load, lambda found: not found)
    editor.close(earlier)
    await editor.until(new, lambda found: rules(found) == [(0, BLOCKED)])


async def test_later_files_are_redone_after_a_visit_to_an_earlier_one(editor: Editor, load: Path) -> None:
    first = write(load.with_name("1_first.sql"))
    write(load.with_name("3_swap.sql"), f"DROP TRIGGER g ON t; {trigger('u')}")
    await editor.type(first, "")
    for _ in range(2):
        assert rules(await editor.type(load, f"{COPY}COPY u FROM stdin;")) == [(1, BLOCKED)]
        editor.client.text_document_did_save(t.DidSaveTextDocumentParams(t.TextDocumentIdentifier(load.as_uri())))
        await editor.hover(first, 0, 0)


async def test_changes_on_disk_are_followed(editor: Editor, load: Path, tmp_path: Path) -> None:
    assert await editor.type(load, COPY)
    included = write(tmp_path / "part.inc", "DROP TRIGGER g ON t;")
    added = write(load.with_name("3_new.sql"), "\\ir ../part.inc\n")
    event = t.FileEvent(added.as_uri(), t.FileChangeType.Created)
    editor.client.workspace_did_change_watched_files(t.DidChangeWatchedFilesParams([event]))
    await editor.until(load, lambda found: not found)
    write(included)
    await editor.until(load, lambda found: found)
    write(tmp_path / "pgmulti.toml", 'paths = ["m"]\nexcludes = ["10_*"]')
    await editor.until(load, lambda found: not found)


async def test_a_new_snapshot_refreshes_the_open_file(editor: Editor, tmp_path: Path) -> None:
    snapshot = (Path(__file__).parents[1] / "data/snapshot_format_1.json").read_text()
    write(tmp_path / "pgmulti.toml", 'schema = ["s.json"]')
    write(tmp_path / "s.json", snapshot)
    load = write(tmp_path / "load.sql")
    found = await editor.type(load, "COPY events_old FROM stdin;\n")
    assert rules(found) == [(0, BLOCKED), (0, "disabled-trigger-blocks")]
    write(tmp_path / "s.json", snapshot.replace("stamp BEFORE INSERT", "stamp AFTER INSERT"))
    await editor.until(load, lambda found: not found)


async def test_a_broken_configuration_or_snapshot_is_shown(editor: Editor, load: Path, tmp_path: Path) -> None:
    configuration = write(tmp_path / "pgmulti.toml", 'path = ["m"]')
    [found] = await editor.type(load, COPY)
    assert 'did you mean "paths"' in found.message
    await editor.type(load, COPY * 2)
    assert sum(str(configuration) in each.message for each in editor.client.messages) == 1
    assert not await editor.hover(load, 0, 0)
    write(tmp_path / "s.json", "{")
    write(configuration, 'schema = ["s.json"]')
    await editor.until(load, lambda found: "s.json" in found[0].message)
    write(configuration, 'paths = ["m"]')
    await editor.until(load, lambda found: rules(found) == [(0, BLOCKED), (1, BLOCKED)])


async def test_an_included_files_findings_lie_in_it(editor: Editor, load: Path, tmp_path: Path) -> None:
    included = write(tmp_path / "part.inc", COPY)
    assert not await editor.type(load, "\\ir ../part.inc\n")
    await editor.until(included, lambda found: rules(found) == [(0, BLOCKED)])
    editor.close(load)
    await editor.until(included, lambda found: not found)


@pytest.mark.parametrize(
    "half",
    [
        "INSERT INTO u VALUES ('a",
        "INSERT INTO u VALUES ('a);",
        "INSERT INTO u VALUES (1,",
        "INSERT INTO u VALUES (1,,",
        "INSERT INTO u VALUES (1)",
        'SELECT "a',
        "SELECT (",
        "COPY u FRO",
        "COPY u (",
        "COPY u FROM '",
        "COPY u FROM stdin",
        "COPY u FROM stdin;",
        "CREATE TABLE v (a int",
        "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$ SELECT",
    ],
)
async def test_the_other_statements_keep_their_findings(editor: Editor, load: Path, half: str) -> None:
    rest = "COPY t FROM 'f' (DELIMITER ',');\nCOPY \"t\" FROM stdin;\n1\t2\tx\n\\.\nDO $$ BEGIN END $$;\n"
    found = rules(await editor.type(load, f"COPY t FROM 'e';\n{half}\n-- A comment.\n{rest}"))
    assert [each for each in found if each[0] != 1] == [(0, BLOCKED), (3, BLOCKED), (4, BLOCKED)]
    assert found.count((1, "syntax-error")) == (half != "COPY u FROM stdin;")


@pytest.mark.parametrize("half", ["COPY t", "COPY t (a, ", "COPY t FRO", "COPY t FROM '", "copy public.t from"])
@pytest.mark.parametrize("rest", ["", "\nCOPY u FROM 'f';"])
async def test_a_half_typed_copy_shows_its_blockers(editor: Editor, load: Path, half: str, rest: str) -> None:
    assert (0, BLOCKED) in rules(await editor.type(load, half + rest))


@pytest.mark.parametrize("half", ["INSERT INTO t", "INSERT INTO t (a, ", "INSERT INTO t SELECT a FROM"])
async def test_a_half_typed_insert_shows_its_blockers(editor: Editor, load: Path, tmp_path: Path, half: str) -> None:
    write(tmp_path / "pgmulti.toml", 'paths = ["m"]\nprofile = "buffered-v1"')
    assert any('"g"' in each.message for each in await editor.type(load, half))


async def test_hover(editor: Editor, load: Path) -> None:
    await editor.type(load, f"{COPY}INSERT INTO u SELECT a FROM t;\nSELECT 1;")
    copy = await editor.hover(load, 0, 1)
    assert all(part in copy for part in ("**row by row** on pg18", BLOCKED, "tables.sql:5", "bytes a row"))
    assert "- buffered-v1: batched" in await editor.hover(load, 1, 1)
    assert "COPY into public.t" in await editor.hover(load, 1, 28)
    assert not await editor.hover(load, 2, 1)
    assert not await editor.hover(load, 99, 99)


async def test_names_stay_text_in_markdown(editor: Editor, load: Path) -> None:
    name = "[a](b) <i>*c*</i> `d` &amp; _e_"
    await editor.type(load, f'CREATE TABLE "{name}" (a int);\nCOPY "{name}" FROM stdin;')
    parts = [part for block in MarkdownIt().parse(await editor.hover(load, 1, 0)) for part in block.children or ()]
    assert any(name in part.content for part in parts if part.type == "text")


async def test_each_bulk_write_has_a_hint(editor: Editor, load: Path) -> None:
    await editor.type(load, f"{COPY}INSERT INTO u VALUES (1);\nCOPY u FROM stdin;\nINSERT INTO u SELECT a FROM t;")
    whole = t.InlayHintParams(t.TextDocumentIdentifier(load.as_uri()), t.Range(t.Position(0, 0), t.Position(9, 0)))
    hints = await editor.client.text_document_inlay_hint_async(whole) or ()
    found = [(hint.position.line, str(hint.label).partition(",")[0]) for hint in hints]
    assert found == [(0, "row by row"), (2, "batched"), (3, "row by row")]


@pytest.mark.parametrize("kind", ["", "UNLOGGED", "TEMPORARY", "unseen"])
async def test_no_insert_of_one_row_has_a_hint(editor: Editor, load: Path, kind: str) -> None:
    lines = [
        "" if kind == "unseen" else f"CREATE {kind} TABLE v (a int);",
        "INSERT INTO v VALUES (1), (2);",
        "INSERT INTO v SELECT generate_series(1, 9);",
        "SELECT 'é'; INSERT INTO v\n  VALUES (abs(1));",
        "INSERT INTO v SELECT 1;",
        "INSERT INTO v DEFAULT VALUES;",
        "INSERT INTO v VALUES (unseen()) ON CONFLICT DO NOTHING;",
        "DO $$BEGIN INSERT INTO v VALUES (1); END$$;",
        "WITH w AS (INSERT INTO v VALUES (1) RETURNING a) SELECT * FROM w;",
    ]
    await editor.type(load, "\n".join(lines))
    whole = t.InlayHintParams(t.TextDocumentIdentifier(load.as_uri()), t.Range(t.Position(0, 0), t.Position(20, 0)))
    assert [hint.position.line for hint in await editor.client.text_document_inlay_hint_async(whole) or ()] == [1, 2]


@pytest.mark.parametrize("text", [COPY, f"SELECT 1; {COPY}", "  COPY t FROM stdin;\r\n"])
async def test_actions_remove_the_finding(editor: Editor, load: Path, text: str) -> None:
    write(load.with_name("2_tables.sql"), EARLIER + trigger().replace("INSERT", "INSERT OR UPDATE"))
    await editor.type(load, text)
    change, suppress = await editor.actions(load, 0)
    assert change.title.startswith("Change behaviour: add CREATE OR REPLACE TRIGGER g BEFORE UPDATE ON public.t")
    assert "does nothing on INSERT" in change.title and not change.is_preferred
    assert not await editor.apply(load, suppress)
    await editor.type(load, text)
    assert not await editor.apply(load, change)


@pytest.mark.parametrize("before", ["", "CREATE TABLE v (a int, b float8 DEFAULT random());"])
async def test_no_action_drops_a_trigger_or_a_default(editor: Editor, load: Path, before: str) -> None:
    await editor.type(load, f"{before}\nCOPY {'v' if before else 't'} (a) FROM stdin;\n")
    assert [action.title.split()[0] for action in await editor.actions(load, 1)] == ["Suppress"]


async def test_rewrites_are_merged_and_unused_comments_removed(editor: Editor, load: Path) -> None:
    await editor.type(load, "ALTER TABLE t ALTER a TYPE bigint;\nALTER TABLE t ALTER b TYPE bigint;\n")
    assert rules(await editor.apply(load, (await editor.actions(load, 1))[0])) == [(1, "table-rewrite")]
    await editor.type(load, f"-- pgmulti: ignore[{BLOCKED}]\nSELECT 1;")
    [remove] = await editor.actions(load, 0)
    assert not await editor.apply(load, remove)
    assert editor.texts[load] == "SELECT 1;"


async def test_results_are_never_stale(editor: Editor, load: Path) -> None:
    for count in range(1, 60):
        editor.send(load, COPY * count)
        await asyncio.sleep(0.002)
    await editor.until(load, lambda found: True)
    seen = [(each.version, len(each.diagnostics)) for each in editor.published if each.uri == load.as_uri()]
    assert seen == sorted(seen) and all(version == count for version, count in seen)


async def test_odd_input_costs_no_more_than_its_own_answer(editor: Editor, load: Path) -> None:
    for text in ("\0", f"SELECT {'(' * 20_000}", "\\", "/*", "\ufeff", "SELECT '\ud83d';"):
        await editor.type(load, text)
    assert not await editor.hover(load.with_name("never_opened.sql"), 0, 0)
    assert rules(await editor.type(load, COPY)) == [(0, BLOCKED)]
