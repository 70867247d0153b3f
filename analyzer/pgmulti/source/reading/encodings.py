"""Maps client encodings to Python's codecs, and finds text that could not be decoded."""

import codecs
import re

from pgmulti.source.lexer import tokens

_CONTROLS = frozenset(map(chr, range(32))) - set("\t\n\v\f\r")
_SAMPLE_LENGTH = 1024
_KINDS_OF_CONTROL_IN_BINARY = 10
_INVALID = "[\0\ud800-\udfff]"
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
    """Python's codec for a client encoding. One that Python lacks is read as UTF-8, so ASCII text still passes."""
    name = re.sub(r"[^a-z0-9]", "", client_encoding.lower())
    name = _CODECS.get(name) or re.sub(r"^iso8859", "iso8859_", re.sub(r"^win(dows)?(?=\d)", "cp", name))
    try:
        # Every client encoding is a superset of ASCII.
        return codecs.lookup(name).name if "SET\n".encode(name) == b"SET\n" else "utf-8"
    except (LookupError, ValueError):
        return "utf-8"


def looks_binary(start: str) -> bool:
    """Whether it has many kinds of control character. Damaged text has only one or two."""
    return len(_CONTROLS.intersection(start[:_SAMPLE_LENGTH])) >= _KINDS_OF_CONTROL_IN_BINARY


def first_invalid(text: str) -> int | None:
    """The index of the first NUL or undecodable byte."""
    found = None if text.isascii() and "\0" not in text else re.search(_INVALID, text)
    return found.start() if found else None


def first_invalid_outside_line_comments(sql: str) -> int | None:
    """As `first_invalid`, but without the `--` comments, which psql before 15 drops. A NUL always counts."""
    end = 0
    for start, next_end in (*((token.start, token.end) for token in tokens(sql)), (len(sql), len(sql))):
        between = re.sub(r"(?s:(/\*.*\*/))|--[^\n\0]*", lambda found: found[1] or " " * len(found[0]), sql[end:start])
        if (fault := first_invalid(between + sql[start:next_end])) is not None:
            return end + fault
        end = next_end
    return None


def without_invalid(text: str) -> str:
    return text if first_invalid(text) is None else re.sub(_INVALID, "\ufffd", text)
