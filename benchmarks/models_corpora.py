"""The public corpora as rows of id, text and label, split as their makers split them."""

import csv
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

Rows = list[tuple[str, str]]  # text and label
Splits = dict[str, Rows]  # the split "" is left for Tiebreak to draw

DRAVIDIAN = {
    "Not_offensive": "NOT",
    "Offensive_Untargetede": "OFF/UNT",
    "Offensive_Targeted_Insult_Individual": "OFF/TIN/IND",
    "Offensive_Targeted_Insult_Group": "OFF/TIN/GRP",
    "Offensive_Targeted_Insult_Other": "OFF/TIN/OTH",
}
GRADES = {1: "NONE", 0: "NONE", -1: "MILD", -2: "STRONG", -3: "VERY-STRONG"}
GRADED_SCHEME = """
question: How abusive is it?
answers: [{code: NONE}, {code: MILD, offensive: true}, {code: STRONG, offensive: true},
          {code: VERY-STRONG, offensive: true}]
"""


class Corpus(NamedTuple):
    scheme: str  # a preset, or YAML
    language: str
    read: Callable[[Path], Splits]
    lexicons: tuple[str, ...] = ()


def _table(path: Path, **options) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def olid(data: Path) -> Splits:
    rows = _table(data / "olid/olid-training-v1.0.tsv", delimiter="\t")
    train = [(row["tweet"], "/".join(row[f"subtask_{level}"] for level in "abc").replace("/NULL", "")) for row in rows]
    paths = defaultdict(list)
    for level in "abc":
        for row in _table(data / f"olid/labels-level{level}.csv", fieldnames=["id", "label"]):
            paths[row["id"]].append(row["label"])
    test = [
        (row["tweet"], "/".join(paths[row["id"]])) for row in _table(data / "olid/testset-levela.tsv", delimiter="\t")
    ]
    return {"train": train, "test": test}


def olid_offensive(data: Path) -> Splits:
    """All that levels B and C need for cross-validation."""
    return {"train": [row for row in olid(data)["train"] if row[1] != "NOT"]}


def pars_off(level: str, splits: tuple[str, ...], data: Path) -> Splits:
    above = {"a": "", "b": "OFF/", "c": "OFF/TIN/"}[level]
    return {
        split: [
            (row["tweet"], above + row["label"]) for row in _table(data / f"pars-off/Pars-OFF_level{level}_{split}.csv")
        ]
        for split in splits
    }


def davidson(data: Path) -> Splits:
    return {
        "": [
            (row["tweet"], "NOT" if row["class"] == "2" else "OFF")
            for row in _table(data / "davidson/labeled_data.csv")
        ]
    }


def dravidian(prefix: str, data: Path) -> Splits:
    def read(name: str) -> Rows:
        rows = _table(data / f"dravidian-codemix/{prefix}_{name}.csv", delimiter="\t", fieldnames=["text", "label"])
        return [(row["text"], DRAVIDIAN.get(row["label"], "LANG")) for row in rows]

    splits = {"dev": read("dev"), "test": read("test_with_labels")}
    if not prefix.startswith("tamil"):
        return {"train": read("train")} | splits
    # The official Tamil training file is not at hand: take the whole corpus less the dev and test texts.
    held = {" ".join(text.split()) for rows in splits.values() for text, _ in rows}
    whole = [
        (row["comment"], DRAVIDIAN.get(row["off"], "LANG")) for row in _table(data / "dravidian-codemix/Tamil.csv")
    ]
    return {"train": [row for row in whole if " ".join(row[0].split()) not in held]} | splits


def convabuse(data: Path) -> Splits:
    """An item's grade is its median judgement, the graver of two; "ambiguous" counts as none."""
    judgements = defaultdict(list)
    for row in _table(data / "convabuse/ConvAbuseEMNLPfull.csv"):
        item = tuple(row[column] for column in ("user", "conv_id", "prev_agent", "prev_user", "agent"))
        judgements[item] += [grade for grade in GRADES if row[f"is_abuse.{grade}"] == "1"]
    return {"": [(item[0], GRADES[median_low(grades)]) for item, grades in judgements.items()]}


CORPORA = {
    "davidson": Corpus("binary", "en", davidson),
    "olid": Corpus("olid", "en", olid),
    "olid-bc-train": Corpus("olid", "en", olid_offensive),
    **{f"pars-off-{level}": Corpus("olid", "fa", partial(pars_off, level, ("train", "test"))) for level in "abc"},
    **{f"pars-off-{level}-train": Corpus("olid", "fa", partial(pars_off, level, ("train",))) for level in "bc"},
    "pars-off-a-keywords": Corpus(
        "olid", "fa", partial(pars_off, "a", ("train", "test")), ("pars-off/Pars-OFF_KEY.txt",)
    ),
    "kannada": Corpus("dravidian", "kn", partial(dravidian, "kannada_offensive")),
    "malayalam": Corpus("dravidian", "ml", partial(dravidian, "mal_full_offensive")),
    "tamil": Corpus("dravidian", "ta", partial(dravidian, "tamil_offensive_full")),
    "convabuse": Corpus(GRADED_SCHEME, "en", convabuse, ("hurtlex/hurtlex_EN.tsv",)),
}
