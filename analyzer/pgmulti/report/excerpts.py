"""One diagnostic as text: an excerpt of the statement, its cause, and the advice."""

from collections.abc import Iterable, Iterator

from pgmulti.engine.results import Diagnostic, Reason
from pgmulti.report.terminal import Paint, display_width, printable
from pgmulti.report.wal import wal_lines
from pgmulti.source.secrets import masked
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Location

_WIDTH = 140
# Well past what is shown. A dump's line may have megabytes.
_SEARCHED_FOR_SECRETS = 4000
_CAUSES_SHOWN = 3
_NECESSITY = {
    "needed": "it reads this table, so rows cannot wait in a batch",
    "cautious": "batching would be safe here, but PostgreSQL turns it off anyway",
    "unknown": "PostgreSQL turns batching off in case it reads this table",
}
# What was observed on real servers needs no remark.
_BASIS = {
    "source": "read in the server's source, not run",
    "stated": "stated by the patch's author, not run",
    "assumed": "assumed: the patch's description does not say",
}


def place(location: Location) -> str:
    return printable(f"{location.path}:{location.line}:{location.column}")


def with_basis(reason: Reason) -> str:
    """The message, how the rule is known, and whether the blocker is needed."""
    if RULES[reason.rule].kind == "unknown":
        return printable(reason.message)
    remarks = "; ".join(filter(None, (_NECESSITY.get(reason.necessity or ""), _BASIS.get(reason.basis))))
    return printable(reason.message) + (f" ({remarks})" if remarks else "")


def _excerpt(location: Location, label: str, style: str, gutter: int, paint: Paint) -> Iterator[str]:
    yield f"{' ' * gutter}{paint('frame', '-->')} {place(location)}"
    line, start = location.source_line, location.column - 1
    if not line.strip():
        return
    searched = start + _SEARCHED_FOR_SECRETS
    line = masked(line[:searched], keep_length=True) + line[searched:]
    end = location.end_column - 1 if location.end_line == location.line else len(line.rstrip())
    left = max(0, start - _WIDTH // 3) if len(line) > _WIDTH else 0
    right = min(len(line), left + _WIDTH)
    parts = ("..." * bool(left) + line[left:start], line[start : min(end, right)], line[min(end, right) : right])
    before, marked, after = (printable(part.replace("\t", "    ")) for part in parts)
    yield f"{paint('frame', f'{location.line:>{gutter}} |')} {before}{marked}{after}{'...' * (right < len(line))}"
    carets = f"{'^' * max(1, display_width(marked))} {printable(label)}".rstrip()
    yield f"{paint('frame', ' ' * gutter + ' |')} {' ' * display_width(before)}{paint(style, carets)}"


def render(diagnostic: Diagnostic, paint: Paint) -> Iterator[str]:
    causes = diagnostic.causes[:_CAUSES_SHOWN]
    lines = [diagnostic.line, *(cause.origin.line for cause in causes if cause.origin)]
    gutter = len(str(max(lines))) + 1
    yield paint(diagnostic.severity, f"{diagnostic.severity}[{diagnostic.rule}]") + paint(
        "strong", f": {printable(diagnostic.title)}"
    )
    yield from _excerpt(diagnostic.location, diagnostic.label, diagnostic.severity, gutter, paint)
    for cause in causes:
        if cause.origin and cause.origin != diagnostic.location:
            yield from _excerpt(cause.origin, cause.label, "frame", gutter, paint)
    for cause in causes:
        yield f"  {paint('strong', 'why')}: {with_basis(cause)}"
    if len(diagnostic.causes) > len(causes):
        yield f"  {paint('strong', 'why')}: and {len(diagnostic.causes) - len(causes)} more, all in --format json"
    if diagnostic.wal:
        yield from (f"  {line}" for line in wal_lines(diagnostic.wal, paint))
    yield from help_lines([diagnostic, *causes], paint, "  ")


def help_lines(advisers: Iterable[Diagnostic | Reason], paint: Paint, indent: str) -> Iterator[str]:
    for advice, sql in dict.fromkeys((each.advice, each.sql) for each in advisers if each.advice):
        yield f"{indent}{paint('strong', 'help')}: {printable(advice)}"
        if sql:
            yield f"{indent}      {printable(sql)}"
