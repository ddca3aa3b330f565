"""Fixtures that drive the reading and writing layer in this process."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from clusterctl.features.dataset import read_dataset
from clusterctl.features.needs import Needs
from clusterctl.files.read.delimited import file
from clusterctl.files.read.tables import open_table
from clusterctl.files.write.rows import write_labelled
from clusterctl.settings.features import Choosing
from clusterctl.settings.reading import Reading
from clusterctl.settings.writing import Labelling


class Desk:
    """A folder in which to save a table, read it, and write it again."""

    def __init__(self, folder):
        self.folder = folder

    def save(self, content, name=None):
        """Save text, bytes, or an Arrow table as Parquet. A path is saved already."""
        is_table = isinstance(content, pa.Table)
        path = self.folder / (name or ("data.parquet" if is_table else "data.csv"))
        if is_table:
            parquet.write_table(content, path)
        elif isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            return content
        return path

    def open(self, content, **options):
        reading = Reading(data=str(self.save(content)), **_of(Reading, options))
        return open_table(
            reading,
            usual_decimal=options.get("usual_decimal"),
            empty_rows=options.get("labels_only", False),
        )

    def read(self, content, needs=None, weights=None, features=None, **options):
        """The table's dataset, under any reading and choosing options."""
        with self.open(content, **options) as table:
            choosing = Choosing(**_of(Choosing, options))
            return read_dataset(
                table, choosing, needs or Needs(), weights=weights, features=features
            )

    def warnings(self, content, **options):
        """What is said about the table's header."""
        with self.open(content, **options) as table:
            return " ".join(table.warnings)

    def numbers(self, content, **options):
        """Each feature's values, by name."""
        dataset = self.read(content, **options)
        return dict(
            zip(dataset.features.names, dataset.blocks.gather().rows.T.tolist(), strict=True)
        )

    def label(self, content, output="out.csv", new=None, **options):
        """The path of the table, written with `new` columns or with its usable rows numbered."""
        with self.open(content, **options) as table:
            dataset = read_dataset(table, Choosing(**_of(Choosing, options)))
            labelling = Labelling(output=str(self.folder / output), **_of(Labelling, options))
            write_labelled(table, dataset, new or {"": np.arange(dataset.blocks.count)}, labelling)
        return self.folder / output


def _of(settings, options):
    return {name: value for name, value in options.items() if name in settings.__dataclass_fields__}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def small_parts(monkeypatch):
    """Cut text every few bytes, so that a small file meets every case of a large one."""

    def cut(size=32):
        monkeypatch.setattr(file, "CHUNK_BYTES", size)
        monkeypatch.setattr(file, "BYTES_PER_COLUMN", 1)
        monkeypatch.setattr(file, "FOOTER_BYTES", size)

    cut()
    return cut
