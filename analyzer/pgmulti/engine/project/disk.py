"""The version of each file when it was last looked at, so that a keystroke in an editor costs no `stat`."""

import os
from collections.abc import Mapping

# An open file's text, a closed file's status, or None for one that is missing.
Version = str | tuple[int, ...] | None


def _status(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class Disk:
    """The files as last seen. `buffers` has the text of each file that is open in an editor, by its real path."""

    def __init__(self) -> None:
        self.buffers: Mapping[str, str] = {}
        self.epoch = 0  # Counts the times that all was forgotten.
        self._seen: dict[str, tuple[int, ...] | None] = {}
        self._real: dict[str, str] = {}

    def real(self, path: str) -> str:
        if path not in self._real:
            self._real[path] = path if path in self.buffers else os.path.realpath(path)
        return self._real[path]

    def watch(self, path: str) -> Version:
        """Call it before reading the file, so that a change in between is noticed."""
        if path not in self._seen:
            self._seen[path] = _status(path)
        return self._seen[path]

    def unsaved(self, path: str) -> str | None:
        return self.buffers.get(self.real(path))

    def version(self, path: str) -> Version:
        text = self.unsaved(path)
        return self.watch(path) if text is None else text

    def is_unchanged(self, read: Mapping[str, Version]) -> bool:
        return all(self.version(path) == version for path, version in read.items())

    def has_changed(self) -> bool:
        if all(_status(path) == status for path, status in self._seen.items()):
            return False
        self.forget()
        return True

    def forget(self) -> None:
        self._seen, self._real = {}, {}
        self.epoch += 1
