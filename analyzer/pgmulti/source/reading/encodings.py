"""Client encodings, and the text that could not be decoded."""

import codecs
import re

from pgmulti.source.lexer import tokens

_CONTROLS = frozenset(map(chr, range(32))) - set("\t\n\v\f\r")
_SAMPLE_LENGTH = 1024
_KINDS_OF_CONTROL_IN_BINARY = 10
_FAULT = "[\0\ud800-\udfff]"
# PostgreSQL's names, where Python knows the encoding by another.
_CODECS = {
    "koi8": "koi8_r",
    "koi8r": "koi8_r",
    "koi8u": "koi8_u",
    "sjis": "cp932",
    "uhc": "cp949",
    "euccn": "gb2312",
    "eucjis2004": "euc_jis_2004",
    "shiftjis2004": "shift_jis_2004",
    "unicode": "utf-8",
    "sqlascii": "utf-8",
}


def codec_for(client_encoding: str) -> str:
    """An encoding that Python lacks is read as UTF-8, so that only text outside ASCII is reported."""
    name = re.sub(r"[^a-z0-9]", "", client_encoding.lower())
    name = _CODECS.get(name) or re.sub(r"^iso8859", "iso8859_", re.sub(r"^win(dows)?(?=\d)", "cp", name))
    try:
        # Every client encoding spells ASCII as ASCII does.
        return codecs.lookup(name).name if "SET\n".encode(name) == b"SET\n" else "utf-8"
    except (LookupError, ValueError):
        return "utf-8"


def looks_binary(start: str) -> bool:
    """Damaged text has a stray control character or two. Compiled or compressed data has many kinds at once."""
    return len(_CONTROLS.intersection(start[:_SAMPLE_LENGTH])) >= _KINDS_OF_CONTROL_IN_BINARY


def first_fault(text: str) -> int | None:
    """The index of the first NUL or undecodable byte."""
    found = None if text.isascii() and "\0" not in text else re.search(_FAULT, text)
    return found.start() if found else None


def first_fault_outside_line_comments(sql: str) -> int | None:
    """As `first_fault`, for what is left when psql before 15 has dropped the `--` comments. A NUL always counts."""
    end = 0
    for start, next_end in (*((token.start, token.end) for token in tokens(sql)), (len(sql), len(sql))):
        gap = re.sub(r"(?s:(/\*.*\*/))|--[^\n\0]*", lambda found: found[1] or " " * len(found[0]), sql[end:start])
        if (fault := first_fault(gap + sql[start:next_end])) is not None:
            return end + fault
        end = next_end
    return None


def without_faults(text: str) -> str:
    return text if first_fault(text) is None else re.sub(_FAULT, "\ufffd", text)
