"""How many offensive posts each sampling arm has found for the labelling spent on it."""

from collections import Counter
from typing import Any

from annotation.quality.counts import gold_counts
from annotation.sampling.estimate import wilson
from annotation.schemes.loading import scheme_of
from tiebreak.projects.models import Project

TITLES = {"random": "Random", "all": "Whole pool", "lexicon": "Lexicon", "model": "Model", "detection": "Detection"}


def arm_yields(project: Project) -> list[dict[str, Any]]:
    """Among each arm's gold labels. Imported labels belong to no arm."""
    scheme = scheme_of(project)
    labelled: Counter[str] = Counter()
    offensive: Counter[str] = Counter()
    for count in gold_counts(project):
        if count.label in scheme.answers:
            labelled[count.arm] += count.items
            offensive[count.arm] += count.items * scheme.is_offensive(count.label)
    return [
        {"arm": arm, "title": title, "labelled": labelled[arm], "offensive": offensive[arm]}
        | {"percent": share.share, "percent_interval": [share.low, share.high]}
        for arm, title in TITLES.items()
        if labelled[arm] and (share := wilson(offensive[arm] / labelled[arm], 1 / labelled[arm]))
    ]


def yield_bars(project: Project) -> list[dict[str, Any]]:
    """With each bar's length and the ends of its interval, in percent of the chart's width."""
    arms = arm_yields(project)
    widest = max((arm["percent_interval"][1] for arm in arms), default=1)
    return [
        arm | {"marks": [f"{99 * value / widest:.1f}%" for value in (arm["percent"], *arm["percent_interval"])]}
        for arm in arms
    ]
