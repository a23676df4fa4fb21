"""Models and arrays as bytes, without pickles."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from modeling.learning.ngrams import Array

TRUSTED = (
    "modeling.learning.",
    "modeling.deep.learners.",
    "modeling.deep.sentences.",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.tree._tree.Tree",
)


class Shelf(Protocol):
    """Where the pieces of a run leave their work. A dict will do."""

    def __contains__(self, name: str, /) -> bool: ...
    def __getitem__(self, name: str, /) -> bytes: ...
    def __setitem__(self, name: str, content: bytes, /) -> None: ...


def dump_model(model: Any) -> bytes:
    import skops.io

    return bytes(skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1))


def load_model(content: bytes) -> Any:
    """Refuses a file that asks for any class beyond ours and those that skops trusts."""
    import skops.io

    ours = [name for name in skops.io.get_untrusted_types(data=content) if name.startswith(TRUSTED)]
    return skops.io.loads(content, trusted=ours)


def dump_arrays(arrays: Mapping[str, Array]) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def load_arrays(content: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))
