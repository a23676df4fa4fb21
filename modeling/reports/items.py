"""A run's predictions item by item, and the comparison of two runs that they allow."""

from collections.abc import Iterator
from typing import Any

lazy import numpy as np

from modeling.models import Run
from modeling.reports.scores import level_title
from modeling.reports.tables import Table
from modeling.runs.shelf import PREDICTIONS, RunShelf
from tiebreak.errors import Refusal
lazy from modeling.learning.metrics import macro_f1, paired_test
lazy from modeling.learning.storage import load_arrays


def _arrays(run: Run) -> dict[str, Any]:
    return load_arrays(RunShelf(run)[PREDICTIONS])


def item_rows(run: Run) -> Iterator[list[Any]]:
    """Headings, then a row for each model, level and scored post."""
    arrays = _arrays(run)
    names = [name for level in run.report["levels"] for name in level["classes"]]
    yield ["id", "model", "level", "gold", "predicted", *(f"p({name})" for name in names)]
    for model, scores in enumerate(run.report["models"]):
        for number, level in enumerate(run.report["levels"]):
            classes, table = [*level["classes"], ""], arrays.get(f"probabilities_{model}_{number}")
            columns = arrays["ids"], arrays[f"gold_{number}"], arrays[f"classes_{model}_{number}"]
            for row, (key, gold, said) in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
                chances = {} if table is None else dict(zip(classes, table[row].tolist(), strict=False))
                rounded = [round(chances[name], 6) if name in chances else None for name in names]
                yield [key, scores["name"], level["name"], classes[gold], classes[said], *rounded]


def _best_answers(run: Run) -> dict[str, dict[str, tuple[str, str, int]]]:
    """By level and post id: the gold class, the best model's class, and the duplicate group."""
    arrays, levels = _arrays(run), {}
    model = [each["name"] for each in run.report["models"]].index(run.best)
    for number, level in enumerate(run.report["levels"]):
        classes = [*level["classes"], ""]
        columns = arrays["ids"], arrays[f"gold_{number}"], arrays[f"classes_{model}_{number}"], arrays["groups"]
        levels[level["name"]] = {
            key: (classes[gold], classes[said], group)
            for key, gold, said, group in zip(*(column.tolist() for column in columns), strict=True)
            if gold >= 0 and level["items"]
        }
    return levels


def compare_runs(first: Run, second: Run) -> Table:
    """The best models of both, on the posts that both scored against the same gold class."""
    ours, theirs, rows = _best_answers(first), _best_answers(second), []
    for name, mine in ours.items():
        other = theirs.get(name, {})
        if common := [key for key in mine if key in other and other[key][0] == mine[key][0]]:
            said = np.array([(*mine[key][:2], other[key][1]) for key in common])
            classes = np.unique(said[said != ""])
            gold, one, two = np.where(said == "", -1, np.searchsorted(classes, said)).T
            test = paired_test(gold, one, two, np.array([mine[key][2] for key in common]), len(classes))
            scores = macro_f1(gold, one), macro_f1(gold, two)
            rows.append([level_title(name), len(common), *scores, test["difference"], test["interval"], test["p"]])
    if not rows:
        raise Refusal(
            f"Runs {first.pk} and {second.pk} cannot be paired: they predict different things "
            f"({first.target} and {second.target}), or scored different posts."
            if first.target != second.target
            else f"Runs {first.pk} and {second.pk} scored no post in common, so they cannot be paired."
        )
    columns = ["Level", "Posts in common", f"Run {first.pk}", f"Run {second.pk}", "Difference", "95% interval", "p"]
    note = "The interval is from a paired bootstrap, and p from swapping the two models' answers at random."
    return Table("comparison", f"Macro-F1 of {first.best} against {second.best}", columns, rows, note)


def describe_comparison(table: Table) -> dict[str, Any]:
    keys = ("level", "items", "first", "second", "difference", "interval", "p")
    return {"levels": [dict(zip(keys, row, strict=True)) for row in table.rows]}
