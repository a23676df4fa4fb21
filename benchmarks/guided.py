"""How many offensive posts each sampling arm finds in a pool that is 2% offensive; or, with --size, how fast it ranks.

python -m benchmarks.guided --data ../shared/data [--corpora olid pars-off-a] [--seeds 5] [--aim OFF/UNT]
python -m benchmarks.guided --data ../shared/data --size 520000 [--database-url URL]

The pool is all the harmless training posts of a corpus, and offensive ones drawn by the seed. Each arm starts with no
labels and all of HurtLex, and gets the corpus's labels for each batch that it draws.
"""

import argparse
import json
import os
import random
import tempfile
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, median, quantiles

from benchmarks.models_corpora import CORPORA
from benchmarks.sampling import timed, write_pool
from tests.support.instance import Instance

SHARE, BUDGET, BATCH = 0.02, 1000, 50


def write(path: Path, rows) -> Path:
    path.write_text("\n".join(json.dumps(row, ensure_ascii=False) for row in rows), "utf-8")
    return path


def found_by(arm: str, name: str, pool: list[tuple[str, str]], seed: int, options, folder: Path) -> int:
    from annotation.models import Item
    from tests.support.team import command

    corpus, slug = CORPORA[name], f"{name}-{arm}-{seed}"
    posts = [{"id": str(number), "text": text} for number, (text, _) in enumerate(pool)]
    command("project", "create", slug, "--scheme", corpus.scheme, "--language", corpus.language)
    command("import", slug, write(folder / "pool.jsonl", posts))
    if arm != "random":
        hurtlex = options.data / f"hurtlex/hurtlex_{corpus.language.upper()}.tsv"
        command("lexicon", "add", slug, "hurtlex", hurtlex if hurtlex.exists() else hurtlex.with_name("hurtlex_EN.tsv"))
    draws = {  # only the model learns, so the others may draw all at once
        "random": [("--random", BUDGET)],
        "hurtlex": [("--lexicon", "hurtlex", "--size", BUDGET)],
        "model": [("--model", "--size", BATCH)] * (BUDGET // BATCH),
        "aimed": [("--model", "--size", BATCH, "--aim", options.aim)] * (BUDGET // BATCH),
    }
    labels = []
    for number, words in enumerate(draws[arm]):
        command("sample", slug, *words, "--seed", 100 * seed + number)
        drawn = Item.objects.filter(round__project__slug=slug, state="open").values_list("post__key", flat=True)
        rows = [posts[int(key)] | {"label": pool[int(key)][1]} for key in drawn]
        command("import", slug, write(folder / "labels.jsonl", rows))
        labels += [row["label"] for row in rows]
    assert len(labels) <= BUDGET
    return sum(label.startswith(options.aim or "OFF") for label in labels)


def yields(options, folder: Path) -> None:
    import django

    os.environ |= {"TIEBREAK_HOME": str(folder / "home"), "DJANGO_SETTINGS_MODULE": "tiebreak.settings"}
    django.setup()
    for name in options.corpora:
        splits = CORPORA[name].read(options.data)
        rows = splits.get("train") or splits[""]
        harmless, offensive = ([row for row in rows if row[1].startswith("OFF") == kind] for kind in (False, True))
        count = min(round(len(harmless) * options.share / (1 - options.share)), len(offensive))
        print(f"{name}: {len(harmless) + count:,} posts, {count} offensive", flush=True)
        for arm in options.arms + ["aimed"] * bool(options.aim):
            found = []
            for seed in range(options.first_seed, options.first_seed + options.seeds):
                lots = random.Random(seed)
                pool = harmless + lots.sample(offensive, count)
                lots.shuffle(pool)
                found.append(found_by(arm, name, pool, seed, options, folder))
            print(f"  {arm:8} {fmean(found):5.1f}  {found}", flush=True)


def vote_until(stop: threading.Event, url: str, token: str, times: list[float]) -> None:
    """One annotator, at about ten posts a second."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}

    def send(method: str, route: str, body: dict) -> dict:
        request = urllib.request.Request(f"{url}/api/v1/{route}", json.dumps(body).encode(), headers, method=method)
        with opener.open(request, timeout=60) as reply:
            return json.load(reply)

    while not stop.wait(0.1):
        for lease in send("POST", "projects/pool/assignments/", {"count": 1})["assignments"]:
            started = time.perf_counter()
            send("PUT", f"assignments/{lease['id']}/vote/", {"label": "NOT"})
            times.append(1000 * (time.perf_counter() - started))


def speed(options, folder: Path) -> None:
    write_pool(options.data, folder / "pool.jsonl", options.size)
    labelled = [{"text": text, "label": label} for text, label in CORPORA["olid"].read(options.data)["train"][:3000]]
    instance = Instance(folder, options.database_url)
    instance.run("project", "create", "pool")
    instance.run("import", "pool", write(folder / "waiting.jsonl", [{"text": f"post {n}"} for n in range(3000)]))
    instance.run("sample", "pool", "--all")
    instance.run("import", "pool", folder / "pool.jsonl")
    instance.run("import", "pool", write(folder / "gold.jsonl", labelled), "--split", "train")
    instance.run("lexicon", "add", "pool", "hurtlex", options.data / "hurtlex/hurtlex_EN.tsv")
    instance.run("member", "add", "pool", "voter", "--role", "annotator")
    token, report = instance.attempt("token", "voter").stdout.strip(), {"posts": options.size}
    steps = {  # the first draw from a pool also groups its near copies
        "idle": lambda: time.sleep(3) or {},
        "first_draw": lambda: timed(instance, "sample", "pool", "--model", "--size", 3000),
        "next_draw": lambda: timed(instance, "sample", "pool", "--model", "--size", BATCH),
    }
    try:
        instance.start()
        for name, step in steps.items():
            stop, times = threading.Event(), []
            with ThreadPoolExecutor() as threads:
                voting = threads.submit(vote_until, stop, instance.url, token, times)
                try:
                    report[name] = step()
                finally:
                    stop.set()
                voting.result()
            ms = {"median": median(times), "p95": quantiles(times, n=20, method="inclusive")[-1], "worst": max(times)}
            report[name] |= {"votes": len(times), "vote_ms": {key: round(value, 1) for key, value in ms.items()}}
    finally:
        instance.kill()
    print(json.dumps(report, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=["olid", "pars-off-a"])
    parser.add_argument(
        "--arms", nargs="+", choices=("random", "hurtlex", "model"), default=["random", "hurtlex", "model"]
    )
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--share", type=float, default=SHARE, help="of the pool that is offensive")
    parser.add_argument("--aim", default="", help="count this label only, and add an arm that aims at it")
    parser.add_argument("--size", type=int, help="time a draw from a pool of this size instead")
    parser.add_argument("--database-url", default="", help="for --size: an empty PostgreSQL database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (speed if options.size else yields)(options, Path(folder))


if __name__ == "__main__":
    main()
