from django.utils import timezone

from modeling.models import Resource
from tests.support.routes import ADJUDICATORS, ADMINS, ANY_MANAGER, MANAGERS, MEMBERS, READERS, SIGNED_IN, Route
from tiebreak.projects.models import Link
from tiebreak.projects.tokens import issue_link, issue_token


class Upload:
    """A file that can be sent again and again."""

    name = "cases.csv"

    def read(self):
        return b"id,text\n1,Hello\n"


def api(address, **more):
    return Route(f"api/v1/projects/<slug>/{address}", **more)


def routes(team):
    issue_token(team.annotators[0])
    yield Route("tokens/", get=SIGNED_IN, post=SIGNED_IN)
    yield Route("tokens/<int:pk>/revoke/", post={"annotator"}, archived=True, pk=team.annotators[0].tokens.last().pk)
    yield Route("p/<slug>/import/identify/", post=MANAGERS)
    yield Route("api/", get=SIGNED_IN)
    yield Route("api/v1/schema/", get=SIGNED_IN)
    yield Route("api/v1/projects/", get=SIGNED_IN, post=ANY_MANAGER, body={"slug": "new"}, archived=True)
    yield Route("api/<unknown>", unknown="v2/")
    yield Route("api/<with_nul>", with_nul="v1/projects/\0/")
    yield api("", get=MEMBERS, delete=MANAGERS, archived=True)
    yield api("archived/", put=MANAGERS, archived=True)
    yield api("audit-log/", get=MANAGERS, archived=True)
    yield api("takedowns/", get=MANAGERS, post=MANAGERS, archived=True)
    yield api("takedowns/preview/", post=MANAGERS, archived=True)
    yield api("scheme/", get=MEMBERS, put=MANAGERS)
    yield api("guidelines/", get=MEMBERS, post=MANAGERS)
    yield api("protection/", get=MANAGERS, patch=MANAGERS)

    issue_link(Link.Purpose.INVITATION, team.project, "annotator")
    yield api("members/", get=MANAGERS, post=MANAGERS, archived=True)
    yield api("members/<username>/", delete=MANAGERS, archived=True, username=team.annotators[2].username)
    yield api("invitations/", get=MANAGERS, post=MANAGERS, archived=True)
    yield api("invitations/<int:pk>/", delete=MANAGERS, archived=True, pk=team.project.links.last().pk)

    for address in ["jobs", "origins", "posts", "votes", "agreement", "annotators", "hours"]:
        yield api(f"{address}/", get=READERS)
    for address in ["samples", "lexicons", "sources", "recheck", "runs"]:
        yield api(f"{address}/", get=READERS, post=MANAGERS)
    for address in ["rounds", "withdrawals", "imported-annotators"]:
        yield api(f"{address}/", get=MANAGERS, post=MANAGERS)
    for address in ["imports", "lexicons/hurtlex", "decisions", "runs/outside"]:
        yield api(f"{address}/", post=MANAGERS)
    yield api("top-up/", get=READERS, delete=MANAGERS)
    yield api("prevalence/", get=READERS)
    yield api("prelabels/", get=READERS, patch=MANAGERS, post=MANAGERS)
    yield api("sway/", get=READERS)
    yield api("flags/", get=MANAGERS)
    yield api("practice/", put=MANAGERS)
    yield api("predict/", post=READERS)
    yield api("disputes/", post=ADJUDICATORS)
    yield api("disputes/<int:pk>/ruling/", put=ADJUDICATORS, body={"label": "NOT"}, pk=team.dispute.pk)

    yield api("jobs/<int:pk>/", get=READERS, pk=team.job.pk)
    yield api("jobs/<int:pk>/cancel/", post=MANAGERS, archived=True, pk=team.job.pk)
    yield api("imports/<int:pk>/rejected/", get=MANAGERS, pk=team.import_job.pk)
    yield api("lexicons/<int:pk>/", get=READERS, patch=MANAGERS, delete=MANAGERS, pk=team.lexicon.pk)
    yield api("lexicons/<int:pk>/terms/", get=READERS, pk=team.lexicon.pk)
    yield api("lexicons/<int:pk>/audit/", post=MANAGERS, pk=team.lexicon.pk)
    yield api("sources/<int:pk>/", get=READERS, patch=MANAGERS, delete=MANAGERS, pk=team.source.pk)
    for action in ("start", "pause", "test"):
        yield api(f"sources/<int:pk>/{action}/", post=MANAGERS, pk=team.source.pk)

    yield api("rounds/<name>/", get=MANAGERS, patch=MANAGERS, name="main")
    yield api("rounds/<name>/send/", get=MANAGERS, post=MANAGERS, name="main")
    yield api("rounds/<name>/discussion/", post=MANAGERS, name="main")
    yield api("checks/<kind>/", get=MANAGERS, put=MANAGERS, kind="control")
    yield api("checks/<kind>/posts/", get=MANAGERS, post=MANAGERS, delete=MANAGERS, kind="control")

    release = team.project.releases.create(snapshot=team.snapshot, state="removed")
    yield api("snapshots/", get=READERS, post=READERS)
    yield api("snapshots/<int:pk>/", get=READERS, pk=team.snapshot.pk)
    yield api("snapshots/<int:pk>/changes/", get=READERS, query=f"old={team.snapshot.pk}", pk=team.snapshot.pk)
    yield api("export/", get=READERS)
    yield api("exports/", get=READERS)
    yield api("releases/", get=READERS, post=READERS)
    yield api("releases/<int:pk>/", get=READERS, delete=MANAGERS, pk=release.pk)

    yield api("runs/<int:pk>/compare/", get=READERS, query=f"other={team.run.pk}", pk=team.run.pk)
    yield api("runs/<int:pk>/seeds/", post=MANAGERS, body={"count": 1}, pk=team.run.pk)
    for part in ("", "predictions/", "model/"):  # runs.py makes it one with a download
        yield api(f"runs/<int:pk>/{part}", get=READERS, pk=team.run.pk)
    for action in ("activate", "deactivate"):
        yield api(f"runs/<int:pk>/{action}/", post=MANAGERS, pk=team.run.pk)
    yield api(
        "runs/<int:pk>/hatecheck/", get=READERS, post=MANAGERS, body={"file": Upload()}, form=True, pk=team.run.pk
    )

    Resource.objects.get_or_create(name="spare", kind="thesaurus", language="xx", words=0, file="resources/spare")
    yield api("resources/", get=READERS, post=ADMINS, body={"name": "wordnet"})
    yield api("resources/<name>/", delete=ADMINS, name="spare")
    team.project.label_reviews.create(finished_at=timezone.now())
    yield api("review/", get=READERS, post=MANAGERS)
    yield api("review/doubts/", get=READERS, post=MANAGERS)
    detection = team.project.detections.create(method="adaptive", minutes=2, size=100, round=team.round).pk
    yield api("detections/", get=READERS, post=MANAGERS)
    yield api("detections/<int:pk>/", get=READERS, delete=MANAGERS, pk=detection)
    yield api("detections/<int:pk>/scores/", get=READERS, pk=detection)
    yield api("detections/<int:pk>/send/", post=MANAGERS, body={"count": 1}, pk=detection)
    yield api("detections/<int:pk>/keywords/", get=READERS, post=MANAGERS, body={"words": ["clown"]}, pk=detection)
    for action in ("pause", "resume"):
        yield api(f"detections/<int:pk>/{action}/", post=MANAGERS, pk=detection)
