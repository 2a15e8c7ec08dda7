"""Redraw report.png: the example corpora, run against a copy of `billing` with one bug in it.

Needs the development dependencies and `chromium` on PATH: python docs/images/report.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

HERE = Path(__file__).resolve().parent
RIGHT, WRONG = '"grant credits": "ROOT"', '"grant credits": "ADMIN"'
WIDTH = 1000


def failing_run(folder: Path) -> Path:
    for name in ("corpus", "fixture"):
        shutil.copytree(HERE.parent.parent / name, folder / name, symlinks=True)
    rules = folder / "fixture/billing/access.py"
    rules.write_text(rules.read_text().replace(RIGHT, WRONG))
    command = [sys.executable, "-m", "cctr", "corpus", "--html", "report.html"]
    if subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL).returncode != 1:
        sys.exit("the planted bug did not fail the run")
    return folder / "report.html"


@contextmanager
def opened(report: Path) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking"],
            chromium_sandbox=os.geteuid() != 0,
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 900})
        page.goto(report.as_uri())
        yield page


def photograph(report: Path, picture: Path) -> None:
    with opened(report) as page:
        # Fold what is long, as a reader would.
        page.eval_on_selector_all(
            ".card:not(:first-child), .grid:not(:first-child)",
            "all => all.forEach(details => details.open = false)",
        )
        # Coverage has a picture of its own.
        page.locator("#coverage").evaluate("section => section.hidden = true")
        end = page.locator("#timeline").evaluate("e => e.getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": end + 16}
        page.screenshot(path=picture, full_page=True, clip=clip)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        photograph(failing_run(Path(scratch)), HERE / "report.png")
