"""The tables and phrases that a comparison's text and Markdown share."""

import itertools
import re
from collections.abc import Callable, Sequence

from pgmulti.engine.compare.results import COUNTS, Cell, Comparison, Row
from pgmulti.report.grid import Grid
from pgmulti.report.input_errors import error_lines, errors_title
from pgmulti.report.terminal import plural, printable
from pgmulti_rules.all_rules import RULES

LEGEND = "(a) assumes what the patch does not say; (!) batching changes what it does; none: no write on that server."
_BLOCKERS_SHOWN = 5
_SQL_WIDTH = 100
# Makes a profile's name safe in the format at hand.
Quote = Callable[[str], str]


def names(profiles: Sequence[str], quote: Quote) -> str:
    """Three or more releases in a row become a range."""

    def run_of(numbered: tuple[int, str]) -> int | str:
        position, name = numbered
        return int(name[2:]) - position if re.fullmatch(r"pg[0-9]{2}", name) else name

    runs = ([quote(name) for _, name in run] for _, run in itertools.groupby(enumerate(profiles), run_of))
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def headline(comparison: Comparison) -> str:
    differing = sum(row.differs for row in comparison.rows)
    under = plural(len(comparison.profiles), "profile")
    return f"{plural(len(comparison.rows), 'statement')} under {under}; the profiles differ on {differing:,}."


def totals(comparison: Comparison, quote: Quote) -> Grid:
    """Neighbouring profiles with the same figures share a line."""
    rows = [
        [operation, names([total.profile for total in same], quote), *(f"{count:,}" for count in counts)]
        for (operation, counts), same in itertools.groupby(comparison.totals(), lambda t: (t.operation, t.counts))
    ]
    return Grid(["operation", "profile", *(name.replace("_", " ") for name in COUNTS)], rows, range(2, 2 + len(COUNTS)))


def blockers(comparison: Comparison, quote: Quote) -> Grid:
    rows = []
    for costs, same in itertools.groupby(comparison.profiles, lambda name: comparison.costs(name)[:_BLOCKERS_SHOWN]):
        label = names(list(same), quote)
        rows += [[label, cost.rule, f"{cost.statements:,}", f"{cost.alone:,}"] for cost in costs]
    return Grid(["profile", "blocker", "statements", "as the only blocker"], rows, (2, 3))


def marked(cell: Cell) -> str:
    return cell.verdict + " (a)" * bool(cell.assumed_gates) + " (!)" * bool(cell.hazards)


def _why(cell: Cell) -> str:
    parts = [
        f"{reason.rule} ({', '.join(filter(None, (reason.basis, reason.necessity)))})"
        if RULES[reason.rule].kind == "gate"
        else reason.rule
        for reason in cell.reasons
    ]
    parts += [f"hazard {hazard.rule} ({hazard.basis})" for hazard in cell.hazards]
    parts += [error.rule for error in cell.errors]
    return ", ".join(dict.fromkeys(parts))


def explanations(profiles: Sequence[str], row: Row, quote: Quote) -> list[str]:
    """The rules behind the verdicts, once for all the profiles that share them."""
    shared: dict[str, list[str]] = {}
    for profile, cell in zip(profiles, row.cells, strict=True):
        shared.setdefault(_why(cell), []).append(profile)
    return [f"{names(same, quote)}: {why}" for why, same in shared.items() if why]


def short_sql(row: Row) -> str:
    line = " ".join(row.sql.split())
    return line if len(line) <= _SQL_WIDTH else f"{line[: _SQL_WIDTH - 3]}..."


def input_errors(comparison: Comparison) -> tuple[str, list[str]]:
    """A title, and the first errors. A statement that no profile accepts has no row, and shows only here."""
    errors = comparison.profiles_by_error()
    lines = error_lines(errors, lambda error: f" under {names(errors[error], printable)}")
    return errors_title(errors), list(lines)
