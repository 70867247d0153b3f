"""The command line. Exit status: 0 clean, 1 findings, 2 could not run.

Modules are imported as late as possible: after garbage collection is set up, and only for the command that runs.
"""

import gc
import sys
from collections.abc import Sequence
from typing import NoReturn

# Most of what a run builds stays to its end, so looking for garbage as often as Python would finds little.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 600_000


def program() -> NoReturn:
    """`main` in a process of its own."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    status = main()
    # The interpreter would otherwise search the whole catalog for garbage on its way out.
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    from pgmulti.cli.dispatch import dispatch

    return dispatch(sys.argv[1:] if arguments is None else arguments)
