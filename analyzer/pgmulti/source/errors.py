"""The error that ends a run with exit status 2."""

import os

from pgmulti.source.secrets import SNAPSHOT_ADVICE, is_connection_string, masked


class InputError(Exception):
    """The run cannot go on. The message is one line that names the cause and the place, and holds no password."""

    def __init__(self, message: str) -> None:
        super().__init__(masked(message))


def refuse_connection_string(path: str, what: str = "a path") -> None:
    """Raise InputError, without repeating it, if a connection string was given where a file is expected."""
    if not os.path.exists(path) and is_connection_string(path):
        raise InputError(f"{what} must name a file, not a connection string; to check a database, {SNAPSHOT_ADVICE}")
