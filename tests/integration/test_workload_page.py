"""The workload's page, in headless Chromium."""

from dataclasses import replace

import pytest

from cli.test_workload_formats import BLOCKED, SHOP, named
from pgmulti.report.workload import html

pytestmark = pytest.mark.xdist_group("browser")


def show(page, folder, workload):
    (folder / "page.html").write_text(html.render(workload), encoding="ascii")
    page.goto((folder / "page.html").as_uri())


def test_the_chart_is_to_scale_and_the_advice_is_open(page, tmp_path):
    show(page, tmp_path, SHOP)
    widths = page.locator(".bar rect").evaluate_all("parts => parts.map((part) => part.getBBox().width)")
    whole = page.locator(".bar").first.bounding_box()["width"]
    assert [20 * width / whole for width in widths] == pytest.approx([4, 6, 8, 2, 10], abs=0.05)
    assert page.locator(".bar").first.get_attribute("aria-label").startswith("saving 4.0 MB, rest of the heap 6.0 MB")
    assert page.get_by_text("COPY t (a);").is_visible()
    assert page.inner_text("body").endswith('bulk-loaded = ["public.parcel", "public.scan"]')


def test_light_and_dark_both_tell_the_parts_apart(page, tmp_path):
    show(page, tmp_path, SHOP)
    fills = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        fills.append(page.locator("#key rect").evaluate_all("keys => keys.map((key) => getComputedStyle(key).fill)"))
    assert fills[0] != fills[1] and [len(set(each)) for each in fills] == [4, 4]


def test_names_stay_text_and_fit_a_narrow_screen(page, tmp_path):
    name = "</title></pre><script>x</script><img src=x> &amp; {body} é📦" + "w" * 100
    page.set_viewport_size({"width": 320, "height": 640})
    show(page, tmp_path, named(name))
    assert name in page.title() and name in page.inner_text(".name")
    assert page.inner_text(".entry > pre") == name
    assert page.locator("img, script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_long_list_is_folded(page, tmp_path):
    show(page, tmp_path, replace(SHOP, loads=(BLOCKED,) * 50))
    assert not page.locator(".entry").last.is_visible()
    page.get_by_text("30 more loads").click()
    assert page.locator(".entry").last.is_visible()
