"""Starting runs. All that can be checked without reading the posts is checked before anything is queued."""

from collections.abc import Iterable

import yaml
from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Snapshot
from annotation.schemes.loading import scheme_of
from modeling.learning.catalogue import RecipeData, built_in, find_recipe
from modeling.models import Resource, Run
from modeling.runs.resources import resource_for
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.running import finish_here
from tiebreak.projects.models import Project
lazy from modeling.deep.encoders import PRESETS
lazy from modeling.deep.parts import encoders_of, require_runnable
lazy from modeling.learning.design import choose_target
lazy from modeling.learning.recipe import Recipe

MOST_FOLDS = 20
MOST_SEEDS = 20
LARGEST_SEED = 2**31 - 1 - MOST_SEEDS


def plan_run(
    project: Project,
    recipe: str | tuple[str, RecipeData] = "quick",
    snapshot: Snapshot | None = None,
    *,
    target: str = "",
    folds: int | None = None,
    seed: int = 0,
    vectors: str = "",
    thesaurus: str = "",
    trusted: bool = False,
) -> Run:
    """An unsaved run. `recipe` is a name, a path, or a name with its contents.

    Only a `trusted` caller, an admin or a command, may point at the server's files or at any model on the hub.
    """
    if isinstance(recipe, str) and not trusted and recipe not in built_in():
        raise Refusal(f"There is no recipe “{recipe[:60]}”. Choose from {', '.join(built_in())}.")
    name, data = find_recipe(recipe) if isinstance(recipe, str) else recipe
    built = Recipe(data, project.language)
    if not trusted and not set(encoders_of(built)) <= set(PRESETS.values()):
        raise Refusal(f"Only an admin can name an encoder other than {', '.join(PRESETS)}.")
    require_runnable(built)
    outline = built.outline
    folds = outline.folds if folds is None else folds
    if folds == 1 or not 0 <= folds <= MOST_FOLDS:
        raise Refusal(f"Use 2 to {MOST_FOLDS} folds, or 0 to score on the test split.")
    if not 0 <= seed <= LARGEST_SEED:
        raise Refusal(f"The seed must lie between 0 and {LARGEST_SEED}.")
    run = Run(project=project, snapshot=snapshot, name=name[:60], folds=folds, seed=seed)
    run.recipe = yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=None)
    run.target = choose_target(snapshot.scheme if snapshot else scheme_of(project), target, outline.target)
    if built.uses_vectors():
        run.vectors = resource_for(Resource.Kind.VECTORS, project.language, vectors, outline.vectors)
    if built.uses_thesaurus():
        run.thesaurus = resource_for(Resource.Kind.THESAURUS, project.language, thesaurus, outline.thesaurus)
    return run


def start_run(run: Run, user: User | None = None, *, activate: bool = False, seeds: int = 1, here: bool = False) -> Run:
    """Queue a planned run or, with `here`, do it in this process. Runs for further seeds follow once it is done."""
    if not 1 <= seeds <= MOST_SEEDS:
        raise Refusal(f"Use 1 to {MOST_SEEDS} seeds.")
    with transaction.atomic():
        run.save()
        arguments = {"run": run.pk, "activate": activate, "more_seeds": 0 if here else seeds - 1}
        run.job = start_job("train", run.project, arguments, user, foreground=here)
        run.save(update_fields=["job"])
    if here:
        try:
            finish_here(run.job)
        except Refusal:
            if not run.job.stage:  # refused before any training, so there is nothing to look back on
                run.delete()
            raise
        run.refresh_from_db()
        repeat_run(run, range(run.seed + 1, run.seed + seeds), here=True)
    return run


def train(project: Project, recipe: str = "quick", snapshot: Snapshot | None = None, *, activate: bool = False) -> Run:
    """Train in this process, on a fresh snapshot unless one is given, and return the finished run."""
    return start_run(plan_run(project, recipe, snapshot), activate=activate, here=True)


def repeat_run(run: Run, seeds: Iterable[int], user: User | None = None, *, here: bool = False) -> list[Run]:
    """The same snapshot, recipe, lexicons and resources again. The run's own seed gives its results exactly."""
    if not run.has_model:
        raise Refusal(f"Run {run.pk} cannot be repeated: only a finished run of a recipe can.")
    same = ("project", "snapshot", "name", "recipe", "target", "folds", "vectors", "thesaurus")
    settings = {field: getattr(run, field) for field in same}
    return [start_run(Run(**settings, seed=seed, repeats=run.repeats or run), user, here=here) for seed in seeds]


def series_of(run: Run) -> list[Run]:
    """The run and its repetitions, one for each seed."""
    first = run.repeats or run
    return list({each.seed: each for each in [first, *first.repetitions.order_by("pk")] if each.best}.values())


def next_seeds(run: Run, count: int) -> range:
    first = run.repeats or run
    start = max([first.seed, *first.repetitions.values_list("seed", flat=True)]) + 1
    return range(start, start + count)


def run_numbered(project: Project, pk: int | None) -> Run:
    """A finished run by its id, or else the active one."""
    finished = project.runs.exclude(best="").defer("report", "hatecheck")
    if run := finished.filter(**{"is_active": True} if pk is None else {"pk": pk}).first():
        return run
    if pk is None:
        raise Refusal(f"{project.slug} has no active model. Activate a run, or use `tiebreak train --activate`.")
    known = ", ".join(map(str, finished.order_by("pk").values_list("pk", flat=True)))
    raise Refusal(f"{project.slug} has no finished run {pk}. " + (f"It has: {known}." if known else "It has none yet."))
