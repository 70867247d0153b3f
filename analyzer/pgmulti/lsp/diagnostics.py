"""Converts the engine's diagnostics to the protocol's."""

from collections.abc import Mapping
from pathlib import Path

from lsprotocol import types as t

from pgmulti.engine.results import Diagnostic
from pgmulti.lsp.text import Text
from pgmulti.lsp.workspace import Workspace
from pgmulti_rules.facts import Location

_SEVERITIES = {
    "error": t.DiagnosticSeverity.Error,
    "warning": t.DiagnosticSeverity.Warning,
    "note": t.DiagnosticSeverity.Information,
}
_MOST_RELATED = 50


class Places:
    """Finds places in any file, for one answer. `uris` has the client's URI for each open file."""

    def __init__(self, workspace: Workspace, uris: Mapping[str, str], encoding: str) -> None:
        self._workspace = workspace
        self._uris = uris
        self._encoding = encoding
        self._texts: dict[str, Text] = {}

    def uri(self, path: str) -> str:
        return self._uris.get(self._workspace.disk.real(path)) or Path(path).absolute().as_uri()

    def text(self, path: str) -> Text:
        if path not in self._texts:
            unsaved = self._workspace.disk.unsaved(path)
            self._texts[path] = Text(unsaved or self._workspace.text(path) or "", self._encoding)
        return self._texts[path]

    def range(self, at: Location) -> t.Range:
        if at.line != at.end_line or not at.source_line or self._workspace.disk.unsaved(at.path) is not None:
            return self.text(at.path).range(at)
        # A dump is too large to read again for a line that is at hand.
        span = Text(at.source_line, self._encoding).range(at._replace(line=1, end_line=1))
        return t.Range(t.Position(at.line - 1, span.start.character), t.Position(at.line - 1, span.end.character))


def convert(found: Diagnostic, places: Places) -> t.Diagnostic:
    related = [
        t.DiagnosticRelatedInformation(t.Location(places.uri(at.path), places.range(at)), cause.message)
        for cause in found.causes[:_MOST_RELATED]
        if (at := cause.origin) and at.path and at != found.location
    ]
    advice = [each for each in dict.fromkeys((found.advice, *(cause.advice for cause in found.causes[:3]))) if each]
    return t.Diagnostic(
        range=places.range(found.location),
        message="\nhelp: ".join((found.message, *advice)),
        severity=_SEVERITIES[found.severity],
        code=found.rule,
        source="pgmulti",
        tags=[t.DiagnosticTag.Unnecessary] if found.rule == "unused-suppression" else None,
        related_information=related or None,
    )


def failure(message: str) -> t.Diagnostic:
    """Says why a file has no findings, which would otherwise look like a clean one."""
    top = t.Range(t.Position(0, 0), t.Position(0, 0))
    return t.Diagnostic(top, f"not checked: {message}", t.DiagnosticSeverity.Error, source="pgmulti")
