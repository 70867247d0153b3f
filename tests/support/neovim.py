"""Find a Neovim that is recent enough."""

import os
import re
import shutil
import subprocess

from support.postgres import servers_folder

OLDEST = (0, 11)  # The first with vim.lsp.config. Debian 12 and 13 have older ones, so apt is no use.
NO_NEOVIM = (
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
