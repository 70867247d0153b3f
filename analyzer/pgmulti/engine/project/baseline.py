"""A file of accepted findings. Every format that was ever written must stay readable."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pgmulti.engine.project.atomic_write import write_atomically
from pgmulti.engine.project.fingerprints import fingerprints, portable_path
from pgmulti.engine.results import Diagnostic
from pgmulti.source.errors import InputError
from pgmulti.source.placeholders import as_shown
from pgmulti.source.reading.files import Source, open_text

FORMAT = 1
_VERSION = "pgmulti_baseline"
_REMEDY = "restore it, or delete it and write it again"


class Baseline(NamedTuple):
    """`accepted` gives the script of each fingerprint, relative to `root`.

    `numbered` has the findings on a table like `${dynamic.7}`, whose number an older release put in the fingerprint.
    """

    root: str
    accepted: dict[str, str]
    numbered: Counter[str]

    def new(self, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
        """`diagnostics` must hold all of a script's, since identical ones are counted."""
        found, left = [], self.numbered.copy()
        for each, fingerprint in zip(diagnostics, fingerprints(diagnostics, self.root), strict=True):
            if fingerprint not in self.accepted:
                key = _key(portable_path(each.script or each.path, self.root), each.rule, each.tables)
                left[key] -= 1
                found += [each] if left[key] < 0 else []
        return found


def _key(path: str, rule: object, tables: Iterable[str]) -> str:
    return json.dumps([path, rule, sorted(as_shown(name).removeprefix("public.") for name in tables)])


def _numbered(entries: list[dict[str, Any]]) -> Counter[str]:
    listed = ((entry, [*map(str, entry["tables"])]) for entry in entries if isinstance(entry.get("tables"), list))
    return Counter(
        _key(entry["path"], entry.get("rule"), tables) for entry, tables in listed if [*map(as_shown, tables)] != tables
    )


def missing_baseline(path: str) -> InputError:
    return InputError(f"{path}: the baseline does not exist; check its path, or write it with --update-baseline")


def read_baseline(path: str) -> Baseline:
    with open_text(Source(os.path.join(".", path) if path == "-" else path)) as stream:
        text = stream.read()
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = str(error) if text.strip() else "it is empty"
        if "\n<<<<<<<" in f"\n{text}":
            cause = "it holds a merge conflict"
        raise InputError(f"{path}: the baseline is damaged: {cause}; {_REMEDY}") from None
    version = data.get(_VERSION) if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f'{path}: this is not a baseline: it has no "{_VERSION}" version')
    if version > FORMAT:
        raise InputError(f"{path}: the baseline has format {version}, and this pgmulti reads {FORMAT}; upgrade pgmulti")
    entries = data.get("findings")
    if not isinstance(entries, list):
        raise InputError(f'{path}: the baseline is damaged: it has no list of "findings"; {_REMEDY}')
    for number, entry in enumerate(entries, 1):
        for key in ("path", "fingerprint"):
            if not (isinstance(entry, dict) and isinstance(entry.get(key), str)):
                raise InputError(f'{path}: the baseline is damaged: finding {number} has no "{key}"; {_REMEDY}')
    return Baseline(_root(path), {entry["fingerprint"]: entry["path"] for entry in entries}, _numbered(entries))


def write_baseline(path: str, diagnostics: Sequence[Diagnostic]) -> None:
    """One finding a line, with nothing in it that changes when a statement moves."""
    root = _root(path)
    entries = sorted(
        (portable_path(each.script or each.path, root), each.rule, sorted(each.tables), fingerprint)
        for each, fingerprint in zip(diagnostics, fingerprints(diagnostics, root), strict=True)
    )
    keys = ("path", "rule", "tables", "fingerprint")
    lines = ",".join(f"\n    {json.dumps(dict(zip(keys, entry, strict=True)))}" for entry in entries)
    write_atomically(path, f'{{\n  "{_VERSION}": {FORMAT},\n  "findings": [{lines}\n  ]\n}}\n'.encode())


def _root(path: str) -> str:
    return os.path.realpath(os.path.dirname(path))
