from django.contrib.auth.models import User

from tests.support.routes import ANYONE, MANAGERS, MEMBERS, READERS, SIGNED_IN, Route
from tiebreak.projects.models import Link
from tiebreak.projects.tokens import issue_link


def routes(team):
    project = team.project
    yield Route("healthz", get=ANYONE)
    yield Route("language/", get=ANYONE, post=ANYONE)
    yield Route("sign-in/", get=ANYONE, post=ANYONE)
    yield Route("sign-out/", post=ANYONE, query="next=/healthz")
    yield Route("password/", get=SIGNED_IN, post=SIGNED_IN)
    secret = issue_link(Link.Purpose.PASSWORD, user=User.objects.create(username="newcomer")).split("/")[2]
    yield Route("link/<secret>/", get=ANYONE, post=ANYONE, secret=secret)
    yield Route("", get=SIGNED_IN)
    yield Route("p/<slug>/", get=MEMBERS)

    yield Route("p/<slug>/members/", get=MANAGERS, post=MANAGERS, body={"role": "annotator"}, archived=True)
    member = project.members.get(user=team.annotators[2])
    yield Route("p/<slug>/members/<int:pk>/", post=MANAGERS, body={"remove": 1}, archived=True, pk=member.pk)
    issue_link(Link.Purpose.INVITATION, project, "annotator")
    yield Route("p/<slug>/invitations/<int:pk>/revoke/", post=MANAGERS, archived=True, pk=project.links.last().pk)

    yield Route("p/<slug>/audit/", get=MANAGERS, archived=True)
    deletion = {"delete": 1, "name": team.slug}
    yield Route("p/<slug>/archive/", get=MANAGERS, post=MANAGERS, body=deletion, archived=True)

    yield Route("p/<slug>/jobs/", get=READERS)
    yield Route("p/<slug>/jobs/<int:pk>/", get=READERS, query="log", pk=team.job.pk)
    yield Route("p/<slug>/jobs/<int:pk>/cancel/", post=MANAGERS, archived=True, pk=team.job.pk)
