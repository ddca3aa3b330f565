"""Seeded properties: random dialects give their cells back, and damage gives only messages."""

import csv
import gzip
import io
import random
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from clusterctl.errors import ClusterctlError
from clusterctl.files.models import load_model
from clusterctl.files.read.delimited.records import unquoted

LETTERS = [*"ab é中,;|\t\"'\\\n\r\x00%$-0", "\r\n", "\ufeff"]


def quoted(cell, delimiter, always):
    needed = always or any(character in cell for character in f'{delimiter}"\r\n')
    return '"{}"'.format(cell.replace('"', '""')) if needed else cell


def random_table(draw):
    """The bytes of a table in a random dialect, its delimiter, its cells and its numbers."""
    delimiter, mark, end = (
        draw.choice(",;\t|"),
        draw.choice(".,"),
        draw.choice(["\n", "\r\n", "\r"]),
    )
    width, count = draw.randint(1, 4), draw.randint(4, 30)
    numbers = [[draw.randint(-9999, 9999) / 100 for _ in range(width)] for _ in range(count)]
    rows = [[f"{value:.2f}".replace(".", mark) for value in row] for row in numbers]
    at = draw.randint(0, width)
    for row in rows:
        row.insert(at, "t" + "".join(draw.choices(LETTERS, k=draw.randint(0, 6))))
    rows.insert(0, [f"n{column}" for column in range(width + 1)])
    always, trailing = draw.random() < 0.3, delimiter * (draw.random() < 0.2)
    lines = [delimiter.join(quoted(c, delimiter, always) for c in row) + trailing for row in rows]
    for _ in range(draw.randint(0, 2)):
        lines.insert(draw.randint(1, len(lines)), draw.choice(["", "  ", delimiter * width]))
    above = draw.choice([[], ["A title", ""], [f"sep={delimiter}"], ["Export" + delimiter * width]])
    text = draw.choice(["", "\ufeff"]) + end.join(above + lines) + draw.choice(["", end])
    return draw.choice([bytes, gzip.compress])(text.encode()), delimiter, rows, numbers


@pytest.mark.parametrize("seed", range(6))
def test_a_table_in_any_dialect_gives_its_cells_back(desk, small_parts, seed):
    draw = random.Random(seed)
    for _ in range(25):
        small_parts(draw.choice([64, 1 << 20]))
        data, delimiter, rows, numbers = random_table(draw)
        assert desk.read(data).blocks.gather().rows.tolist() == numbers
        for output, between in (("out.csv", delimiter), ("out.tsv", "\t")):
            text = io.StringIO(desk.label(data, output).read_bytes().decode(), newline="")
            written = list(csv.reader(text, delimiter=between))
            assert [row[: len(rows[0])] for row in written] == rows
            assert [row[-1] for row in written] == ["cluster", *map(str, range(len(numbers)))]


@settings(max_examples=300)
@given(st.text('a,"\n', max_size=24))
def test_row_ends_are_those_of_a_reader_that_goes_byte_by_byte(text):
    ends, state = [], "start"
    for at, character in enumerate(text):
        if state == "quoted":
            state = "closed" if character == '"' else state
        elif character == '"' and state != "plain":
            state = "quoted"
        else:
            state = "start" if character in ",\n" else "plain"
            ends += [at] * (character == "\n")
    assert unquoted(text.encode(), "\n", ",").tolist() == ends


def mutated(draw, data):
    data = bytearray(data)
    for _ in range(draw.randint(1, 4)):
        at = draw.randrange(len(data) + 1)
        pieces = [b"", b'"', b",", b";", b"\n", b"\xff", b"1e999", b"$", draw.randbytes(1)]
        data[at : at + draw.choice([0, 1, 1, 1, 20])] = draw.choice(pieces)
    return bytes(data)


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_table_gives_rows_or_a_message(desk, seed):
    draw, stored = random.Random(seed), io.BytesIO()
    columns = {"x": np.arange(9) / 2, "t": list("abcabcabc"), "v": [[1.0, at] for at in range(9)]}
    parquet.write_table(pa.table(columns), stored, compression="none", store_schema=False)
    outcomes = set()
    for _ in range(120):
        original = stored.getvalue() if draw.random() < 0.3 else random_table(draw)[0]
        data, finished = mutated(draw, original), False
        with suppress(ClusterctlError):
            finished = desk.label(data, draw.choice(["o.csv", "o.parquet", "o.jsonl"])).exists()
        outcomes.add(finished)
    assert outcomes == {True, False}


@pytest.mark.parametrize("fit", ["fit-gmm", "kmeans"])
def test_a_damaged_model_file_gives_labels_or_a_message(desk, cli, samples, fit):
    data, draw, outcomes = samples / "two_gaussians.csv", random.Random(0), set()
    cli(fit, "-k", 2, data, "-m", "model.json")
    original = (desk.folder / "model.json").read_bytes()
    for _ in range(300):
        finished = False
        with suppress(ClusterctlError):
            saved = load_model(str(desk.save(mutated(draw, original), "damaged.json")))
            rows = desk.read(data, features=saved.features).blocks.gather().rows
            finished = len(saved.parameters.predict(rows)) == len(rows)
        outcomes.add(finished)
    assert outcomes == {True, False}
