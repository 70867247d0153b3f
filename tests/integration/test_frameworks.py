"""The recipes of docs/frameworks.md, run as they stand there with the real Django and Alembic."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pgmulti
from support.command_line import ENVIRONMENT, ROOT, run

pytestmark = pytest.mark.slow

STAMP = """
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER stamp BEFORE INSERT ON shop_parcel FOR EACH ROW EXECUTE PROCEDURE stamp()
"""
DJANGO_MIGRATION = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = {}
    operations = [{}]
"""
DJANGO = {
    "manage.py": "from django.core.management import execute_from_command_line\nexecute_from_command_line()",
    "shop/migrations/__init__.py": "",
    "shop/migrations/0001_initial.py": DJANGO_MIGRATION.format(
        [],
        """migrations.CreateModel("Parcel", [
            ("id", models.AutoField(primary_key=True)),
            ("grams", models.IntegerField()),
            ("label", models.CharField(max_length=10)),
        ], options={"unique_together": {("grams", "label")}})""",
    ),
    # sqlmigrate finds the constraint to drop only in a database that has 0001 and not 0002.
    "shop/migrations/0002_widen.py": DJANGO_MIGRATION.format(
        [("shop", "0001_initial")],
        """migrations.AlterUniqueTogether("Parcel", set()),
        migrations.AlterField("Parcel", "label", models.CharField(max_length=20)),
        migrations.AlterField("Parcel", "grams", models.BigIntegerField())""",
    ),
    # This app's name sorts first, but its migration runs last.
    "audit/migrations/__init__.py": "",
    "audit/migrations/0001_stamp.py": DJANGO_MIGRATION.format(
        [("shop", "0002_widen")], f"migrations.RunSQL({STAMP!r})"
    ),
}
ALEMBIC_REVISIONS = {
    "create": 'op.create_table("shop_parcel", sa.Column("grams", sa.Integer), sa.Column("label", sa.String(10)))',
    "longer": 'op.alter_column("shop_parcel", "label", type_=sa.String(20))',
    "widen": 'op.alter_column("shop_parcel", "grams", type_=sa.BigInteger)',
    "stamp": f"op.execute({STAMP!r})",
}


def recipes(heading):
    section = (ROOT / "docs/frameworks.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"(?ms)^```sh\n(.*?)^```$", section)


def shell(script, folder, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = ENVIRONMENT | {"PATH": path} | variables
    return subprocess.run(script, shell=True, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def warnings(done):
    """The rule and the file of each warning that a recipe printed."""
    assert done.returncode == 1 and "error[" not in done.stdout, done.stdout + done.stderr
    return re.findall(r"(?m)^warning\[([\w-]+)\].*\n *--> ([^:]+)", done.stdout)


def assert_same_verdicts(sql, server, database, folder):
    assert run("snapshot", server.dsn(database), "--output", folder / "snapshot.json").returncode == 0
    replayed, on_server = (
        {table.target: table.verdict for table in report.tables if table.target.startswith("public.shop_")}
        for report in (pgmulti.tables(sql), pgmulti.tables(schema=folder / "snapshot.json"))
    )
    assert replayed == on_server == {"public.shop_parcel": "single"}


def test_django(newest_server, tmp_path):
    [recipe] = recipes("Django")
    with newest_server.scratch() as database:
        connection = {"NAME": database, "HOST": str(newest_server.home), "PORT": 5432, "USER": "postgres"}
        databases = {"default": {"ENGINE": "django.db.backends.postgresql", **connection}}
        settings = f"INSTALLED_APPS = ['audit', 'shop']\nDATABASES = {databases}"
        write(tmp_path, DJANGO | {"scratch_settings.py": settings})

        assert warnings(shell(recipe, tmp_path)) == [
            ("table-rewrite", "sql/2_shop_0002_widen.sql"),
            ("lost-multi-insert", "sql/3_audit_0001_stamp.sql"),
        ]
        assert "DROP CONSTRAINT" in (tmp_path / "sql/2_shop_0002_widen.sql").read_text()

        again = shell(recipe, tmp_path)
        assert (again.returncode, again.stderr) == (2, "The scratch database is not empty.\n")
        assert_same_verdicts(tmp_path / "sql", newest_server, database, tmp_path)


def test_alembic(newest_server, tmp_path):
    whole, pending = recipes("Alembic")
    assert shell("alembic init alembic", tmp_path).returncode == 0
    for previous, (revision, operation) in zip([None, *ALEMBIC_REVISIONS], ALEMBIC_REVISIONS.items(), strict=False):
        (tmp_path / f"alembic/versions/{revision}.py").write_text(
            "import sqlalchemy as sa\nfrom alembic import op\n"
            f"revision, down_revision = {revision!r}, {previous!r}\ndef upgrade():\n    {operation}\n"
        )
    with newest_server.scratch() as database:
        url = f"postgresql+psycopg://postgres@/{database}?host={newest_server.home}&port=5432"
        settings = tmp_path / "alembic.ini"
        settings.write_text(re.sub(r"(?m)^sqlalchemy.url = .*", f"sqlalchemy.url = {url}", settings.read_text()))

        assert warnings(shell(pending, tmp_path, DEPLOYED="widen")) == [("lost-multi-insert", "pending.sql")]
        assert warnings(shell(whole, tmp_path)) == [
            ("table-rewrite", "migrations.sql"),
            ("lost-multi-insert", "migrations.sql"),
        ]

        assert shell("alembic upgrade head", tmp_path).returncode == 0
        assert_same_verdicts(tmp_path / "migrations.sql", newest_server, database, tmp_path)
