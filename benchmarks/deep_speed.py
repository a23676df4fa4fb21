"""Fine-tuning against the paper's loop, and embedding against the plain encoder, side by side."""

import argparse
import random
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.models_corpora import olid, pars_off
from modeling.deep.encoders import PRESETS, folder_of, revision_of, tidy
from modeling.deep.engine import machine
from modeling.deep.learners import Transformer
from modeling.deep.sentences import compute, embed
from modeling.deep.session import Session, in_session

DATA = Path(__file__).absolute().parents[2] / "shared" / "data"
BATCH = 16


class Enough(Exception):
    pass


def papers_loop(texts, labels, steps, clock) -> float:
    """Posts a second after one step of warming up. Every step costs the same, so a few will do."""
    folder = folder_of(PRESETS["xlm-r"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).train().to(machine.device())
    optimiser, times = torch.optim.AdamW(model.parameters(), 2e-5), []
    for start in range(0, (steps + 1) * BATCH, BATCH):
        batch = tokenizer(texts[start : start + BATCH], padding="max_length", truncation=True, max_length=128)
        batch["labels"] = labels[start : start + BATCH]
        loss = model(**{key: torch.tensor(value, device=model.device) for key, value in batch.items()}).loss
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        loss.item()  # waits for a GPU
        times.append(clock())
    return steps * BATCH / (times[-1] - times[0])


def our_loop(texts, labels, clock) -> float:
    """One epoch with the settings of `stacking`, in which every layer learns."""
    times = []

    def on_step(history):
        times.append(clock())
        if history.step == history.steps:
            raise Enough

    with suppress(Enough), in_session(Session(on_step=on_step)):
        Transformer(encoder="xlm-r", epochs=1, batch=BATCH).fit(texts, labels)
    return (len(times) - 1) * BATCH / (times[-1] - times[0])


def training(options, clock) -> None:
    rows = random.Random(0).sample(pars_off("a", ("train",), options.data)["train"], options.size or 320)
    texts, labels = [text for text, _ in rows], [int(label != "NOT") for _, label in rows]
    ours, theirs = our_loop(texts, labels, clock), papers_loop(texts, labels, options.steps, clock)
    print(f"XLM-R on Pars-OFF, posts a second: paper {theirs:.2f}, Tiebreak {ours:.1f}, {ours / theirs:.1f} times")


def plain_embeddings(texts, tokenizer, model) -> np.ndarray:
    """As sentence-transformers does it: full precision, 32 posts at a time, sorted by length."""
    order, parts = np.argsort([-len(text) for text in texts]), []
    with torch.inference_mode():
        for start in range(0, len(texts), 32):
            chosen = [texts[row] for row in order[start : start + 32]]
            batch = tokenizer(chosen, padding=True, truncation=True, max_length=128, return_tensors="pt").to(
                model.device
            )
            mask = batch["attention_mask"][:, :, None]
            parts.append(((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)).cpu().numpy())
    return np.vstack(parts)[np.argsort(order)]


def embedding(options, clock) -> None:
    rows = random.Random(0).sample(olid(options.data)["train"], options.size or 2000)
    texts, labels = [tidy(text) for text, _ in rows], [label != "NOT" for _, label in rows]
    name = PRESETS["minilm"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder_of(name))
    model = transformers.AutoModel.from_pretrained(folder_of(name)).to(machine.device())
    plain_embeddings(texts[:32], tokenizer, model)
    compute(texts[:32], name, revision_of(name))
    speeds = []
    for who, encode in (
        ("plain", lambda: plain_embeddings(texts, tokenizer, model)),
        ("Tiebreak", lambda: embed(texts, name, revision_of(name), None)),
    ):
        started = clock()
        table = encode()
        speeds.append(len(texts) / (clock() - started))
        learner = make_pipeline(StandardScaler(), LogisticRegression(C=3 / table.shape[1], max_iter=500))
        folds = RepeatedStratifiedKFold(n_repeats=2, random_state=0)
        score = cross_val_score(learner, table, labels, cv=folds, scoring="f1_macro").mean()
        print(f"MiniLM on OLID, {who}: {speeds[-1]:.0f} posts a second, macro-F1 {score:.4f}")
    print(f"{speeds[1] / speeds[0]:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["training", "embedding"])
    parser.add_argument("--size", type=int, help="posts; default: 320 for training, 2000 for embedding")
    parser.add_argument("--steps", type=int, default=2, help="timed steps of the paper's loop")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    machine.take_cores()
    print(f"On {machine.description()}; Tiebreak computes in {machine.fast_type()}.")
    globals()[options.what](options, time.process_time if options.cpu_time else time.perf_counter)


if __name__ == "__main__":
    main()
