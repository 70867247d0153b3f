"""Install the PostgreSQL versions that a test run lacks: `python -m support.install`."""

import os
import shutil
import subprocess
import sys

from support.postgres import MAJORS, ServerError, demanded_majors, find_installations, servers_folder


def install_missing() -> None:
    """Those demanded; with no demand, the newest to be had unless some version is there already."""
    found = find_installations()
    demanded = demanded_majors()
    if not demanded and not found:
        _install(None)
    for major in demanded:
        if major not in found:
            _install(major)


def _install(major: int | None) -> None:
    for source in (_from_conda_forge, _from_apt):
        source(major)
        found = find_installations()
        if major in found or (major is None and found):
            return
    wanted = major or MAJORS[-1]
    raise ServerError(
        f"PostgreSQL {wanted} is missing, and neither conda-forge nor apt supplied it. Put micromamba, mamba or conda "
        f"on PATH, or install it yourself, with contrib, as {servers_folder()}/{wanted}/bin/postgres"
    )


def _from_conda_forge(major: int | None) -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        return
    major = major or MAJORS[-1]
    prefix = servers_folder() / str(major)
    print(f"Installing PostgreSQL {major} from conda-forge into {prefix}", file=sys.stderr)
    options = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
    # The builds of 10 to 12 read tzdata without depending on it. The umask lets the server's user read the files.
    subprocess.run([conda, "create", *options, f"postgresql={major}", "tzdata"], stdout=sys.stderr, umask=0o022)


def _from_apt(major: int | None) -> None:
    install_with_apt(f"postgresql-{major}" if major else "postgresql")


def install_with_apt(package: str) -> None:
    """Does nothing on a system without apt."""
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if not all(map(shutil.which, [*as_root, "apt-get"])):
        return
    print(f"Installing the system package {package}", file=sys.stderr)
    apt_get = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"]
    subprocess.run([*apt_get, "update"], stdout=sys.stderr)
    subprocess.run([*apt_get, "install", "--no-install-recommends", package], stdout=sys.stderr)


if __name__ == "__main__":
    try:
        install_missing()
    except ServerError as error:
        sys.exit(f"error: {error}")
