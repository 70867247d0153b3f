"""A test run installs only what the selected tests need. The package managers here are scripts that note their call."""

import shutil
import subprocess
import sys

import pytest

from support.command_line import ROOT

pytestmark = pytest.mark.slow
PAGE, NEOVIM = "tests/integration/test_compare_page.py", "tests/integration/test_neovim.py"
SERVERS = "tests/servers/test_support.py"


def installing(folder, *arguments):
    """What is said and called, in order, on a system that has none of the programs."""
    for name in ("apt-get", "micromamba", "sudo"):
        (folder / name).write_text("#!/bin/sh\n" + ('exec "$@"' if name == "sudo" else f'echo "called {name} $*"'))
        (folder / name).chmod(0o755)
    (folder / "env").symlink_to(shutil.which("env"))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--collect-only", "--install-missing", "--capture=no", *arguments],
        cwd=ROOT,
        env={"PATH": str(folder), "PGMULTI_TEST_SERVERS": str(folder), "PGMULTI_TEST_VERSIONS": "10"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stderr


def test_quick_installs_nothing(tmp_path):
    assert installing(tmp_path, "--quick", PAGE, NEOVIM, SERVERS) == ""


def test_a_test_without_a_server_installs_none(tmp_path):
    assert installing(tmp_path, SERVERS, "-k", "recording") == ""


def test_the_editor_comes_without_a_server_or_a_system_package(tmp_path):
    said = installing(tmp_path, NEOVIM)
    assert "nvim" in said and "postgresql" not in said and "apt-get" not in said


def test_a_system_package_is_named_before_it_is_installed(tmp_path):
    said = installing(tmp_path, PAGE)
    assert said.index("as root: chromium") < said.index("called apt-get")
    assert "micromamba" not in said
