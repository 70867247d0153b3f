"""Programs that tests/run cannot install on every system."""

import os
from typing import NoReturn

import pytest


def skip_unless_complete(reason: str) -> NoReturn:
    """A newcomer's run goes on without the program. A run on all versions, as in CI, must have it."""
    if os.environ.get("PGMULTI_TEST_VERSIONS") == "all":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
