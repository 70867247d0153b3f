"""Install the programs that tests need: PostgreSQL, Chromium, Neovim and PgBouncer.

`python -m support.install` installs the servers. With `--check` it installs nothing, and fails if anything is missing.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Collection

from support.browser import find_chromium
from support.neovim import find_neovim
from support.pooler import find_pgbouncer
from support.postgres import MAJORS, ServerError, demanded_majors, find_installations, servers_folder


def install_missing(marks: Collection[str]) -> None:
    """Installs for tests with these marks. A test reports what could not be installed when it asks for it."""
    packages = []
    if "server" in marks:
        for major in _missing_majors():
            # The builds of 10 to 12 read tzdata without depending on it.
            _from_conda_forge(str(major or MAJORS[-1]), f"postgresql={major or MAJORS[-1]}", "tzdata")
        packages += [f"postgresql-{major}" if major else "postgresql" for major in _missing_majors()]
    if "editor" in marks and not find_neovim() and not os.environ.get("PGMULTI_TEST_NEOVIM"):
        _from_conda_forge("neovim", "nvim>=0.11")
    if "browser" in marks and not find_chromium() and not os.environ.get("PGMULTI_TEST_BROWSER"):
        packages += ["chromium", "fonts-dejavu-core"]
    if "pooler" in marks and not find_pgbouncer():
        packages.append("pgbouncer")
    if packages:
        from_apt(packages)


def _missing_majors() -> list[int | None]:
    """None stands for any version, where none is demanded and none is installed."""
    found, demanded = find_installations(), demanded_majors()
    return [major for major in demanded if major not in found] if demanded or found else [None]


def _from_conda_forge(folder: str, *packages: str) -> None:
    if conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        prefix = servers_folder() / folder
        print(f"Installing {packages[0]} from conda-forge into {prefix}", file=sys.stderr)
        options = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
        # The umask lets the server's user read the files.
        subprocess.run([conda, "create", *options, *packages], stdout=sys.stderr, umask=0o022)


def from_apt(packages: list[str]) -> None:
    """Says what it will install, and in a terminal asks first. Does nothing on a system without apt."""
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if not all(map(shutil.which, [*as_root, "apt-get"])):
        return
    print(
        f"The selected tests need system packages, which apt-get will install as root: {' '.join(packages)}\n"
        "`tests/run --quick` needs none.",
        file=sys.stderr,
    )
    if sys.stdin.isatty():
        print("Install them? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return
    apt_get = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"]
    subprocess.run([*apt_get, "update"], stdout=sys.stderr)
    # One at a time, so that a package which this system does not have keeps no other out.
    for package in packages:
        subprocess.run([*apt_get, "install", "--no-install-recommends", package], stdout=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m support.install", description=__doc__)
    parser.add_argument("--check", action="store_true")
    try:
        if parser.parse_args().check:
            sys.exit(bool(_missing_majors()) or not (find_chromium() and find_neovim() and find_pgbouncer()))
        install_missing(["server"])
    except ServerError as error:
        sys.exit(f"error: {error}")
