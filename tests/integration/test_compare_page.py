"""The HTML report, in headless Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import Page

from cli.test_compare import SQL, THREE
from support.command_line import run

pytestmark = pytest.mark.xdist_group("browser")


def show(page: Page, folder: Path, sql: str, *options: str) -> None:
    html = run("compare", "-", *THREE, "--format", "html", *options, sql=sql).stdout
    (folder / "page.html").write_text(html, encoding="utf-8")
    page.goto((folder / "page.html").as_uri())


def test_a_cell_opens_to_its_reasons_and_sql(page: Page, tmp_path: Path) -> None:
    show(page, tmp_path, SQL)
    cells = page.locator(".statement").nth(1).locator("button")
    assert cells.all_inner_texts() == ["single", "multi (!)", "multi (a) (!)"]
    cells.nth(0).click()
    assert "basis: observed" in page.inner_text(".detail")
    cells.nth(2).click()
    assert all(
        words in page.inner_text(".detail") for words in ("reads-buffered-rows", "assumes what the patch does not say")
    )
    assert page.inner_text(".detail pre") == "INSERT INTO t\n  SELECT n() FROM generate_series(1, 4);"
    cells.nth(2).press("Enter")
    assert page.locator(".detail").count() == 0


def test_the_filters_drive_the_list_and_the_chart(page: Page, tmp_path: Path) -> None:
    show(page, tmp_path, SQL, "--only-differences")
    rows = page.locator(".statement")
    assert rows.count() == 1
    page.get_by_label("pg18", exact=True).uncheck()
    assert (rows.count(), page.locator(".bar").count()) == (0, 2)
    page.uncheck("#differences")
    multi, single = (part.bounding_box()["width"] for part in page.locator(".bar").first.locator("span").all())
    assert multi == pytest.approx(2 * single, abs=2)
    for name, value, left in (("operation", "insert", 2), ("verdict", "multi", 2), ("rule", "returning", 1)):
        page.select_option(f"#{name}", value)
        assert rows.count() == left
        page.select_option(f"#{name}", "")
    page.check("#hazards")
    assert rows.count() == 1


def test_names_stay_text(page: Page, tmp_path: Path) -> None:
    name = "</script><!--<script><img src=x> &amp; {data}"
    insert = f'INSERT INTO "{name}" VALUES (1);'
    show(page, tmp_path, f'CREATE TABLE "{name}" (a int); {insert}')
    page.locator(".statement button").first.click()
    assert name in page.inner_text(".statement th")
    assert page.inner_text(".detail pre") == insert
    assert page.locator("img").count() == 0


def test_thousands_of_statements(page: Page, tmp_path: Path) -> None:
    show(page, tmp_path, "CREATE TABLE t (a int);" + "".join(f"\nINSERT INTO t VALUES ({n});" for n in range(3000)))
    assert page.inner_text("#count") == "3,000 of 3,000 statements"
    page.click("#more")
    assert page.locator(".statement").count() == 400
    page.fill("#search", "values (2999)")
    assert page.locator(".statement").count() == 1


def test_no_statements(page: Page, tmp_path: Path) -> None:
    show(page, tmp_path, "SELEC 1;")
    assert page.inner_text("#errors summary") == "Errors and notes on the input (1)"
