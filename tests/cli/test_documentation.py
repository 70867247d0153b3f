"""The examples in the README and the docs give what they show, and the example project runs on a server."""

import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import pgmulti
from support.cases import JUDGED, Case
from support.command_line import LOAD, MIGRATIONS, ROOT, run, verdicts
from support.postgres import Server
from support.wal import observe

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text())


def test_the_readme_shows_what_its_commands_print() -> None:
    commands = [block.partition(".venv/bin/pgmulti ")[2] for block in blocks("README.md", "sh")]
    runs = [run(*shlex.split(command)) for command in commands if "corpus/example" in command]
    assert [done.stdout for done in runs] == blocks("README.md", "text")
    assert runs[0].returncode == 0


def test_the_api_example() -> None:
    [code], [output] = blocks("docs/api.md", "python"), blocks("docs/api.md", "text")
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == output


def test_the_api_page_names_every_export() -> None:
    page = (ROOT / "docs/api.md").read_text()
    assert [name for name in pgmulti.__all__ if f"`{name}" not in page] == []


def test_the_profile_example(tmp_path: Path) -> None:
    (tmp_path / "ours.toml").write_text(
        textwrap.dedent(re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs/patches/own-profile.md").read_text())[1])
    )
    sql = "CREATE TABLE t (a int); INSERT INTO t VALUES (1); INSERT INTO t VALUES (random());"
    assert verdicts("-", "--profile", tmp_path / "ours.toml", sql=sql) == ["multi", "single"]


@pytest.mark.parametrize("command", ["check", "tables"])
def test_every_option_is_documented(command: str) -> None:
    page = (ROOT / "docs/usage.md").read_text()
    options = set(re.findall(r"(?m)^  (--[a-z-]+)", run(command, "--help").stdout))
    assert options and [option for option in options if f"`{option}" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page: Path) -> None:
    targets = re.findall(r"\]\(([\w./-]+\.md)[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_a_server_does_with_the_example_what_the_analyzer_says(server: Server) -> None:
    steps = [file.read_text() for file in sorted((ROOT / MIGRATIONS).iterdir())]
    # The example needs gen_random_uuid(), which is built in from 13.
    if server.major < 13:
        with server.scratch() as database:
            assert "gen_random_uuid" in server.psql("".join(steps), database, check=False).stderr
        return
    observed = []
    for statement in (ROOT / LOAD).read_text().split("\n\n"):
        script = "\n".join([*steps, JUDGED, statement, ""])
        observation = observe(server, Case("example", ROOT / LOAD, 1, script))
        observed.append(observation.verdict or observation.rejection)
        steps.append(statement)
    said = verdicts("--schema", MIGRATIONS, LOAD, "--profile", f"pg{server.major}")
    assert observed == said == ["multi", "single", "mixed", "single"]
