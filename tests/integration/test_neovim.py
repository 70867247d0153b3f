"""The set-up in docs/editors.md works in a real, headless Neovim."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest

from support.command_line import ENVIRONMENT, PROGRAM, ROOT

PAGE = (ROOT / "docs/editors.md").read_text()
# `await(n)` gives the buffer's diagnostics once there are n, or as they are when patience runs out.
PRELUDE = """
local function await(count)
  vim.wait(60000, function() return #vim.diagnostic.get(0) == count end, 20)
  local found = vim.diagnostic.get(0)
  table.sort(found, function(a, b) return a.lnum < b.lnum end)
  return found
end
local function answer(value) io.stdout:write(vim.json.encode(value)) end
"""


def first_block(language: str) -> str:
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", PAGE)[0]


@pytest.fixture
def project(tmp_path: Path) -> Path:
    folder = shutil.copytree(ROOT / "corpus/example", tmp_path / "project")
    (folder / "pgmulti.toml").write_text(first_block("toml"))
    return folder


def in_neovim(neovim: str, project: Path, lua: str) -> Any:
    """Opens load.sql with the page's init.lua, runs `lua`, and returns what that passed to `answer`."""
    home = project.parent
    (home / "init.lua").write_text(first_block("lua"))
    (home / "steps.lua").write_text(PRELUDE + lua)
    private = {f"XDG_{kind}_HOME": str(home / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([str(Path(PROGRAM).parent), ENVIRONMENT["PATH"]])
    done = subprocess.run(
        [neovim, "--headless", "-n", "-u", "init.lua", project / "load.sql", "+luafile steps.lua", "+qall!"],
        cwd=home,
        env=ENVIRONMENT | private | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=180,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_a_diagnostic_marks_the_copy_and_points_to_its_cause(neovim: str, project: Path) -> None:
    default, trigger = in_neovim(neovim, project, "answer(await(2))")
    assert (default["code"], trigger["code"]) == ("volatile-default", "before-row-trigger")
    assert (default["source"], default["lnum"], default["col"]) == ("pgmulti", 5, 0)
    assert "gen_random_uuid()" in default["message"]
    causes = [each["location"]["uri"] for each in default["user_data"]["lsp"]["relatedInformation"]]
    assert (project / "migrations/002_parcels.sql").as_uri() in causes


def test_an_unsaved_edit_clears_it(neovim: str, project: Path) -> None:
    lua = "assert(#await(2) == 2); vim.cmd('silent 6s/grams/grams, tracking/'); answer(await(1))"
    assert [each["code"] for each in in_neovim(neovim, project, lua)] == ["before-row-trigger"]


def test_a_migration_that_changes_on_disk_refreshes_it(neovim: str, project: Path) -> None:
    lua = "assert(#await(2) == 2); vim.fn.writefile({}, 'project/migrations/004_depot_codes.sql'); answer(await(1))"
    assert [each["code"] for each in in_neovim(neovim, project, lua)] == ["volatile-default"]
