"""The page, in a real browser."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from harness import case
from playwright.sync_api import sync_playwright
from report.runs import START, covered, problem, result, run_of, saying, text_of

from cctr.model.observation import Cause
from cctr.model.plan import Cell
from cctr.model.result import Attempt, AuditScore, Failure, Mark
from cctr.report.formats import html

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="needs chromium")

# The least contrast of any text with what is behind it, as WCAG defines it.
CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const light = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => c / 255)
      .map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body *:not(script)")].map((element) => {
    const ratio = light(getComputedStyle(element).color) / light(behind(element));
    return element.textContent.trim() ? Math.max(ratio, 1 / ratio) : Infinity;
  }));
}"""


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "CI must have chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=["--disable-background-networking"],
            chromium_sandbox=os.geteuid() != 0,
        )


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(offline=True)


@pytest.fixture
def show(tab, tmp_path):
    """Open a page or a run. It must ask for nothing more, and the browser must not complain."""
    heard, opened = [], []
    listeners = {
        "request": lambda request: heard.append(request.url),
        "console": lambda message: heard.append(message.text),
        "pageerror": lambda error: heard.append(str(error)),
    }

    def open_page(source, fragment=""):
        if not isinstance(source, Path):
            (tmp_path / "r.html").write_text(text_of("html", source))
            source = tmp_path / "r.html"
        opened.append(source.as_uri())
        tab.goto(source.as_uri() + fragment)
        return tab

    tab.goto("about:blank")
    tab.set_viewport_size({"width": 1200, "height": 700})
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert heard == opened


@pytest.fixture
def page(show, mixed):
    return show(mixed / "pages/r.html")


def visible(page, selector):
    script = "all => all.filter(e => e.checkVisibility()).map(e => e.innerText)"
    return page.evaluate(f"query => ({script})([...document.querySelectorAll(query)])", selector)


def card(page, name):
    return page.locator(f".card:has(summary b:text-is('{name}'))")


def test_the_verdict_comes_first_and_then_the_failures(page):
    assert page.title().startswith("Failed: 6 failed, 1 blocked")
    assert page.locator("h1").bounding_box()["y"] < 100
    sections = page.eval_on_selector_all("section", "all => all.map(e => e.id)")
    assert " ".join(sections) == "failures blocked grids timeline warnings attempts cases logs"
    assert card(page, "quote").locator("mark").all_inner_texts() == ["132", "147"]
    assert re.search(r"Log of api\s.*GET /health", card(page, "health").inner_text(), re.DOTALL)
    assert "n = 90" in card(page, "credits").inner_text()
    assert "Error code: 404" in card(page, "health").text_content()


def test_earlier_attempts_are_kept_and_folded_when_alike(page):
    assert "Attempts 1–3" in card(page, "arrives").text_content()
    assert card(page, "second time").locator(".attempt pre .new").text_content() == "+1"


def test_a_grid_is_a_matrix_that_leads_to_its_failures(page):
    assert visible(page, ".grid tr") == [
        "\tROOT\tUSER",
        "read\n\t✓ yes\t✓ yes",
        "write\n\t✓ yes\t\n✗ no",
    ]
    page.get_by_role("link", name="failed no").click()
    assert visible(page, "summary:focus b") == ["USER may write"]
    assert card(page, "USER may write").locator(".diff").is_visible()


def test_links_lead_to_the_artifacts(page):
    links = page.eval_on_selector_all(".files a", "all => all.map(e => e.href)")
    kept = {Path(unquote(urlsplit(link).path)) for link in links}
    texts = {path.name: path.read_text() for path in kept}
    assert texts.keys() == {"a #1%.log", "api.log"}
    assert (texts["a #1%.log"], "GET /health" in texts["api.log"]) == ("kept\n", True)


def test_artifacts_are_only_named_if_their_place_is_unknown():
    text = "".join(html.render(run_of(result(artifacts=("s/app.log",))), None))
    assert "<span>s/app.log</span>" in text


def test_search_and_filter_by_keyboard(page):
    page.keyboard.press("/")
    page.keyboard.type("EUR 147")
    assert visible(page, "#cases .name, .card summary b") == ["quote", "quote"]
    assert visible(page, "output, #timeline") == ["1 of 16 cases"]
    page.keyboard.press("Escape")
    assert len(visible(page, "#cases li")) == 16
    for key in ("Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert visible(page, "#cases .badge, .card") == ["blocked"]
    for key in ("ArrowLeft", "Tab", "Enter"):
        page.keyboard.press(key)
    assert visible(page, "#cases .badge") == ["failed"] * 6
    assert not card(page, "health").locator(".diff").is_visible()


def test_a_search_without_a_match_still_shows_the_errors(show):
    page = show(run_of(result(), problem(), code=1))
    page.get_by_role("searchbox").fill("no such thing")
    told = visible(page, "h1, output, #nothing, .remarks p:first-child")
    assert [text[:15] for text in told] == [
        "Failed",
        "0 of 1 cases",
        "No case matches",
        "a problem",
    ]


def test_both_themes_can_be_read(page):
    backgrounds = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(CONTRAST) >= 4.5
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        backgrounds.append(int(re.search(r"\d+", colour)[0]))
    assert backgrounds[0] < 50 < 200 < backgrounds[1]


def test_hostile_text_is_inert_and_fits_a_phone(show):
    text = "</pre></script><img src=x onerror=alert(1)>" + "w" * 300
    page = show(saying(text))
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.locator("img").count() == 0
    assert page.locator(".card summary b").inner_text() == text
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_timeline_places_each_suite(show):
    page = show(
        run_of(result(suite="b"), result(suite="a"), problem(kind="service", suite="a"), code=1)
    )
    track = page.locator(".track").first.bounding_box()
    bars = [bar.bounding_box() for bar in page.locator(".track i").all()]
    spans = [((b["x"] - track["x"]) / track["width"], b["width"] / track["width"]) for b in bars]
    assert spans == [pytest.approx((0, 0.5), abs=0.01), pytest.approx((0.5, 0.5), abs=0.01)]
    assert visible(page, ".timeline .passed b, .timeline .failed p") == [
        "b",
        "has an error: 1 passed",
    ]


def test_the_audit_score_is_never_rounded_up(show):
    finding = problem("warning", "accepts anything", "audit-accepts-error").diagnostic
    audited = result(audit=AuditScore(299, 300), diagnostics=(finding,))
    page = show(run_of(audited, result("passed", 1, audit=AuditScore(700, 700))))
    told = page.locator("#audit").inner_text()
    assert ("99%" in told, "999 of 1,000" in told, "accepts anything" in told) == (True,) * 3


def test_a_real_audit_is_shown(show, project):
    project.corpus(case("echo 1", "<<anything>>"), "--audit", "--html", "r.html")
    page = show(project / "r.html")
    assert page.locator("#audit .score b").inner_text() == "0%"
    assert "warning" in visible(page, "#audit .badge")


def test_ten_thousand_cases_are_shown_a_page_at_a_time(show):
    cases = (result("passed" if n % 50 else "failed", n) for n in range(10_000))
    page = show(run_of(*cases, code=1), "#case-200")
    assert visible(page, ".card summary b")[24:] == ["case 1200", "case 9950"]
    assert len(visible(page, "#cases li")) == 100
    page.evaluate("document.querySelector('#cases .more').click()")
    assert len(visible(page, "#cases li")) == 500
    page.keyboard.press("/")
    page.keyboard.insert_text("case 9876")
    assert visible(page, "#cases li > div") == ["case 9876"]


def test_it_is_whole_without_scripts(browser, mixed):
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto((mixed / "pages/r.html").as_uri())
    assert page.locator("#cases li:visible").count() == 16
    assert not page.locator("form").is_visible()
    page.close()


PHONE, DESKTOP = {"width": 360, "height": 600}, {"width": 1280, "height": 650}
# Whether the middle of each element is what the reader sees at that place.
IN_VIEW = """all => all.map(element => {
  const box = element.getClientRects()[0];
  const x = Math.min(box.left + box.width / 2, box.left + 20);
  return element.contains(document.elementFromPoint(x, box.top + box.height / 2));
})"""


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_the_first_screen_names_twenty_failures(show, size):
    names = [f"{n} has a name that is a good deal longer than a phone is wide" for n in range(30)]
    failed = (result("failed", n, name=name) for n, name in enumerate(names))
    page = show(run_of(problem(), *failed, result("passed", 30), result("skipped", 31), code=1))
    page.set_viewport_size(size)
    assert page.locator("nav b").all_text_contents() == names[:20]
    assert page.eval_on_selector_all("nav b", IN_VIEW) == [True] * 20
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
    page.locator("nav a").nth(19).click()
    assert visible(page, ".card[open] summary:focus b") == [names[19]]


@pytest.mark.parametrize("word", ["passed", "failed", "500 ms", "command", "actual"])
def test_the_search_passes_over_labels_and_times(show, word):
    page = show(run_of(result(), result("failed", 1), code=1))
    page.get_by_role("searchbox").fill(word)
    assert visible(page, "output") == ["0 of 2 cases"]


def test_an_exact_name_comes_first_and_counts_follow_the_search(show):
    names = {"log in twice": "failed", "may log in": "passed", "Log in": "passed", "x": "failed"}
    cases = (result(status, n, name=name) for n, (name, status) in enumerate(names.items()))
    page = show(run_of(*cases, code=1))
    before = visible(page, "main .name, h2")
    page.get_by_role("searchbox").fill("log in")
    assert visible(page, "main .name")[:3] == ["Log in", "log in twice", "may log in"]
    assert visible(page, "form b") == ["3", "1", "2"]
    assert visible(page, "#failures .count") == ["1"]
    page.keyboard.press("Escape")
    assert visible(page, "main .name, h2") == before


def test_links_to_the_audit_and_the_logs_work_under_a_filter(show, mixed):
    page = show(run_of(result(audit=AuditScore(1, 2, ("-1 for 42",)))))
    page.get_by_role("searchbox").fill("case")
    assert not page.locator("#audit").is_visible()
    page.get_by_role("link", name="50%").click()
    assert visible(page, ".survivors .why, .survivors pre") == ["1 of 2 survived", "-1 for 42"]
    page = show(mixed / "pages/r.html")
    page.get_by_role("searchbox").fill("quote")
    page.get_by_role("link", name="1 log").click()
    assert page.eval_on_selector_all("#logs a", IN_VIEW) == [True]


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_large_failed_grid_opens_on_its_red_cell(show, size):
    cells = [
        Cell(1, "t", r, f"row {r}", f"COLUMN{c}", "200") for r in range(120) for c in range(20)
    ]
    cases = (result("failed" if n == 2018 else "passed", n, cell=c) for n, c in enumerate(cells))
    page = show(run_of(*cases, code=1))
    page.set_viewport_size(size)
    wanted = "td.failed, tr:has(.failed) th, thead th:nth-of-type(19)"
    for rows in (1, 120):
        page.locator(".scroll").evaluate("box => box.scrollIntoView({block: 'center'})")
        page.wait_for_function(
            f"() => ({IN_VIEW})([...document.querySelectorAll('{wanted}')]).every(Boolean)"
        )
        assert len(visible(page, ".grid tbody th")) == rows
        page.locator(".rows input").check()


def test_a_suite_that_did_not_parse_is_among_the_suites(show, project):
    project.write("c/good/t.txt", case("true"))
    project.write("c/bad/t.txt", case("true", directives=["%requier"]))
    project.run("c", "--html", "r.html")
    page = show(project / "r.html")
    name, remark = visible(page, ".timeline li.failed :is(b, p)")
    assert name.endswith("bad") and remark == "did not parse, and ran nothing"
    assert visible(page, ".timeline li.passed b") == ["good"]


def test_a_printed_page_has_every_failure(show):
    page = show(run_of(*(result("failed", n) for n in range(130)), code=1))
    page.get_by_role("searchbox").fill("no such thing")
    page.emulate_media(media="print")
    printed = visible(page, ".card .diff .new:has(i)")
    page.emulate_media(media="screen")
    assert printed == ["+b"] * 130


def test_the_timeline_has_a_lane_for_each_case_that_ran_at_once(show):
    starts = [0, 0.01, 0.02, 0.5]
    page = show(run_of(*(result("passed", n, started=START + at) for n, at in enumerate(starts))))
    assert visible(page, ".timeline p") == ["4 passed · up to 3 at once"]
    lanes = page.eval_on_selector_all(".track div", "all => all.map(e => e.children.length)")
    assert lanes == [2, 1, 1]


def test_the_timeline_does_not_grow_with_the_cases():
    cases = (result("passed", n, started=START + n // 2 / 2500) for n in range(5000))
    text = text_of("html", run_of(*(each._replace(seconds=1 / 2500) for each in cases)))
    assert 2 < text.count('style="left:') <= 2 * 251


def test_coverage_is_a_table_that_starts_with_what_is_not_covered(show):
    page = show(covered())
    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="2 of 3 operations").click()
    rows = [[cell.strip() for cell in row.split("\t")] for row in visible(page, "tbody tr")]
    assert rows == [
        ["DELETE /items/{id}", "called only by failing cases", "204", ""],
        ["GET /items/{id}", "200", "404", "403"],
        ["POST /items", "201", "", ""],
    ]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate(CONTRAST) >= 4.5


def test_the_search_finds_operations(show):
    page = show(covered())
    page.get_by_role("searchbox").fill("get /items")
    assert visible(page, "tbody th, #nothing") == ["GET /items/{id}"]
    assert visible(page, "output") == ["0 of 2 cases, 1 of 3 operations"]
    page.get_by_role("searchbox").fill("case")
    assert not page.locator("#coverage").is_visible()
    page.get_by_role("link", name="2 of 3 operations").click()
    assert len(visible(page, "tbody th")) == 3


def test_a_line_number_is_found_only_with_its_file(show, project):
    project.write("s/rows.csv", "n\n" + "".join(f"{n}\n" for n in range(1, 10)))
    rows = case(
        "echo <<n>>",
        "{{ got }}",
        name="<<n>> seats",
        directives=["%each rows.csv"],
        where=["got < 5"],
    )
    project.corpus("\n" * 7 + rows, "--html", "r.html")
    page = show(project / "r.html")
    assert page.locator("#cases .place").first.inner_text().endswith(":8")
    wanted = {"8 seats": ["8 seats"], "7": ["7 seats"], "rows.csv:7": ["6 seats"], "16": []}
    for query, names in wanted.items():
        page.get_by_role("searchbox").fill(query)
        assert visible(page, "#cases .name") == names, query


# The words of an element that no box around them cuts off.
READABLE = """element => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), words = [];
  while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\w+/g)) {
    const range = new Range();
    range.setStart(walker.currentNode, word.index);
    range.setEnd(walker.currentNode, word.index + word[0].length);
    const box = range.getBoundingClientRect();
    const seen = document.elementFromPoint(box.right - 2, box.bottom - 4);
    if (seen === walker.currentNode.parentElement) words.push(word[0]);
  }
  return words;
}"""


def test_rows_keep_the_words_that_tell_them_apart_on_a_phone(show):
    rows = [(plan, seats) for plan in ("free", "team") for seats in ("8", "80")]
    long = "a customer who has long been on the plan {} may at any time order as many as {} seats"
    cases = (
        result("failed", n, name=name, cell=Cell(1, "t", n, name, "EU", "yes"))
        for n, name in enumerate(long.format(*row) for row in rows)
    )
    page = show(run_of(*cases, code=1))
    page.set_viewport_size(PHONE)
    for selector in ("nav b", ".grid tbody th"):
        for row, label in zip(rows, page.locator(selector).all(), strict=True):
            label.scroll_into_view_if_needed()
            assert set(row) <= set(label.evaluate(READABLE))


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_long_diff_opens_at_its_first_mark(show, size):
    start = "word " * 2000
    marks = Mark(0, len(start), len(start) + 3), Mark(1, len(start), len(start) + 3)
    failure = Failure(Cause.TEXT, diff=(f"-{start}132", f"+{start}147"), marks=marks)
    cases = (result("failed", n, attempt=Attempt(1, 0.5, 0, (failure,))) for n in range(5))
    page = show(run_of(*cases, code=1))
    page.set_viewport_size(size)
    for number in (1, 5):
        page.locator(f"nav a[href='#case-{number}']").click()
        page.wait_for_function(
            f"() => ({IN_VIEW})([document.querySelector('#case-{number} mark')])[0]"
        )


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_going_back_from_a_failure_returns_to_its_cell(show, size):
    cells = [Cell(1, "t", r, f"row {r}", f"COLUMN{c}", "200") for r in range(40) for c in range(9)]
    cases = (result("passed" if n % 7 else "failed", n, cell=c) for n, c in enumerate(cells))
    page = show(run_of(*cases, code=1), "#case-1")
    page.set_viewport_size(size)
    for number in (1, 50, 10):
        cell = page.locator(f"td a[href='#case-{number}']")
        cell.evaluate("cell => cell.scrollIntoView({block: 'center', inline: 'end'})")
        before = cell.bounding_box()
        cell.click()
        assert page.eval_on_selector_all(f"#case-{number} summary:focus", IN_VIEW) == [True]
        page.go_back()
        page.wait_for_selector(f"td a[href='#case-{number}']:focus")
        assert cell.bounding_box() == pytest.approx(before, abs=1)
