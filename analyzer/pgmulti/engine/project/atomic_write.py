"""Writing a file so that it is either as it was, or whole."""

import contextlib
import os
import shutil

from pgmulti.source.errors import InputError


def write_atomically(path: str, content: bytes) -> None:
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe must not be replaced by a file.
            with open(path, "wb") as stream:
                stream.write(content)
        else:
            _replace(os.path.realpath(path), content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _replace(path: str, content: bytes) -> None:
    temporary = os.path.join(os.path.dirname(path), f".pgmulti-{os.urandom(8).hex()}")
    try:
        with open(temporary, "xb") as file:
            if os.path.exists(path):
                shutil.copymode(path, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
