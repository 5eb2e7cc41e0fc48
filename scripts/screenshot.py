"""Take the README's screenshot of the report, from the synthetic demo. Needs Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "report.png"
NAMES = ["NOUN", "DET"]  # These name the largest codes. Check them against the picture.


def main() -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        run = Path(scratch) / "run"
        subprocess.run([sys.executable, "-m", "mitags", "induce", "--out", run], check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 760})
        page.goto((run / "report.html").as_uri())
        for field, name in zip(page.locator("[data-name-of]").all(), NAMES, strict=False):
            field.fill(name)
        page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
