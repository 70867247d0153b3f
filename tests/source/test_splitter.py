"""The splitter finds the same statements wherever a chunk ends, in bounded memory."""

import io
import re
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgmulti.source.events import Event
from pgmulti.source.psql.splitter import Splitter
from pgmulti.source.reading import window
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement
from support.scripts import LOAD, check
from support.seeded import seeded

TERMS = [
    "1",
    "é",
    "a$b$",
    "';'",
    "'\\'",
    "'a'';\n'",
    "E'\\';'::text",
    '";\'"',
    "$$;\n'$$",
    "$a$ $$;\n\\.\n$a$",
    "2/1-1",
]
TERMS += ["2/1-1", "E'a'\n\n'\\';'::text"]
GAPS = [" ", "\n", "\n\n\t", " -- ';\n", " /* ; /* ' */\n$$ */ "]
DATA = ["'", "$$", "SELECT 1;", "\\\\.", "\\N", "/*", ""]
FRAGMENTS = [*TERMS, *GAPS, *"';\"$\\:?\0", "/*", "\\g", "\\if :x\n", "\\else", "\\endif", "\\q", "${", "{{ x }}", "%s"]
FRAGMENTS += ["COPY t FROM stdin;", "\n\\.\n", "CREATE RULE (", "CREATE FUNCTION BEGIN ATOMIC", "END;", "INSERT INTO "]

gaps = st.sampled_from(GAPS)
selects = st.lists(st.tuples(gaps, st.sampled_from(TERMS)).map("".join), max_size=4).map(
    lambda terms: (f"SELECT{''.join(terms)};", "")
)
copies = st.lists(st.sampled_from(DATA), max_size=4).map(
    lambda rows: ("COPY t FROM stdin;", "\n".join(["", *rows, "\\.\n"]))
)


def read(script: str, chunk: int) -> list[Event]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(window, "CHUNK", chunk)
        return list(read_script(Source("load.sql", script), {}))


@seeded(150)
@given(st.lists(st.tuples(gaps, selects | copies), max_size=8), st.integers(1, 40))
def test_statements_come_back_with_their_places(parts: list[tuple[str, tuple[str, str]]], chunk: int) -> None:
    script, expected = "", []
    for gap, (statement, data) in parts:
        script += gap
        rows = data.count("\n") - 2 if data else None
        expected.append((statement, script.count("\n") + 1, len(script) - script.rfind("\n"), rows))
        script += statement + data
    found = [event for event in read(script, chunk) if isinstance(event, Statement)]
    assert [(each.text, each.line, each.location().column, each.data_rows) for each in found] == expected


@seeded(150)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join), st.integers(1, 20))
def test_broken_text_reads_the_same_in_any_chunks(script: str, chunk: int) -> None:
    assert read(script, chunk) == read(script, 10_000)
    check(script)


def test_a_long_line_is_not_copied_for_each_statement() -> None:
    line = "SELECT 'é'; " * 2000
    assert sum(len(piece.before) for piece in Splitter(io.StringIO(line))) < len(line)
    assert check(line + LOAD).writes[0].column == len(line) + 1


@pytest.mark.parametrize("row", ["1\tplain", "select is a word"])
def test_inline_data_is_not_kept(tmp_path: Path, row: str) -> None:
    rows = 2_000_000
    (tmp_path / "dump.sql").write_text("COPY crate FROM stdin;\n" + f"{row}\n" * rows + f"\\.\n{LOAD}")
    tracemalloc.start()
    try:
        copy, load = read_script(Source(str(tmp_path / "dump.sql")), {})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert isinstance(copy, Statement) and isinstance(load, Statement)
    assert (copy.data_rows, load.line) == (rows, rows + 3)
    assert peak < 12_000_000


def test_every_possessive_group_works_on_debian_12s_python() -> None:
    files = Path(window.__file__).parents[1].rglob("*.py")
    assert [file.name for file in files if re.search(r"(?<!\|\(\?!\))\)[*+]\+", file.read_text())] == []
