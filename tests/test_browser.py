"""The report as a reader meets it: opened from a file, in Chromium, with no network."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from report_cases import AWKWARD, CASES, case, written

playwright = pytest.importorskip("playwright.sync_api", reason="playwright drives the browser")

# Text that leaves its figure or touches other text, as the browser really set it.
CLASHES = """() => [...document.querySelectorAll("figure")].flatMap((figure) => {
  const frame = figure.querySelector("svg").getBoundingClientRect();
  const texts = [...figure.querySelectorAll("text")].map((text) => {
    const { left, right, top, bottom, width, height } = text.getBoundingClientRect();
    const stands = /rotate\\(-90/.test(text.getAttribute("transform"));
    const [x, y] = stands ? [0.14 * width, 0] : [0, 0.14 * height];  // the line's spacing
    return { name: text.textContent, left: left + x, right: right - x, top: top + y, bottom: bottom - y };
  });
  const isCut = (a) => a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom;
  const touch = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return texts.flatMap((a, place) => [
    ...(isCut(a) ? [`${figure.id}: ${a.name} is cut off`] : []),
    ...texts.slice(0, place).filter((b) => touch(a, b)).map((b) => `${figure.id}: ${a.name} touches ${b.name}`),
  ]);
})"""  # noqa: E501


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("neither Chromium nor Chrome is on the path")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=program)
        yield launched.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
        launched.close()


@pytest.fixture
def open_report(browser, tmp_path_factory):
    """Opens a case's report. Any other request, console message or dialog fails the test."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))

    def show(name):
        address = written(name, tmp_path_factory.getbasetemp()).as_uri()
        page.goto(address)
        events.remove(address)
        return page

    yield show
    page.close()
    assert events == []


def column(page, title):
    place = page.locator("#item-table th").all_text_contents().index(title)
    return page.locator(f"#item-table td:nth-child({place + 1})").all_text_contents()


@pytest.mark.parametrize("name", CASES)
def test_nothing_overlaps_or_is_cut_off(open_report, name):
    page = open_report(name)
    assert page.locator("figure text").count() > 5
    assert page.evaluate(CLASHES) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert column(page, "ID") == list(case(name).ids[:20])


def test_the_check_of_overlaps_can_fail(open_report):
    page = open_report("coins")
    page.evaluate(
        "document.querySelectorAll('text').forEach((text) => text.style.fontSize = '60px')"
    )
    clashes = " ".join(page.evaluate(CLASHES))
    assert "touches" in clashes and "cut off" in clashes


def test_search_sort_and_pages(open_report):
    page, result = open_report("awkward"), case("awkward")
    for name in AWKWARD:
        page.fill("#search", name)
        assert column(page, "ID") == [name]
    page.fill("#search", "GENE1")
    assert column(page, "ID") == [f"gene{row}" for row in range(10, 20)]
    page.fill("#search", "gene12, sym20 gene5")
    assert column(page, "ID") == ["gene12", "gene40", "gene41"]
    page.fill("#search", "no such gene")
    assert page.text_content("#shown") == "No item matches."

    page.fill("#search", "gene")
    page.click("#item-table th:first-child button")
    assert column(page, "ID")[:3] == ["gene8", "gene9", "gene10"]
    page.click("#item-table th:first-child button")
    assert column(page, "ID")[:2] == ["gene59", "gene58"]

    page.fill("#search", "")
    page.get_by_role("button", name="Cluster", exact=True).click()
    seen = column(page, "Cluster")
    while page.is_enabled("#next"):
        page.click("#next")
        seen += column(page, "Cluster")
    assert seen == list(map(str, sorted(result.labels[:58])))
    assert column(page, "ID")[-2:] == ["gene59", "gene58"]  # ties keep the last order

    page.select_option("#filter", label="left out")
    assert column(page, "Curve") == ["Left out: <i>all values missing</i>"] * 2


def test_lists_hold_the_members_as_they_were_named(open_report):
    page, result = open_report("awkward"), case("awkward")
    ids, symbols = np.array(result.ids), np.array(result.data.annotations["<u>symbol</u>"])
    for cluster in range(result.n_clusters):
        page.locator("button.copy").nth(cluster).click()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied.splitlines() == ids[result.labels == cluster].tolist()
    page.select_option("#list-names", index=1)
    page.click("#copy-background")
    assert page.input_value("#list").splitlines() == list(dict.fromkeys(symbols[:58]))
    assert page.locator("main :is(img, u, i, script)").count() == 0
    assert page.title().startswith(AWKWARD[0])


def test_a_list_can_be_held_to_its_surest_members(open_report):
    page, result = open_report("coins"), case("coins")
    ids = np.array(result.ids)
    page.select_option("#list-least", "800")
    sure = (result.labels == 0) & (result.probabilities[:, 0] >= 0.8)
    assert 0 < sure.sum() < result.sizes[0]
    assert page.input_value("#list").splitlines() == ids[sure].tolist()


def test_a_figure_can_be_saved_from_the_page_alone(open_report):
    page = open_report("dna")
    with page.expect_download() as download:
        page.click("#figure-logos .save")
    assert download.value.suggested_filename == "logos.svg"
    assert "Cluster 0" in "".join(ElementTree.parse(download.value.path()).getroot().itertext())
