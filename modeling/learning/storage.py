"""Models and arrays as bytes, without pickles."""

import io
import sys
import zipfile
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from modeling.learning.ngrams import Array

TORCH_ADAPTER = "sklearn.externals.array_api_compat.torch"  # only for tensors, which no estimator here is given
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


@cache
def _skops() -> Any:
    """As it loads, skops opens each package of scikit-learn. One of them would import torch: two seconds, 180 MB."""
    sys.modules.setdefault(TORCH_ADAPTER, None)  # type: ignore[arg-type]  # Python's mark for "do not import"
    return import_module("skops.io")


def dump_model(model: Any) -> bytes:
    return bytes(_skops().dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1))


def load_model(content: bytes) -> Any:
    """Refuses a file that asks for any class beyond ours and those that skops trusts."""
    ours = [name for name in _skops().get_untrusted_types(data=content) if name.startswith(TRUSTED)]
    return _skops().loads(content, trusted=ours)


def dump_arrays(arrays: Mapping[str, Array]) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def load_arrays(content: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))
