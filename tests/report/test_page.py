import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import run

from mitags.report.html import _tree_rows

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = [
    "<script>window.hacked=1</script>",
    "<!--",
    '"><img/src=x/onerror=window.hacked=1>',
    "{{7*7}}",
    "=1+1",
]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a run's report, and fails the test on any console error or request."""
    problems = []

    def open_report(folder, **options):
        page, address = browser.new_page(**options), Path(folder, "report.html").resolve().as_uri()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == address or problems.append(request.url))
        page.goto(address)
        return page

    yield open_report
    assert not problems


def download_labels(page):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as("labels.tsv")


def test_names_chosen_in_the_page_tag_text(visit, induced):
    page = visit(induced)
    code = run("tag", induced, "-", input="the").stdout.strip()
    page.fill(f"#code-{code} input", "DET")
    page.fill("#search", "DOG")
    assert page.inner_text("#found tbody tr:first-child bdi") == "dog"
    page.fill("#found tbody tr:first-child input", "NOUN")
    page.reload()
    assert page.inner_text("#named") == "1 of 12 named"
    download_labels(page)
    tagged = run("tag", induced, "-", "--labels=labels.tsv", input="the dog .")
    assert tagged.stdout == "DET NOUN X\n" and "no name" in tagged.stderr


def test_words_and_tags_stay_text(visit, write):
    tokens = " ".join(f"{word}/{word.replace('/', '')}" for word in MARKUP)
    run("baseline", "brown", write("<b>.txt", tokens), "--k=2", "--out=run")
    page = visit("run")
    assert set(page.locator(".words bdi").all_inner_texts()) == set(MARKUP)
    page.fill("#search", "1")
    for field in page.locator("#found input").all():
        field.fill("=A1")
    assert page.evaluate("window.hacked") is None and not page.locator("img, b").count()
    download_labels(page)
    assert "\t=" not in Path("labels.tsv").read_text()
    tagged = run("tag", "run", "-", "--labels=labels.tsv", "--format=text", input=" ".join(MARKUP))
    assert tagged.stdout == "=A1 X =A1 X =A1\n"


def test_a_dark_phone_and_right_to_left_text(visit, write):
    run("baseline", "hmm", write("a", "كتب/V الولد/N " + "ب" * 300 + "/N 日本/N\n"), "--out=run")
    page = visit("run", viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 24, 27)"
    assert page.evaluate("getComputedStyle(document.querySelector('.example')).direction") == "rtl"
    assert page.locator("polyline").count() == 1 and page.locator(".heat").is_visible()


def test_the_tree_is_drawn_from_paths():
    rows = [branches for branches, _ in _tree_rows(["00", "010", "011", "1"])]
    assert rows == ["┬┬─", "│└┬─", "│ └─", "└─"]
