"""A file that takes long, or is refused, holds up no other in the editor."""

import gzip
from pathlib import Path

import pytest

from support.editor import editing
from support.scripts import write_files

pytestmark = pytest.mark.asyncio
BLOCKED = "CREATE TABLE t (n float DEFAULT random(), m int);\nCOPY t (m) FROM 'f';\n"


@pytest.mark.parametrize("is_slow_first", [True, False])
@pytest.mark.slow
async def test_other_files_are_answered_while_a_huge_one_is_read(tmp_path: Path, is_slow_first: bool) -> None:
    folder = write_files(tmp_path, {"a/slow.sql": "", "b/quick.sql": ""})
    slow, quick = folder / "a/slow.sql", folder / "b/quick.sql"
    # 50 million statements, which take far longer than the client waits.
    (folder / "huge.sql.gz").write_bytes(gzip.compress(b"SELECT 1;\n" * 100_000) * 500)
    async with editing() as editor:
        for path in (slow, quick) if is_slow_first else (quick, slow):
            editor.send(path, "\\ir ../huge.sql.gz\n" if path == slow else BLOCKED)
        assert [each.code for each in await editor.until(quick, bool)] == ["volatile-default"]
        assert "random" in await editor.hover(quick, 1, 1)
        assert await editor.type(quick, "SELECT 1;") == []
        assert slow.as_uri() not in [each.uri for each in editor.published]
        assert await editor.type(slow, "SELECT 1;") == []


async def test_a_refused_file_shows_its_limit_and_the_next_is_checked(tmp_path: Path) -> None:
    runaway = "\\set a x\n" + "\\set a :a:a\n" * 40
    folder = write_files(tmp_path, {"1.sql": runaway, "2.sql": BLOCKED})
    async with editing() as editor:
        assert "limit of 10 MB" in (await editor.type(folder / "1.sql", runaway))[0].message
        assert "volatile-default" in [each.code for each in await editor.type(folder / "2.sql", BLOCKED)]
