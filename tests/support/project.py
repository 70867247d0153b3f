"""A small project whose second and third migrations each have one finding."""

from collections.abc import Mapping
from pathlib import Path

from support.command_line import report

REWRITE = "ALTER TABLE events ALTER id TYPE bigint;\n"
BLOCK = "ALTER TABLE events ALTER score SET DEFAULT random();\n"
COPY = "COPY events (id) FROM 'rows';\n"
FIRST, SECOND, THIRD = "db/1_create.up.sql", "db/2_widen.up.sql", "db/3_block.up.sql"
HISTORY = {
    FIRST: "CREATE TABLE events (id int, score float8);\n",
    SECOND: REWRITE,
    "db/2_widen.down.sql": "ALTER TABLE events ALTER id TYPE int;\n",
    THIRD: BLOCK,
}
REWRITTEN, LOST = (SECOND, "table-rewrite"), (THIRD, "lost-multi-insert")


def write(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def found(cwd: Path, *arguments: str | Path) -> list[tuple[str, str]]:
    return [(each["path"], each["rule"]) for each in report("check", *arguments, cwd=cwd)["diagnostics"]]
