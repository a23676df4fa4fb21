from importlib.util import find_spec

from tiebreak.errors import Refusal

LIBRARIES = ("torch", "transformers", "safetensors")


def require_extra() -> None:
    if not all(map(find_spec, LIBRARIES)):
        raise Refusal(
            "This needs torch and transformers, which are not installed here. In Tiebreak's folder and environment, "
            "run `pip install '.[deep]'`, then start Tiebreak again."
        )
