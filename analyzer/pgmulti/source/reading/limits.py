"""How much of one input is read before it is refused. docs/internals/performance.md has the figures."""

from collections.abc import Callable
from contextvars import ContextVar

# From the end of one statement to the end of the next. Inline COPY data does not count.
MOST_STATEMENT_CHARACTERS = 100_000_000
MOST_COMMENT_LINES = 1_000_000
# Meta-commands, block comments and the like, which take longer than a plain `--` line.
MOST_PIECES_WITHOUT_SQL = 100_000
# A snapshot, a baseline or a configuration.
MOST_DOCUMENT_CHARACTERS = 250_000_000
# In all variables together, and in what they add to one statement or meta-command.
MOST_VARIABLE_CHARACTERS = 10_000_000
MOST_NESTED_VARIABLES = 10_000
DEEPEST_VARIABLE = 100
DEEPEST_INCLUDE = 50
# An include command runs more than once where the file that holds it is included again.
MOST_RUNS_OF_ONE_INCLUDE = 1000
MOST_REPEATED_INCLUDES = 10_000

# Called before each block of a file is read. The language server raises from it when another file is waiting.
BEFORE_READING: ContextVar[Callable[[], None]] = ContextVar("before_reading", default=lambda: None)


class LimitExceeded(Exception):
    """The script may be valid, but is not read any further."""

    def __init__(self, message: str, advice: str) -> None:
        super().__init__(message)
        self.advice = advice


def megabytes(characters: int) -> str:
    return f"{characters // 1_000_000} MB"


def check_variable_length(length: int) -> None:
    if length > MOST_VARIABLE_CHARACTERS:
        message = f"variables expand to more than the limit of {megabytes(MOST_VARIABLE_CHARACTERS)}"
        raise LimitExceeded(message, "look for a variable that is built from itself, or put the text in the SQL")
