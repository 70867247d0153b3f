"""Folds the notes on what is unknown, so that each step that would settle some is given once."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pgmulti.engine.repeats import sameness
from pgmulti.engine.results import Diagnostic
from pgmulti.report import excerpts
from pgmulti.report.terminal import Paint, plural, printable
from pgmulti_rules.all_rules import RULES

_LISTED = 4


@dataclass
class Unknowns:
    """The notes that one step settles. `first` is the earliest cause, and `places` are all the causes' own."""

    first: Diagnostic
    places: dict[str, None] = field(default_factory=dict)
    not_kept: dict[object, int] = field(default_factory=dict)
    tables: dict[str, None] = field(default_factory=dict)


def is_unknown(diagnostic: Diagnostic) -> bool:
    """One whose severity the configuration has raised is shown on its own, since it may fail the run."""
    return diagnostic.severity == "note" and RULES[diagnostic.rule].kind == "unknown"


def folded(notes: Iterable[Diagnostic], left_out: Mapping[Any, int]) -> list[Unknowns]:
    """`left_out` counts the notes that were not kept, by their `sameness`."""
    groups: dict[tuple[str, str], Unknowns] = {}
    for note in notes:
        for cause in note.causes or (None,):
            alone = replace(note, causes=(cause,)) if cause else note
            group = groups.setdefault((note.rule, (cause or note).advice), Unknowns(alone))
            group.places[excerpts.place((cause and cause.origin) or note.location)] = None
            if cause and cause.origin == note.location:
                group.not_kept[sameness(note)] = left_out.get(sameness(note), 0)
            group.tables.update(dict.fromkeys(note.tables))
    return list(groups.values())


def render(group: Unknowns, paint: Paint) -> Iterator[str]:
    yield from excerpts.render(group.first, paint)
    if len(group.places) > 1:
        others = list(group.places)[1:]
        count = len(others) + sum(group.not_kept.values())
        yield f"  {paint('strong', 'also')}: {plural(count, 'more place')} like it: {_listed(others, 2)}"
    if tuple(group.tables) != group.first.tables:
        tables = list(group.tables)
        yield f"  {paint('strong', 'unknown')}: {plural(len(tables), 'table')}: {printable(_listed(tables, _LISTED))}"


def _listed(items: list[str], most: int) -> str:
    return ", ".join(items[:most]) + (", ... (--all lists them)" if items[most:] else "")
