"""Reading a snapshot file into entries that know their line."""

import json
import operator
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pgmulti.replay.snapshot.format import NAMED_BY, OVERLOADED_BY, Fields, Test, remove_faults, value_tests
from pgmulti.source.errors import InputError
from pgmulti.source.reading.files import Source, open_text

FORMAT_VERSION = 1
_FORMAT = "pgmulti-snapshot"
# Inside a string the quotes would be escaped, so this finds the entries however the file has been reformatted.
_ENTRY = r'"object"\s*:'
_ONE_TO_A_LINE = '\n{"object":'


class Entry(NamedTuple):
    """One object in a snapshot. `fault` says why one of its fields was removed."""

    fields: Fields
    line: int
    fault: str = ""


class Snapshot(NamedTuple):
    """A snapshot file. `entries` are by kind, in the order of the file."""

    path: str
    server_version: int
    database: str
    entries: dict[str, list[Entry]]

    def all(self, kind: str) -> list[Entry]:
        return self.entries.get(kind, [])


def damaged(path: str, line: int | None, cause: str) -> InputError:
    return InputError(f"{path}{f':{line}' if line else ''}: the snapshot is damaged: {cause}")


def read_snapshot(source: Source) -> Snapshot:
    path = source.path
    with open_text(source) as stream:
        text = stream.read()
    document = _document(path, text)
    _refuse_bad_characters(path, text)
    objects = document["objects"]
    entries: dict[str, list[Entry]] = {kind: [] for kind in NAMED_BY}
    # Entries come in a few layouts of names and types. Once one has passed, only some of its values need a look.
    tests: dict[tuple[object, ...], list[Test]] = {}
    for fields, line in zip(objects, _lines(path, text, len(objects)), strict=False):
        kind = fields.get("object") if type(fields) is dict else None
        if type(kind) is not str:
            raise damaged(path, line, 'an entry has no "object"')
        if kind not in entries:
            continue
        layout = (kind, *fields, *map(type, fields.values()))
        fault, needed = "", tests.get(layout)
        if needed is None or (needed and not all(passes(fields[name]) for name, passes in needed)):
            count, fault = len(fields), remove_faults(kind, fields)
            if missing := [name for name in NAMED_BY[kind] if type(fields.get(name)) is not str]:
                raise damaged(path, line, f'this {kind} has no "{missing[0]}"')
            if len(fields) == count:
                tests[layout] = value_tests(kind, fields)
        entries[kind].append(Entry(fields, line, fault))
    for kind, found in entries.items():
        _refuse_bad_names(path, kind, found)
    return Snapshot(path, document["server_version"], document["database"], entries)


def _line_of(text: str, pattern: str) -> int | None:
    found = re.search(pattern, text)
    return text.count("\n", 0, found.start()) + 1 if found else None


def _lines(path: str, text: str, count: int) -> Iterable[int]:
    """The line of each entry."""
    first, last = text.find(_ONE_TO_A_LINE), text.rfind(_ONE_TO_A_LINE)
    if text.count(_ONE_TO_A_LINE) == count == text.count("\n", first, last) + 1 == text.count('"object"'):
        start = text.count("\n", 0, first) + 2
        return range(start, start + count)
    lines = list(_key_lines(text))
    if len(lines) > count:
        _refuse_repeated_keys(path, text)
    return lines + (lines[-1:] or [1]) * (count - len(lines))


def _key_lines(text: str) -> Iterator[int]:
    line, position = 1, 0
    for key in re.finditer(_ENTRY, text):
        line, position = line + text.count("\n", position, key.start()), key.start()
        yield line


def _refuse_repeated_keys(path: str, text: str) -> None:
    """JSON keeps the last, so after a bad merge the objects under the others would be lost."""
    lines = _key_lines(text)

    def check(pairs: list[tuple[str, Any]]) -> None:
        keys = [key for key, _ in pairs]
        line = next(lines, None) if "object" in keys else None
        for key in ("object", "objects"):
            if keys.count(key) > 1:
                raise damaged(path, line or _line_of(text, f'"{key}"'), f'"{key}" is given twice')

    try:
        json.loads(text, object_pairs_hook=check)
    except RecursionError:
        raise damaged(path, None, "it is nested too deeply") from None


def _refuse_bad_characters(path: str, text: str) -> None:
    """No server writes these, and the SQL parser would stop at a NUL without a word."""
    if "\\u" in text:
        # Only the escapes that are wrong remain: a lone surrogate, or NUL.
        rest = re.sub(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..", "", text)
        if line := _line_of(rest, r"(?i)\\u(?:0000|d[89a-f])"):
            raise damaged(path, line, "it has an escape for NUL or for half a character")
    if not text.isascii() and (line := _line_of(text, "[\ud800-\udfff]")):
        raise damaged(path, line, "its text is not valid UTF-8")


def _refuse_bad_names(path: str, kind: str, entries: list[Entry]) -> None:
    """The later of two would silently replace the earlier. Statements may repeat, and constraints before 11."""
    name_of, others = operator.itemgetter("object", *NAMED_BY[kind]), OVERLOADED_BY.get(kind)
    lines: dict[object, int] = {}
    for fields, line, _ in entries:
        name = name_of(fields)
        if "" in name:
            raise damaged(path, line, f'this {kind} has no "{NAMED_BY[kind][name.index("") - 1]}"')
        key = (name, *map(fields.get, others)) if others else name
        if key in lines and kind not in ("constraint", "statement"):
            raise damaged(path, line, f"the {kind} {'.'.join(name[1:])} is already at line {lines[key]}")
        lines[key] = line


def _document(path: str, text: str) -> dict[str, Any]:
    document = _decoded(path, text)
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise InputError(f"{path}: this JSON is not a snapshot; `pgmulti snapshot` writes one")
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the snapshot has format {version}, newer than the {FORMAT_VERSION} that this pgmulti reads; "
            "upgrade pgmulti"
        )
    for name, kind in (("format_version", int), ("server_version", int), ("database", str), ("objects", list)):
        if type(document.get(name)) is not kind:
            raise damaged(path, _line_of(text, f'"{name}"'), f'it has no "{name}"')
    return document


def _decoded(path: str, text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise InputError(f"{path}: the snapshot is empty; take it again") from None
        if _FORMAT not in text and len(text) > len(f'{{"format":"{_FORMAT}'):
            raise InputError(f"{path}:{error.lineno}: this is neither a snapshot nor valid JSON: {error.msg}") from None
        if not re.search(r"\]\s*\}\s*$", text) or error.pos >= len(text.rstrip()):
            raise InputError(f"{path}: the snapshot is truncated at line {error.lineno}; take it again") from None
        raise damaged(path, error.lineno, error.msg) from None
    except RecursionError:
        pattern, cause = r'(?:\[\s*|\{\s*"\w*"\s*:\s*){20}', "it is nested too deeply"
    except ValueError:
        pattern, cause = r"\d{640}", "a number is too long"
    if _FORMAT in text:
        raise damaged(path, _line_of(text, pattern), cause)
    return None
