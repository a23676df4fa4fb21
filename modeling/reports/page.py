"""The template context of a run's report, which the project's page and the admin panel share."""

from functools import partial
from typing import Any

from django.http import HttpRequest

from collection.models import Post
from modeling.models import Run
from modeling.reports.charts import dot_chart, heat_map, line_chart
from modeling.reports.scores import level_title, model_named, remarks, tables_of

CHARTS: dict[str, Any] = {
    "confusion": partial(heat_map, by_row=True),
    "correlations": heat_map,
    "folds": dot_chart,
    "calibration": partial(line_chart, diagonal=True),
    "curve": line_chart,
}


def chosen_level(request: HttpRequest, run: Run) -> int:
    """The one in the query, or else the first that has scores."""
    levels = run.report["levels"]
    asked = [number for number, level in enumerate(levels) if level["name"] == request.GET.get("level")]
    return [*asked, *(number for number, level in enumerate(levels) if level["items"]), 0][0]


def report_context(request: HttpRequest, run: Run) -> dict[str, Any]:
    if not run.best:
        return {"run": run}
    number, model = chosen_level(request, run), model_named(run.report, request.GET.get("model"))
    level, tables = run.report["levels"][number], tables_of(run, number, model["name"])
    # The report holds no text, so a takedown clears it here too.
    texts = dict(Post.objects.filter(pk__in=[each["post"] for each in level["mistakes"]]).values_list("pk", "text"))
    return {
        "run": run,
        "report": run.report,
        "level": level,
        "levels": [(each["name"], level_title(each["name"])) for each in run.report["levels"]],
        "model": model,
        "scores": model["levels"][number],
        "best_levels": [(level_title(each["name"]), each) for each in model_named(run.report, None)["levels"]],
        "remarks": remarks(run),
        "tables": {slug.replace("-", "_"): table for slug, table in tables.items()},
        "charts": {slug: draw(tables[slug]) for slug, draw in CHARTS.items() if slug in tables},
        "mistakes": [each | {"text": texts[each["post"]]} for each in level["mistakes"] if texts.get(each["post"])],
    }
