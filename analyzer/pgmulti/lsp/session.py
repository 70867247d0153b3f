"""The open files, and when they are checked. The engine runs on one thread, so that messages are always read."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from lsprotocol import types as t
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from pgmulti.lsp.diagnostics import Places, convert, failure
from pgmulti.lsp.workspace import Workspace
from pgmulti.source.errors import InputError
from pgmulti.source.reading.limits import BEFORE_READING

Result = TypeVar("Result")
_Found = dict[str, list[t.Diagnostic]]  # By URI: a script's findings may lie in the files that it includes.
_POLL_SECONDS = 1.0
# How long the work on one file may keep another waiting.
_TURN_SECONDS = 0.5


class Overtaken(Exception):
    """Raised if a file changed while the answer was being worked out."""


class Postponed(Overtaken):
    """Raised if slow work gives way to another file's."""


class Document(NamedTuple):
    """An open file."""

    path: str
    text: str
    version: int


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger(__name__).error("internal error", exc_info=error)
    return f"internal error ({error!r}); please report it, with the server's log"


class Session:
    """One editor's connection: it schedules the checks, and publishes their diagnostics."""

    def __init__(self, server: LanguageServer, uses_cache: bool) -> None:
        self.documents: dict[str, Document] = {}
        self.workspace = Workspace(uses_cache)
        self.encoding = "utf-16"
        self.debounce = 0.1
        self.refreshes_hints = False
        self._server = server
        self._thread = ThreadPoolExecutor(1)
        self._revision = 0
        self._edited = ""
        # The file that was last edited or asked about, and a count that tells one such event from the next.
        self._wanted = "", 0
        self._was_told = False  # The client has reported a change on disk.
        self._wake = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._found: dict[str, _Found] = {}
        self._published: dict[str, tuple[int | None, list[t.Diagnostic]]] = {}
        self._complaints: dict[str, str] = {}

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._keep_up())

    def stop(self) -> None:
        self._revision += 1
        self.want("")
        if self._task:
            self._task.cancel()

    def put(self, uri: str, text: str, version: int) -> None:
        if uri in self.documents:
            path = self.documents[uri].path
        else:
            path = os.path.realpath(file) if uri.startswith("file:") and (file := to_fs_path(uri)) else uri
        self.documents[uri], self._edited = Document(path, text, version), uri
        self.want(path)
        self._changed()

    def want(self, path: str) -> None:
        """Slow work on any other file gives way."""
        self._wanted = path, self._wanted[1] + 1

    def close(self, uri: str) -> None:
        if self.documents.pop(uri, None):
            self._complaints.pop(uri, None)
            self._publish(uri, {})
            del self._found[uri]
            self.want("")
            self._changed()

    def disk_changed(self) -> None:
        self._was_told = True
        self._changed()

    async def run(self, path: str, job: Callable[[Places], Result], others_wait: bool = False) -> Result:
        """Run a job for one file, on the files as they are now. Raises Overtaken unless its result is still true."""
        wanted = self._wanted
        revision, workspace = self._revision, self.workspace
        buffers = {each.path: each.text for each in self.documents.values()}
        uris = {each.path: uri for uri, each in self.documents.items()}
        was_told, self._was_told = self._was_told, False

        def pause() -> None:
            if self._revision != revision:
                raise Overtaken

        def work() -> Result:
            end_of_turn = time.monotonic() + _TURN_SECONDS

            def give_way() -> None:
                is_another_wanted = self._wanted != wanted and self._wanted[0] != path
                if (others_wait or is_another_wanted) and time.monotonic() > end_of_turn:
                    raise Postponed

            if was_told:
                workspace.look_at_disk(was_told)
            pause()
            workspace.pause = pause
            workspace.set_buffers(buffers)
            token = BEFORE_READING.set(give_way)
            try:
                return job(Places(workspace, uris, self.encoding))
            finally:
                BEFORE_READING.reset(token)

        try:
            # A cancelled request must not take the news from the disk with it.
            future = asyncio.get_running_loop().run_in_executor(self._thread, work)
            future.add_done_callback(lambda done: done.cancelled() or done.exception())
            result = await asyncio.shield(future)
        except Exception:
            pause()
            raise
        pause()
        return result

    def _changed(self) -> None:
        self._revision += 1
        self._wake.set()

    async def _keep_up(self) -> None:
        loop = asyncio.get_running_loop()
        next_look = loop.time() + _POLL_SECONDS
        while True:
            try:
                await asyncio.wait_for(self._wake.wait(), max(next_look - loop.time(), 0.001))
            except TimeoutError:
                pass
            else:
                while self._wake.is_set():
                    self._wake.clear()
                    await asyncio.sleep(self.debounce)
                await self._refresh()
            # Not every client watches files, and none watches outside its workspace.
            if loop.time() >= next_look:
                has_changed = await loop.run_in_executor(self._thread, self.workspace.look_at_disk, False)
                if has_changed:
                    self._changed()
                next_look = loop.time() + _POLL_SECONDS

    async def _refresh(self) -> None:
        """The file being typed in comes first. The rest go in their history's order, which takes one pass.

        A file that takes longer than its turn goes to the end of the queue, once.
        """
        ranks = {uri: self.workspace.rank(each.path) for uri, each in self.documents.items()}
        queue, postponed = sorted(ranks, key=lambda uri: (uri != self._edited, ranks[uri])), set()
        while queue:
            uri = queue.pop(0)
            # The file being typed in gives way only to one that has no diagnostics yet for its text.
            waiting = [
                other for other in queue if other not in postponed and (uri != self._edited or self._is_due(other))
            ]
            try:
                found = await self._check(self.documents[uri].path, others_wait=bool(waiting) and uri not in postponed)
                self._complaints.pop(uri, None)
            except Postponed:
                postponed.add(uri)
                queue.append(uri)
                continue
            except Overtaken:
                return
            except Exception as error:
                message = explain(error)
                self._complain(uri, message)
                found = {uri: [failure(message)]}
            self._publish(uri, found)
        if self.refreshes_hints and ranks:
            self._server.workspace_inlay_hint_refresh(None)

    def _is_due(self, uri: str) -> bool:
        return self._published.get(uri, (None,))[0] != self.documents[uri].version

    async def _check(self, path: str, others_wait: bool) -> _Found:
        def job(places: Places) -> _Found:
            found: _Found = {}
            for each in self.workspace.analyze(path).diagnostics:
                found.setdefault(places.uri(each.path), []).append(convert(each, places))
            return found

        return await self.run(path, job, others_wait)

    def _complain(self, uri: str, message: str) -> None:
        """A fault that stops several files is shown once."""
        if message not in self._complaints.values():
            self._server.window_show_message(t.ShowMessageParams(t.MessageType.Error, f"pgmulti: {message}"))
        self._complaints[uri] = message

    def _publish(self, script: str, found: _Found) -> None:
        touched = dict.fromkeys((script, *self._found.get(script, ()), *found))
        self._found[script] = found
        for uri in touched:
            merged = list(self._found.get(uri, {}).get(uri, ()))
            for other, each in self._found.items():
                if other != uri:
                    merged += [one for one in each.get(uri, ()) if one not in merged]
            version = self.documents[uri].version if uri in self.documents else None
            # An open file's own findings may be of an older text. Its turn comes in this same pass.
            if version is not None and uri != script and self._published.get(uri, (None,))[0] != version:
                continue
            if self._published.get(uri) != (version, merged):
                self._server.text_document_publish_diagnostics(t.PublishDiagnosticsParams(uri, merged, version))
            self._published[uri] = version, merged
            if version is None and not merged:
                del self._published[uri]
