"""What passes between the reader of a script and a caller that really runs it."""

from collections.abc import Callable
from typing import NamedTuple

from pgmulti.source.statement import Statement


class MetaCommand(NamedTuple):
    """`folder` is psql's working directory, relative to ours."""

    name: str
    arguments: list[str]
    line: Statement
    folder: str


class Live:
    """The reader sets `data` to a COPY's inline rows before it yields it, and the caller sets `row` for `\\gset`."""

    def __init__(self, on_command: Callable[[MetaCommand], None]) -> None:
        self.on_command = on_command
        self.data = ""
        self.row: dict[str, str | None] | None = None
