"""Reading a snapshot file into entries that know their line. docs/snapshots.md describes the format."""

import json
import re
from typing import Any, NamedTuple

from pgmulti.source.errors import InputError
from pgmulti.source.files import Source, open_text
from pgmulti_rules.facts import Location

FORMAT_VERSION = 1
_FORMAT = "pgmulti-snapshot"
_MEMBER = ("schema", "relation", "name")
# The fields without which an entry cannot even be placed. Kinds that are not listed are not loaded.
_NAMED_BY = {
    **dict.fromkeys(("schema", "access_method", "wrapper", "event_trigger"), ("name",)),
    **dict.fromkeys(("extension", "type", "function", "operator", "relation"), ("schema", "name")),
    **dict.fromkeys(("column", "constraint", "trigger", "rule", "policy"), _MEMBER),
    "setting": ("name", "value"),
    "server": ("name", "wrapper"),
    "domain_constraint": ("schema", "domain", "name"),
    "cast": ("source", "target"),
}


class Entry(NamedTuple):
    fields: dict[str, Any]
    at: Location


class Snapshot(NamedTuple):
    """`entries` are by kind, in the order of the file."""

    server_version: int
    database: str
    entries: dict[str, list[Entry]]

    def all(self, kind: str) -> list[Entry]:
        return self.entries.get(kind, [])


def read_snapshot(source: Source) -> Snapshot:
    with open_text(source) as stream:
        try:
            text = stream.read()
        except Exception as error:  # gzip and zlib have no base class in common.
            raise InputError(f"{source.path}: the snapshot is truncated or damaged: {error}") from None
    document = _document(source.path, text)
    entries: dict[str, list[Entry]] = {}
    # Inside a string the quotes would be escaped, so this finds the entries however the file has been reformatted.
    keys = re.finditer(r'"object"\s*:', text)
    line, position = 1, 0
    for fields in document["objects"]:
        if key := next(keys, None):
            line, position = line + text.count("\n", position, key.start()), key.start()
        kind = fields.get("object") if isinstance(fields, dict) else None
        if not isinstance(kind, str):
            raise InputError(f'{source.path}:{line}: the snapshot is damaged: an entry has no "object"')
        for name in _NAMED_BY.get(kind, ()):
            if not isinstance(fields.get(name), str):
                raise InputError(f'{source.path}:{line}: the snapshot is damaged: this {kind} has no "{name}"')
        entries.setdefault(kind, []).append(Entry(fields, Location(source.path, line, 1, line, 1, "")))
    return Snapshot(document["server_version"], document["database"], entries)


def _document(path: str, text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise InputError(f"{path}: the snapshot is empty; take it again") from None
        if _FORMAT not in text and len(text) > len(f'{{"format":"{_FORMAT}'):
            raise InputError(f"{path}:{error.lineno}: this is neither a snapshot nor valid JSON: {error.msg}") from None
        if not re.search(r"\]\s*\}\s*$", text) or error.pos >= len(text.rstrip()):
            raise InputError(f"{path}: the snapshot is truncated at line {error.lineno}; take it again") from None
        raise InputError(f"{path}:{error.lineno}: the snapshot is damaged: {error.msg}") from None
    except (RecursionError, ValueError):
        document = None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise InputError(f"{path}: this JSON is not a snapshot; `pgmulti snapshot` writes one")
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the snapshot has format {version}, newer than the {FORMAT_VERSION} that this pgmulti reads; "
            "upgrade pgmulti"
        )
    for name, kind in (("format_version", int), ("server_version", int), ("database", str), ("objects", list)):
        if not isinstance(document.get(name), kind):
            raise InputError(f'{path}: the snapshot is damaged: it has no "{name}"')
    return document
