"""The model file: strict JSON, checked in full as it is read."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Generic, Literal, TypeVar, get_args

import msgspec
import numpy as np

from clusterctl.core.digest import Digest
from clusterctl.core.model import Model
from clusterctl.errors import DataError
from clusterctl.features.features import Features
from clusterctl.files import uris
from clusterctl.files.write.reports import write_json

M = TypeVar("M", bound=Model, covariant=True)

FORMAT = "clusterctl-model"
FORMAT_VERSION = 1
MAX_MODEL_BYTES = 4 << 30
KINDS = {
    "gmm": "clusterctl.core.mixture.model:Mixture",
    "kmeans": "clusterctl.core.kmeans.model:KMeans",
    "lvq": "clusterctl.core.lvq:Lvq",
    "dbscan": "clusterctl.core.dbscan:Dbscan",
    "hdbscan": "clusterctl.core.hdbscan.model:Hdbscan",
}

Scalar = bool | int | float | str | None


@dataclass(frozen=True, kw_only=True)
class SavedModel(Generic[M]):
    """A clusterctl model file."""

    format: Literal["clusterctl-model"] = "clusterctl-model"
    format_version: Literal[1] = 1
    kind: str
    columns: tuple[str, ...]
    parameters: M
    fit: dict[str, Any]
    features: Features
    settings: dict[str, Scalar | tuple[str, ...]]
    next_cluster: int  # the lowest number above all that this model and its forerunners have used
    digest: Digest

    def __post_init__(self) -> None:
        model, digest = self.parameters, self.digest
        if self.columns != self.features.columns:
            raise DataError("`columns` and `features.columns` differ")
        if not model.width == self.features.width == len(digest.mean):
            raise DataError("the parameters, the features and the digest differ in their columns")
        if len(digest.shares.reshape(-1)) != len(model.clusters) + 1 or digest.shares.ndim != 1:
            raise DataError("the digest needs a share for noise and for each cluster")
        if bool(model.score_name) != bool(len(digest.score_quantiles)):
            raise DataError("the digest's score quantiles do not suit the kind of model")
        if not model.clusters.max(initial=-1) < self.next_cluster < 2**31:
            raise DataError("`next_cluster` must be above every cluster number")


class _Header(msgspec.Struct):
    format: Any = None
    format_version: Any = None
    kind: Any = None


def save_model(path: str, saved: SavedModel[Model]) -> None:
    """Write a model file, atomically."""
    write_json(path, saved)


def load_model(path: str | Path) -> SavedModel[Model]:
    """Read a model file. Its `parameters` label rows that hold its `columns`, in that order."""
    text, path = _read(str(path)), uris.plain(str(path))
    kind = _kind(path, text)
    try:
        return msgspec.json.decode(text, type=_file_type(kind), dec_hook=_array)  # type: ignore[no-any-return]
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise DataError(f"{path} is damaged: {error}. Fit and save the model again") from None


def model_schema() -> dict[str, Any]:
    """The JSON Schema of model files."""
    types = [_file_type(kind) for kind in KINDS]
    references, definitions = msgspec.json.schema_components(types, schema_hook=_array_schema)
    definitions["array"] = {
        "description": "Numbers, or equally long arrays of them.",
        "type": "array",
        "items": {"anyOf": [{"type": ["number", "boolean"]}, {"$ref": "#/$defs/array"}]},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": FORMAT,
        "required": ["format", "format_version"],
        "oneOf": [
            {"properties": {"kind": {"const": kind}}, **reference}
            for kind, reference in zip(KINDS, references, strict=True)
        ],
        "$defs": definitions,
    }


def _read(path: str) -> bytes:
    try:
        if uris.is_uri(path):
            return uris.download(path)
        if Path(path).stat().st_size > MAX_MODEL_BYTES:
            raise DataError(f"{path} is larger than the 4 GiB that a model file may be")
        return Path(path).read_bytes()
    except OSError as error:
        reason = error.strerror or error
        raise DataError(f"cannot read the model {uris.plain(path)}: {reason}") from None


def _kind(path: str | Path, text: bytes) -> str:
    foreign = f"{path} is not a clusterctl model: give a file that was saved with -m"
    try:
        header = msgspec.json.decode(text, type=_Header)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        damaged = f"{path} is damaged: {error}. Fit and save the model again"
        raise DataError(damaged if FORMAT.encode() in text[:100] else foreign) from None
    if header.format != FORMAT:
        raise DataError(foreign)
    if isinstance(header.format_version, int) and header.format_version > FORMAT_VERSION:
        raise DataError(
            f"{path} has format version {header.format_version}, from a newer clusterctl."
            f" This one reads version {FORMAT_VERSION}: upgrade it"
        )
    if header.kind not in list(KINDS):
        raise DataError(f"{path} holds an unknown kind of model, {header.kind!r}")
    return str(header.kind)


def _file_type(kind: str) -> Any:
    return SavedModel[resolve_name(KINDS[kind])]  # type: ignore[misc]


def _array(annotation: Any, value: Any) -> Any:
    """Nested lists as the array that `Floats`, `Ints` or `Bools` names."""
    (dtype,) = get_args(get_args(annotation)[-1])
    array = np.array(value)
    if not isinstance(value, list) or (array.size and not np.can_cast(array.dtype, dtype)):
        raise ValueError(f"expected an array of {dtype.__name__}")
    return array.astype(dtype, copy=False)


def _array_schema(annotation: Any) -> dict[str, Any]:
    return {"$ref": "#/$defs/array"}
