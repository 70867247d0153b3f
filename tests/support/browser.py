"""Find Chromium, or install it: `python -m support.browser`."""

import os
import shutil
import subprocess
import sys

# Without these, Chromium calls home at every start.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MISSING = "Chromium is missing. tests/run installs it with apt; elsewhere, put it on PATH or in PGMULTI_TEST_BROWSER"


def find_chromium() -> str | None:
    named = os.environ.get("PGMULTI_TEST_BROWSER")
    names = [named] if named else ["chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def _from_apt() -> None:
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if all(map(shutil.which, [*as_root, "apt-get"])):
        print("Installing the system package chromium", file=sys.stderr)
        apt_get = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"]
        subprocess.run([*apt_get, "update"], stdout=sys.stderr)
        packages = ("chromium", "fonts-dejavu-core")
        subprocess.run([*apt_get, "install", "--no-install-recommends", *packages], stdout=sys.stderr)


if __name__ == "__main__":
    if not find_chromium() and not os.environ.get("PGMULTI_TEST_BROWSER"):
        _from_apt()
    if not find_chromium():
        sys.exit(f"error: {MISSING}")
