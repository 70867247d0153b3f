"""The link between the script reader and `verify`, which really runs the script."""

from collections.abc import Callable
from typing import NamedTuple

from pgmulti.source.statement import Statement


class MetaCommand(NamedTuple):
    """A meta-command for the caller to run. `folder` is psql's working directory, relative to ours."""

    name: str
    arguments: list[str]
    line: Statement
    folder: str


class Live:
    """Data that both sides share: the reader sets `data` to a COPY's inline rows, the caller `row` for `\\gset`."""

    def __init__(self, on_command: Callable[[MetaCommand], None]) -> None:
        self.on_command = on_command
        self.data = ""
        self.row: dict[str, str | None] | None = None
