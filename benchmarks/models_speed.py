"""Time `soft-voting` on Davidson's tweets against the same models as separate scikit-learn pipelines.

Both sides rank six models by three folds of the training split, refit them, and vote with the best three and five.
The pipelines' votes reuse their members' probabilities. Tiebreak's time also covers its snapshot, report and stored
model. Tiebreak grows its forest on all cores and the pipelines on one, their default, so read the CPU time too.
"""

import argparse
import html
import re
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier
from Stemmer import Stemmer
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.models import DATA, load, start_tiebreak, tiebreak

STEMMER, VADER = Stemmer("english"), SentimentIntensityAnalyzer()
LEARNERS = {
    "logistic": LogisticRegression(C=10, solver="liblinear"),
    "forest": RandomForestClassifier(random_state=0),
    "tree": DecisionTreeClassifier(random_state=0),
    "naive-bayes": MultinomialNB(alpha=0.1),
    "adaboost": AdaBoostClassifier(random_state=0),
    "knn": KNeighborsClassifier(metric="cosine"),
}


def stems(text):
    return STEMMER.stemWords(re.findall(r"\w+", re.sub(r"https?://\S+|@\w+|\brt\b", " ", html.unescape(text).lower())))


def sentiment(texts):
    return np.array([list(VADER.polarity_scores(text).values()) for text in texts]) + np.array([0, 0, 0, 1])


def pipelines(train, test):
    (texts, y), (new_texts, truth) = (zip(*rows, strict=True) for rows in (train, test))
    validation, opinions = {}, {}
    for name, learner in LEARNERS.items():
        words = TfidfVectorizer(analyzer=stems, min_df=2, sublinear_tf=True)
        pipeline = make_pipeline(make_union(words, FunctionTransformer(sentiment)), learner)
        validation[name] = f1_score(y, cross_val_predict(pipeline, texts, y, cv=3), average="macro")
        opinions[name] = pipeline.fit(texts, y).predict_proba(new_texts)
    ranked = sorted(validation, key=validation.get, reverse=True)
    opinions |= {f"top-{k}": np.mean([opinions[name] for name in ranked[:k]], axis=0) for k in (3, 5)}
    return {
        name: f1_score(truth, np.unique(y)[each.argmax(axis=1)], average="macro") for name, each in opinions.items()
    }


def timed(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    return function(*arguments), time.perf_counter() - wall, time.process_time() - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--size", type=int, help="posts, for a quick trial")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        start_tiebreak(Path(folder) / "home")
        from annotation.gold.snapshots import gold_records
        from annotation.models import Snapshot

        load("davidson", options.data, Path(folder), options.size)
        reply, *ours = timed(tiebreak, "train", "davidson", "--recipe", "soft-voting")
        records = list(gold_records(Snapshot.objects.get()))
    rows = (
        [(each["text"], each["label"]) for each in records if each["split"] == split] for split in ("train", "test")
    )
    scores, *theirs = timed(pipelines, *rows)
    print("| | Tiebreak | Pipelines |\n|---|---|---|")
    for name, mine, other in zip(("Seconds", "CPU seconds"), ours, theirs, strict=True):
        print(f"| {name} | {mine:.1f} ({mine / other:.0%}) | {other:.1f} |")
    for model in reply["models"]:
        if model["name"] in scores:
            print(f"| {model['name']} | {model['levels'][0]['macro_f1']:.3f} | {scores[model['name']]:.3f} |")


if __name__ == "__main__":
    main()
