"""However a script was saved, the verdicts and places are the same."""

import bz2
import codecs
import gzip
import lzma
from pathlib import Path

import pytest

from pgmulti import InputError
from support.scripts import LOAD, TRIGGER, check, errors, verdicts

SCRIPT = "-- größe\nSELECT '箱😀é'; COPY slow\nFROM stdin;\n1\n\\.\nCOPY crate FROM 'f'"
SAVED = {
    "utf-8": SCRIPT.encode(),
    "mark": SCRIPT.encode("utf-8-sig"),
    "crlf": SCRIPT.replace("\n", "\r\n").encode(),
    "cr": SCRIPT.replace("\n", "\r").encode(),
    "utf-16": SCRIPT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + SCRIPT.encode("utf-16-be"),
    "utf-16 without mark": SCRIPT.encode("utf-16-le"),
    "gzip": gzip.compress(SCRIPT.encode()),
    "gzip of utf-16": gzip.compress(SCRIPT.encode("utf-16")),
}


def saved(folder: Path, content: bytes, name: str = "load.sql") -> Path:
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize("form", SAVED)
def test_places_count_characters(tmp_path: Path, form: str) -> None:
    report = check(saved(tmp_path, SAVED[form]))
    assert [(w.line, w.column, w.end_line, w.verdict) for w in report.writes] == [
        (2, 15, 3, "single"),
        (6, 1, 6, "multi"),
    ]
    assert errors(report) == []


@pytest.mark.parametrize("switch", ["SET client_encoding = '{}';", "SET NAMES '{}';", "\\encoding {}"])
@pytest.mark.parametrize(
    ("encoding", "codec", "name"),
    # The second byte of 表 in Shift JIS is a backslash.
    [("LATIN1", "latin-1", "größe"), ("WIN1251", "cp1251", "ящик"), ("SJIS", "cp932", "表表"), ("GBK", "gbk", "箱子")],
)
def test_client_encoding(tmp_path: Path, switch: str, encoding: str, codec: str, name: str) -> None:
    first = f"CREATE TABLE {name} (n int); "
    script = f"{switch.format(encoding)}\n{first}COPY {name} FROM 'f';\nRESET client_encoding;\n"
    report = check(saved(tmp_path, script.encode(codec) + f"COPY {name} FROM 'f';".encode()))
    assert (verdicts(report), errors(report)) == ([(2, name, "multi"), (4, name, "multi")], [])
    assert report.writes[0].column == len(first) + 1


def test_utf16_is_not_decoded_twice(tmp_path: Path) -> None:
    script = f"SET client_encoding = LATIN1;\nSELECT 'é'; {LOAD}"
    assert check(saved(tmp_path, script.encode("utf-16"))).writes[0].column == 13


@pytest.mark.parametrize(
    "content",
    [
        b"SELECT 1;\nSELECT 'a\0';\n" + LOAD.encode(),
        b"SELECT 1;\nSELECT 'a\xe9';\n" + LOAD.encode(),
        f"SELECT 1;\nSELECT 'a\ud800';\n{LOAD}".encode("utf-16", "surrogatepass"),
    ],
)
def test_a_bad_byte_is_an_error_at_its_place(tmp_path: Path, content: bytes) -> None:
    report = check([saved(tmp_path, content), saved(tmp_path, b"COPY slow FROM 'f';", "other.sql")])
    assert (errors(report), report.diagnostics[0].column) == ([(2, "unreadable-input")], 10)
    assert verdicts(report) == [(3, "crate", "multi"), (1, "slow", "single")]


def test_a_truncated_gzip_file_leaves_tables_unknown(tmp_path: Path) -> None:
    content = gzip.compress("".join(f"-- {n}\n" for n in range(20000)).encode())[:-100]
    report = check([saved(tmp_path, content), saved(tmp_path, LOAD.encode(), "other.sql")])
    assert ([rule for _, rule in errors(report)], verdicts(report)) == (["unreadable-input"], [(1, "crate", "unknown")])


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_binary_data_is_one_error_and_leaves_tables_unknown(tmp_path: Path, compress) -> None:
    content = compress("".join(f"SELECT {n * n};\n" for n in range(5000)).encode())
    report = check([saved(tmp_path, content), saved(tmp_path, LOAD.encode(), "other.sql")])
    assert (errors(report), verdicts(report)) == ([(1, "unreadable-input")], [(1, "crate", "unknown")])
    assert "binary data" in report.diagnostics[0].message


def test_a_damaged_gzip_file_is_refused(tmp_path: Path) -> None:
    with pytest.raises(InputError, match=r"load\.sql"):
        check(saved(tmp_path, gzip.compress(b"SELECT 1;")[:10] + b"\xff" * 20))


def test_a_no_break_space_is_named_and_hides_no_trigger() -> None:
    report = check(TRIGGER.replace(" ", "\xa0") + f"\n{LOAD}")
    assert "U+00A0" in report.diagnostics[0].message
    assert verdicts(report) == [(2, "crate", "unknown")]
