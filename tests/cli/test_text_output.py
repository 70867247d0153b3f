"""What a person reads: excerpts, carets, colour and the summary."""

import contextlib
import os
import pty
import re
import subprocess

import pytest

from support.command_line import ENVIRONMENT, LOAD, MIGRATIONS, PROGRAM, ROOT, run

TABLE = "CREATE TABLE t (a int, b float8 DEFAULT random());\n"
COPY = "COPY t (a) FROM 'rows';"


def on_terminal(*arguments: str, **variables: str) -> str:
    reader, terminal = pty.openpty()
    output = b""
    with subprocess.Popen([PROGRAM, *arguments], stdout=terminal, cwd=ROOT, env=ENVIRONMENT | variables):
        os.close(terminal)
        # Linux ends a terminal's output with EIO.
        with contextlib.suppress(OSError):
            while chunk := os.read(reader, 4096):
                output += chunk
    os.close(reader)
    return output.decode().replace("\r\n", "\n")


def test_a_finding_shows_the_write_the_cause_and_the_way_out() -> None:
    assert run("check", "-", sql=TABLE + COPY).stdout.splitlines() == [
        "warning[volatile-default]: COPY into public.t goes row by row on pg18",
        "  --> -:2:1",
        " 2 | COPY t (a) FROM 'rows';",
        '   | ^^^^^^^^^^^^^^^^^^^^^^^ omits column "b"',
        "  --> -:1:41",
        " 1 | CREATE TABLE t (a int, b float8 DEFAULT random());",
        "   |                                         ^^^^^^^^ volatile",
        '  why: the default of column "b" calls the volatile function random()'
        " (batching would be safe here, but PostgreSQL turns it off anyway)",
        "  wal: batching would save 48 of 72 bytes a row (66%): heap 72.2 one by one, 24.6 batched "
        "(without full-page images)",
        '  help: supply "b" in the COPY: the loader must make the value, as the default would, for every row',
        "        COPY t (a, b) FROM 'rows';",
        "",
        "pg18: 1 write (1 row by row); 1 warning",
    ]


@pytest.mark.parametrize("command", ["check", "tables"])
def test_a_terminal_gets_the_same_text_in_colour(command: str) -> None:
    plain, coloured = run(command, MIGRATIONS, LOAD).stdout, on_terminal(command, MIGRATIONS, LOAD)
    assert "\x1b" not in plain
    assert "\x1b[1;33m" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain


@pytest.mark.parametrize("variables", [{"NO_COLOR": "1"}, {"TERM": "dumb"}, {"NO_COLOR": "1", "FORCE_COLOR": "1"}])
def test_colour_can_be_turned_off(variables: dict[str, str]) -> None:
    assert on_terminal("check", MIGRATIONS, LOAD, **variables) == run("check", MIGRATIONS, LOAD).stdout


def test_colour_can_be_forced_but_never_reaches_json() -> None:
    assert "\x1b[" in run("check", MIGRATIONS, LOAD, FORCE_COLOR="1").stdout
    assert "\x1b" not in on_terminal("check", MIGRATIONS, LOAD, "--format", "json")


@pytest.mark.parametrize(
    ("before", "cells"),
    [
        ("\t", 4),
        ("/*日本*/", 8),
        ("/*é*/", 5),
        ("/*e\u0301*/", 5),
        ("/*a\u200db*/", 6),
        ("/*🐘*/\t", 10),
        ("/*\x07*/", 8),
    ],
)
def test_carets_count_cells_and_columns_count_characters(before: str, cells: int) -> None:
    lines = run("check", "-", sql=TABLE + before + COPY).stdout.split("\n")
    assert lines[1] == f"  --> -:2:{len(before) + 1}"
    assert lines[3].startswith(f"   | {' ' * cells}{'^' * len(COPY)} ")


def test_carets_span_wide_characters() -> None:
    assert run("check", "-", sql="COPY 荷物 FROM 'rows';").stdout.splitlines()[3] == f"   | {'^' * 22}"


def test_a_long_line_is_cut_around_the_cause() -> None:
    padding = ", ".join(f"c{number} int" for number in range(100))
    output = run("check", "-", sql=f"CREATE TABLE t (a int, {padding}, b float8 DEFAULT random());\n{COPY}").stdout
    source, carets = output.splitlines()[5:7]
    assert source.startswith(" 1 | ...") and len(source) < 160
    assert source.index("random()") == carets.index("^")


@pytest.mark.parametrize("command", ["check", "tables"])
def test_control_characters_in_names_are_escaped(command: str) -> None:
    name = '"a\x1b[2J\u202e\x07"'
    sql = f"CREATE TABLE {name} (a int, {name} float8 DEFAULT random()); COPY {name} (a) FROM 'rows';"
    output = run(command, "-", "--all", sql=sql).stdout
    assert r"public.a\x1b[2J\u202e\x07" in output
    assert output.replace("\n", "").isprintable()


def test_an_ascii_terminal_gets_escapes() -> None:
    assert r"public.\u8377" in run("tables", "-", sql="CREATE TABLE 荷 ();", PYTHONIOENCODING="ascii").stdout


def test_a_repeated_finding_is_shown_once_unless_all_are_asked_for() -> None:
    sql = TABLE + f"{COPY}\n" * 3
    output = run("check", "-", sql=sql).stdout
    assert output.count("warning[") == 1
    assert "  also: 2 more writes in this file, at lines 3, 4\n" in output
    assert output.endswith("pg18: 3 writes (3 row by row); 3 warnings\n")
    assert run("check", "-", "--all", sql=sql).stdout.count("warning[") == 3


def test_a_blocker_that_was_not_observed_says_so() -> None:
    sql = "CREATE TABLE t (a int); INSERT INTO t VALUES (1) RETURNING a;"
    output = run("check", "-", "--profile", "append-optimized", sql=sql).stdout
    assert "why: public.t does not have append_optimized on (stated by the patch's author, not run)\n" in output
    assert "why: the statement has a RETURNING clause (assumed: the patch's description does not say)\n" in output


def test_tables_names_the_blocked_partition_and_with_all_the_others() -> None:
    output = run("tables", MIGRATIONS).stdout
    assert "single   partition public.scan_us" in output and "scan_eu" not in output
    assert "multi    partition public.scan_eu" in run("tables", MIGRATIONS, "--all").stdout
