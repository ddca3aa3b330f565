"""The profile page in a real browser: markup and CJK stay text, and nothing is fetched.

    python checks/page.py

It needs Chromium on the PATH. Like the other checks it accepts a data folder, but it reads none.
"""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

NAMES = ["<script>document.title='ran'</script>", "年收入 $x$ &amp;", '"><iframe src=a>']
CELLS = ["</td><img src=a onerror=\"document.title='ran'\">", "東京 {{ 7 * 7 }} <!--"]
LABELS = ["<b>高</b>", "</title><style>*{display:none}</style>"]
QUIET = "gpu", "quic", "background-networking", "component-update", "sync"


class Document(HTMLParser):
    """The elements, addresses and texts of the document that the browser built."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.texts = Counter(), [], set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.add(text)


def write_page(folder):
    rows = [[i % 2 * 50 + i % 7, i % 5, CELLS[i % 2], LABELS[i % 2]] for i in range(80)]
    with (folder / "table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([[*NAMES, "cluster"], *rows])
    words = ["-m", "clusterctl", "profile", "table.csv", "-q", "-o", "report.html"]
    subprocess.run([sys.executable, *words], cwd=folder, check=True)
    return folder / "report.html"


def browse(page):
    """The document after loading, and what the page wrote to the browser's console."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        sys.exit("this check needs chromium on the PATH")
    flags = ["--headless", "--no-first-run", "--enable-logging=stderr", "--dump-dom"]
    flags += [f"--disable-{each}" for each in QUIET] + [f"--user-data-dir={page.parent}/browser"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # it refuses to start as root otherwise
    done = subprocess.run(
        [browser, *flags, page.as_uri()], capture_output=True, text=True, check=True, timeout=300
    )
    return Document(done.stdout), [line for line in done.stderr.splitlines() if "CONSOLE" in line]


def main():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        document, console = browse(write_page(Path(folder)))
    elements = [document.tags[tag] for tag in ("script", "iframe", "b", "style", "img")]
    results = {
        "names, cells and labels are text": {*NAMES, *CELLS, *LABELS} <= document.texts,
        "they made no element": elements == [0, 0, 0, 1, 3],
        "no script ran": "ran" not in document.texts,
        "every address is in the page": all(
            a.startswith(("#", "data:")) for a in document.addresses
        ),
        "the page asked for nothing that was refused": not console,
    }
    for claim, holds in results.items():
        print(f"{'ok' if holds else 'FAILED':6} {claim}")
    sys.exit(not all(results.values()))


main()
