"""s3:// against a local S3 server."""

import io
from itertools import count

import pytest
from pyarrow import fs, parquet

from clusterctl.errors import DataError
from clusterctl.files import uris
from clusterctl.files.write.atomic import atomic_file, check_writable
from clusterctl.files.write.folders import atomic_folder, check_folder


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
    assert "NO_SUCH_BUCKET" in cli("kmeans", uri("in"), "-o", uri("x.csv", "other"), status=1).err
    assert (
        "overwrite the input" in cli("kmeans", uri("data.csv"), "-m", uri("data.csv"), status=2).err
    )


def put(uri, content):
    check_writable(uri)
    with atomic_file(uri) as file:
        file.write(content)


class TwoShards:
    """As much of a cluster as a folder of parts needs."""

    def __len__(self):
        return 2

    def fetch(self, function, *arguments):
        return list(map(function, range(2), *arguments))


def put_parts(uri, content):
    with atomic_folder(uri, TwoShards(), ".csv") as paths:
        for at, path in enumerate(paths):
            with atomic_file(path) as file:
                file.write(b"%s%d" % (content, at))


def visible(uri):
    """What a reader finds in a folder, in order. The mark is empty."""
    names = [name for name in uris.files_under(*uris.locate(uri)) if not name.startswith(".")]
    return [uris.download(uris.inside(uri, name)) for name in names]


@pytest.mark.parametrize("key", ["my data/März #1 50%.csv", "a+b=c&[d].csv"])
def test_a_key_may_have_any_characters(store, key):
    files, uri = store
    put(uri(key), b"new")
    assert files.open_input_stream(f"bucket/{key}").read() == uris.download(uri(key)) == b"new"


def test_the_right_to_write_one_key_is_enough(store, deny):
    _, uri = store
    deny(lambda request: (request.path, request.method[0]) != ("/bucket/only/this.csv", "P"))
    put(uri("only/this.csv"), b"new")
    deny(None)
    assert visible(uri("only")) == [b"new"]


@pytest.mark.parametrize("check", [check_writable, check_folder])
def test_the_right_to_read_is_found_wanting_beforehand(store, deny, check):
    deny(lambda request: request.method not in ("GET", "HEAD"))
    with pytest.raises(DataError, match=r"cannot write s3://bucket/ro\.csv.*ACCESS_DENIED"):
        check(store[1]("ro.csv"))


def test_a_check_alone_changes_nothing(store):
    put(path := store[1]("checked.csv"), b"old")
    check_writable(path)
    uris._begun.clear()
    assert uris.download(path) == b"old"


def test_parts_need_no_copying_by_the_store_and_no_look_at_the_bucket(store, deny):
    put(folder := store[1]("plain/out.csv"), b"a single file")
    deny(
        lambda request: (
            "x-amz-copy-source" in request.headers
            or (request.method, request.path.strip("/")) == ("HEAD", "bucket")
        )
    )
    for content in (b"a", b"b", b"c"):
        put_parts(folder, content)
        assert visible(folder) == [b"", content + b"0", content + b"1"]
    assert list(uris.files_under(*uris.locate(folder))) == [
        "_SUCCESS",
        "part-00000.csv",
        "part-00001.csv",
    ]
    assert not uris.exists(folder)


def changes(request):
    return request.method not in ("GET", "HEAD")


def test_a_file_stays_whole_whichever_request_fails(store, deny):
    put(path := store[1]("law/file.csv"), b"old")
    for step in range(4):  # to begin, to send each of two parts, and to finish
        deny(lambda request, at=count(), step=step: changes(request) and next(at) == step)
        with pytest.raises(DataError, match="cannot write"):
            put(path, bytes(11 << 20))
        deny(None)
        assert uris.download(path) == b"old"


def test_a_folder_stays_whole_until_the_new_one_is_whichever_request_fails(store, deny):
    kept = 0
    for step in count():
        put_parts(folder := store[1](f"law/{step}.csv"), b"old")
        seen = count()
        deny(lambda request, at=seen, step=step: changes(request) and next(at) == step)
        try:
            put_parts(folder, b"new")
        except DataError:
            found = visible(folder)
            kept += found == [b"", b"old0", b"old1"]
            unmarked = found[-2:] == [b"new0", b"new1"] and b"" not in found
            assert found == [b"", b"old0", b"old1"] or unmarked
        else:
            assert visible(folder) == [b"", b"new0", b"new1"]
        deny(None)
        if next(seen) <= step:
            break
    assert kept > 10
