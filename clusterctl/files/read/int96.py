"""The unit in which to read Parquet's old INT96 timestamps, which no 64-bit type holds whole.

Nanoseconds wrap dates beyond 2262, such as 9999-12-31, into others. Microseconds drop digits.
"""

from typing import Any

import pyarrow as pa
from pyarrow import parquet

from clusterctl.files import arrow

SPARK = b"org.apache.spark.version"  # it keeps microseconds, so its files need no look


def int96_unit(file: Any, footer: parquet.FileMetaData) -> str:
    """Microseconds, unless the file has finer times and no date that is too far for them."""
    if SPARK in (footer.metadata or {}):
        return "us"
    fine = parquet.ParquetFile(file, metadata=footer)
    coarse = parquet.ParquetFile(file, metadata=footer, coerce_int96_timestamp_unit="us")
    pairs = zip(fine.schema_arrow, coarse.schema_arrow, strict=True)
    names = [one.name for one, other in pairs if one != other and pa.types.is_timestamp(one.type)]
    finer = False
    for name in names:
        readings = (each.iter_batches(columns=[name]) for each in (fine, coarse))
        for batches in zip(*readings, strict=True):
            nanos, micros = (arrow.to_ints(each.column(0), null=0) for each in batches)
            if (nanos // 1000 != micros).any():
                return "us"
            finer |= bool((nanos % 1000).any())
    return "ns" if finer else "us"
