"""An editor's end of the protocol, with the real server at the other."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from lsprotocol import types as t
from pytest_lsp import LanguageClient, make_test_lsp_client

PROGRAM = str(Path(sys.executable).with_name("pgmulti"))


class Editor:
    def __init__(self, client: LanguageClient) -> None:
        self.client = client
        self.published: list[t.PublishDiagnosticsParams] = []
        self.texts: dict[Path, str] = {}
        self.versions: dict[Path, int] = {}
        self._arrived = asyncio.Event()

        def on_diagnostics(params: t.PublishDiagnosticsParams) -> None:
            self.published.append(params)
            self._arrived.set()

        client.protocol.fm.features[t.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = on_diagnostics

    def send(self, path: Path, text: str) -> None:
        version = self.versions[path] = self.versions.get(path, 0) + 1
        if path in self.texts:
            document = t.VersionedTextDocumentIdentifier(version, path.as_uri())
            change = t.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(t.DidChangeTextDocumentParams(document, [change]))
        else:
            item = t.TextDocumentItem(path.as_uri(), "sql", version, text)
            self.client.text_document_did_open(t.DidOpenTextDocumentParams(item))
        self.texts[path] = text

    def close(self, path: Path) -> None:
        del self.texts[path]
        self.client.text_document_did_close(t.DidCloseTextDocumentParams(t.TextDocumentIdentifier(path.as_uri())))

    async def type(self, path: Path, text: str) -> list[t.Diagnostic]:
        self.send(path, text)
        return await self.until(path, lambda found: True)

    async def until(self, path: Path, wanted: Callable[[list[t.Diagnostic]], object]) -> list[t.Diagnostic]:
        """The diagnostics for the file's present version, once they are as wanted."""
        uri, version = path.as_uri(), self.versions[path] if path in self.texts else None
        async with asyncio.timeout(30):
            while True:
                last = next((each for each in reversed(self.published) if each.uri == uri), None)
                if last and last.version == version and wanted(list(last.diagnostics)):
                    return list(last.diagnostics)
                self._arrived.clear()
                await self._arrived.wait()

    async def hover(self, path: Path, line: int, character: int) -> str:
        params = t.HoverParams(t.TextDocumentIdentifier(path.as_uri()), t.Position(line, character))
        found: Any = await self.client.text_document_hover_async(params)
        return found.contents.value if found else ""

    async def actions(self, path: Path, line: int) -> list[Any]:
        span = t.Range(t.Position(line, 0), t.Position(line, 500))
        params = t.CodeActionParams(t.TextDocumentIdentifier(path.as_uri()), span, t.CodeActionContext([]))
        return list(await self.client.text_document_code_action_async(params) or ())

    async def apply(self, path: Path, action: t.CodeAction) -> list[t.Diagnostic]:
        """For ASCII text."""
        assert action.edit and action.edit.changes
        text = self.texts[path]
        lines = text.splitlines(keepends=True)
        for edit in reversed(action.edit.changes[path.as_uri()]):
            start, end = (len("".join(lines[: at.line])) + at.character for at in (edit.range.start, edit.range.end))
            text = text[:start] + edit.new_text + text[end:]
        return await self.type(path, text)


@contextlib.asynccontextmanager
async def editing(encoding: str | None = None) -> AsyncIterator[Editor]:
    client = make_test_lsp_client()
    editor = Editor(client)
    await client.start_io(PROGRAM, "lsp", "--stdio")
    capabilities = t.ClientCapabilities(
        general=t.GeneralClientCapabilities(position_encodings=[encoding] if encoding else None)
    )
    try:
        await client.initialize_session(t.InitializeParams(capabilities, initialization_options={"debounceMs": 0}))
        yield editor
    finally:
        await client.shutdown_session()
        await client.stop()
    assert client._server and client._server.returncode == 0
