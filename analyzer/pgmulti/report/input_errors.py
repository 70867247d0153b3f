"""Errors in the input and notes on it, in the short form in which `compare` and `coverage` give them."""

from collections.abc import Callable, Collection, Iterator

from pgmulti.engine.results import Diagnostic
from pgmulti.report.excerpts import place
from pgmulti.report.json_format import Json, place_json
from pgmulti.report.terminal import plural, printable

_SHOWN = 5


def errors_title(errors: Collection[Diagnostic]) -> str:
    notes = sum(each.severity != "error" for each in errors)
    counts = [plural(count, noun) for count, noun in ((len(errors) - notes, "error"), (notes, "note")) if count]
    return f"{' and '.join(counts)} in the input"


def error_lines(errors: Collection[Diagnostic], scope: Callable[[Diagnostic], str] = lambda error: "") -> Iterator[str]:
    """`scope` gives the words that follow an error's rule."""
    for error in sorted(errors, key=lambda each: each.severity != "error")[:_SHOWN]:
        yield f"{place(error.location)}: {error.rule}{scope(error)}: {printable(error.message)}"
    if len(errors) > _SHOWN:
        yield f"and {len(errors) - _SHOWN:,} more, all in --format json"


def error_json(error: Diagnostic) -> Json:
    return place_json(error.location) | {"rule": error.rule, "severity": error.severity, "message": error.message}
