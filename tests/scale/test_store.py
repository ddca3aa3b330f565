"""s3:// against a local S3 server."""

import io

import pytest
from pyarrow import fs, parquet


@pytest.fixture(scope="module")
def uploaded(store, table, data):
    files, _ = store
    fs.copy_files(str(data / "data.csv"), "bucket/data.csv", destination_filesystem=files)
    for at in range(3):
        rows = table.slice(at * 40_000, 40_000)
        parquet.write_table(rows, f"bucket/in/{at}.parquet", filesystem=files)
    return store


def names(files, folder):
    return sorted(each.base_name for each in files.get_file_info(fs.FileSelector(folder)))


def test_tables_and_models_are_read_from_and_written_to_a_store(cli, uploaded, data):
    files, uri = uploaded
    expected = cli("kmeans", data / "data.csv", "-k", 3, "-w", "w", "--labels-only").raw
    words = "kmeans", uri("in"), "-k", 3, "-w", "w", "--labels-only"
    run = cli(*words, "-m", uri("model.json"), "-o", uri("labels.csv.gz"))
    assert "s3://bucket/in." in run.err
    again = cli(*words, "-m", uri("model.json"), "--align-to", uri("model.json"))
    assert "Aligned to s3://bucket/model.json:" in again.err
    assert files.open_input_stream("bucket/labels.csv.gz").read() == expected
    assert cli("predict", uri("model.json"), uri("in/*.parquet"), "--labels-only").raw == expected


def test_workers_read_from_and_write_to_a_store(cli, cluster, uploaded, data):
    files, uri = uploaded
    options = "-k", 3, "-w", "w", "--to", "parquet"
    expected = parquet.read_table(io.BytesIO(cli("kmeans", data / "data.csv", *options).raw))
    parquet.write_table(expected, "bucket/out/labels/part-00007.parquet", filesystem=files)
    cli(
        "kmeans", uri("data.csv"), *options, "--scheduler", cluster.address, "-o", uri("out/labels")
    )
    assert parquet.read_table("bucket/out/labels", filesystem=files).equals(expected)
    assert names(files, "bucket/out") == ["labels"]
    assert names(files, "bucket/out/labels")[0] == "_SUCCESS"


def test_what_is_not_there_is_named_without_the_password(cli, uploaded):
    _, uri = uploaded
    run = cli("kmeans", uri("nothing.csv", "testing:secret@bucket"), status=1)
    assert "s3://bucket/nothing.csv" in run.err
    assert "secret" not in run.err
    assert "no bucket" in cli("kmeans", uri("in"), "-o", uri("x.csv", "other"), status=1).err
    assert (
        "overwrite the input" in cli("kmeans", uri("data.csv"), "-m", uri("data.csv"), status=2).err
    )
