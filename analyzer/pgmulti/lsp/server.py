"""The language server's handlers: one for each message of the protocol."""

import gc
import logging
import os
import sys
from collections.abc import Callable
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any

from lsprotocol import types as t
from pygls.exceptions import JsonRpcContentModified, JsonRpcInternalError
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from pgmulti.lsp.actions import actions
from pgmulti.lsp.diagnostics import Places
from pgmulti.lsp.hints import hints
from pgmulti.lsp.hover import hover
from pgmulti.lsp.session import Overtaken, Result, Session, explain
from pgmulti.source.errors import InputError

_WATCHED = "**/*.{sql,psql,pgsql,gz,toml,json,xml,yaml,yml,plan}"
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


class _Protocol(LanguageServerProtocol):
    """pygls's protocol, less a memory leak."""

    def _check_handler_result(self, future: Future[Any]) -> None:
        """pygls 3.0 keeps each notification's future for ever, which is 2 kB a keystroke."""
        for key in [key for key, each in self._request_futures.items() if each is future]:
            del self._request_futures[key]
        super()._check_handler_result(future)


def serve(uses_cache: bool) -> int:
    """The exit status is 0 only after `shutdown`, as the protocol asks."""
    logging.basicConfig(level=logging.WARNING, format="pgmulti: %(message)s")
    # pygls logs each request that an edit overtakes as an error.
    logging.getLogger("pygls").setLevel(logging.WARNING if os.environ.get("PGMULTI_DEBUG") else logging.CRITICAL)
    # Whole texts, because pygls applies a partial change by Python's line breaks, which are not the protocol's.
    server = LanguageServer(
        "pgmulti", version("pgmulti"), text_document_sync_kind=t.TextDocumentSyncKind.Full, protocol_cls=_Protocol
    )
    session, shutdowns = Session(server, uses_cache), []

    @server.feature(t.SHUTDOWN)
    def shutdown(params: None) -> None:
        shutdowns.append(True)
        session.stop()

    _lifecycle(server, session)
    _documents(server, session)
    _requests(server, session)
    # The protocol's many classes stay, so no collection need look at them again.
    gc.freeze()
    # More often than in a short command, since edits leave garbage for as long as the editor runs.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # pygls closes the stream that it is given.
    with open(os.dup(sys.stdout.fileno()), "wb") as output:
        server.start_io(sys.stdin.buffer, output)
    session.stop()
    return 0 if shutdowns else 1


def _can(server: LanguageServer, capability: str) -> Any:
    found: Any = server.client_capabilities
    for name in capability.split("."):
        found = getattr(found, name, None)
    return found


def _lifecycle(server: LanguageServer, session: Session) -> None:
    @server.feature(t.INITIALIZE)
    def initialize(params: t.InitializeParams) -> None:
        encoding = server.workspace.position_encoding or "utf-16"
        session.encoding = t.PositionEncodingKind(encoding).value
        session.refreshes_hints = bool(_can(server, "workspace.inlay_hint.refresh_support"))
        options = params.initialization_options
        if isinstance(options, dict) and isinstance(delay := options.get("debounceMs"), int | float):
            session.debounce = min(max(delay, 0), 5000) / 1000
        session.start()

    @server.feature(t.INITIALIZED)
    def initialized(params: t.InitializedParams) -> None:
        if _can(server, "workspace.did_change_watched_files.dynamic_registration"):
            options = t.DidChangeWatchedFilesRegistrationOptions([t.FileSystemWatcher(_WATCHED)])
            watch = t.Registration("pgmulti-files", t.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(t.RegistrationParams([watch]))


def _documents(server: LanguageServer, session: Session) -> None:
    @server.feature(t.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: t.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        if not document.uri.lower().endswith((".toml", ".json")):
            session.put(document.uri, document.text, document.version)

    @server.feature(t.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: t.DidChangeTextDocumentParams) -> None:
        if (uri := params.text_document.uri) in session.documents and params.content_changes:
            session.put(uri, params.content_changes[-1].text, params.text_document.version)

    @server.feature(t.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: t.DidCloseTextDocumentParams) -> None:
        session.close(params.text_document.uri)

    @server.feature(t.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: t.DidSaveTextDocumentParams) -> None:
        session.disk_changed()

    @server.feature(t.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def did_change_files(params: t.DidChangeWatchedFilesParams) -> None:
        session.disk_changed()


def _requests(server: LanguageServer, session: Session) -> None:
    workspace = session.workspace

    async def answer(uri: str, job: Callable[[str, Places], Result]) -> Result | None:
        if (document := session.documents.get(uri)) is None:
            return None
        session.want(document.path)
        while session.documents.get(uri) is document:
            try:
                return await session.run(document.path, lambda places: job(document.path, places))
            except Overtaken:
                continue  # If it was another file that changed, the question still stands.
            except InputError:
                return None  # The file's diagnostics say why.
            except Exception as error:
                raise JsonRpcInternalError(explain(error)) from None
        raise JsonRpcContentModified

    @server.feature(t.TEXT_DOCUMENT_HOVER)
    async def on_hover(params: t.HoverParams) -> t.Hover | None:
        is_markdown = t.MarkupKind.Markdown in (_can(server, "text_document.hover.content_format") or ["markdown"])

        def job(path: str, places: Places) -> t.Hover | None:
            text = places.text(path)
            return hover(workspace, path, text, text.point(params.position), is_markdown)

        return await answer(params.text_document.uri, job)

    @server.feature(t.TEXT_DOCUMENT_INLAY_HINT)
    async def on_hints(params: t.InlayHintParams) -> list[t.InlayHint] | None:
        uri = params.text_document.uri
        return await answer(uri, lambda path, places: hints(workspace.analyze(path), places.text(path), params.range))

    @server.feature(t.TEXT_DOCUMENT_CODE_ACTION, t.CodeActionOptions([t.CodeActionKind.QuickFix]))
    async def on_actions(params: t.CodeActionParams) -> list[t.CodeAction] | None:
        uri, only = params.text_document.uri, params.context.only
        if uri not in session.documents or (only and t.CodeActionKind.QuickFix not in only and "" not in only):
            return None
        is_versioned = _can(server, "workspace.workspace_edit.document_changes")
        text_version = session.documents[uri].version if is_versioned else None
        return await answer(uri, lambda path, places: actions(workspace, path, places, params.range, text_version))
