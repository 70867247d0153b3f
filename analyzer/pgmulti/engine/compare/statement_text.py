"""The text of reported statements. A `Location` keeps only its first line."""

import bisect
from collections.abc import Collection, Iterable, Mapping

from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.secrets import masked
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Location


def _start(location: Location) -> tuple[str, int, int]:
    return location.path, location.line, location.column


def sql_at(
    places: Collection[Location], scripts: Iterable[Source], variables: Mapping[str, str]
) -> dict[Location, str]:
    """The scripts are split again, which follows their includes and encodings. A place may lie in a routine's body."""
    texts = {place: place.source_line[place.column - 1 :] for place in places}
    ordered = sorted(places)
    for script in scripts:
        if script.path.lower().endswith((".json", ".json.gz")):
            continue
        for statement in read_script(script, variables):
            if isinstance(statement, Statement):
                whole = statement.location()
                first = bisect.bisect_left(ordered, _start(whole), key=_start)
                last = bisect.bisect_left(ordered, (whole.path, whole.end_line, whole.end_column), key=_start)
                lines = (" " * (whole.column - 1) + statement.text).split("\n") if first < last else []
                for place in ordered[first:last]:
                    span = lines[place.line - whole.line : place.end_line - whole.line + 1]
                    span[-1] = span[-1][: place.end_column - 1]
                    texts[place] = "\n".join(span)[place.column - 1 :]
    return {place: masked(text) for place, text in texts.items()}
