"""Score the deep recipes on the public corpora through Tiebreak's own commands."""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.models import DATA, load, start_tiebreak, tiebreak

CELLS = {  # corpus, recipe, and posts in each split
    "transformer": ("olid", "transformer", None),
    "strong-deep-olid": ("olid", "strong-deep", None),
    "strong-deep-pars-off": ("pars-off-a", "strong-deep", None),
    "stacking": ("pars-off-a", Path(__file__).with_name("deep-stacking.yaml"), 1057),  # the whole test split
    **{f"code-mixed-{name}": (name, "code-mixed-neural", None) for name in ("kannada", "malayalam")},
    "soft-voting-neural": ("davidson", "soft-voting-neural", 1500),
}


def report(reply: dict) -> None:
    for model in reply["models"]:
        for level in (level for level in model["levels"] if level["macro_f1"] is not None):
            low, high = level["macro_f1_interval"]
            notes = ["best"] * (model["name"] == reply["best"]) + level.get("members", [])
            print(f"  {model['name']:18} {level['name']} {level['macro_f1']:.3f} ({low:.3f} to {high:.3f})", *notes)
    for name, error in reply["failures"].items():
        print(f"  {name} failed: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cell", choices=CELLS)
    parser.add_argument("--size", type=int, help="posts in each split, for a quick trial")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--home", type=Path, help="an empty folder in which to keep the run")
    options = parser.parse_args()
    corpus, recipe, size = CELLS[options.cell]
    with tempfile.TemporaryDirectory() as folder:
        start_tiebreak(options.home or Path(folder) / "home")
        load(corpus, options.data, Path(folder), options.size or size)
        started = time.process_time()
        report(tiebreak("train", corpus, "--recipe", recipe))
        print(f"{time.process_time() - started:.0f} s of CPU")


if __name__ == "__main__":
    main()
