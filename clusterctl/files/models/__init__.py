"""The model file: strict JSON, checked in full as it is read."""

from dataclasses import dataclass, fields
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast, get_args

import msgspec
import numpy as np

from clusterctl.core.model import Model
from clusterctl.errors import DataError
from clusterctl.features.features import Features
from clusterctl.files import uris
from clusterctl.files.models.migration import FeaturesByKind, from_version_1
from clusterctl.files.models.saved import GroupedModel, GroupModel, SavedModel, named
from clusterctl.files.write.reports import write_json

if TYPE_CHECKING:
    from clusterctl.core.mixture.model import Mixture

__all__ = ["AnyModel", "GroupModel", "GroupedModel", "SavedModel", "named"]

AnyModel = SavedModel[Model] | GroupedModel[Model]

FORMAT = "clusterctl-model"
FORMAT_VERSION = 2
MAX_MODEL_BYTES = 4 << 30
KINDS = {
    "gmm": "clusterctl.core.mixture.model:Mixture",
    "kmeans": "clusterctl.core.kmeans.model:KMeans",
    "lvq": "clusterctl.core.lvq:Lvq",
    "dbscan": "clusterctl.core.dbscan:Dbscan",
    "hdbscan": "clusterctl.core.hdbscan.model:Hdbscan",
    "leiden": "clusterctl.core.graph.model:Leiden",
}


@dataclass(frozen=True)
class Document:
    """A model file's text, in the format version that it was written in."""

    label: str
    text: bytes

    @property
    def json(self) -> Any:
        """The text as a value that is written as it stands."""
        return msgspec.Raw(self.text.strip())


class _Header(msgspec.Struct):
    format: Any = None
    format_version: Any = None
    kind: Any = None
    by: Any = None


def save_model(path: str, saved: AnyModel) -> None:
    """Write a model file, atomically."""
    if isinstance(saved, SavedModel):
        write_json(path, _record(saved))
    else:
        groups = [{"key": each.key, "model": _record(each.model)} for each in saved.groups]
        write_json(path, vars(saved) | {"groups": groups})


def load_any(source: str | Path | Document) -> AnyModel:
    """Read a model file. It labels tables that have its columns."""
    document = source if isinstance(source, Document) else load_document(source)
    header = _header(document.label, text := document.text)
    try:
        text = from_version_1(text) if header.format_version == 1 else text
        kind = _file_type(GroupedModel if header.by else SavedModel, header.kind)
        return cast(AnyModel, msgspec.json.decode(text, type=kind, dec_hook=_array))
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise _damaged(document.label, error) from None


def load_model(path: str | Path) -> SavedModel[Model]:
    """The same, for a use that takes a single model."""
    if isinstance(saved := load_any(path), GroupedModel):
        label = uris.plain(str(path))
        raise DataError(f"{label} has a model for each {saved.by[0]}: fit one without --by")
    return saved


def load_mixture(path: str, command: str) -> tuple["Mixture", Features]:
    """The mixture and its features, for a command that no other kind of model can serve."""
    saved = load_model(path)
    if saved.kind != "gmm":
        found = f"{uris.plain(path)} holds a {saved.kind} model"
        raise DataError(f"{command} needs a mixture, and {found}: use fit-gmm -m")
    return cast("Mixture", saved.parameters), saved.features


def load_document(path: str | Path) -> Document:
    """A model file, unchecked."""
    return Document(uris.plain(str(path)), _read(str(path)))


def model_schema() -> dict[str, Any]:
    """The JSON Schema of model files."""
    kinds = [(form, kind) for form in (SavedModel, GroupedModel) for kind in KINDS]
    types = [_file_type(*each) for each in kinds]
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
            for (_, kind), reference in zip(kinds, references, strict=True)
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


def _damaged(path: str, error: Exception) -> DataError:
    return DataError(f"{path} is damaged: {error}. Fit and save the model again")


def _file_type(form: Any, kind: str) -> Any:
    return form[resolve_name(KINDS[kind])]


def _record(saved: SavedModel[Model]) -> dict[str, Any]:
    names = [each.name for each in (*fields(FeaturesByKind), *fields(Features))]
    return vars(saved) | {"features": {name: getattr(saved.features, name) for name in names}}


def _array(annotation: Any, value: Any) -> Any:
    """Nested lists as the array that `Floats`, `Ints` or `Bools` names."""
    (dtype,) = get_args(get_args(annotation)[-1])
    array = np.array(value)
    if not isinstance(value, list) or (array.size and not np.can_cast(array.dtype, dtype)):
        raise ValueError(f"expected an array of {dtype.__name__}")
    return array.astype(dtype, copy=False)


def _array_schema(annotation: Any) -> dict[str, Any]:
    return {"$ref": "#/$defs/array"}
