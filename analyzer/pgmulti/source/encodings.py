"""Decodes a piece of a script in the client encoding, and finds what cannot be decoded."""

import codecs
import re

from pgmulti.source.splitter import Piece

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
        "".encode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        return "utf-8"


def decode(piece: Piece, codec: str) -> tuple[Piece, int | None]:
    """The piece as valid text, and the index of its first NUL or undecodable byte."""
    before, text = piece.before, piece.text
    if codec != "utf-8":
        before, text = (t.encode(errors="surrogateescape").decode(codec, "surrogateescape") for t in (before, text))
    bad = re.compile("[\0\ud800-\udfff]")
    found = bad.search(text)
    return piece._replace(before=bad.sub("\ufffd", before), text=bad.sub("\ufffd", text)), found and found.start()
