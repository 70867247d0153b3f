"""A file of accepted findings. Every format that was ever written must stay readable."""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from pgmulti.engine.project.atomic_write import write_atomically
from pgmulti.engine.project.fingerprints import fingerprints, portable_path
from pgmulti.engine.results import Diagnostic
from pgmulti.source.errors import InputError
from pgmulti.source.reading.files import Source, open_text

FORMAT = 1
_VERSION = "pgmulti_baseline"
_REMEDY = "restore it, or delete it and write it again"


class Baseline(NamedTuple):
    """The accepted findings: each one's fingerprint, with the path of its script relative to `root`."""

    root: str
    accepted: dict[str, str]

    def new(self, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
        """Those that are not accepted. `diagnostics` must hold all of a script's, since identical ones are counted."""
        pairs = zip(diagnostics, fingerprints(diagnostics, self.root), strict=True)
        return [each for each, fingerprint in pairs if fingerprint not in self.accepted]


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
    return Baseline(_root(path), {entry["fingerprint"]: entry["path"] for entry in entries})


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
