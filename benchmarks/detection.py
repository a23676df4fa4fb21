"""Score `tiebreak detect` and `tiebreak review` on the public corpora, as the mean of five seeds."""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev

from benchmarks.detection_streams import EXAMPLES, LANGUAGES, Stream, hurtlex_file, labelled, thinned
from benchmarks.models import DATA, start_tiebreak, tiebreak

METHODS = ["adaptive", "ensemble", "single-window", "window-3", "window-4", "emerging"]
ACROSS = ["emerging", "adaptive"]  # with examples from OLID
FLIPPED = 0.05
FEEDBACK_EVERY = 5000  # posts


def write(path: Path, rows) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def read(path: Path) -> list[dict]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines]


def scores(truth: list[bool], flags: list[bool]) -> tuple[float, float, float]:
    hits = sum(one and other for one, other in zip(truth, flags, strict=True))
    return hits / max(sum(flags), 1), hits / sum(truth), 2 * hits / (sum(flags) + sum(truth))


def with_feedback(stream: Stream, keywords: list[str], language: str) -> list[bool]:
    """The corpus's labels stand in for annotators, who judge the flags so far after every few sessions."""
    import numpy as np

    from modeling.detection.methods.adaptive import Adaptive
    from modeling.detection.methods.base import FLAGGED, Posts

    detector, flags = Adaptive(stream.examples, keywords, language), []
    for start in range(0, len(stream.texts), FEEDBACK_EVERY):
        parts = [
            stream.texts[at : at + 1000] for at in range(start, min(start + FEEDBACK_EVERY, len(stream.texts)), 1000)
        ]
        flags += (detector.judge([Posts(np.zeros(len(part), int), part) for part in parts]) >= FLAGGED).tolist()
        judged = {stream.texts[row]: stream.offensive[row] for row, flag in enumerate(flags) if flag}
        detector.learn(*([text for text, label in judged.items() if label == side] for side in (True, False)))
    return flags


def detect(corpus: str, seed: int, data: Path, folder: Path, everything: bool):
    """The pool is imported without its labels."""
    from collection.lexicons.terms import matcher_for
    from collection.models import Lexicon

    stream, slug = thinned(labelled(corpus, data), seed), f"{corpus}-{seed}"
    tiebreak("project", "create", slug, "--language", LANGUAGES[corpus])
    tiebreak("import", slug, write(folder / "pool.jsonl", ({"id": n, "text": t} for n, t in enumerate(stream.texts))))
    tiebreak("lexicon", "add", slug, "hurtlex", hurtlex_file(corpus, data), "--level", "conservative")
    matcher = matcher_for(Lexicon.objects.get(project__slug=slug))
    yield "keywords alone", scores(stream.offensive, [bool(matcher.numbers(text)) for text in stream.texts])

    runs = [(method, method, stream.examples) for method in (METHODS if everything else METHODS[:1])]
    if everything:
        olid = random.Random(seed).sample([text for text, label in labelled("olid", data) if label], EXAMPLES)
        runs += [(f"{method}, examples from OLID", method, olid) for method in ACROSS]
    for name, method, examples in runs:
        positives, out = write(folder / "positives.jsonl", ({"text": text} for text in examples)), folder / "out.jsonl"
        tiebreak("detect", slug, "--positives", positives, "--lexicon", "hurtlex", "--method", method, "--out", out)
        flags = {int(row["id"]): row["flagged"] for row in read(out)}
        yield name, scores(stream.offensive, [flags[row] for row in range(len(stream.texts))])
    if everything:
        yield (
            "adaptive, with feedback",
            scores(stream.offensive, with_feedback(stream, matcher.terms, LANGUAGES[corpus])),
        )


def review(corpus: str, seed: int, data: Path, folder: Path) -> float:
    """The share of the flipped labels that are among as many at the top of the ranking."""
    posts, slug = labelled(corpus, data), f"review-{corpus}-{seed}"
    flipped = set(random.Random(seed).sample(range(len(posts)), round(FLIPPED * len(posts))))
    rows = (
        {"id": n, "text": text, "label": "OFF" if label != (n in flipped) else "NOT"}
        for n, (text, label) in enumerate(posts)
    )
    tiebreak("project", "create", slug, "--scheme", "binary", "--language", LANGUAGES[corpus])
    tiebreak("import", slug, write(folder / "gold.jsonl", rows))
    tiebreak("review", slug, "--out", folder / "out.jsonl")
    return mean(int(row["id"]) in flipped for row in read(folder / "out.jsonl")[: len(flipped)])


def spread(values) -> str:
    return f"{mean(values):.3f}" + (f" ± {stdev(values):.3f}" if len(values) > 1 else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["detect", "review"])
    parser.add_argument("corpus", nargs="+", choices=LANGUAGES)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--baselines", action="store_true", help="every method, and examples from another network")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        start_tiebreak((folder := Path(name)) / "home")
        for corpus in options.corpus:
            if options.what == "review":
                found = [review(corpus, seed, options.data, folder) for seed in options.seeds]
                print(f"| {corpus} | {spread(found)} |", flush=True)
                continue
            results = defaultdict(list)
            for seed in options.seeds:
                for method, figures in detect(corpus, seed, options.data, folder, options.baselines):
                    results[method].append(figures)
            for method, rows in results.items():
                precision, recall, f1 = zip(*rows, strict=True)
                print(
                    f"| {corpus} | {method} | {mean(precision):.3f} | {mean(recall):.3f} | {spread(f1)} |", flush=True
                )


if __name__ == "__main__":
    main()
