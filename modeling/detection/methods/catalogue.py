from collections.abc import Callable, Iterable, Sequence
from functools import partial

from modeling.detection.methods.adaptive import Adaptive
from modeling.detection.methods.base import Detector
from modeling.detection.methods.emerging import Emerging
from modeling.detection.methods.ensemble import Ensemble, Window

DETECTORS: dict[str, Callable[[Sequence[str], Iterable[str], str], Detector]] = {
    "adaptive": Adaptive,
    "ensemble": Ensemble,
    "emerging": Emerging,
    "single-window": partial(Window, width=1),
    "window-3": partial(Window, width=3),
    "window-4": partial(Window, width=4),
}
