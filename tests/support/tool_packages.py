"""Install a migration tool from its registry into the tests' cache."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from support.install import from_apt
from support.postgres import servers_folder

Installer = Callable[[Path], None]


def installed(name: str, version: str, install: Installer) -> Path:
    """The tool's folder in the cache. An installation that was interrupted is run again."""
    folder = servers_folder() / "tools" / f"{name}-{version}"
    if not (folder / ".installed").exists():
        folder.mkdir(parents=True, exist_ok=True)
        install(folder)
        (folder / ".installed").touch()
    return folder


def pip(*requirements: str) -> Installer:
    options = ["--quiet", "--disable-pip-version-check", "--upgrade", "--target", "."]
    return lambda folder: _run(folder, sys.executable, "-m", "pip", "install", *options, *requirements)


def npm(*packages: str) -> Installer:
    options = ["--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
    return lambda folder: _run(folder, "npm", "install", *options, *packages)


def go(package: str, tags: str = "") -> Installer:
    return lambda folder: _run(folder, "go", "install", f"-tags={tags}", package, GOBIN=str(folder), CGO_ENABLED="0")


def maven(*artifacts: str) -> Installer:
    """Copies the jars of each `group:artifact:version`, and those that they need, into `lib`."""
    element = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
    dependencies = "".join(element.format(*artifact.split(":")) for artifact in artifacts)

    def install(folder: Path) -> None:
        (folder / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>tests</groupId><artifactId>tool</artifactId>"
            f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
        )
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        _run(folder, "mvn", "--batch-mode", "--quiet", goal, "-DoutputDirectory=lib")

    return install


def apt(program: str, *packages: str) -> Installer:
    """Debian's packages go into the system, and the cache gets a link to the program."""

    def install(folder: Path) -> None:
        if not shutil.which(program):
            from_apt(list(packages))
        found = shutil.which(program)
        assert found, f"install {' and '.join(packages)}"
        (folder / program).symlink_to(found)

    return install


def _run(folder: Path, *command: str, **variables: str) -> None:
    subprocess.run(["nice", "-n", "19", *command], cwd=folder, env=os.environ | variables, check=True)
