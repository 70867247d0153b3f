"""Short ways to run the analyzer on a script and to state what it should find."""

from pathlib import Path
from typing import Any

import pgmulti

SCHEMA = pgmulti.Source(
    "schema.sql",
    """CREATE TABLE crate (n int, label varchar(20), packed timestamp);
    CREATE TABLE slow (n int);
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
    CREATE TRIGGER touch BEFORE INSERT ON slow FOR EACH ROW EXECUTE FUNCTION touch();""",
)
TRIGGER = "CREATE TRIGGER touch BEFORE INSERT ON crate FOR EACH ROW EXECUTE FUNCTION touch();"
LOAD = "COPY crate FROM 'f';"


def check(script: str | Path | list[Path], **options: Any) -> pgmulti.Report:
    given = pgmulti.Source("load.sql", script) if isinstance(script, str) else script
    return pgmulti.check(given, schema=SCHEMA, **options)


def verdicts(report: pgmulti.Report) -> list[tuple[int, str, str]]:
    return [(write.line, write.target.removeprefix("public."), write.verdict) for write in report.writes]


def errors(report: pgmulti.Report) -> list[tuple[int, str]]:
    return [(found.line, found.rule) for found in report.diagnostics if found.severity == "error"]


def write_files(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
