from tests.support.routes import ADJUDICATORS, LABELLERS, MANAGERS, MEMBERS, Route

ITS_OWNER = {"annotator"}


def routes(team):
    yield Route("p/<slug>/label/", get=LABELLERS)
    yield Route("p/<slug>/label/wellbeing/", get=LABELLERS, post=LABELLERS)
    yield Route("p/<slug>/my-work/", get=LABELLERS)
    yield Route("p/<slug>/guidelines/", get=MEMBERS)
    yield Route("p/<slug>/guidelines/<int:number>/", get=MEMBERS, number=2)
    yield Route("p/<slug>/guidelines/edit/", get=MANAGERS, post=MANAGERS)
    yield Route("p/<slug>/guidelines/preview/", get=MANAGERS, post=MANAGERS)
    yield Route("api/v1/projects/<slug>/assignments/", post=LABELLERS)
    yield Route("api/v1/projects/<slug>/history/", get=LABELLERS)
    yield Route("api/v1/projects/<slug>/consent/", get=LABELLERS, put=LABELLERS, delete=LABELLERS)
    yield Route("api/v1/projects/<slug>/guideline-seen/", put=LABELLERS)
    for action, body in {"vote": {"label": "NOT"}, "skip": {}, "flag": {"note": "odd"}}.items():
        yield Route(f"api/v1/assignments/<int:pk>/{action}/", put=ITS_OWNER, body=body, pk=team.assignment.pk)

    ruling = {"body": {"label": "NOT"}, "pk": team.dispute.pk}
    yield Route("p/<slug>/adjudicate/", get=ADJUDICATORS)
    yield Route("p/<slug>/adjudicate/<int:pk>/", post=ADJUDICATORS, **ruling)
