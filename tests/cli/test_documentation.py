"""The examples in the README and the docs give what they show, and the example project runs on a server."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import pgmulti
from support.cases import JUDGED, Case
from support.command_line import LOAD, MIGRATIONS, ROOT, run, verdicts
from support.postgres import Server
from support.wal import observe

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "corpus/README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text())


def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_shows_a_finding_that_its_command_prints() -> None:
    done = run(*shlex.split(blocks("README.md", "sh")[0].partition(".venv/bin/pgmulti ")[2]))
    [finding] = blocks("README.md", "text")
    assert done.returncode == 0
    assert finding.strip() in done.stdout.split("\n\n")


def test_the_api_example() -> None:
    [code], [output] = blocks("docs/api.md", "python"), blocks("docs/api.md", "text")
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == output


def test_the_api_page_names_every_export() -> None:
    page = (ROOT / "docs/api.md").read_text()
    assert [name for name in pgmulti.__all__ if f"`{name}" not in page] == []


def test_the_profile_example(tmp_path: Path) -> None:
    (tmp_path / "ours.toml").write_text(blocks("docs/patches/profiles.md", "toml")[0])
    sql = "CREATE TABLE t (a int); INSERT INTO t VALUES (1); INSERT INTO t VALUES (random());"
    assert verdicts("-", "--profile", tmp_path / "ours.toml", sql=sql) == ["multi", "single"]


def test_the_uncertainty_example() -> None:
    [sql] = blocks("docs/internals/architecture.md", "sql")
    assert verdicts("-", sql=sql) == ["unknown", "multi"]


def test_the_code_that_the_architecture_page_names_exists() -> None:
    named = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/internals/architecture.md").read_text())
    folders = [ROOT / folder for folder in ("analyzer", "rules", "tests")]
    paths = [f"{path}{'/' if path.is_dir() else ''}" for folder in folders for path in folder.rglob("*")]
    assert named and [name for name in named if not any(path.endswith(f"/{name}") for path in paths)] == []


@pytest.mark.parametrize("command", ["check", "tables"])
def test_every_option_is_documented(command: str) -> None:
    page = (ROOT / "docs/usage.md").read_text() + (ROOT / "docs/configuration.md").read_text()
    options = set(re.findall(r"(?m)^  (--[a-z-]+)", run(command, "--help").stdout))
    assert options and [option for option in options if f"`{option}" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page: Path) -> None:
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_to_every_page() -> None:
    readme = (ROOT / "README.md").read_text()
    assert [page for page in ROOT.glob("docs/**/*.md") if f"({page.relative_to(ROOT)})" not in readme] == []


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
