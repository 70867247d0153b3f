"""The hover text for the write or the table under the cursor."""

import os
import re
from collections.abc import Iterator

from lsprotocol import types as t

from pgmulti.engine.results import Table, Write
from pgmulti.engine.tables import audit_table
from pgmulti.lsp.half_typed import statements
from pgmulti.lsp.hints import outcome
from pgmulti.lsp.text import Point, Text, holds
from pgmulti.lsp.workspace import Analysis, Workspace
from pgmulti.report.terminal import Paint, printable
from pgmulti.report.wal import wal_line
from pgmulti.semantics.names import find_relation
from pgmulti.source.lexer import split_names, tokens
from pgmulti.writes.tables import is_loadable
from pgmulti_rules.facts import Location
from pgmulti_rules.gates.statements import OPERATION_NAMES
from pgmulti_rules.profile import Profile, load_profile, profile_names

_MOST = 10
_BEFORE_A_TABLE = (
    *("table", "into", "copy", "from", "join", "on", "only", "of", "exists", "update", "references"),
    *("truncate", "view", "partition", "like", "using", "analyze", "vacuum", "cluster", "lock"),
)


class _Page:
    """A hover's text, as Markdown or plain. Only `line`'s own marks are markup: names and messages never are."""

    def __init__(self, is_markdown: bool) -> None:
        self.is_markdown = is_markdown
        self.lines: list[str] = []

    def line(self, text: str, strong: str = "", is_item: bool = False) -> None:
        text, strong = printable(text), printable(strong)
        if self.is_markdown:
            text, strong = (re.sub(r"[\\`*_\[\]<>&~|$#!@]|:(?=//)|(?<=www)\.", r"\\\g<0>", s) for s in (text, strong))
            strong = strong and f"**{strong}**"
        self.lines += [f"- {strong}{text}"] if is_item else ["", strong + text, ""]

    def content(self) -> t.MarkupContent:
        kind = t.MarkupKind.Markdown if self.is_markdown else t.MarkupKind.PlainText
        return t.MarkupContent(kind, re.sub(r"\n{3,}", "\n\n", "\n".join(self.lines)).strip())


def hover(workspace: Workspace, path: str, text: Text, point: Point, is_markdown: bool) -> t.Hover | None:
    analysis, page = workspace.analyze(path), _Page(is_markdown)
    profile = analysis.plan.options.profile
    writes = [write for write in analysis.writes if holds(write.location, point)][:_MOST]
    name, at = _name_at(analysis, point) if analysis.plan.script else ((), None)
    table = _audit(workspace, analysis, name, profile) if name else None
    if table and at and all(write.target != table.target for write in writes):
        _describe(page, f"COPY into {table.target}, omitting every column with a default", table, profile)
        _compare(page, [(other, _audit(workspace, analysis, name, other)) for other in _series(profile)])
        return t.Hover(page.content(), text.range(at))
    if not writes:
        return None
    others = [(other, workspace.analyze(path, profile=other).writes) for other in _series(profile)]
    for write in writes:
        operation = {str(key): words for key, words in OPERATION_NAMES.items()}.get(write.operation, write.operation)
        _describe(page, f"{operation}, {write.target}", write, profile)
        _compare(page, [(other, next((each for each in found if _same(each, write)), None)) for other, found in others])
    return t.Hover(page.content(), text.range(writes[0].location))


def _same(one: Write, other: Write) -> bool:
    return (one.location, one.operation, one.target) == (other.location, other.operation, other.target)


def _series(current: Profile) -> Iterator[Profile]:
    """The other built-in profiles that are patches, not releases."""
    return (load_profile(name) for name in profile_names() if not name[2:].isdigit() and name != current.name)


def _name_at(analysis: Analysis, point: Point) -> tuple[tuple[str, ...], Location | None]:
    """The dotted name under the cursor, if it stands where a table's may."""
    found = (each for each in statements(analysis.source, analysis.plan.options) if holds(each.location(), point))
    if (statement := next(found, None)) is None:
        return (), None
    words = list(tokens(statement.text))
    for index, word in enumerate(words[:-1]):
        if word.kind == "word" and word.name in _BEFORE_A_TABLE:
            last = index + 1
            while last + 2 < len(words) and words[last + 1].text == ".":
                last += 2
            start, end = words[index + 1].start, words[last].end
            if holds(at := statement.location(start, end), point):
                return split_names(statement.text[start:end]), at
    return (), None


def _audit(workspace: Workspace, analysis: Analysis, name: tuple[str, ...], profile: Profile) -> Table | None:
    """The table as the file leaves it, or if it does not, as the file finds it."""
    with workspace.before(analysis.plan.under(profile)) as run:
        mark = run.catalog.mark()
        analysis.plan.run_file(run, analysis.source)
        if not find_relation(run.catalog, name):
            run.catalog.undo(mark)
        relation = find_relation(run.catalog, name)
        return audit_table(run, relation)[0] if relation and is_loadable(run.catalog, relation) else None


def _describe(page: _Page, subject: str, result: Write | Table, profile: Profile) -> None:
    page.line(f" on {profile.name}: {subject}", outcome(result))
    for reason in result.reasons[:_MOST]:
        place = f" ({os.path.basename(reason.origin.path)}:{reason.origin.line})" if reason.origin else ""
        page.line(f": {reason.message}{place}", reason.rule, is_item=True)
    if len(result.reasons) > _MOST:
        page.line(f"and {len(result.reasons) - _MOST:,} more reasons", is_item=True)
    for hazard in result.hazards[:_MOST]:
        page.line(f": {hazard.message}", hazard.rule, is_item=True)
    if result.wal:
        page.line(wal_line(result.wal, Paint(False), result.verdict == "multi").removeprefix("wal"), "WAL")
        if result.wal.elsewhere and result.verdict != "multi":
            page.line(f": {result.wal.elsewhere}", "Cost")


def _compare(page: _Page, results: list[tuple[Profile, Write | Table | None]]) -> None:
    page.line("", "Patch series")
    for profile, result in results:
        rules = [*(each.rule for each in result.reasons), *(each.rule for each in result.hazards)] if result else []
        why = f" ({', '.join(dict.fromkeys(rules))})" if rules else ""
        page.line(f"{profile.name}: {outcome(result) if result else 'no such write'}{why}", is_item=True)
