"""The part of a script that is in memory: whole lines, from the current one on."""

import contextlib
import re
from collections.abc import Callable
from typing import IO

from pgmulti.source.reading.limits import MOST_COMMENT_LINES, MOST_STATEMENT_CHARACTERS, LimitExceeded, megabytes

CHUNK = 1 << 18
# Copying the start of a long line for each statement on it would take quadratic time and memory.
LONGEST_BEFORE = 500
_LONGEST_END_OF_DATA = 1000
_END_OF_DATA = re.compile(r"\n\\\.[ \t]*(?=\n|\Z)")


class Window:
    """A buffer over a script. `text[position:]` is yet to be read; it is on `line`, which begins at `line_start`."""

    def __init__(self, stream: IO[str]) -> None:
        self.text = ""
        self.position = 0
        self.line = 1
        self.line_start = 0
        self.codec = "utf-8"
        self.before_reading: Callable[[], None] = lambda: None
        # The start of the line after `text`, where that line is long. It may be a row of data, which is never held.
        self.unfinished_line = ""
        self._read_since_statement = 0
        self._comment_lines = 0
        self._stream = stream
        self._holds_bytes = getattr(stream, "errors", None) == "surrogateescape"
        self._spill: IO[str] | None = None

    def close(self) -> None:
        if self._spill:
            self._spill.close()

    def restart_limits(self) -> None:
        """The reader calls this when a statement ends."""
        self._read_since_statement = self._comment_lines = 0

    def count_comment_lines(self, count: int) -> None:
        self._comment_lines += count
        if self._comment_lines > MOST_COMMENT_LINES:
            message = f"no statement ends within the limit of {MOST_COMMENT_LINES:,} lines of comments"
            raise LimitExceeded(message, "remove the comments")

    def advance(self, end: int) -> None:
        if newlines := self.text.count("\n", self.position, end):
            self.line += newlines
            self.line_start = self.text.rfind("\n", self.position, end) + 1
        self.position = end

    def line_end(self, start: int) -> int:
        end = self.text.find("\n", start)
        return end if end >= 0 else len(self.text)

    def read_more(self, is_data: bool = False) -> bool:
        """Add at least one line, unless the file has ended."""
        length = len(self.text)
        while self.read_block(is_data) and len(self.text) == length:
            pass
        return len(self.text) > length

    def read_block(self, is_data: bool = False) -> bool:
        """As `read_more`, but it may only add to `unfinished_line`. Doubling keeps the rescans of a token linear."""
        size = max(CHUNK, len(self.text) - self.position + len(self.unfinished_line))
        if not is_data:
            if (allowed := MOST_STATEMENT_CHARACTERS - self._read_since_statement) < 0:
                raise LimitExceeded(
                    f"no statement ends within the limit of {megabytes(MOST_STATEMENT_CHARACTERS)}",
                    "look for a quote or a comment that is never closed, or split the statement",
                )
            size = min(size, allowed + CHUNK)
        carried = len(self.unfinished_line)
        chunk = self._lines(size)
        self._read_since_statement += 0 if is_data else len(chunk) + len(self.unfinished_line) - carried
        self.text += self._decoded(chunk)
        return bool(chunk or self.unfinished_line)

    def drop_read_lines(self) -> None:
        """Forget the lines before the current one, which shifts every index. Done seldom, to stay linear."""
        if (cut := self.line_start) > len(self.text) // 2:
            self.text, self.position, self.line_start = self.text[cut:], self.position - cut, 0

    def use_codec(self, codec: str) -> None:
        """Decode the rest with another codec. Text that came as UTF-16, or from an editor, stays as it is."""
        if codec != self.codec and self._holds_bytes:
            unread = self.text[self.position :].encode(self.codec, "surrogateescape")
            self.text = self.text[: self.position] + unread.decode(codec, "surrogateescape")
            self.codec = codec

    def skip_data(self, or_stay: bool) -> int | None:
        """From a line's end, pass the next `\\.` line, and count the lines before it.

        Without such a line the answer is None, and all the rest is passed unless `or_stay` is set.
        """
        if or_stay and self._spill:
            return None
        first_line = self.line
        end = _END_OF_DATA.search(self.text, self.position) or self._find_end_ahead(or_stay)
        if end is None:
            return None
        self.advance(end.end())
        return self.line - first_line - 1

    def peek_data(self, blocks_before: int) -> tuple[str, bool]:
        """The lines after this one, past some blocks of data and up to a `\\.` line, and whether there is one."""
        start = self.line_end(self.position)
        while True:
            if end := _END_OF_DATA.search(self.text, start):
                if not blocks_before:
                    return self.text[start + 1 : end.start() + 1], True
                start, blocks_before = end.end(), blocks_before - 1
            elif not self.read_more(is_data=True):
                return self.text[start + 1 :], False

    def _find_end_ahead(self, or_stay: bool) -> re.Match[str] | None:
        """Read on to the `\\.` line. With `or_stay`, keep the text in a temporary file: a pipe cannot rewind."""
        line, spill = self.line + self.text.count("\n", self.position), None
        with contextlib.ExitStack() as stack:
            # Stands for the part of a long row that has been passed.
            row_start = ""
            while (chunk := self._lines(CHUNK)) or self.unfinished_line:
                if "\\." in chunk and _END_OF_DATA.search(f"\n{row_start}{chunk}"):
                    self.text = f"\n{row_start}{self._decoded(chunk)}"
                    self.position, self.line, self.line_start = 0, line - 1, 0
                    return _END_OF_DATA.search(self.text)
                if chunk:
                    row_start = ""
                elif len(self.unfinished_line) > _LONGEST_END_OF_DATA:
                    chunk, self.unfinished_line, row_start = self.unfinished_line, "", "x"
                line += chunk.count("\n")
                if or_stay:
                    spill = spill or stack.enter_context(_temporary_file())
                    spill.write(chunk)
            if not or_stay:
                self.text, self.position, self.line, self.line_start = "", 0, line, 0
            elif spill:
                spill.seek(0)
                self._stream = self._spill = spill
                stack.pop_all()
        return None

    def _lines(self, size: int) -> str:
        """Whole lines. The start of a long one is kept for the next call."""
        self.before_reading()
        block, line_end = self._stream.read(size), self._stream.readline(CHUNK)
        text = "".join((self.unfinished_line, block, line_end))
        end = len(text) if len(line_end) < CHUNK else text.rfind("\n") + 1
        self.unfinished_line = text[end:]
        return text[:end]

    def _decoded(self, chunk: str) -> str:
        if self.codec == "utf-8":
            return chunk
        return chunk.encode(errors="surrogateescape").decode(self.codec, "surrogateescape")


def _temporary_file() -> IO[str]:
    import tempfile

    return tempfile.SpooledTemporaryFile(16 * CHUNK, "w+", encoding="utf-8", errors="surrogatepass")
