"""Builds of PostgreSQL that no registry has. A test that needs one runs only when a variable names its bin folder."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.postgres import PROGRAMS, Installation, ServerError

VARIABLES = {
    "buffered-v1": "PGMULTI_TEST_BUFFERED_V1",
    "logical-apply-v1": "PGMULTI_TEST_LOGICAL_APPLY_V1",
    "pg19": "PGMULTI_TEST_PG19",
}


def needs(*profiles: str) -> pytest.MarkDecorator:
    """A mark that skips a test unless each of these profiles has its build named."""
    unset = [VARIABLES[profile] for profile in profiles if not os.environ.get(VARIABLES[profile])]
    return pytest.mark.skipif(bool(unset), reason=f"set {' and '.join(unset)} to the build's bin folder")


def installation(profile: str) -> Installation:
    """The build that the profile describes, for `postgres.running`. Skips the test if its variable is not set."""
    variable = VARIABLES[profile]
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to the build's bin folder")
    bindir = Path(os.environ[variable]).resolve()
    if missing := [program for program in PROGRAMS if not os.access(bindir / program, os.X_OK)]:
        raise ServerError(f"{variable} names {bindir}, which lacks {', '.join(missing)}")
    banner = subprocess.run([bindir / "postgres", "--version"], capture_output=True, text=True, check=True).stdout
    version = re.search(r"\(PostgreSQL\) ((\d+)\S*)", banner)
    if version is None:
        raise ServerError(f"{variable} names {bindir}, whose postgres gives no version: {banner!r}")
    return Installation(int(version[2]), version[1], bindir)
