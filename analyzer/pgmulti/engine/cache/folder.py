"""The cache's folder. Whatever goes wrong in it counts as a miss."""

import contextlib
import os
import stat
import zlib
from pathlib import Path

import platformdirs

_SUFFIX = ".checkpoints"
_MOST_BYTES = 256 << 20
_MOST_FILES = 500
_CHECKSUM_BYTES = 4


def _path(key: str) -> Path:
    return Path(os.environ.get("PGMULTI_CACHE_DIR") or platformdirs.user_cache_dir("pgmulti"), key + _SUFFIX)


def _checksum(key: str, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES)


def read(key: str) -> bytes | None:
    """What was written under the key, unless it is damaged or another user's."""
    try:
        status = (path := _path(key)).lstat()
        is_own = not hasattr(os, "geteuid") or status.st_uid == os.geteuid()
        if not (is_own and stat.S_ISREG(status.st_mode) and status.st_size <= _MOST_BYTES):
            return None
        stored = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # Those that were used least recently go first.
    content = stored[_CHECKSUM_BYTES:]
    return content if stored[:_CHECKSUM_BYTES] == _checksum(key, content) else None


def write(key: str, content: bytes) -> None:
    """The content holds the scripts' text, so only this user may read it."""
    path, temporary = _path(key), _path(os.urandom(16).hex())
    with contextlib.suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        try:
            with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(_checksum(key, content) + content)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
        _trim(path.parent)


def _trim(folder: Path) -> None:
    files, size = [(path.lstat(), path) for path in folder.glob("*" + _SUFFIX)], 0
    for count, (status, path) in enumerate(sorted(files, key=lambda each: -each[0].st_mtime_ns), 1):
        size += status.st_size
        if size > _MOST_BYTES or count > _MOST_FILES:
            path.unlink(missing_ok=True)
