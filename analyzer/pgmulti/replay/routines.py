"""DO blocks and routine calls."""

from pgmulti.replay.executor import Executor, not_analyzed
from pgmulti.syntax import statements as s
from pgmulti.syntax.parser import Parsed


class Routines:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def run(self, parsed: Parsed, executes_result: bool) -> None:
        if isinstance(parsed.node, s.Do | s.CallProcedure) or executes_result:
            self._executor.give_up(not_analyzed("the routine", parsed.statement.location()), None)
        else:
            self._executor.execute(parsed)
