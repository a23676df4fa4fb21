from importlib.util import find_spec

from tiebreak.errors import Refusal, needs_extra

LIBRARIES = ("torch", "transformers", "safetensors")


def require_extra() -> None:
    if not all(map(find_spec, LIBRARIES)):
        raise Refusal(needs_extra("A neural model", "deep"))
