"""Arrow's own format, as a file (also called Feather) or as a stream."""

from collections.abc import Iterator

import pyarrow as pa

from clusterctl.files.read.notation import DecimalMark
from clusterctl.files.read.sources import Source
from clusterctl.files.read.typed import TypedFile, resized


class ArrowFile(TypedFile):
    """An Arrow file or stream whose schema has been read."""

    def __init__(self, source: Source, mark: DecimalMark) -> None:
        self._is_stream = not source.magic.startswith(b"ARROW1")
        with source.seekable() as file:
            stored = (pa.ipc.open_stream if self._is_stream else pa.ipc.open_file)(file).schema
            super().__init__(source, stored, mark)

    def batches(self, stored: list[str]) -> Iterator[pa.RecordBatch]:
        with self.source.seekable() as file:
            if self._is_stream:
                batches = pa.ipc.open_stream(file)
            else:
                reader = pa.ipc.open_file(file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            yield from resized(map(_validated, batches), stored)


def _validated(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch.validate(full=True)
    return batch
