"""Model files of earlier format versions, in today's."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from clusterctl.errors import DataError
from clusterctl.features.encoders import Embedding, Encoder, Number
from clusterctl.features.features import Features, Missing


@dataclass(frozen=True)
class FeaturesByKind:
    """The `features` of version 1. Version 2 keeps these keys, for other programs to read."""

    columns: tuple[str, ...]
    log: tuple[str, ...] = ()
    missing: Missing = "skip"
    fill: tuple[float, ...] = ()
    na: dict[str, tuple[str, ...]] = field(default_factory=dict)
    embeddings: dict[str, int] = field(default_factory=dict)

    def migrated(self) -> Features:
        """The same features, with an encoder for each column."""

        def encoder(name: str) -> Encoder:
            own: Any = {"column": name, "na": self.na.get(name, ()), "log": name in self.log}
            lists = name in self.embeddings
            return Embedding(length=self.embeddings[name], **own) if lists else Number(**own)

        if not {*self.log, *self.na, *self.embeddings} <= set(self.columns):
            raise DataError("the features' log, na and embeddings may name only their columns")
        return Features(tuple(map(encoder, self.columns)), self.missing, self.fill)


def from_version_1(text: bytes) -> bytes:
    """A file of version 1 in version 2, which has an encoder for each column."""
    document = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    old = msgspec.json.decode(document.get("features", b"null"), type=FeaturesByKind)
    return msgspec.json.encode(document | {"format_version": 2, "features": old.migrated()})
