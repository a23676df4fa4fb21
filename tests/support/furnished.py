"""A project with a little of everything. Whatever people can type in it holds markup, such as `"><x-note>`."""

import csv
from copy import deepcopy

from annotation.guidelines import publish
from annotation.models import Item
from annotation.queue.claiming import claim
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate, cast_vote, flag
from annotation.schemes.loading import scheme_of
from annotation.schemes.tree import Scheme
from annotation.schemes.versions import change_scheme
from collection.lexicons.terms import Entry, create_lexicon
from collection.models import Source
from modeling.runs.starting import plan_run, start_run
from tests.support.learning import posts
from tests.support.team import command
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

TINY_RECIPE = {"inner_folds": 2, "models": {"words": {"learner": "naive-bayes", "features": ["word"]}}}
TYPED = ("project", "scheme", "guideline", "file", "id", "post", "note", "lexicon", "term", "source", "recipe", "log")


def markup(kind):
    return f'"><x-{kind}>'


def import_rows(team, file, rows, *options):
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return command("import", team.slug, file, *options)


def dispute(team, text, note):
    [item] = team.queue([text])
    for user, label in zip(team.annotators, ("NOT", "OFF/UNT", "OFF/TIN/IND"), strict=True):
        [assignment] = claim(team.project, user, 1)
        flag(assignment, note)
        cast_vote(assignment, label)
    return Item.objects.get(pk=item.pk)


def rule(team, item, reason):
    adjudicate(item, annotator_for(team.project, team.adjudicator), "OFF/UNT", reason)


def train_tiny(team, name="tiny"):
    return start_run(plan_run(team.project, (name, TINY_RECIPE), target="binary"), activate=True, here=True)


def furnish(team, folder):
    project = team.project
    Project.objects.filter(pk=project.pk).update(name=markup("project"))
    tree = deepcopy(scheme_of(project).data)  # every project with this scheme shares the parsed one
    tree["name"] = tree["question"] = tree["answers"][0]["title"] = tree["answers"][0]["definition"] = markup("scheme")
    change_scheme(project, Scheme.parse(tree), {})
    publish(project, markup("guideline"), markup("guideline"), [team.round], 1)
    rows = [
        (f"{markup('id')}{n}", f"{text} {markup('post')}", label, "test" if n % 3 else "train")
        for n, (text, label) in enumerate(posts(60))
    ]
    import_rows(team, folder / f"{markup('file')}.csv", [("id", "text", "label", "split"), *rows, ("x", "", "", "")])
    team.import_job = project.jobs.get(kind="import")
    team.lexicon = create_lexicon(project, markup("lexicon"), [Entry(f"rude {markup('term')}", markup("term"))], "file")
    origin = project.origins.create(platform="bluesky", name=markup("source"))
    team.source = Source.objects.create(project=project, origin=origin, name=markup("source"), kind="bluesky")
    rule(team, dispute(team, f"Ruled on {markup('post')}", markup("note")), markup("note"))
    team.dispute = dispute(team, f"In dispute {markup('post')}", markup("note"))
    team.run = train_tiny(team, markup("recipe"))
    team.snapshot = team.run.snapshot
    team.job = start_job("snapshot", project, {}, team.manager)
    Job.objects.filter(pk=team.job.pk).update(log=markup("log"))
    team.queue([f"Waiting {markup('post')}"])
    [team.assignment] = claim(project, team.annotators[0], 1)
    return team
