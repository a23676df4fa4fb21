"""What a run's models need from outside the snapshot."""

from collections import defaultdict
from functools import cache, partial

from collection.lexicons.terms import active_terms
from modeling.deep.runs.folder import work_folder
from modeling.learning.texts import Context
from modeling.models import Run
from modeling.runs.resources import load_thesaurus, load_vectors
from modeling.runs.shelf import RunShelf
from tiebreak.projects.models import Project


def lexicon_terms(project: Project) -> dict[str, list[str]]:
    """The terms that are switched on, by lexicon and category."""
    terms = defaultdict(list)
    for lexicon in project.lexicons.order_by("name"):
        for term, categories in active_terms(lexicon).items():
            for category in categories:
                terms[f"{lexicon.name}: {category}"].append(term)
    return terms


def context_of(run: Run) -> Context:
    assert run.snapshot
    return Context(
        run.snapshot.record["language"],
        RunShelf(run).inputs()["lexicons"],
        cache(partial(load_vectors, run.vectors)) if run.vectors else None,
        cache(partial(load_thesaurus, run.thesaurus)) if run.thesaurus else None,
        work_folder(),
    )
