"""Find Neovim, or install it: `python -m support.neovim`."""

import os
import re
import shutil
import subprocess
import sys

from support.postgres import servers_folder

OLDEST = (0, 11)  # The first with vim.lsp.config. Debian 12 and 13 have older ones, so apt is no use.
MISSING = (
    "Neovim 0.11 or later is missing. tests/run installs it with micromamba, mamba or conda; "
    "without those, put it on PATH or in PGMULTI_TEST_NEOVIM"
)


def find_neovim() -> str | None:
    named = os.environ.get("PGMULTI_TEST_NEOVIM")
    names = [named] if named else [str(servers_folder() / "neovim/bin/nvim"), "nvim"]
    return next(filter(_is_recent, filter(None, map(shutil.which, names))), None)


def _is_recent(program: str) -> bool:
    banner = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    version = re.match(r"NVIM v(\d+)\.(\d+)", banner)
    return version is not None and (int(version[1]), int(version[2])) >= OLDEST


def _from_conda_forge() -> None:
    if conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        prefix = servers_folder() / "neovim"
        print(f"Installing Neovim from conda-forge into {prefix}", file=sys.stderr)
        options = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
        # The servers share this folder and the package cache, and their user must be able to read both.
        subprocess.run([conda, "create", *options, "nvim>=0.11"], stdout=sys.stderr, umask=0o022)


if __name__ == "__main__":
    if not find_neovim() and not os.environ.get("PGMULTI_TEST_NEOVIM"):
        _from_conda_forge()
    if not find_neovim():
        print(f"warning: {MISSING}", file=sys.stderr)
