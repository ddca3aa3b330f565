"""The profile page in Chromium: markup and CJK stay text, nothing is fetched, and it prints."""

import csv
import os
import re
import shutil
import subprocess
from collections import Counter
from html.parser import HTMLParser

import pytest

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


def browse(page, *more):
    """The document after loading, and what the page wrote to the browser's console."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    assert browser, "this test needs chromium on the PATH"
    flags = ["--headless", "--no-first-run", "--enable-logging=stderr", "--dump-dom"]
    flags += [f"--disable-{each}" for each in QUIET] + [f"--user-data-dir={page.parent}/browser"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # it refuses to start as root otherwise
    done = subprocess.run(
        [browser, *flags, *more, page.as_uri()],
        capture_output=True,
        text=True,
        check=True,
        timeout=300,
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


@pytest.mark.slow
def test_the_summary_of_ten_clusters_prints_on_one_page(data, cli, tmp_path):
    telco = data.path("tables/telco_churn.csv")
    labelled = cli("kmeans", telco, "-k", 10, "--categorical", "auto", "-x", "Churn").raw
    options = "--outcome", "Churn", "--value", "MonthlyCharges", "--title", "Who leaves"
    cli("profile", *options, "-o", "report.html", stdin=labelled)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    first = page.replace("</style>", "body > :not(.first) { display: none }</style>")
    (tmp_path / "first.html").write_text(first, encoding="utf-8")
    browse(tmp_path / "first.html", f"--print-to-pdf={tmp_path}/first.pdf")
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "first.pdf").read_bytes())) == 1
