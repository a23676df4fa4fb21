"""The device, precision and threads that suit this machine."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

import joblib
import torch

from tiebreak.errors import Refusal
from tiebreak.wording import counted


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu")


@cache
def fast_type() -> torch.dtype:
    """Half precision only where the hardware has it: emulated, it is several times slower than full."""
    if device().type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device().type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32


def precision(mixed: bool) -> AbstractContextManager[Any]:
    on = mixed and fast_type() != torch.float32
    return torch.autocast(device().type if on else "cpu", fast_type() if on else None, enabled=on)


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise Refusal(
            "The GPU ran out of memory. Close other programs that use it, or lower `batch` or `length` in the recipe."
        ) from None


def threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdigit() and int(asked) else int(joblib.cpu_count(only_physical_cores=True))


def take_cores() -> None:
    """A run holds its other libraries to one thread, and that limit reaches torch too."""
    torch.set_num_threads(threads())


def seed_with(seed: int) -> None:
    if device().type == "cpu":
        torch.default_generator.manual_seed(seed)  # far quicker than seeding devices that are not there
    else:
        torch.manual_seed(seed)


def description() -> str:
    if device().type == "cuda":
        return torch.cuda.get_device_name()
    return "Apple's GPU" if device().type == "mps" else counted(threads(), "CPU core")
