"""Tells a difference between the servers from one between two runs, or between two versions' wording."""

import re
from collections.abc import Sequence

from pgmulti.engine.differences import ServerError
from pgmulti.server.differences.rows import CHANGEABLE_TYPES, Rows

_TIME_OR_UUID = r"(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:\.\d+)?(?:[+-]\d\d(?::\d\d)?)?|\b\w{8}(?:-\w{4}){3}-\w{12}\b"


def unstable_columns(*servers: Sequence[Rows | None], runs_once: bool) -> frozenset[int] | None:
    """The columns that differ between one server's runs, or None if even the number of rows does.

    If there can be only one run, a column's type has to tell.
    """
    unstable: set[int] = set()
    for runs in servers:
        if len({rows and (rows.count, len(rows.columns)) for rows in runs}) > 1:
            return None
        present = [rows for rows in runs if rows]
        by_column = zip(*(rows.column_checksums for rows in present), strict=True)
        changed = {position for position, checksums in enumerate(by_column) if len(set(checksums)) > 1}
        if not changed and len({rows.checksum for rows in present}) > 1:
            # The same values are shuffled among the rows.
            return None
        unstable |= changed
        if runs_once and present:
            unstable |= {position for position, type_id in enumerate(present[0].types) if type_id in CHANGEABLE_TYPES}
    return frozenset(unstable)


def wording_differences(ours: Sequence[ServerError], theirs: Sequence[ServerError]) -> set[tuple[int, str]]:
    """The lines of message, detail and context that only one server gives, each with 0 or 1 for that server."""
    found: set[tuple[int, str]] = set()
    for part in ("message", "detail", "context"):
        runs = [[_words(getattr(error, part)) for error in errors] for errors in (ours, theirs)]
        if any(len(set(map(len, texts))) > 1 for texts in runs):
            continue
        unstable = [{at for at, words in enumerate(zip(*texts, strict=True)) if len(set(words)) > 1} for texts in runs]
        if len(runs[0][0]) == len(runs[1][0]):
            unstable = [unstable[0] | unstable[1]] * 2
        lines = [
            "".join("?" if at in masked else word for at, word in enumerate(texts[0])).splitlines()
            for texts, masked in zip(runs, unstable, strict=True)
        ]
        for side in (0, 1):
            own, other = lines[side], lines[1 - side]
            found |= {(side, f"{part}: {line}") for line in own if own.count(line) > other.count(line)}
    return found


def _words(text: str) -> list[str]:
    return re.findall(r"-?\w+(?:\.\d+)?(?:e[+-]\d+)?|\W", re.sub(_TIME_OR_UUID, "?", text))
