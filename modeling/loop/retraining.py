"""Letting a freshly trained model take the active one's place, if it is no worse."""

from statistics import fmean

lazy from sklearn.metrics import f1_score

from annotation.gold.records import Record
from annotation.gold.snapshots import gold_records
from annotation.prelabels import prelabelling_of
from annotation.schemes.tree import prefixes
from collection.sampling.plan import MODEL_ARMS
from collection.splits import DEV
from modeling.models import Run
from modeling.runs.predicting import activate_run, predict
from tiebreak.progress import Progress

FEWEST_DEV = 10


def dev_score(run: Run, dev: list[Record]) -> float:
    """Macro-F1 of the labels that it would suggest, averaged over the levels that the gold labels reach."""
    said = [prefixes(prediction.label) for prediction in predict(run, [record["text"] for record in dev])]
    gold = [prefixes(record["label"]) for record in dev]
    scores = []
    for level in range(max(map(len, gold))):
        pairs = [
            (ours[level], "".join(its[level : level + 1])) for ours, its in zip(gold, said, strict=True) if ours[level:]
        ]
        truth, answers = zip(*pairs, strict=True)
        scores.append(f1_score(truth, answers, labels=sorted(set(truth)), average="macro"))
    return fmean(scores)


def challenge(run: Run, progress: Progress) -> str:
    """Returns what was decided, and why."""
    assert run.snapshot
    actives = run.project.runs.filter(is_active=True).exclude(pk=run.pk).defer("report", "hatecheck")
    reason = ""
    if active := actives.first():
        progress.step("Comparing on dev posts")
        dev = [each for each in gold_records(run.snapshot) if each["split"] == DEV and each["arm"] not in MODEL_ARMS]
        if len(dev) < FEWEST_DEV or len({run.snapshot.scheme.is_offensive(each["label"]) for each in dev}) < 2:
            return (
                f"Run {active.pk} stays active: comparing run {run.pk} with it takes {FEWEST_DEV} labelled dev posts, "
                f"offensive ones and others, and there are {len(dev):,} in all. A random or lexicon draw brings more."
            )
        new, old = dev_score(run, dev), dev_score(active, dev)
        reason = (
            f" On {len(dev):,} dev posts, macro-F1 is {new:.3f} for run {run.pk} and {old:.3f} for run {active.pk}."
        )
        if new < old:
            return f"Run {active.pk} stays active.{reason}"
    if not prelabelling_of(run.project).retrain or actives.first() != active:
        return f"Run {run.pk} was not activated, since a manager has chosen otherwise meanwhile."
    activate_run(run, progress)
    return f"Run {run.pk} is active now.{reason}"
