"""`clusterctl profile`, in each of its forms."""

import base64
import csv
import os
import pty
import subprocess
from contextlib import suppress
from html.parser import HTMLParser

import pyarrow.csv
import pyarrow.parquet
import pytest

NAME = '<script>alert(1)</script> $年收入$ "[red]'
VALUE = "</td><img src=x onerror=alert(1)>東京\x1b[2J"


@pytest.fixture
def awkward(tmp_path):
    """Two clusters and noise with markup in names and cells, below two rows with gaps."""
    rows = [["007", "", "", "0"], ["008", "5", "Oslo", ""]]
    rows += [[f"{i:03}", 100 + i % 7, VALUE, "0"] for i in range(10, 50)]
    rows += [[f"{i:03}", i % 7, "Oslo", "3.0"] for i in range(50, 80)]
    rows += [["099", 900, "Oslo", "-1"]]
    with (tmp_path / "awkward.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", NAME, "city", "cluster"], *rows])
    return rows


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_a_pipe_gets_a_line_for_each_finding(cli, samples):
    penguins = (samples / "penguins.csv").read_bytes()
    run = cli("profile", "--cluster-column", "species", "--top", 2, "-q", stdin=penguins)
    firsts = {row["cluster"]: row for row in run.rows if row["rank"] == "1"}
    assert [firsts["Adelie"][key] for key in ("column", "direction", "median")] == [
        "bill_length_mm",
        "low",
        "38.8",
    ]
    assert (firsts["Chinstrap"]["value"], firsts["Chinstrap"]["value_share"]) == ("Dream", "1.0")
    assert (firsts["Gentoo"]["size"], run.err) == ("124", "")


def test_json_has_noise_last_and_typical_rows_as_the_file_has_them(cli, awkward):
    run = cli("profile", "awkward.csv", "--json")
    clusters = run.json["clusters"]
    assert [(each["cluster"], each["size"]) for each in clusters] == [(0, 41), (3, 30), (-1, 1)]
    for typical in (row for each in clusters for row in each["typical_rows"]):
        assert list(typical["cells"].values()) == list(map(str, awkward[typical["row"] - 1]))
    assert clusters[0]["values"][0]["value"] == VALUE
    assert clusters[2]["statistics"]["mean"] == [900]
    assert "1 row with no label" in run.err


def test_the_page_is_self_contained_and_keeps_markup_as_text(cli, awkward, tmp_path):
    cli("profile", "awkward.csv", "-o", "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags
    assert {NAME, VALUE.replace("\x1b", "\\x1b"), "Noise", "2 clusters in 72 rows"} <= {*page.texts}
    assert all(address.startswith(("#", "data:")) for address in page.addresses)
    pictures = [each.partition("base64,")[2] for each in page.addresses if "image/png" in each]
    assert [base64.b64decode(each)[:4] for each in pictures] == [b"\x89PNG"] * 3


def test_a_terminal_gets_tables_and_none_of_the_datas_controls(command, awkward, tmp_path):
    ours, theirs = pty.openpty()
    words = [*command, "profile", "awkward.csv", "-q", "--examples", "1"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=theirs, stderr=subprocess.DEVNULL):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux says that the writer has gone
            while chunk := os.read(ours, 1 << 16):
                shown += chunk
    os.close(ours)
    assert b"Cluster 3: 30 rows (42%)" in shown and b"precision 100%, coverage 100%" in shown
    assert b"\x1b[2J" not in shown


def test_parquet_gives_the_report_of_the_equal_csv(cli, samples, tmp_path):
    source = samples / "three_gaussians.csv"
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(source), tmp_path / "same.parquet")
    runs = [cli("profile", each, "--cluster-column", "truth") for each in (source, "same.parquet")]
    assert runs[0].out == runs[1].out
    assert len({row["cluster"] for row in runs[0].rows}) == 3


def test_only_chosen_columns_are_described_and_never_earlier_results(cli, samples):
    chosen = ("--cluster-column", "species", "-c", "year,island", "--json")
    report = cli("profile", samples / "penguins.csv", *chosen).json
    assert (report["columns"], report["text_columns"]) == (["year"], ["island"])
    table = "x,cluster,cluster_p0\n1.5,0,0.9\n2.5,0,0.8\n9.5,1,0.1\n"
    assert cli("profile", "--json", stdin=table).json["columns"] == ["x"]


def test_one_cluster_still_gets_a_line_and_a_picture(cli, tmp_path):
    (row,) = cli("profile", "--plot", "heat.svg", stdin="x,cluster\n1.5,0\n2.5,0\n").rows
    assert (row["size"], row["headline"], row["rule"]) == ("2", "nothing sets it apart", "")
    assert (tmp_path / "heat.svg").read_text().rstrip().endswith("</svg>")


@pytest.mark.parametrize("table", ["x,y\n1,2\n3,4\n", "x,cluster\n1.5,\n3,\n"])
def test_a_table_without_labels_is_refused_with_the_remedy(cli, table):
    assert "--cluster-column" in cli("profile", stdin=table, status=1).err
