"""The tables of a run's report."""

from statistics import fmean, stdev
from typing import Any

from modeling.models import Run
from modeling.reports.tables import Table
from modeling.runs.starting import series_of
from tiebreak.projects.models import Project

Report = dict[str, Any]


def model_named(report: Report, name: str | None) -> Report:
    """That model's scores, or else the best one's."""
    models = {model["name"]: model for model in report["models"]}
    return dict(models.get(name) or models[report["best"]])


def level_title(name: str) -> str:
    return {"flat": "Flat classes", "binary": "Offensive or not"}.get(name) or (
        f"Level {name}" if len(name) == 1 else name.capitalize()
    )


def _headline(scores: Report) -> dict[str, Any]:
    return {"Macro-F1": scores["macro_f1"], "95% interval": scores["macro_f1_interval"]}


def leaderboard(report: Report, level: int) -> Table:
    rows = []
    for model in sorted(report["models"], key=lambda model: -(model["levels"][level]["macro_f1"] or 0)):
        scores = model["levels"][level]
        clean = scores["without_overlap"] or {}
        rows.append(
            {"Model": model["name"], **_headline(scores)}
            | {"Without overlap": clean.get("macro_f1"), "Its interval": clean.get("macro_f1_interval")}
            | {"Weighted F1": scores["weighted_f1"], "Accuracy": scores["accuracy"], "Kappa": scores["kappa"]}
            | {"AUC": scores["auc"], "Training folds": scores.get("validation"), "Dev": scores.get("dev")}
        )
    facts = report["levels"][level]
    where = f"over {report['folds']} folds" if report["folds"] else "of the test split"
    return Table.of("leaderboard", f"{level_title(facts['name'])}: {facts['items']:,} posts {where}", rows)


def whole_path(report: Report) -> Table:
    scored = [(model["name"], model["whole_path"]) for model in report["models"] if model["whole_path"]]
    rows = [
        {"Model": name, "Posts": scores["items"], **_headline(scores), "Accuracy": scores["accuracy"]}
        for name, scores in sorted(scored, key=lambda pair: -(pair[1]["macro_f1"] or 0))
        if scores["items"]
    ]
    return Table.of("whole-path", "The whole path", rows, "A label is right only if it is right at every level.")


def seeds(run: Run) -> Table:
    runs, rows = series_of(run), []
    for name in [model["name"] for model in run.report["models"]] if len(runs) > 1 else []:
        models = [model for each in runs for model in each.report["models"] if model["name"] == name]
        for levels in zip(*(model["levels"] for model in models), strict=True):
            if len(values := [level["macro_f1"] for level in levels if level["macro_f1"] is not None]) > 1:
                rows.append(
                    {"Model": name, "Level": levels[0]["name"], "Seeds": len(values), "Mean": fmean(values)}
                    | {"Standard deviation": stdev(values), "Range": [min(values), max(values)]}
                )
    return Table.of("seeds", f"Macro-F1 over seeds {', '.join(str(each.seed) for each in runs)}", rows)


def _of_model(model: Report, level: int, classes: list[str]) -> list[Table]:
    scores, name = model["levels"][level], model["name"]
    per_class = [
        {"Class": row["name"], "Posts": row["items"], "Precision": row["precision"]}
        | {"Recall (true positive rate)": row["recall"], "False positive rate": row["false_positive_rate"]}
        | {"F1": row["f1"], "AUC": row["auc"]}
        for row in scores["classes"]
    ]
    width = len(classes) + any(row[-1] for row in scores["confusion"])
    confusion = [[gold, *row[:width]] for gold, row in zip(classes, scores["confusion"], strict=True)]
    arms = [
        {"Arm": arm, "Posts": figures["items"], **_headline(figures), "Accuracy": figures["accuracy"]}
        for arm, figures in sorted(scores["arms"].items())
    ]
    calibration = [
        {"Stated": point["stated"], "Observed": point["observed"], "Posts": point["items"]}
        for point in (scores["calibration"] or {}).get("points", [])
    ]
    return [
        Table.of("classes", f"Classes of {name}", per_class),
        Table("confusion", f"Confusion matrix of {name}", ["Gold", *[*classes, "No answer"][:width]], confusion),
        Table.of("arms", f"Sampling arms for {name}", arms),
        Table.of("calibration", f"Calibration of {name}", calibration),
    ]


def _of_training(report: Report, level: int) -> list[Table]:
    facts = report["levels"][level]
    key = "folds" if report["folds"] else "validation_folds"
    by_fold = [[model["name"], *scores] for model in report["models"] if (scores := model["levels"][level].get(key))]
    folds = [f"Fold {number}" for number in range(1, len(by_fold[0]) if by_fold else 0)]
    pairs = facts.get("correlations", {"names": [], "matrix": []})
    correlations = [[name, *row] for name, row in zip(pairs["names"], pairs["matrix"], strict=False)]
    curve = facts.get("curve", {"model": "", "points": []})
    ngrams = [[name, " · ".join(words)] for name in facts["classes"] if (words := facts.get("ngrams", {}).get(name))]
    return [
        Table("folds", f"Macro-F1 in each {'' if report['folds'] else 'training '}fold", ["Model", *folds], by_fold),
        Table("correlations", "Correlation of out-of-fold probabilities", ["Model", *pairs["names"]], correlations),
        Table.of(
            "curve",
            f"Learning curve of {curve['model']}",
            [{"Training posts": point["posts"], "Macro-F1": point["macro_f1"]} for point in curve["points"]],
        ),
        Table(
            "ngrams",
            "The most telling n-grams",
            ["Class", "N-grams, heaviest first"],
            ngrams,
            "From a plain logistic regression on the words of the training split.",
        ),
    ]


def hatecheck(run: Run) -> list[Table]:
    def rows(key: str, heading: str) -> list[dict[str, Any]]:
        return [
            {heading: row["name"], "Expected": row["expected"], "Cases": row["cases"]}
            | {"Called offensive": row["flagged"], "Accuracy": row["accuracy"]}
            for row in run.hatecheck.get(key, [])
        ]

    note = "HateCheck asks what is hateful. Profanity and abuse that it calls non-hateful count as offensive here."
    return [
        Table.of("hatecheck-tests", "HateCheck by test", rows("tests", "Test"), note),
        Table.of("hatecheck-targets", "HateCheck by target group", rows("targets", "Group")),
    ]


def tables_of(run: Run, level: int = 0, model: str | None = None) -> dict[str, Table]:
    """All that have rows, by slug."""
    report = run.report
    tables = [whole_path(report), seeds(run), *hatecheck(run), *_of_training(report, level)]
    if report["levels"][level]["items"]:
        tables.append(leaderboard(report, level))
        tables += _of_model(model_named(report, model), level, report["levels"][level]["classes"])
    return {table.slug: table for table in tables if table.rows}


def remarks(run: Run) -> list[str]:
    """What a reader must know before quoting a score."""
    report = run.report
    lines = [f"{name} failed: {error}" for name, error in report.get("failures", {}).items()]
    if report["overlap"]:
        lines.append(
            f"{report['overlap']:,} of the {report['scored_posts']:,} test posts have a copy in the declared training "
            "split. “Without overlap” leaves them out."
        )
    if report.get("paper"):
        verdict = (
            "follows {}, with nothing left out or stood in" if report["replication"] else "is no replication of {}"
        )
        lines.append(f"This run {verdict.format(report['paper'])}.")
    return [*lines, *report.get("caveats", []), *report["notes"]]


def describe_run(run: Run) -> dict[str, Any]:
    """The run as the commands and the API give it."""
    assert run.snapshot
    resources = {each.name: each.digest for each in (run.vectors, run.thesaurus) if each}
    return {
        "run": run.pk,
        "recipe": run.name,
        "target": run.target,
        "seed": run.seed,
        "active": run.is_active,
        "taken_down": run.taken_down,
        "snapshot": run.snapshot.pk,
        "snapshot_hash": run.snapshot.digest,
        "resources": resources,
        **run.report,
        "seeds": [dict(zip(table.columns, row, strict=True)) for table in [seeds(run)] for row in table.rows],
        "versions": run.versions,
    }


def run_as_text(run: Run) -> str:
    report = run.report
    tables = [leaderboard(report, number) for number, level in enumerate(report["levels"]) if level["items"]]
    parts = [table.as_text() for table in (*tables, whole_path(report), seeds(run)) if table.rows]
    chosen = f", chosen by {report['chosen_by']}" if run.recipe else ""
    ending = (
        f"Run {run.pk}, on snapshot {run.snapshot_id}. Best: {run.best}{chosen}." + " It is active." * run.is_active
    )
    ending += f" Posts that it learned from and that have been taken down: {run.taken_down:,}." * bool(run.taken_down)
    return "\n\n".join([*parts, "\n".join([*remarks(run), ending])])


def outline_run(run: Run) -> dict[str, Any]:
    about = {"run": run.pk, "recipe": run.name, "snapshot": run.snapshot_id, "seed": run.seed, "state": run.state}
    about |= {"taken_down": run.taken_down}
    return about | {"active": run.is_active, "best": run.best or None, "macro_f1": dict(run.scores)}


def list_runs(project: Project) -> list[dict[str, Any]]:
    return list(map(outline_run, project.runs.select_related("job").defer("report", "hatecheck").order_by("pk")))
