"""Find Chromium."""

import os
import shutil

# Without these, Chromium calls home at every start.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MISSING = "Chromium is missing. tests/run installs it with apt; elsewhere, put it on PATH or in PGMULTI_TEST_BROWSER"


def find_chromium() -> str | None:
    named = os.environ.get("PGMULTI_TEST_BROWSER")
    names = [named] if named else ["chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)
