"""Code actions. Each edit is tried on the engine first, and offered only if it does what it says."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types as t

from pgmulti.engine.results import Diagnostic
from pgmulti.lsp.diagnostics import Places, convert
from pgmulti.lsp.half_typed import statements
from pgmulti.lsp.text import Point, Text, end_of, holds, start_of
from pgmulti.lsp.workspace import Analysis, Workspace
from pgmulti.report.terminal import printable
from pgmulti_rules.facts import Location

_MOST = 8
_NEVER_SUPPRESSED = ("syntax-error", "invalid-suppression", "unused-suppression")
_Edit = tuple[Point, Point, str]


class _Action(NamedTuple):
    """A fix, with its `edits` in text order. With a `cause`, it need remove only that cause of the finding."""

    title: str
    edits: list[_Edit]
    cause: str = ""
    is_preferred: bool = False


def actions(workspace: Workspace, path: str, places: Places, asked: t.Range, version: int | None) -> list[t.CodeAction]:
    """With a `version`, the client refuses an edit once the text has moved on."""
    analysis, text, uri = workspace.analyze(path), places.text(path), places.uri(path)
    start, end = text.point(asked.start), text.point(asked.end)
    own = (each for each in analysis.diagnostics if each.path == analysis.plan.path)
    chosen = [each for each in own if start_of(each.location) <= end and start <= end_of(each.location)][:_MOST]
    spans = [each.location() for each in statements(analysis.source, analysis.plan.options)] if chosen else []
    offered: dict[tuple[_Edit, ...], t.CodeAction] = {}
    for found in chosen:
        statement = next((span for span in reversed(spans) if holds(span, start_of(found.location))), None)
        for action in _candidates(found, statement, analysis, text):
            key = tuple(action.edits)
            if key in offered or not _works(action, found, analysis, workspace.analyze(path, _applied(action, text))):
                continue
            offered[key] = t.CodeAction(
                title=printable(action.title),
                kind=t.CodeActionKind.QuickFix,
                diagnostics=[convert(found, places)],
                is_preferred=action.is_preferred,
                edit=_workspace_edit(action, text, uri, version),
            )
    return list(offered.values())


def _workspace_edit(action: _Action, text: Text, uri: str, version: int | None) -> t.WorkspaceEdit:
    edits = [
        t.TextEdit(t.Range(text.position(first), text.position(last)), new.replace("\n", text.newline))
        for first, last, new in action.edits
    ]
    if version is None:
        return t.WorkspaceEdit(changes={uri: edits})
    document = t.OptionalVersionedTextDocumentIdentifier(uri, version)
    return t.WorkspaceEdit(document_changes=[t.TextDocumentEdit(document, edits)])


def _candidates(found: Diagnostic, statement: Location | None, analysis: Analysis, text: Text) -> Iterator[_Action]:
    if found.rule == "unused-suppression":
        yield from _removal(found.location, text)
    if statement is None or found.rule in _NEVER_SUPPRESSED:
        return
    for cause in (cause for cause in found.causes[:_MOST] if cause.change):
        # All of these alter the schema for good, so none is preferred, and the title says what else changes.
        title = f"Change behaviour: add {cause.sql.rstrip(';')} ({cause.change})"
        if found.rule != "lost-multi-insert":
            yield _Action(title, [_before(statement, cause.sql, text, above_comments=True)], cause.message)
        else:
            yield _Action(title, [(end_of(statement), end_of(statement), f"\n{cause.sql}")], cause.message)
    if found.rule == "table-rewrite" and found.sql:
        rewrites = (each for each in analysis.writes if each.operation == "rewrite" and each.target in found.tables)
        spans = sorted({each.location for each in rewrites})
        edits = [(start_of(at), end_of(at), found.sql if at == found.location else "") for at in spans]
        yield _Action(f"Change behaviour: merge the rewrites into one ALTER TABLE ({found.advice})", edits)
    # In a DO block, a comment can cover just the inner statement.
    at = found.location if _begins_line(found.location, text) and found.causes else statement
    directive = f"pgmulti: ignore[{found.rule}]"
    comment = f"-- {directive}" if _begins_line(at, text) else f"/* {directive} */"
    yield _Action(f"Suppress {found.rule} here", [_before(at, comment, text)])


def _removal(at: Location, text: Text) -> Iterator[_Action]:
    line = text.lines[at.line - 1]
    if at.line == at.end_line and re.search(r"\[\s*[\w-]+\s*\]", line[at.column - 1 : at.end_column - 1]):
        is_alone = _begins_line(at, text) and not line[at.end_column - 1 :].strip() and at.line < len(text.lines)
        edit = ((at.line, 1), (at.line + 1, 1), "") if is_alone else (start_of(at), end_of(at), "")
        yield _Action("Remove the unused suppression", [edit], is_preferred=True)


def _begins_line(at: Location, text: Text) -> bool:
    return not text.lines[at.line - 1][: at.column - 1].strip()


def _before(at: Location, new: str, text: Text, above_comments: bool = False) -> _Edit:
    if not _begins_line(at, text):
        return start_of(at), start_of(at), f"{new} "
    line = at.line
    # A suppression has to stay next to its statement.
    while above_comments and line > 1 and re.match(r"\s*--\s*pgmulti", text.lines[line - 2]):
        line -= 1
    return (line, 1), (line, 1), f"{text.lines[at.line - 1][: at.column - 1]}{new}\n"


def _applied(action: _Action, text: Text) -> str:
    for edit in reversed(action.edits):
        text = Text(text.edited(*edit))
    return "\n".join(text.lines)


def _works(action: _Action, found: Diagnostic, before: Analysis, after: Analysis) -> bool:
    def targets(analysis: Analysis) -> int:
        alike = (each for each in analysis.diagnostics if each.rule == found.rule)
        return sum(not action.cause or any(action.cause == cause.message for cause in each.causes) for each in alike)

    def faults(analysis: Analysis) -> Counter[str]:
        rules = (each.rule for each in analysis.diagnostics)
        return Counter(rule for rule in rules if rule in ("syntax-error", "rejected-statement", "invalid-suppression"))

    return targets(after) < targets(before) and not faults(after) - faults(before)
