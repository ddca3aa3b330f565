"""The profile page in Chromium: markup and CJK stay text, and nothing is fetched."""

import csv
import os
import shutil
import subprocess
from collections import Counter
from html.parser import HTMLParser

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


def browse(page):
    """The document after loading, and what the page wrote to the browser's console."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    assert browser, "this test needs chromium on the PATH"
    flags = ["--headless", "--no-first-run", "--enable-logging=stderr", "--dump-dom"]
    flags += [f"--disable-{each}" for each in QUIET] + [f"--user-data-dir={page.parent}/browser"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # it refuses to start as root otherwise
    done = subprocess.run(
        [browser, *flags, page.as_uri()], capture_output=True, text=True, check=True, timeout=300
    )
    return Document(done.stdout), [line for line in done.stderr.splitlines() if "CONSOLE" in line]


def test_users_text_stays_text_and_nothing_is_fetched(cli, tmp_path):
    rows = [[i % 2 * 50 + i % 7, i % 5, CELLS[i % 2], LABELS[i % 2]] for i in range(80)]
    with (tmp_path / "table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([[*NAMES, "cluster"], *rows])
    cli("profile", "table.csv", "-o", "report.html")
    document, console = browse(tmp_path / "report.html")
    assert {*NAMES, *CELLS, *LABELS} <= document.texts
    elements = {"script": 0, "iframe": 0, "b": 0, "style": 1, "img": 3}
    assert {tag: document.tags[tag] for tag in elements} == elements
    assert "ran" not in document.texts
    assert all(address.startswith(("#", "data:")) for address in document.addresses)
    assert not console
