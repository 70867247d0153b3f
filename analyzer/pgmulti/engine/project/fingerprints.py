"""Fingerprints: ids for findings that survive moved lines, reworded messages and a change of working directory.

Users keep these in baselines and in their CI's database: what goes into the hash must never change.
"""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable

from pgmulti.engine.results import Diagnostic
from pgmulti.source.reading.files import STDIN


def portable_path(path: str, root: str | os.PathLike[str]) -> str:
    """The same on every machine, however the path was written."""
    if path == STDIN:
        return path
    real = os.path.realpath(path)
    try:
        return os.path.relpath(real, os.path.realpath(root)).replace(os.sep, "/")
    except ValueError:  # Another drive, on Windows.
        return real.replace(os.sep, "/")


def fingerprints(diagnostics: Iterable[Diagnostic], root: str | os.PathLike[str]) -> list[str]:
    """One for each, in their order, and no two alike: identical findings are numbered from the top of the file."""
    found = list(diagnostics)
    paths = {path for each in found for path in (each.path, each.script) if path}
    portable = {path: portable_path(path, root) for path in paths}
    seen: Counter[str] = Counter()
    result = [""] * len(found)
    for index, each in sorted(enumerate(found), key=lambda pair: (pair[1].line, pair[1].column)):
        files = [portable[each.script or each.path], portable[each.path]]
        identity = json.dumps([*files, each.rule, sorted(each.tables), _first_line(each)])
        seen[identity] += 1
        result[index] = hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32]
    return result


def _first_line(diagnostic: Diagnostic) -> str:
    """The start of the statement, without its spacing or whatever else shares its line."""
    at = diagnostic.location
    end = at.end_column - 1 if at.end_line == at.line else None
    return "".join(at.source_line[at.column - 1 : end].split())
