"""The transactions that psql starts on its own: for AUTOCOMMIT, ON_ERROR_ROLLBACK, `\\;` and pipelines."""

import itertools
import re
from typing import Literal

from pgmulti.source import events as e
from pgmulti.source.lexer import tokens

Status = Literal["idle", "open", "failed"]
Action = Literal["begin", "commit", "rollback", "savepoint", "release", "rollback to"]
SAVEPOINT = "pg_psql_temporary_savepoint"

_ENDS = r"abort|commit|end|rollback|prepare transaction"
# The statements before which psql sends no BEGIN: see command_no_begin() in its common.c.
_NO_BEGIN = (
    rf"(?:{_ENDS}|begin|start|vacuum|cluster(?! [a-z])|alter system|discard all"
    r"|(?:create|drop|reindex) (?:database|tablespace)|reindex system"
    r"|(?:create (?:unique )?index|drop index|reindex (?:index|table)) concurrently) "
)


def sql_of(action: Action) -> str:
    return action.upper() if action in ("begin", "commit", "rollback") else f"{action.upper()} {SAVEPOINT}"


class ClientTransactions:
    """Says what to run around a script's statements, given the connection's status at that moment.

    The server's implicit transaction around several statements is written out as BEGIN and COMMIT, so that the caller
    can run them one at a time.
    """

    def __init__(self) -> None:
        # After an error, the server passes over the rest of the query, or the pipeline up to its next sync.
        self.skips = False
        self._autocommit = True
        self._rolls_back_errors = False
        self._stops_on_error: bool | None = None
        self._group: e.GroupStart | None = None
        self._is_first = True
        self._is_implicit = False
        self._began_by_psql = False
        self._has_savepoint = False
        self._touches_savepoints = False

    @property
    def is_active(self) -> bool:
        """False while `before` and `after` have nothing to do."""
        return not self._autocommit or self._rolls_back_errors or self._began_by_psql or self._group is not None

    @property
    def goes_on_after_errors(self) -> bool:
        """Whether the script has asked psql to continue after an error."""
        return self._rolls_back_errors if self._stops_on_error is None else not self._stops_on_error

    @property
    def rolls_back_at_end(self) -> bool:
        """Whether a transaction that is still open is lost. Otherwise a migration tool may well commit it."""
        return not self._autocommit or self._began_by_psql or self._group is not None

    def follow(self, event: e.TransactionEvent | e.Connect, status: Status) -> list[Action]:
        match event:
            case e.Autocommit(is_on):
                self._autocommit = is_on is True
            case e.OnErrorRollback(is_on):
                self._rolls_back_errors = is_on
            case e.OnErrorStop(stops):
                self._stops_on_error = stops
            case e.GroupStart():
                self._group = event
            case e.GroupEnd():
                return self._end_query(status)
            case e.Connect():
                self._began_by_psql = False
                self._end_query("idle")
        return []

    def before(self, sql: str, status: Status) -> list[Action]:
        words = "".join(f"{token.text.lower()} " for token in itertools.islice(tokens(sql), 4))
        in_pipeline = self._group is not None and self._group.is_pipeline
        takes_begin = not re.match(_NO_BEGIN, words)
        actions: list[Action] = []
        if self._is_first:
            if status == "idle" and not self._autocommit and takes_begin:
                actions.append("begin")
                status, self._began_by_psql = "open", True
            if status == "open" and self._rolls_back_errors and not in_pipeline:
                actions.append("savepoint")
                self._has_savepoint = True
        if words.startswith(("begin ", "start ")):
            self._is_implicit = False
        elif self._group and status == "idle" and (takes_begin or not (in_pipeline and self._is_first)):
            actions.append("begin")
            self._is_implicit = True
        self._is_first = False
        self._touches_savepoints = bool(re.match(rf"(?:{_ENDS}|savepoint|release) ", words))
        return actions

    def after(self, has_failed: bool, status: Status) -> list[Action]:
        if status == "idle":
            self._is_implicit = self._began_by_psql = False
        if status == "idle" or (self._touches_savepoints and not has_failed):
            self._has_savepoint = False
        self.skips = has_failed
        return [] if self._group else self._end_query(status)

    def _end_query(self, status: Status) -> list[Action]:
        actions: list[Action] = []
        if self._is_implicit and status != "idle":
            actions.append("rollback" if self.skips else "commit")
        elif self._has_savepoint and status != "idle":
            actions += ("rollback to", "release") if status == "failed" else ("release",)
        self._group, self._is_first = None, True
        self.skips = self._is_implicit = self._has_savepoint = False
        return actions
