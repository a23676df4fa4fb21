from tests.support.routes import ANY_MANAGER, MANAGERS, READERS, Route

MANAGE = {"get": MANAGERS, "post": MANAGERS}


def routes(team):
    yield Route("new-project/", get=ANY_MANAGER, post=ANY_MANAGER)
    for page in ("controls", "protection", "review", "review/withdraw", "rounds", "scheme"):
        yield Route(f"p/<slug>/{page}/", **MANAGE)
    person = team.assignment.annotator_id
    yield Route("p/<slug>/controls/<slug:kind>/", **MANAGE, kind="practice")
    yield Route("p/<slug>/controls/people/<int:pk>/", post=MANAGERS, pk=person)
    yield Route("p/<slug>/review/<int:pk>/", post=MANAGERS, pk=team.dispute.pk)
    yield Route("p/<slug>/rounds/<slug:name>/", **MANAGE, name="main")
    yield Route("p/<slug>/rounds/<slug:name>/steer/", post=MANAGERS, name="main")
    yield Route("p/<slug>/rounds/<slug:name>/discuss/", get=MANAGERS, name="main")
    yield Route("p/<slug>/scheme/finish/", post=MANAGERS)
    yield Route("p/<slug>/scheme/<int:number>.yaml", get=READERS, number=1)

    for page in ("overview/", "agreement/", "annotators/", "annotators/hours.csv"):
        yield Route(f"p/<slug>/{page}", get=READERS)
    pair = "&".join(f"person={vote.annotator_id}" for vote in team.dispute.votes.filter(kind="first"))
    yield Route("p/<slug>/agreement/pair/", get=READERS, query=pair)
    yield Route("p/<slug>/agreement/posts/", get=READERS, query="row=NOT&column=OFF")
