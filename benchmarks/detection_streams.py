"""Streams in which 1.5% of the posts are offensive, made from the public corpora."""

import random
from pathlib import Path
from typing import NamedTuple

from benchmarks.models_corpora import CORPORA, _table

SHARE, EXAMPLES = 0.015, 155
LANGUAGES = {
    "conda": "en",
    "davidson": "en",
    "olid": "en",
    "convabuse": "en",
    "pars-off-a": "fa",
    "phate": "fa",
    "malayalam": "ml",
}


class Stream(NamedTuple):
    texts: list[str]
    offensive: list[bool]
    examples: list[str]  # offensive posts that are not in the stream


def labelled(name: str, data: Path) -> list[tuple[str, bool]]:
    if name == "conda":
        rows = _table(data / "conda-dota2/CONDA_train.csv") + _table(data / "conda-dota2/CONDA_valid.csv")
        rows.sort(key=lambda row: int(row["Id"]))
        posts = [(row["utterance"], row["intentClass"] == "E") for row in rows if row["intentClass"] != "I"]
    elif name == "phate":
        rows = [row for part in ("train", "val", "test") for row in _table(data / f"phate/{part}_simple.csv")]
        posts = [(row["text"], row["HateSpeech"] == "1") for row in sorted(rows, key=lambda row: int(row["tweet_id"]))]
    else:
        splits = CORPORA[name].read(data).values()
        posts = [(text, label not in ("NOT", "NONE", "LANG")) for rows in splits for text, label in rows]
        random.Random(0).shuffle(posts)
    return [(text, offensive) for text, offensive in posts if text.strip()]


def thinned(posts: list[tuple[str, bool]], seed: int, share: float = SHARE) -> Stream:
    offensive = [row for row, (_, label) in enumerate(posts) if label]
    random.Random(seed).shuffle(offensive)
    wanted = round((len(posts) - len(offensive)) * share / (1 - share))
    kept = set(offensive[EXAMPLES : EXAMPLES + wanted])
    texts, labels = zip(*(post for row, post in enumerate(posts) if not post[1] or row in kept), strict=True)
    return Stream(list(texts), list(labels), [posts[row][0] for row in offensive[:EXAMPLES]])


def hurtlex_file(name: str, data: Path) -> Path:
    """There is none for Malayalam, whose comments mix in English."""
    return data / f"hurtlex/hurtlex_{'FA' if LANGUAGES[name] == 'fa' else 'EN'}.tsv"
