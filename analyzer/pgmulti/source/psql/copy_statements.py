"""Where a COPY takes its rows from, and what psql makes of `\\copy`."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from pgmulti.source.lexer import Token, tokens
from pgmulti.source.placeholders import fill
from pgmulti.source.statement import Edit, Statement


class Endpoint(NamedTuple):
    """The file, program or stream at the other end of a COPY, with its `name` as written."""

    reads: bool
    kind: Literal["stream", "file", "program"]
    name: str


def copy_endpoint(text: str) -> Endpoint | None:
    """The endpoint of a COPY or a `\\copy`, or None for any other statement."""
    direction = _direction(text) if re.match(r"(?i)\\?copy\b", text) else None
    if direction is None:
        return None
    reads, first = direction.name == "from", next(tokens(text, direction.end), None)
    start = first.start if first else len(text)
    if stream := re.compile(r"(?i)p?std(?:in|out)(?![^\s;(/-])").match(text, start):
        return Endpoint(reads, "stream", stream[0].lower())
    program, quoted, bare = re.findall(r"(?i)(program\b\s*)?(?:'((?:[^']|'')*)'|([^\s;]*))", text[start:])[0]
    is_program = program and (quoted or not text.startswith("\\"))
    return Endpoint(reads, "program" if is_program else "file", quoted.replace("''", "'") or program.strip() + bare)


def reads_inline_data(text: str) -> bool:
    direction = _direction(text) if re.match(r"(?i)\\?copy\b", text) else None
    file = next(tokens(text, direction.end), None) if direction and direction.name == "from" else None
    return file is not None and file.kind == "word" and file.name in ("stdin", "stdout")


def server_side_copy(line: Statement, variables: Mapping[str, str]) -> Statement:
    """psql sends `\\copy t FROM file` as `COPY t FROM STDIN`, and fills in none of its own variables."""
    edits = [Edit(0, 1, "")]
    direction = _direction(line.text)
    file_name = re.compile(r"(?i)\s*(?:program\s*(?='))?(?:'(?:[^']|'')*'|\{\{.*?\}\}|[^\s;])+")
    if direction and (file := file_name.match(line.text, direction.end)):
        edits.append(Edit(*file.span(), " STDIN" if direction.name == "from" else " STDOUT"))
    templates = fill(line.text, variables, templates_only=True)
    return line.edited((*edits, *(edit for edit in templates if not edits[-1].start <= edit.start < edits[-1].end)))


def _direction(text: str) -> Token | None:
    depth = 0
    for token in tokens(text):
        depth += (token.text == "(") - (token.text == ")")
        if depth == 0 and token.kind == "word" and token.name in ("from", "to"):
            return token
    return None
