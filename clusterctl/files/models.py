"""The model file: strict JSON, checked in full as it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, cast, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.digest import Digest
from clusterctl.core.model import Model
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.encoders import Embedding, Encoder, Number
from clusterctl.features.features import Features, Missing
from clusterctl.files import uris
from clusterctl.files.read.tables import table_of
from clusterctl.files.write.reports import write_json

if TYPE_CHECKING:
    from clusterctl.core.mixture.model import Mixture

M = TypeVar("M", bound=Model, covariant=True)

FORMAT = "clusterctl-model"
FORMAT_VERSION = 2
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
    format_version: Literal[2] = 2
    kind: str
    columns: tuple[str, ...]
    parameters: M
    fit: dict[str, Any]
    features: Features
    settings: dict[str, Scalar | tuple[str, ...]]
    next_cluster: int  # the lowest number above all that this model and those before it have used
    digest: Digest

    def __post_init__(self) -> None:
        model, digest = self.parameters, self.digest
        if self.columns != self.features.columns:
            raise DataError("`columns` and `features.columns` differ")
        widths = model.width, len(digest.mean), digest.missing_share.shape
        if widths != (self.features.width, self.features.one_hot.width, (model.width,)):
            raise DataError("the parameters, the features and the digest differ in their columns")
        if len(digest.shares.reshape(-1)) != len(model.clusters) + 1 or digest.shares.ndim != 1:
            raise DataError("the digest needs a share for noise and for each cluster")
        if bool(model.score_name) != bool(len(digest.score_quantiles)):
            raise DataError("the digest's score quantiles do not suit the kind of model")
        if not model.clusters.max(initial=-1) < self.next_cluster < 2**31:
            raise DataError("`next_cluster` must be above every cluster number")

    def predict(self, table: Any) -> Ints:
        """The cluster of each row of a pandas, Polars or Arrow table; -1 if it is skipped."""
        return self._applied(self.parameters.predict, table, NOISE)

    def proba(self, table: Any) -> Floats:
        """Each row's probability of each cluster; NaN if it is skipped."""
        return self._applied(self.parameters.proba, table, np.nan)

    def score(self, table: Any) -> Floats:
        """How well each row fits, as `score` says; NaN if it is skipped."""
        return self._applied(self.parameters.score, table, np.nan)

    def _applied(self, method: Callable[[Floats], Any], data: Any, absent: float) -> NDArray[Any]:
        table = table_of(data, usual_decimal=self.features.decimal)
        features = self.features.matched(table)
        parts = list(in_parallel(features.read, table.parts(features.columns)))
        rows, usable, _ = features.usable(np.concatenate(parts))
        values = method(rows if len(rows) else np.ones((1, features.width)))[: len(rows)]
        every = np.full((len(usable), *values.shape[1:]), absent, values.dtype)
        every[usable] = values
        return every


@dataclass(frozen=True)
class Document:
    """A model file's text, in the format version that it was written in."""

    label: str
    text: bytes

    @property
    def json(self) -> Any:
        """The text as a value that is written as it stands."""
        return msgspec.Raw(self.text.strip())


@dataclass(frozen=True)
class _FeaturesOfVersion1:
    columns: tuple[str, ...]
    log: tuple[str, ...] = ()
    missing: Missing = "skip"
    fill: tuple[float, ...] = ()
    na: dict[str, tuple[str, ...]] = field(default_factory=dict)
    embeddings: dict[str, int] = field(default_factory=dict)

    def migrated(self) -> Features:
        def encoder(name: str) -> Encoder:
            own: Any = {"column": name, "na": self.na.get(name, ()), "log": name in self.log}
            lists = name in self.embeddings
            return Embedding(length=self.embeddings[name], **own) if lists else Number(**own)

        if not {*self.log, *self.na, *self.embeddings} <= set(self.columns):
            raise DataError("the features' log, na and embeddings may name only their columns")
        return Features(tuple(map(encoder, self.columns)), self.missing, self.fill)


class _Header(msgspec.Struct):
    format: Any = None
    format_version: Any = None
    kind: Any = None


def save_model(path: str, saved: SavedModel[Model]) -> None:
    """Write a model file, atomically."""
    # `features` also lists its encoders by kind, for other programs to read.
    names = [each.name for each in (*fields(_FeaturesOfVersion1), *fields(Features))]
    features = {name: getattr(saved.features, name) for name in names}
    write_json(path, vars(saved) | {"features": features})


def load_model(source: str | Path | Document) -> SavedModel[Model]:
    """Read a model file. It labels tables that have its `columns`."""
    document = source if isinstance(source, Document) else load_document(source)
    header = _header(document.label, text := document.text)
    try:
        text = _migrated(text) if header.format_version == 1 else text
        return msgspec.json.decode(text, type=_file_type(header.kind), dec_hook=_array)  # type: ignore[no-any-return]
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise _damaged(document.label, error) from None


def load_mixture(path: str, command: str) -> tuple["Mixture", Features]:
    """The mixture and its features, for a command that no other kind of model can serve."""
    saved = load_model(path)
    if saved.kind != "gmm":
        raise DataError(
            f"{command} needs a mixture, and {path} holds a {saved.kind} model: use fit-gmm -m"
        )
    return cast("Mixture", saved.parameters), saved.features


def load_document(path: str | Path) -> Document:
    """A model file, unchecked."""
    return Document(uris.plain(str(path)), _read(str(path)))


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


def _header(path: str, text: bytes) -> _Header:
    foreign = DataError(f"{path} is not a clusterctl model: give a file that was saved with -m")
    try:
        header = msgspec.json.decode(text, type=_Header)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise (_damaged(path, error) if FORMAT.encode() in text[:100] else foreign) from None
    if header.format != FORMAT:
        raise foreign
    if isinstance(header.format_version, int) and header.format_version > FORMAT_VERSION:
        raise DataError(
            f"{path} has format version {header.format_version}, from a newer clusterctl."
            f" This one reads version {FORMAT_VERSION}: upgrade it"
        )
    if header.kind not in list(KINDS):
        raise DataError(f"{path} holds an unknown kind of model, {header.kind!r}")
    return header


def _migrated(text: bytes) -> bytes:
    """A file of version 1 in version 2, which has an encoder for each column."""
    document = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    old = msgspec.json.decode(document.get("features", b"null"), type=_FeaturesOfVersion1)
    return msgspec.json.encode(document | {"format_version": 2, "features": old.migrated()})


def _damaged(path: str, error: Exception) -> DataError:
    return DataError(f"{path} is damaged: {error}. Fit and save the model again")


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
