"""Score the recipes on the public corpora through Tiebreak's own commands, beside the published figures."""

import argparse
import csv
import io
import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.models_corpora import CORPORA

DATA = Path(__file__).absolute().parents[2] / "shared" / "data"
WORDNET = Path("/usr/share/wordnet")  # Debian's wordnet-base
FIVE_FOLDS, FLAT = ("--folds", "5"), ("--target", "flat")


class Cell(NamedTuple):
    corpus: str
    recipe: str
    options: tuple[str, ...] = ()
    published: str = ""
    target: str = ""

    @property
    def name(self) -> str:
        return " ".join([self.corpus, self.recipe, *self.options])


CELLS = [
    Cell("olid", "quick", target="A 0.72"),
    Cell("olid", "strong", published="A: SVM 0.69, best 0.829", target="A 0.77"),
    Cell("pars-off-a", "strong", published="0.896, with BERT", target="0.89"),
    Cell("pars-off-a-keywords", "strong"),
    Cell("kannada", "strong", FLAT, target="0.51"),
    Cell("malayalam", "strong", FLAT, target="0.79"),
    Cell("tamil", "strong", FLAT, target="0.50"),
    Cell("davidson", "strong", FIVE_FOLDS, "0.915 classical, 0.919 neural", "0.932"),
    *(Cell(f"pars-off-{level}", "strong") for level in "bc"),
    *(
        Cell(f"{corpus}-train", recipe, FIVE_FOLDS, target="B, C: quick + 0.02" * (recipe == "strong"))
        for corpus in ("olid-bc", "pars-off-b", "pars-off-c")
        for recipe in ("quick", "strong")
    ),
    Cell("pars-off-a", "stacking-classical", published="SVM 0.908, on another corpus"),
    Cell("pars-off-b", "stacking-classical", published="SVM 0.896, on another corpus"),
    Cell("kannada", "code-mixed", published="0.421, hard"),
    Cell("malayalam", "code-mixed", published="0.712, weighted"),
    Cell("tamil", "code-mixed", published="0.452, hard"),
    Cell("convabuse", "severity", published="kappa 0.711, on another corpus"),
    Cell("convabuse", "severity", ("--target", "binary"), "AUC 0.971, on another corpus"),
    Cell("davidson", "soft-voting", FIVE_FOLDS, "0.915"),
    Cell("davidson", "soft-voting-eda", FIVE_FOLDS, "0.928"),
]


def start_tiebreak(home: Path) -> None:
    import django

    os.environ.update(TIEBREAK_HOME=str(home), DJANGO_SETTINGS_MODULE="tiebreak.settings")
    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    django.setup()


def tiebreak(*words) -> dict:
    from django.core.management import call_command

    call_command(*map(str, words), "--json", stdout=(out := io.StringIO()))
    return json.loads(out.getvalue())


def load(name: str, data: Path, folder: Path, size: int | None) -> None:
    """Make a project of this name, with at most `size` posts in each split."""
    scheme, language, read, lexicons = CORPORA[name]
    if ":" in scheme:
        (folder / "scheme.yaml").write_text(scheme)
    tiebreak(
        "project",
        "create",
        name,
        "--scheme",
        folder / "scheme.yaml" if ":" in scheme else scheme,
        "--language",
        language,
    )
    for split, rows in read(data).items():
        kept = random.Random(0).sample(rows, size) if size and size < len(rows) else rows
        with (folder / "posts.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(
                [("id", "text", "label"), *((f"{split}{n}", *row) for n, row in enumerate(kept))]
            )
        tiebreak("import", name, folder / "posts.csv", *(("--split", split) if split else ()))
    for lexicon in lexicons:
        tiebreak("lexicon", "add", name, Path(lexicon).stem, data / lexicon)


def measure(cell: Cell) -> dict:
    started = time.process_time()
    reply = tiebreak("train", cell.corpus, "--recipe", cell.recipe, *cell.options)
    return {"cpu_seconds": time.process_time() - started, **{key: reply[key] for key in ("best", "models", "failures")}}


def lines(cell: Cell, result: dict) -> list[list[str]]:
    """The best model at each level, beside the figures that the cell's paper turns on."""
    models = {model["name"]: model["levels"] for model in result["models"]}
    found = []
    for number, best in enumerate(models[result["best"]]):
        if not best["items"]:
            continue
        others = ("svm", "hard", "weighted", "top-3", "top-5", "stack")
        beside = [f"{name} {models[name][number]['macro_f1']:.3f}" for name in others if name in models]
        if cell.recipe == "severity":
            metric = "auc" if cell.options else "kappa"
            for setting in ("plain", "smote", "all"):
                score, name = max((each[0][metric], name) for name, each in models.items() if name.endswith(setting))
                beside.append(f"top {metric} {score:.3f} ({name})")
        if best["without_overlap"]:
            beside.append(f"without overlap {best['without_overlap']['macro_f1']:.3f}")
        beside += [f"{name} failed" for name in result["failures"]]
        score = "{:.3f} ({:.3f} to {:.3f})".format(best["macro_f1"], *best["macro_f1_interval"])
        facts = [cell.published, cell.target, f"{result['cpu_seconds']:.0f}"]
        found.append(
            [cell.name, best["name"], result["best"], score, ", ".join(beside), *([""] * 3 if found else facts)]
        )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--only", action="append", help="cells whose corpus, recipe and options hold this text")
    parser.add_argument("--size", type=int, help="posts in each split, for a quick trial")
    parser.add_argument("--results", type=Path, help="a JSON file that keeps finished cells, to resume from")
    options = parser.parse_args()
    results = json.loads(options.results.read_text()) if options.results and options.results.exists() else {}
    cells = [cell for cell in CELLS if any(text in cell.name for text in options.only or [""])]
    with tempfile.TemporaryDirectory() as folder:
        start_tiebreak(Path(folder) / "home")
        if WORDNET.is_dir():
            tiebreak("resource", "add", "thesaurus", "wordnet", WORDNET)
        loaded = set()
        print("| Run | Level | Best | Macro-F1 | Beside it | Published | Target | CPU s |\n" + "|---" * 8 + "|")
        for cell in cells:
            if (key := f"{cell.name} {options.size or ''}".strip()) not in results:
                print(f"Training {cell.name}", file=sys.stderr)
                if cell.corpus not in loaded:
                    load(cell.corpus, options.data, Path(folder), options.size)
                    loaded.add(cell.corpus)
                results[key] = measure(cell)
                if options.results:
                    options.results.write_text(json.dumps(results))
            for line in lines(cell, results[key]):
                print(f"| {' | '.join(line)} |", flush=True)


if __name__ == "__main__":
    main()
